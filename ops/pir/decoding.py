"""What decoders and dynamic-to-static code use besides branches, loops and plain arithmetic."""

from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.eager import TensorArray
from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.core.shapes import axis_index, expect_integer, expect_rank, merge_shapes, same_dtype
from pirtool.ops.core.terms import Ints, Term, pd
from pirtool.ops.core.types import Array, ArrayType, Dim, TensorType, Type, show_shape
from pirtool.ops.numerics.indices import check_bounds
from pirtool.ops.pir.arrays import array_read, infer_array_read


@infer("gather_tree")
def infer_gather_tree(ids: TensorType, parents: TensorType) -> TensorType:
    expect_rank(ids, 3, "the ids")
    expect_integer(ids, "the ids")
    same_dtype(ids, parents)
    return ids.with_shape(merge_shapes(ids.shape, parents.shape, "the shapes of the ids and the parents"))


@kernel("gather_tree")
def gather_tree(ids: Array, parents: Array) -> Array:
    """Follows each beam of the last step back to the first."""
    paths, beams = np.empty_like(ids), np.broadcast_to(np.arange(ids.shape[2]), ids.shape[1:])
    for step in reversed(range(len(ids))):
        check_bounds(beams, ids.shape[2], from_end=False)
        paths[step], beams = (np.take_along_axis(x[step], beams, 1) for x in (ids, parents))
    return paths


@infer("reverse")
def infer_reverse(x: Type, axes: list[Dim]) -> TensorType:
    if not isinstance(x, TensorType):
        raise Unsupported(f"only a tensor can be reversed, found {x}")
    require(axes, "there must be an axis to reverse")
    for axis in axes:
        axis_index(axis or 0, x.rank)
    return x


@kernel("reverse")
def reverse(x: Array, axes: list[int]) -> Array:
    return np.flip(x, tuple({axis % x.ndim for axis in axes})) if x.ndim else x


@gradient("reverse")
def reverse_grad(g: Term, out: Term, x: Term, axes: Ints) -> Gradients:
    return pd.reverse(g, axes), None


@infer("empty")
def infer_empty(shape: list[Dim], *, dtype: str, **_: Any) -> TensorType:
    require(
        all(n is None or n >= 0 for n in shape), f"the shape must not be negative, found {show_shape(shape)}"
    )
    return TensorType(dtype, tuple(shape))


@kernel("empty")
def empty(shape: list[int], *, dtype: str, **_: Any) -> Array:
    return np.zeros(shape, dtype)


@composite("is_empty")
def is_empty(x: Term) -> Term:
    return pd.equal(pd.numel(x), 0)


@infer("assert")
def infer_assert(cond: TensorType, data: Any, **_: Any) -> tuple[()]:
    require(cond.dtype == "bool" and cond.size in (1, None), f"the condition must be one bool, found {cond}")
    return ()


@kernel("assert")
def assert_(cond: Array, data: list[Array] | None, *, summarize: int) -> tuple[()]:
    if not cond.item():
        shown = [
            np.array2string(x.ravel()[: summarize if summarize >= 0 else None], threshold=20)
            for x in data or ()
        ]
        raise Invalid("; ".join(["the program's own assertion failed", *shown]))
    return ()


@composite("print")
def print_(x: Term, **_: Any) -> Term:
    return pd.assign(x)


@infer("array_pop")
def infer_array_pop(array: ArrayType, **_: Any) -> tuple[ArrayType, TensorType | None]:
    return array, infer_array_read(array, TensorType("int64", ()))


@kernel("array_pop")
def array_pop(array: TensorArray, *, index: int) -> tuple[TensorArray, Array]:
    position = index + len(array.items) if -len(array.items) <= index < 0 else index
    item = array_read(array, np.array(position))
    del array.items[position]
    return array, item


no_gradient("gather_tree", "empty", "is_empty", "assert")
