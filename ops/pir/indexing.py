"""Ops that read elements by index or by mask. Their gradients add into zeros at the same places."""

from typing import Any

from pirtool.ops.autodiff.gradients import Broadcast, Gradients
from pirtool.ops.core.algebra import cast, dim, is_static, select, static_int, zeros_like
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.core.shapes import axis_index, broadcast, expect_integer, expect_rank, merge_dims
from pirtool.ops.core.terms import Scalar, Term, pd
from pirtool.ops.core.types import Array, Dim, Shape, TensorType, product
from pirtool.ops.numerics.indices import (
    along_axis,
    as_list,
    check_along_axis,
    check_bounds,
    coordinate_result_shape,
    coordinates,
    row_index_shape,
)

NO_PADDING = -1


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
def repeat_by_selecting(x: Term, *, repeats: int, axis: int, **_: Any) -> Term:
    places = pd.arange(0, dim(x, axis) * repeats, 1, dtype="int64")
    return pd.index_select(x, places // repeats, axis=axis)


@composite("repeat_interleave_with_tensor_index")
def repeat_each_by_selecting(x: Term, repeats: Term, *, axis: int, **_: Any) -> Term:
    counts = cast(as_list(repeats), "int64")
    places = pd.arange(0, pd.sum(counts, []), 1, dtype="int64")
    return pd.index_select(x, pd.searchsorted(pd.cumsum(counts, 0), places, right=True), axis=axis)


@infer("embedding")
def infer_embedding(x: TensorType, weight: TensorType, **_: Any) -> TensorType:
    expect_integer(x, "the ids")
    expect_rank(weight, 2, "weight")
    return weight.with_shape((*x.shape, weight.shape[1]))


@kernel("embedding")
def embedding(x: Array, weight: Array, *, padding_idx: int, **_: Any) -> Array:
    is_padding = (x == padding_idx) & (padding_idx != NO_PADDING)
    ids = np.where(is_padding, 0, x)
    check_bounds(ids, len(weight), from_end=False)
    rows = np.take(weight, ids, 0)
    rows[is_padding] = 0
    return rows


@gradient("embedding")
def embedding_grad(g: Term, out: Term, x: Term, weight: Term, *, padding_idx: int, **_: Any) -> Gradients:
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
