"""Ops that write elements by index. Where an index repeats and nothing is combined, the last write wins."""

import functools
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import (
    broadcast_like,
    cast,
    constant,
    dim,
    dims,
    is_static,
    ones_like,
    reshape_like,
    select,
    size_product,
    zeros_like,
)
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.loops import item
from pirtool.ops.core.registry import composite, gradient, infer, kernel
from pirtool.ops.core.shapes import (
    axis_index,
    expect_choice,
    expect_integer,
    expect_rank,
    merge_shapes,
    same_dtype,
)
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import Array, Shape, TensorType
from pirtool.ops.numerics.indices import (
    along_axis,
    as_list,
    check_along_axis,
    check_bounds,
    coordinate_result_shape,
    coordinates,
    coordinates_from_start,
    row_index_shape,
)

# By their names in NumPy.
_COMBINERS = {
    "add": "add",
    "mean": "add",
    "mul": "multiply",
    "multiply": "multiply",
    "amax": "maximum",
    "amin": "minimum",
}


def _updated(x: TensorType, updates: TensorType, addressed: Shape) -> TensorType:
    same_dtype(x, updates)
    merge_shapes(updates.shape, addressed, "the shapes of the updates and of what the index addresses")
    return x


def _places(index: Term, axis: int) -> Term:
    """Each element's own place along an axis."""
    # Not `exclusive`, which Paddle ignores for a tensor of one element.
    return pd.cumsum(pd.full_like(index, 1.0, dtype="int64"), axis) - 1


@infer("scatter")
def infer_scatter(x: TensorType, index: TensorType, updates: TensorType, **_: Any) -> TensorType:
    require(x.rank, f"x must have rank 1 or more, found {x}")
    rows = row_index_shape(index) or (1,) * (updates.rank == x.rank)
    return _updated(x, updates, rows + x.shape[1:])


@kernel("scatter")
def scatter(x: Array, index: Array, updates: Array, *, overwrite: bool) -> Array:
    check_bounds(index, len(x))
    out, rows = x.copy(), index.ravel()
    updates = updates.reshape(len(rows), *x.shape[1:])
    out[rows] = updates if overwrite else 0
    if not overwrite:
        np.add.at(out, rows, updates)
    return out


@gradient("scatter")
def scatter_grad(g: Term, out: Term, x: Term, index: Term, updates: Term, *, overwrite: bool) -> Gradients:
    rows = as_list(index) if updates.rank == g.rank else index
    picked = pd.gather(g, rows, 0)
    if overwrite and index.rank:
        places = _places(rows, 0)
        blank = pd.full_like(pd.sum(g, list(range(1, g.rank))) if g.rank > 1 else g, 0.0, dtype="int64")
        is_last = cast(pd.equal(pd.gather(pd.scatter(blank, rows, places), rows, 0), places), g.dtype)
        picked = picked * pd.reshape(is_last, [0] + [1] * (g.rank - 1))
    return pd.scatter(g, rows, zeros_like(updates)), None, picked


@infer("scatter_nd_add")
def infer_scatter_nd_add(x: TensorType, index: TensorType, updates: TensorType) -> TensorType:
    return _updated(x, updates, coordinate_result_shape(x, index))


@kernel("scatter_nd_add")
def scatter_nd_add(x: Array, index: Array, updates: Array) -> Array:
    out = x.copy()
    np.add.at(out[None], coordinates(index, x.shape), updates)
    return out


@gradient("scatter_nd_add")
def scatter_nd_add_grad(g: Term, out: Term, x: Term, index: Term, updates: Term) -> Gradients:
    return g, None, pd.gather_nd(g, index)


@infer("index_add")
def infer_index_add(x: TensorType, index: TensorType, add_value: TensorType, *, axis: int) -> TensorType:
    expect_rank(index, 1, "index")
    require(x.rank, f"x must have rank 1 or more, found {x}")
    axis = axis_index(axis, x.rank)
    return _updated(x, add_value, (*x.shape[:axis], *row_index_shape(index), *x.shape[axis + 1 :]))


@kernel("index_add")
def index_add(x: Array, index: Array, add_value: Array, *, axis: int) -> Array:
    check_bounds(index, x.shape[axis])
    out = x.copy()
    np.add.at(np.moveaxis(out, axis, 0), index, np.moveaxis(add_value, axis, 0))
    return out


@gradient("index_add")
def index_add_grad(g: Term, out: Term, x: Term, index: Term, add_value: Term, *, axis: int) -> Gradients:
    return g, None, pd.index_select(g, index, axis=axis)


@infer("put_along_axis")
def infer_put_along_axis(
    arr: TensorType, indices: TensorType, values: TensorType, *, axis: int, reduce: str, **_: Any
) -> TensorType:
    check_along_axis(arr, indices, axis)
    expect_choice(reduce, ["assign", *_COMBINERS], "reduce")
    same_dtype(arr, values)
    pairs = zip(indices.shape, values.shape, strict=False)
    covers = values.rank == indices.rank and all(m is None or n is None or m <= n for m, n in pairs)
    require(covers, f"values must be at least as large as indices {indices}, found {values}")
    return arr


@kernel("put_along_axis")
def put_along_axis(
    arr: Array, indices: Array, values: Array, *, axis: int, reduce: str, include_self: bool
) -> Array:
    out, targets = arr.copy(), along_axis(indices, axis, arr.shape[axis])
    values = values[tuple(map(slice, indices.shape))]
    if reduce == "assign":
        out[targets] = values
        return out
    combiner = getattr(np, _COMBINERS[reduce])
    if not include_self:
        # A maximum or minimum has no neutral element, but may start from any of its own values.
        out[targets] = values if combiner.identity is None else combiner.identity
    combiner.at(out, targets, values)
    if reduce != "mean":
        return out
    counts = np.full(arr.shape, int(include_self), arr.dtype)
    np.add.at(counts, targets, 1)
    counts = np.maximum(counts, 1)
    mean: Array = out / counts if arr.dtype.kind == "f" else out // counts
    return mean


