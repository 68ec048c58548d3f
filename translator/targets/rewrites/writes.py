"""Ops that overwrite some elements. Each is a gather from the old and the new elements together."""

import functools
from typing import Any

from pirtool.ops.formulas.indices import index_from_start
from pirtool.ops.notation.algebra import cast, constant, dim, dims, entries, size_product
from pirtool.ops.notation.terms import Ints, Size, Term, pd
from pirtool.translator.passes.lowering import Lowerings, decline_unless
from pirtool.translator.targets.rewrites.movement import counting, flat, flat_places, moved, part

WRITES = Lowerings()

_LONGEST_AXIS = 2**30


def _last_writers(size: Size, places: Term) -> Term:
    """For each of `size` places, the position in `places` of the last write to it, or -1."""
    places = pd.concat([places, constant(-1, "int64", [1])], 0)  # so that there is always one to reduce over
    hits = cast(pd.equal(counting(size, 0, 2), pd.unsqueeze(places, [0])), "int64")
    return pd.max(hits * (counting(dim(places, 0), 1, 2) + 1), [1]) - 1


def _overwritten(x: Term, axis: int, writers: Term, new: Term) -> Term:
    size = dim(x, axis)
    sources = pd.where(pd.less_than(writers, 0), counting(size), writers + size)
    return pd.gather(pd.concat([x, new], axis), sources, axis)


@WRITES.of("scatter")
def scatter(x: Term, index: Term, updates: Term, *, overwrite: bool) -> Term:
    rows = index_from_start(cast(flat(index), "int64"), x, 0)
    updates = updates if updates.rank == x.rank else pd.unsqueeze(updates, [0])
    new = updates if overwrite else pd.full_like(updates, 0, dtype=x.dtype)
    out = _overwritten(x, 0, _last_writers(dim(x, 0), rows), new)
    return out if overwrite else pd.index_add(out, rows, updates, axis=0)


@WRITES.of("index_add")
def index_add(x: Term, index: Term, added: Term, *, axis: int) -> Term:
    rows = pd.unsqueeze(index_from_start(index, x, axis), [1])
    return moved(pd.scatter_nd_add(moved(x, axis, 0), rows, moved(added, axis, 0)), 0, axis)


@WRITES.of("put_along_axis")
def put_along_axis(
    x: Term, indices: Term, values: Term, *, axis: int, reduce: str, include_self: bool
) -> Term:
    decline_unless(reduce == "assign" or (reduce == "add" and include_self))
    for each in range(x.rank):
        if values.shape[each] is None or values.shape[each] != indices.shape[each]:
            values = part(values, each, 0, dim(indices, each))
    places = flat(flat_places(x, indices, axis))
    write = pd.scatter if reduce == "assign" else pd.index_add
    return pd.reshape(write(flat(x), places, flat(values)), dims(x))


@WRITES.of("index_put")
def fill_where_masked(x: Term, indices: list[Term], value: Term, *, accumulate: bool) -> Term:
    """`x[mask] = value` with one value for all hits needs no list of them, which might be empty."""
    mask = indices[0]
    rest = x.rank - mask.rank
    decline_unless(len(indices) == 1 and mask.dtype == "bool" and not accumulate and mask.rank)
    decline_unless(value.rank <= rest or value.shape == (1,))
    mask = pd.unsqueeze(mask, list(range(mask.rank, x.rank))) if rest else mask
    return pd.where(pd.expand(mask, dims(x)), pd.expand(value, dims(x)), x)


@WRITES.of("set_value")
def set_value(x: Term, *bounds: Ints, shape: list[int], values: list[Any], **attrs: Any) -> Term:
    if len(values) == 1:
        return pd.set_value_with_tensor(x, constant(values[0], x.dtype, [1]), *bounds, **attrs)
    listed = pd.assign_value(
        shape=shape, dtype=x.dtype, values=values if x.is_float else list(map(int, values))
    )
    return pd.set_value_with_tensor(x, listed, *bounds, **attrs)


@WRITES.of("set_value_with_tensor")
def set_value_with_tensor(
    x: Term, values: Term, *bounds: Ints, axes: list[int], decrease_axes: list[int], none_axes: list[int]
) -> Term:
    """The values are spread over the shape of `x`, one axis at a time, and a mask chooses."""
    spread, depths = aligned(values, x.rank, decrease_axes, none_axes), []
    for axis, start, end, step in zip((axis % x.rank for axis in axes), *map(entries, bounds), strict=True):
        decline_unless(isinstance(step, int))
        taken = pd.strided_slice(x, [start], [end], [step], axes=[axis]).shape[axis]
        if taken == 0:
            return x
        if step == 1 and taken is not None and taken == x.shape[axis]:
            continue
        writers, depth = _writers_of_slice(dim(x, axis), start, end, step)
        if spread.shape[axis] != 1:
            spread = pd.gather(spread, pd.minimum(pd.maximum(writers, 0), dim(spread, axis) - 1), axis)
        depths.append(pd.reshape(depth, [-1 if a == axis else 1 for a in range(x.rank)]))
    spread = spread_like(spread, x)
    if not depths:
        return spread
    least = cast(functools.reduce(pd.minimum, depths), "float32")
    return pd.where(pd.greater_equal(least + pd.full_like(x, 0, dtype="float32"), 0), spread, x)


def spread_like(values: Term, x: Term) -> Term:
    """Broadcast to the shape of `x`. A product needs no list of sizes."""
    if None not in x.shape and x.shape == values.shape:
        return values
    return pd.expand(values, dims(x)) if x.dtype == "bool" else pd.full_like(x, 1, dtype=x.dtype) * values


def _writers_of_slice(size: Size, start: Size, end: Size, step: Size) -> tuple[Term, Term]:
    """For each of `size` places, its position in the slice, and a number that is negative only outside it."""
    places = counting(size)
    if step != 1:
        writers = _last_writers(size, pd.strided_slice(places, [start], [end], [step], axes=[0]))
        return writers, writers
    first, last = (from_start(bound, size) for bound in (start, end))
    writers = places - (max(first, 0) if isinstance(first, int) else pd.maximum(first, 0))
    return writers, pd.minimum(writers, last - 1 - places)


def from_start(bound: Size, size: Size) -> Size:
    """Count a negative bound of a slice from the start. It may still lie outside the axis."""
    if isinstance(bound, Term):
        return bound + cast(pd.less_than(bound, 0), "int64") * size
    return size + max(bound, -_LONGEST_AXIS) if bound < 0 else min(bound, _LONGEST_AXIS)


def aligned(values: Term, rank: int, decrease_axes: list[int], none_axes: list[int]) -> Term:
    """The values with an axis for each of the target's, as `x[index] = values` broadcasts them."""
    seen: list[int | None] = [axis for axis in range(rank) if axis not in decrease_axes]
    for earlier, place in enumerate(none_axes):
        seen.insert(sum(axis is not None and axis < place for axis in seen) + earlier, None)
    if size_product(dims(values)) == 1:
        return pd.reshape(values, [1] * rank)
    sizes = dict(zip(reversed(seen), reversed(dims(values)), strict=False))
    return pd.reshape(values, [sizes.get(axis, 1) for axis in range(rank)])
