"""Ops that keep a tensor's elements and change its shape or the order of its axes."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import reshape_like
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.core.shapes import axis_index
from pirtool.ops.core.terms import Ints, Term, pd
from pirtool.ops.core.types import Array, Dim, Shape, TensorType, product, show_shape


def _reshaped(old: Shape, wanted: Sequence[Dim]) -> list[Any]:
    """A 0 copies the input's dimension unless the input is empty, and one -1 takes what is left."""
    if wanted.count(-1) > 1 or any(size is not None and size < -1 for size in wanted):
        raise Invalid(f"the shape may hold one -1 and no other negative size, found {list(wanted)}")
    if 0 in old:
        new, before, after = list(wanted), list(old), [size for size in wanted if size != -1]
        if -1 in wanted and 0 < wanted.count(0) <= old.count(0):
            # Zeros cancel in pairs, so that an empty batch keeps its other sizes.
            after = [size for size in after if size != 0]
            before = [size for size in before if size != 0 or wanted.count(0) < old.count(0)]
    else:
        copied = {axis for axis, size in enumerate(wanted[: len(old)]) if size == 0}
        new = [old[axis] if axis in copied else size for axis, size in enumerate(wanted)]
        # Copied dimensions cancel, so that they need not be known.
        before = [size for axis, size in enumerate(old) if axis not in copied]
        after = [size for axis, size in enumerate(wanted) if axis not in copied and size != -1]
    have, used = product(before), product(after)
    if have is None or used is None:
        return [None if size == -1 else size for size in new]
    if -1 in new and used and have % used == 0:
        return [have // used if size == -1 else size for size in new]
    if -1 in new or have != used:
        raise Invalid(f"a tensor of shape {show_shape(old)} cannot be reshaped to {show_shape(wanted)}")
    return new


@infer("reshape")
def infer_reshape(x: TensorType, shape: list[Dim]) -> TensorType:
    return x.with_shape(_reshaped(x.shape, shape))


@kernel("reshape")
def reshape(x: Array, shape: list[int]) -> Array:
    return x.reshape(_reshaped(x.shape, shape))


@gradient("reshape", "squeeze", "unsqueeze")
def reshape_grad(g: Term, out: Term, x: Term, setting: Ints) -> Gradients:
    return reshape_like(g, x), None


def _squeezed(shape: Shape, axes: Sequence[Dim]) -> list[Any]:
    """A listed axis whose size is not 1 stays."""
    if not axes:
        return [size for size in shape if size != 1]
    listed = {axis_index(axis, len(shape)) for axis in axes if axis is not None}
    kept = [size for axis, size in enumerate(shape) if axis not in listed or size not in (1, None)]
    return [None] * (len(kept) - axes.count(None)) if None in axes else kept


@infer("squeeze")
def infer_squeeze(x: TensorType, axis: list[Dim]) -> TensorType:
    return x.with_shape(_squeezed(x.shape, axis))


@kernel("squeeze")
def squeeze(x: Array, axis: list[int]) -> Array:
    return x.reshape(_squeezed(x.shape, axis))


def _unsqueezed(shape: Shape, axes: Sequence[Dim]) -> list[Any]:
    """Unlike NumPy, Paddle inserts the axes one after another."""
    new = list(shape)
    for axis in axes:
        if axis is None:
            return [None] * (len(shape) + len(axes))
        new.insert(axis_index(axis, len(new) + 1), 1)
    return new


@infer("unsqueeze")
def infer_unsqueeze(x: TensorType, axis: list[Dim]) -> TensorType:
    return x.with_shape(_unsqueezed(x.shape, axis))


@kernel("unsqueeze")
def unsqueeze(x: Array, axis: list[int]) -> Array:
    return x.reshape(_unsqueezed(x.shape, axis))


def _flattened(shape: Shape, start_axis: int, stop_axis: int) -> list[Any]:
    start = axis_index(start_axis, len(shape), "start_axis")
    stop = axis_index(stop_axis, len(shape), "stop_axis")
    require(start <= stop, f"start_axis {start_axis} must not come after stop_axis {stop_axis}")
    return [*shape[:start], product(shape[start : stop + 1]), *shape[stop + 1 :]]


@infer("flatten")
def infer_flatten(x: TensorType, *, start_axis: int, stop_axis: int) -> TensorType:
    return x.with_shape(_flattened(x.shape, start_axis, stop_axis))


@kernel("flatten")
def flatten(x: Array, *, start_axis: int, stop_axis: int) -> Array:
    return x.reshape(_flattened(x.shape, start_axis, stop_axis))


@gradient("flatten")
def flatten_grad(g: Term, out: Term, x: Term, **_: Any) -> Gradients:
    return (reshape_like(g, x),)


@infer("transpose")
def infer_transpose(x: TensorType, *, perm: list[int]) -> TensorType:
    order = [axis_index(axis, x.rank) for axis in perm]
    require(sorted(order) == list(range(x.rank)), f"expected an order of {x.rank} axes, found {perm}")
    return x.with_shape(x.shape[axis] for axis in order)


@kernel("transpose")
def transpose(x: Array, *, perm: list[int]) -> Array:
    return x.transpose(perm)


@gradient("transpose")
def transpose_grad(g: Term, out: Term, x: Term, *, perm: list[int]) -> Gradients:
    order = [axis % g.rank for axis in perm]
    return (pd.transpose(g, perm=[order.index(axis) for axis in range(g.rank)]),)


@infer("share_data", "share_data_")
def infer_share_data(x: TensorType) -> TensorType:
    return x


@kernel("share_data", "share_data_")
def share_data(x: Array) -> Array:
    return x


@composite("share_data_")
def share_data_as_saved(x: Term) -> Term:
    return pd.share_data(x)


no_gradient("share_data", "share_data_")
