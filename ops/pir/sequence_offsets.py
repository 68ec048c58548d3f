"""Reading and setting a LoD."""

from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import cast
from pirtool.ops.core.errors import require
from pirtool.ops.core.lod import ATTACH, OFFSETS, NoLod, lod_of, with_lod
from pirtool.ops.core.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.core.shapes import expect_integer, expect_rank
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.numerics.sequence_rows import check_offsets, flat


@infer(OFFSETS)
def infer_offsets(x: TensorType, *, level: int) -> TensorType:
    require(level < 0, f"the level is counted back from -1, found {level}")
    return TensorType("int64", (None,))


@kernel(OFFSETS)
def offsets(x: Array, *, level: int) -> Array:
    lod: tuple[Array, ...] = getattr(x, "lod", ())
    if len(lod) < -level:
        raise NoLod(TensorType(x.dtype.name, x.shape), "the tensor")
    return lod[level]


no_gradient(OFFSETS)


@infer(ATTACH)
def infer_attach(x: TensorType, offsets: list[TensorType] | None) -> TensorType:
    for level in offsets or ():
        expect_integer(level, "the offsets")
        expect_rank(level, 1, "the offsets")
    return x.with_shape(x.shape).with_lod(len(offsets or ()))


@kernel(ATTACH)
def attach(x: Array, offsets: list[Array] | None) -> Array:
    from pirtool.ops.core.ragged import ragged

    return ragged(x, offsets or ())


@gradient(ATTACH)
def attach_grad(g: Term, *_: Any) -> Gradients:
    return g, None


@composite("lod_reset")
def lod_reset(x: Term, y: Term | None, *, target_lod: list[int], append: bool) -> Term:
    if y is not None and y.tensor_type.lod_level:
        return with_lod(x, lod_of(y))
    if y is None:
        require(len(target_lod) > 1, f"target_lod needs two offsets or more, found {target_lod}")
        y = pd.assign_value(shape=[len(target_lod)], dtype="int32", values=target_lod)
    elif y.is_float:
        raise NoLod(y.tensor_type, "y")
    given = cast(flat(y), "int64")
    check_offsets(given, x)
    return with_lod(x, [*lod_of(x), given] if append else [given])
