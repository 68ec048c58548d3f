"""Reading and writing elements by index."""

import functools

from pirtool.ops.autodiff.gradients import Broadcast, Gradients
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, Shape, TensorType, product
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.formulas.indices import as_list, check_bounds, coordinates_from_start
from pirtool.ops.notation.algebra import (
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
    static_int,
    zeros_like,
)
from pirtool.ops.notation.terms import Scalar, Term, pd
from pirtool.ops.running.loops import item
from pirtool.ops.symbols.shapes import (
    axis_index,
    broadcast,
    expect_choice,
    expect_integer,
    expect_rank,
    merge_dims,
    merge_shapes,
    same_dtype,
)

NO_PADDING = -1


def row_index_shape(index: TensorType) -> Shape:
    """Return the dimensions that an index list puts in place of an axis. A column counts as a list."""
    expect_integer(index, "index")
    is_column = index.rank == 2 and index.shape[1] in (1, None)
    require(index.rank < 2 or is_column, f"index must be a number, a list or one column, found {index}")
    return index.shape[:1]


def coordinate_result_shape(x: TensorType, index: TensorType) -> Shape:
    """Return the shape of what `index` addresses, when its last axis holds coordinates into `x`."""
    expect_integer(index, "index")
    require(index.rank, f"index must have rank 1 or more, found {index}")
    depth = index.shape[-1]
    if depth is None:
        raise Invalid(f"the last dimension of index must be known, found {index}")
    require(depth <= x.rank, f"index holds {depth} coordinates, more than the rank of {x}")
    return index.shape[:-1] + x.shape[depth:]


def coordinates(index: Array, shape: tuple[int, ...]) -> tuple[Array, ...]:
    """Return coordinates as a NumPy index into `x[None]`, whose extra axis makes zero coordinates work."""
    columns = [index[..., axis] for axis in range(index.shape[-1])]
    for column, size in zip(columns, shape, strict=False):
        check_bounds(column, size)
    return (np.zeros(index.shape[:-1], np.intp), *columns)


def check_along_axis(arr: TensorType, indices: TensorType, axis: int) -> None:
    expect_integer(indices, "indices")
    require(indices.rank == arr.rank, f"indices must have the rank of {arr}, found {indices}")
    # Paddle's Python API resolves a negative axis; its kernels read out of bounds on one.
    require(0 <= axis < arr.rank, f"axis must be from 0 to {arr.rank - 1}, found {axis}")
    for other, (size, count) in enumerate(zip(arr.shape, indices.shape, strict=True)):
        fits = other == axis or size is None or count is None or count <= size
        require(fits, f"indices {indices} are larger than {arr} on axis {other}")


def along_axis(indices: Array, axis: int, size: int) -> tuple[Array, ...]:
    """Return a NumPy index that uses `indices` on one axis and each element's own place on the others."""
    check_bounds(indices, size)
    grid = np.indices(indices.shape, sparse=True)
    return (*grid[:axis], indices, *grid[axis + 1 :])


# Ops that read elements by index or by mask. Their gradients add into zeros at the same places.


def _with_axis(x: TensorType, axis: int, replacement: Shape) -> TensorType:
    require(x.rank, f"x must have rank 1 or more, found {x}")
    axis = axis_index(axis, x.rank)
    return x.with_shape((*x.shape[:axis], *replacement, *x.shape[axis + 1 :]))


@infer("gather")
def infer_gather(x: TensorType, index: TensorType, axis: int | None) -> TensorType:
    picked = row_index_shape(index)
    if axis is None:
        return x.with_shape([None] * (x.rank - 1 + len(picked)))
    return _with_axis(x, axis, picked)


@infer("index_select")
def infer_index_select(x: TensorType, index: TensorType, *, axis: int) -> TensorType:
    expect_rank(index, (1, 2), "index")
    return infer_gather(x, index, axis)


@kernel("gather", "index_select")
def gather(x: Array, index: Array, axis: int) -> Array:
    check_bounds(index, x.shape[axis])
    return np.take(x, index.reshape(index.shape[:1]), axis)


