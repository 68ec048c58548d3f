"""Inputs and outputs. The executors run these ops themselves, so they have no kernels."""

from pirtool.ops.core.errors import require
from pirtool.ops.core.types import TensorType, Type, from_paddle_dims
from pirtool.ops.definitions.registry import infer, no_gradient


@infer("data")
def infer_data(*, shape: list[int], dtype: str | None, **_: object) -> TensorType:
    require(dtype, "an input needs a dtype")
    return TensorType(str(dtype), from_paddle_dims(shape))


@infer("fetch")
def infer_fetch(x: Type, **_: object) -> Type:
    return x


no_gradient("builtin.parameter", "data", "fetch")
