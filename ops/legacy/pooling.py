"""Maximum and average pooling."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd

_WINDOW = ("strides", "paddings", "global_pooling", "adaptive")
_POOLING = (*_WINDOW, "ceil_mode", "exclusive", "data_format", "pooling_type", "padding_algorithm")


def _settings(op: Call, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: op.attr(name) for name in names}


@legacy_kernel("pool2d")
def pool2d(op: Call) -> Term:
    return pd.pool2d(op.input("X"), op.attr("ksize"), **_settings(op, _POOLING))


@legacy_kernel("pool3d")
def pool3d(op: Call) -> Term:
    return pd.pool3d(op.input("X"), kernel_size=op.attr("ksize"), **_settings(op, _POOLING))


@legacy_kernel("max_pool2d_with_index", "max_pool3d_with_index")
def max_pool_with_index(op: Call) -> Outputs:
    out, mask = emit(op.type, op.input("X"), kernel_size=op.attr("ksize"), **_settings(op, _WINDOW))
    return {"Out": out, "Mask": mask}
