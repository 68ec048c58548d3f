"""Ops that join tensors, take one apart, or reorder one along its axes."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, Shape, TensorType, Type
from pirtool.ops.definitions.registry import gradient, infer, kernel
from pirtool.ops.notation.algebra import as_tensor, dim, entries
from pirtool.ops.notation.terms import Ints, Size, Term, emit, pd
from pirtool.ops.symbols.shapes import axis_index, merge_dims, merge_shapes, same_dtype, total


def _with_size(shape: Shape, axis: int, size: Dim) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def _existing_axis(x: TensorType, axis: int) -> int:
    require(x.rank, f"expected a tensor with at least one axis, found {x}")
    return axis_index(axis, x.rank)


@infer("concat")
def infer_concat(x: list[TensorType], axis: Dim) -> TensorType:
    require(x, "expected at least one tensor, found none")
    dtype = same_dtype(*x)
    if len({part.rank for part in x}) > 1:
        raise Invalid(f"the tensors must have one rank, found {', '.join(map(str, x))}")
    if axis is None:
        return TensorType(dtype, (None,) * x[0].rank)
    axis = _existing_axis(x[0], axis)
    shape = _with_size(x[0].shape, axis, None)
    for part in x[1:]:
        shape = merge_shapes(shape, _with_size(part.shape, axis, None), f"shapes apart from axis {axis}")
    return TensorType(dtype, _with_size(shape, axis, total(part.shape[axis] for part in x)))


@kernel("concat")
def concat(x: list[Array], axis: int) -> Array:
    return np.concatenate(x, int(axis))


def _size_along(x: Term, axis: Size) -> Size:
    if not isinstance(axis, Term):
        return dim(x, int(axis))
    start = as_tensor(axis, "int64")
    return pd.slice(pd.shape64(x), [start], [start + 1], axes=[0], infer_flags=[-1], decrease_axis=[0])


@gradient("concat")
def concat_grad(g: Term, out: Term, x: list[Term], axis: Size) -> Gradients:
    if len(x) == 1:
        return [g], None
    # Paddle's split reads the wrong elements along a negative axis.
    axis = pd.remainder(axis, g.rank) if isinstance(axis, Term) else axis % g.rank
    return emit("split", g, [_size_along(part, axis) for part in x], axis)[0], None


@infer("stack")
def infer_stack(x: list[TensorType], *, axis: int) -> TensorType:
    require(x, "expected at least one tensor, found none")
    shape = reduce(merge_shapes, (part.shape for part in x))
    axis = axis_index(axis, len(shape) + 1)
    return TensorType(same_dtype(*x), (*shape[:axis], len(x), *shape[axis:]))


@kernel("stack")
def stack(x: list[Array], *, axis: int) -> Array:
    return np.stack(x, axis)


@gradient("stack")
def stack_grad(g: Term, out: Term, x: list[Term], *, axis: int) -> Gradients:
    return (emit("unstack", g, axis=axis, num=len(x))[0],)


def _section_sizes(size: Dim, sections: Sequence[Dim]) -> list[Any]:
    """Return the size of each section. One -1 takes what the others leave."""
    if sections.count(-1) > 1 or any(section is not None and section < -1 for section in sections):
        raise Invalid(f"the sections may hold one -1 and no other negative size, found {list(sections)}")
    used = total(section for section in sections if section != -1)
    left = None if size is None or used is None else size - used
    if left is not None and (left < 0 if -1 in sections else left != 0):
        raise Invalid(f"sections {list(sections)} do not add up to the dimension, which is {size}")
    return [left if section == -1 else section for section in sections]


@infer("split")
def infer_split(x: TensorType, sections: list[Dim], axis: Dim) -> list[TensorType]:
    require(sections, "expected at least one section, found none")
    if axis is None:
        return [x.with_shape([None] * x.rank)] * len(sections)
    axis = _existing_axis(x, axis)
    return [x.with_shape(_with_size(x.shape, axis, size)) for size in _section_sizes(x.shape[axis], sections)]


@kernel("split")
def split(x: Array, sections: list[int], axis: int) -> list[Array]:
    return np.split(x, np.cumsum(_section_sizes(x.shape[int(axis)], sections))[:-1], int(axis))


@gradient("split")
def split_grad(g: list[Term], out: list[Term], x: Term, sections: Ints, axis: Size) -> Gradients:
    return pd.concat(g, axis), None, None


@infer("split_with_num")
def infer_split_with_num(x: TensorType, axis: Dim, *, num: int) -> list[TensorType]:
    require(num > 0, f"num must be positive, found {num}")
    require(
        axis is None or axis >= 0, f"the axis of a split into equal parts must not be negative, found {axis}"
    )
    size = None if axis is None else x.shape[_existing_axis(x, axis)]
    require(size is None or size % num == 0, f"a dimension of {size} does not split into {num} equal parts")
    return infer_split(x, [None if size is None else size // num] * num, axis)


@kernel("split_with_num")
def split_with_num(x: Array, axis: int, *, num: int) -> list[Array]:
    return np.split(x, num, int(axis))


@gradient("split_with_num")
def split_with_num_grad(g: list[Term], out: list[Term], x: Term, axis: Size, **_: object) -> Gradients:
    return pd.concat(g, axis), None


@infer("unstack", "unbind")
def infer_unstack(x: TensorType, *, axis: int, num: Dim = None) -> list[TensorType]:
    axis = _existing_axis(x, axis)
    count = merge_dims(x.shape[axis], num, f"the size of axis {axis} and num")
    if count is None:
        raise Unsupported(f"the size of axis {axis} of {x} must be known before the program runs")
    return [x.with_shape(x.shape[:axis] + x.shape[axis + 1 :])] * count


@kernel("unstack", "unbind")
def unstack(x: Array, *, axis: int, **_: object) -> list[Array]:
    return list(np.moveaxis(x, axis, 0))


@gradient("unstack", "unbind")
def unstack_grad(g: list[Term], out: list[Term], x: Term, *, axis: int, **_: object) -> Gradients:
    return (pd.stack(g, axis=axis),)


@infer("flip")
def infer_flip(x: TensorType, *, axis: list[int]) -> TensorType:
    distinct = {axis_index(listed, x.rank) for listed in axis}
    require(len(distinct) == len(axis), f"each axis must be listed once, found {axis}")
    return x


@kernel("flip")
def flip(x: Array, *, axis: list[int]) -> Array:
    return np.flip(x, tuple(axis)) if x.ndim else x


@gradient("flip")
def flip_grad(g: Term, out: Term, x: Term, *, axis: list[int]) -> Gradients:
    return (pd.flip(g, axis=axis),)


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


@infer("roll")
def infer_roll(x: TensorType, shifts: list[Dim], *, axis: list[int]) -> TensorType:
    wanted = len(axis) or 1
    require(len(shifts) == wanted, f"expected {wanted} shifts for axis {axis}, found {len(shifts)}")
    for listed in axis:
        axis_index(listed, x.rank)
    return x


@kernel("roll")
def roll(x: Array, shifts: list[int], *, axis: list[int]) -> Array:
    return np.roll(x, shifts, tuple(axis) or None) if x.size > 1 else x


@gradient("roll")
def roll_grad(g: Term, out: Term, x: Term, shifts: Ints, *, axis: list[int]) -> Gradients:
    back = -shifts if isinstance(shifts, Term) else [-shift for shift in entries(shifts)]
    return pd.roll(g, back, axis=axis), None