@gradient("gather")
def gather_grad(g: Term, out: Term, x: Term, index: Term, axis: Scalar) -> Gradients:
    axis = static_int(axis, "axis") % x.rank
    rows = g if index.rank else pd.unsqueeze(g, [axis])
    return pd.index_add(zeros_like(x), as_list(index), rows, axis=axis), None, None


@gradient("index_select")
def index_select_grad(g: Term, out: Term, x: Term, index: Term, *, axis: int) -> Gradients:
    return gather_grad(g, out, x, index, axis)[:2]


@infer("gather_nd")
def infer_gather_nd(x: TensorType, index: TensorType) -> TensorType:
    return x.with_shape(coordinate_result_shape(x, index))


@kernel("gather_nd")
def gather_nd(x: Array, index: Array) -> Array:
    picked: Array = x[None][coordinates(index, x.shape)]
    return picked


@gradient("gather_nd")
def gather_nd_grad(g: Term, out: Term, x: Term, index: Term) -> Gradients:
    return pd.scatter_nd_add(zeros_like(x), index, g), None


@infer("take_along_axis")
def infer_take_along_axis(arr: TensorType, indices: TensorType, *, axis: int) -> TensorType:
    check_along_axis(arr, indices, axis)
    return arr.with_shape(indices.shape)


@kernel("take_along_axis")
def take_along_axis(arr: Array, indices: Array, *, axis: int) -> Array:
    taken: Array = arr[along_axis(indices, axis, arr.shape[axis])]
    return taken


@infer("index_sample")
def infer_index_sample(x: TensorType, index: TensorType) -> TensorType:
    expect_rank(x, 2)
    expect_rank(index, 2, "index")
    expect_integer(index, "index")
    return x.with_shape((merge_dims(x.shape[0], index.shape[0], "the rows of x and index"), index.shape[1]))


@kernel("index_sample")
def index_sample(x: Array, index: Array) -> Array:
    check_bounds(index, x.shape[1], from_end=False)
    return np.take_along_axis(x, index, 1)


@gradient("take_along_axis", "index_sample")
def take_along_axis_grad(g: Term, out: Term, arr: Term, indices: Term, *, axis: int = 1) -> Gradients:
    return pd.put_along_axis(zeros_like(arr), indices, g, axis=axis, reduce="add"), None


@infer("masked_select")
def infer_masked_select(x: TensorType, mask: TensorType) -> TensorType:
    require(mask.dtype == "bool", f"mask must be bool, found {mask}")
    broadcast(x.shape, mask.shape)
    return x.with_shape([None])


@kernel("masked_select")
def masked_select(x: Array, mask: Array) -> Array:
    x, mask = np.broadcast_arrays(x, mask)
    selected: Array = x[mask]
    return selected


@gradient("masked_select")
def masked_select_grad(g: Term, out: Term, x: Term, mask: Term) -> Gradients:
    if not (is_static(x) and x.shape == mask.shape):
        mask = pd.logical_or(mask, pd.full_like(x, 0.0, dtype="bool"))
    if not mask.rank:
        return pd.sum(g, []), None
    return Broadcast(pd.scatter_nd_add(pd.full_like(mask, 0.0, dtype=g.dtype), pd.nonzero(mask), g)), None


@infer("nonzero")
def infer_nonzero(condition: TensorType) -> TensorType:
    require(condition.rank, f"condition must have rank 1 or more, found {condition}")
    return TensorType("int64", (None, condition.rank))


@kernel("nonzero")
def nonzero(condition: Array) -> Array:
    return np.argwhere(condition).astype(np.int64, copy=False)


def _repeated_size(size: Dim, output_size: int) -> Shape:
    return (merge_dims(size, output_size if output_size > 0 else None, "the repeated size and output_size"),)


@infer("repeat_interleave")
def infer_repeat_interleave(x: TensorType, *, repeats: int, axis: int, output_size: int) -> TensorType:
    require(repeats > 0, f"repeats must be positive, found {repeats}")
    size = product([repeats, *x.shape[axis_index(axis, x.rank) :][:1]])
    return _with_axis(x, axis, _repeated_size(size, output_size))


