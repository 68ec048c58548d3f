"""Ops that change a tensor's shape or the order of its axes, or repeat its elements."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.autodiff.gradients import Broadcast, Gradients
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, Shape, TensorType, product, show_shape
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.notation.algebra import dims, entries, reshape_like
from pirtool.ops.notation.terms import Ints, Size, Term, pd
from pirtool.ops.symbols.shapes import axis_index, broadcast, expect_rank, same_dtype, stretches


def _reshaped(old: Shape, wanted: Sequence[Dim]) -> list[Any]:
    """Return the shape that `reshape` gives.

    A 0 copies the input's dimension unless the input is empty, and one -1 takes what is left.
    """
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


@composite("legacy_reshape")
def legacy_reshape(x: Term, shape: Ints) -> Term:
    return pd.reshape(x, shape)


def _squeezed(shape: Shape, axes: Sequence[Dim]) -> list[Any]:
    """Return the shape that `squeeze` gives. A listed axis whose size is not 1 stays."""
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
    """Return the shape that `unsqueeze` gives. Unlike NumPy, Paddle inserts the axes one after another."""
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
def flatten_grad(g: Term, out: Term, x: Term, **_: object) -> Gradients:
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


# Ops that repeat a tensor's elements.


def _stretched(x: Array, shape: Sequence[int]) -> Array:
    # A copy, because BLAS cannot take the zero strides of a view.
    return x if x.shape == tuple(shape) else np.broadcast_to(x, shape).copy()


def _expanded(old: Shape, wanted: Sequence[Dim]) -> list[Any]:
    """Return the shape that `expand` gives. A -1 keeps the input's dimension."""
    added = len(wanted) - len(old)
    new = []
    for axis, size in enumerate(wanted):
        have = old[axis - added] if axis >= added else 1
        if axis >= added and (size == -1 or (size is None and have != 1)):
            size = have
        if size is not None and (size < 0 or not stretches(have, size)):
            break
        new.append(size)
    if added < 0 or len(new) < len(wanted):
        raise Invalid(f"a tensor of shape {show_shape(old)} cannot be expanded to {show_shape(wanted)}")
    return new


@infer("expand")
def infer_expand(x: TensorType, shape: list[Dim]) -> TensorType:
    return x.with_shape(_expanded(x.shape, shape))


@kernel("expand")
def expand(x: Array, shape: list[int]) -> Array:
    return _stretched(x, _expanded(x.shape, shape))


@infer("expand_as")
def infer_expand_as(x: TensorType, y: TensorType | None, *, target_shape: list[int]) -> TensorType:
    return x.with_shape(_expanded(x.shape, target_shape if y is None else y.shape))


@kernel("expand_as")
def expand_as(x: Array, y: Array | None, *, target_shape: list[int]) -> Array:
    return expand(x, target_shape if y is None else list(y.shape))


@gradient("expand", "expand_as")
def expand_grad(g: Term, out: Term, x: Term, target: Ints | None, **_: object) -> Gradients:
    return Broadcast(g), None


def _aligned(sizes: Sequence[Any], rank: int) -> list[Any]:
    return [1] * (rank - len(sizes)) + list(sizes)


@infer("tile")
def infer_tile(x: TensorType, repeat_times: list[Dim]) -> TensorType:
    require(
        all(times is None or times >= 0 for times in repeat_times),
        f"the repeat counts must not be negative, found {repeat_times}",
    )
    rank = max(x.rank, len(repeat_times))
    return x.with_shape(map(product, zip(_aligned(x.shape, rank), _aligned(repeat_times, rank), strict=True)))


@kernel("tile")
def tile(x: Array, repeat_times: list[int]) -> Array:
    return np.tile(x, repeat_times)


@gradient("tile")
def tile_grad(g: Term, out: Term, x: Term, repeat_times: Ints) -> Gradients:
    sizes: list[Size] = _aligned(dims(x), g.rank)
    current = dims(g)
    # One axis at a time, since splitting all at once could pass Paddle's limit on rank.
    for axis, times in enumerate(_aligned(entries(repeat_times), g.rank)):
        if times != 1:
            g = pd.sum(pd.reshape(g, [*sizes[:axis], times, sizes[axis], *current[axis + 1 :]]), [axis])
    return g if g.rank == x.rank else reshape_like(g, x), None


@infer("broadcast_tensors")
def infer_broadcast_tensors(input: list[TensorType]) -> list[TensorType]:
    require(input, "expected at least one tensor, found none")
    return [TensorType(same_dtype(*input), broadcast(*(x.shape for x in input)))] * len(input)


@kernel("broadcast_tensors")
def broadcast_tensors(input: list[Array]) -> list[Array]:
    shape = np.broadcast_shapes(*(x.shape for x in input))
    return [_stretched(x, shape) for x in input]


@gradient("broadcast_tensors")
def broadcast_tensors_grad(g: list[Term], out: list[Term], input: list[Term]) -> Gradients:
    return (list(map(Broadcast, g)),)


@infer("meshgrid")
def infer_meshgrid(inputs: list[TensorType]) -> list[TensorType]:
    require(inputs, "expected at least one tensor, found none")
    for x in inputs:
        expect_rank(x, (0, 1), "each input")
    return [TensorType(same_dtype(*inputs), tuple(x.size for x in inputs))] * len(inputs)


@kernel("meshgrid")
def meshgrid(inputs: list[Array]) -> list[Array]:
    return list(np.meshgrid(*inputs, indexing="ij"))


@gradient("meshgrid")
def meshgrid_grad(g: list[Term], out: list[Term], inputs: list[Term]) -> Gradients:
    def summed(axis: int) -> Term:
        others = [other for other in range(len(inputs)) if other != axis or not inputs[axis].rank]
        return pd.sum(g[axis], others) if others else g[axis]

    return ([summed(axis) for axis in range(len(inputs))],)


# Ops that concern only a shape.


@infer("empty")
def infer_empty(shape: list[Dim], *, dtype: str, **_: object) -> TensorType:
    require(
        all(n is None or n >= 0 for n in shape), f"the shape must not be negative, found {show_shape(shape)}"
    )
    return TensorType(dtype, tuple(shape))


@kernel("empty")
def empty(shape: list[int], *, dtype: str, **_: object) -> Array:
    return np.zeros(shape, dtype)


@composite("is_empty")
def is_empty(x: Term) -> Term:
    return pd.equal(pd.numel(x), 0)


no_gradient("empty", "is_empty")