class _Writes:
    """The places that one `put_along_axis` writes to."""

    def __init__(self, indices: Term, axis: int) -> None:
        self.indices = indices
        self.axis = axis

    def take(self, source: Term) -> Term:
        return pd.take_along_axis(source, self.indices, axis=self.axis)

    def put(self, target: Term, values: Term | float, reduce: str = "assign") -> Term:
        if not isinstance(values, Term):
            values = pd.full_like(self.indices, values, dtype=target.dtype)
        return pd.put_along_axis(target, self.indices, values, axis=self.axis, reduce=reduce)

    def last_writers(self, target: Term, places: Term) -> Term:
        """For each write, the place of the last one to the same element."""
        return self.take(self.put(pd.full_like(target, 0.0, dtype="int64"), places))

    def product_of_others(self, target: Term, values: Term) -> Term:
        """For each write, the product of the others to the same element. No division, so zeros are safe."""
        places = _places(self.indices, self.axis)
        groups = self.last_writers(target, places)
        own, other = [self.axis + 1], [self.axis]
        is_partner = pd.logical_and(
            pd.equal(pd.unsqueeze(groups, own), pd.unsqueeze(groups, other)),
            pd.not_equal(pd.unsqueeze(places, own), pd.unsqueeze(places, other)),
        )
        factors = pd.unsqueeze(values, other) + pd.full_like(is_partner, 0.0, dtype=values.dtype)
        return pd.prod(select(is_partner, factors, 1.0), own)


@gradient("put_along_axis")
def put_along_axis_grad(
    g: Term, out: Term, arr: Term, indices: Term, values: Term, *, axis: int, reduce: str, include_self: bool
) -> Gradients:
    writes = _Writes(indices, axis)
    if is_static(values) and values.shape == indices.shape:
        by_arr, by_values = _put_gradients(g, out, arr, values, writes, reduce, include_self)
        return by_arr, None, by_values
    # Only the corner of `values` that is as large as `indices` is used.
    corner = _Writes(_places(indices, axis), axis)
    by_arr, by_values = _put_gradients(g, out, arr, corner.take(values), writes, reduce, include_self)
    return by_arr, None, corner.put(zeros_like(values), by_values)


def _put_gradients(
    g: Term, out: Term, arr: Term, values: Term, writes: _Writes, reduce: str, include_self: bool
) -> tuple[Term, Term]:
    def kept(term: Term, otherwise: float = 0.0) -> Term:
        return term if include_self else writes.put(term, otherwise)

    if reduce == "assign":
        places = _places(writes.indices, writes.axis)
        is_last = pd.equal(writes.last_writers(g, places), places)
        return writes.put(g, 0.0), select(is_last, writes.take(g), 0.0)
    if reduce in ("mul", "multiply"):
        by_values = writes.take(g * kept(arr, 1.0)) * writes.product_of_others(g, values)
        return kept(writes.put(g, values, "mul")), by_values
    if reduce in ("amax", "amin"):
        # Those that tie for the extreme share its gradient.
        arr_wins = kept(cast(pd.equal(arr, out), g.dtype))
        value_wins = cast(pd.equal(values, writes.take(out)), g.dtype)
        share = g / writes.put(arr_wins, value_wins, "add")
        return share * arr_wins, writes.take(share) * value_wins
    if reduce == "mean":
        g = g / writes.put(kept(ones_like(g)), 1.0, "add")
    return kept(g), writes.take(g)


@composite("index_put")
def index_put(x: Term, indices: list[Term], value: Term, *, accumulate: bool) -> Term:
    """`x[indices] = value`, where a mask stands for the coordinates of its true elements."""
    columns = [column for index in indices for column in _columns(index)]
    require(0 < len(columns) <= x.rank, f"the indices address {len(columns)} axes of {x.type}")
    blank = functools.reduce(pd.add, map(zeros_like, columns))
    places = coordinates_from_start(pd.stack([column + blank for column in columns], axis=-1), x)
    updates = broadcast_like(value, pd.gather_nd(x, places))
    if accumulate:
        return pd.scatter_nd_add(x, places, updates)
    sizes = dims(x)
    count, rest = size_product(sizes[: len(columns)]), sizes[len(columns) :]
    numbered = pd.reshape(_places(pd.expand(constant(0, "int64"), [count]), 0), sizes[: len(columns)])
    rows = pd.reshape(pd.gather_nd(numbered, places), [-1])
    written = pd.scatter(pd.reshape(x, [count, *rest]), rows, pd.reshape(updates, [dim(rows, 0), *rest]))
    return reshape_like(written, x)


def _columns(index: Term) -> list[Term]:
    if index.dtype == "bool":
        found = pd.nonzero(index)
        return [item(found, axis, 1) for axis in range(index.rank)]
    expect_integer(index.tensor_type, "an index")
    return [cast(index, "int64")]


@composite("masked_fill")
def masked_fill(x: Term, mask: Term, value: Term) -> Term:
    require(mask.dtype == "bool", f"mask must be bool, found {mask.type}")
    chosen = pd.logical_or(mask, pd.full_like(x, 0.0, dtype="bool"))
    return pd.where(chosen, broadcast_like(value, chosen), broadcast_like(x, chosen))