@infer("repeat_interleave_with_tensor_index")
def infer_repeat_each(x: TensorType, repeats: TensorType, *, axis: int, output_size: int) -> TensorType:
    expect_rank(repeats, (1, 2), "repeats")
    result = _with_axis(x, axis, _repeated_size(None, output_size))
    merge_dims(row_index_shape(repeats)[0], x.shape[axis], "the number of repeats and the size of the axis")
    return result


@kernel("repeat_interleave", "repeat_interleave_with_tensor_index")
def repeat_interleave(x: Array, repeats: Array | int, *, axis: int, output_size: int) -> Array:
    counts = np.ravel(repeats)
    require((counts >= 0).all(), f"repeats must not be negative, found {counts.min(initial=0)}")
    repeated = np.repeat(x, counts, axis)
    _repeated_size(repeated.shape[axis], output_size)
    return repeated


@composite("repeat_interleave")
def repeat_by_selecting(x: Term, *, repeats: int, axis: int, **_: object) -> Term:
    places = pd.arange(0, dim(x, axis) * repeats, 1, dtype="int64")
    return pd.index_select(x, places // repeats, axis=axis)


@composite("repeat_interleave_with_tensor_index")
def repeat_each_by_selecting(x: Term, repeats: Term, *, axis: int, **_: object) -> Term:
    counts = cast(as_list(repeats), "int64")
    places = pd.arange(0, pd.sum(counts, []), 1, dtype="int64")
    return pd.index_select(x, pd.searchsorted(pd.cumsum(counts, 0), places, right=True), axis=axis)


@infer("embedding")
def infer_embedding(x: TensorType, weight: TensorType, **_: object) -> TensorType:
    expect_integer(x, "the ids")
    expect_rank(weight, 2, "weight")
    return weight.with_shape((*x.shape, weight.shape[1]))


@kernel("embedding")
def embedding(x: Array, weight: Array, *, padding_idx: int, **_: object) -> Array:
    is_padding = (x == padding_idx) & (padding_idx != NO_PADDING)
    ids = np.where(is_padding, 0, x)
    check_bounds(ids, len(weight), from_end=False)
    rows = np.take(weight, ids, 0)
    rows[is_padding] = 0
    return rows


@gradient("embedding")
def embedding_grad(g: Term, out: Term, x: Term, weight: Term, *, padding_idx: int, **_: object) -> Gradients:
    ids = pd.unsqueeze(x if x.dtype == "int32" else cast(x, "int64"), [x.rank])
    if padding_idx != NO_PADDING:
        is_real = pd.not_equal(ids, padding_idx)
        g = g * cast(is_real, g.dtype)
        ids = select(is_real, ids, 0)  # the padding id need not be a row of the table
    return None, pd.scatter_nd_add(zeros_like(weight), ids, g)


@infer("one_hot")
def infer_one_hot(x: TensorType, num_classes: int | None) -> TensorType:
    expect_integer(x, "x")
    require(num_classes is None or num_classes > 0, f"num_classes must be positive, found {num_classes}")
    return TensorType("float32", (*x.shape, num_classes))


@kernel("one_hot")
def one_hot(x: Array, num_classes: int) -> Array:
    check_bounds(x, num_classes, from_end=False)
    out = np.zeros((*x.shape, num_classes), np.float32)
    np.put_along_axis(out, x[..., None], 1, -1)
    return out


no_gradient("nonzero", "one_hot")


# Ops that write elements by index. Where an index repeats and nothing is combined, the last write wins.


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
    """Return each element's own place along an axis."""
    # Not `exclusive`, which Paddle ignores for a tensor of one element.
    return pd.cumsum(pd.full_like(index, 1.0, dtype="int64"), axis) - 1


@infer("scatter")
def infer_scatter(x: TensorType, index: TensorType, updates: TensorType, **_: object) -> TensorType:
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
    arr: TensorType, indices: TensorType, values: TensorType, *, axis: int, reduce: str, **_: object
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
        """Return, for each write, the place of the last one to the same element."""
        return self.take(self.put(pd.full_like(target, 0.0, dtype="int64"), places))

    def product_of_others(self, target: Term, values: Term) -> Term:
        """Return, for each write, the product of the others to its element. No division: zeros are safe."""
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
    """Compute `x[indices] = value`, where a mask stands for the coordinates of its true elements."""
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
