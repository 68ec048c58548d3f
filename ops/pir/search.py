"""Sorting, searching, counting and statistics, as in `paddle.tensor.search` and `stat`."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import ITEM_SIZES, Array, Dim, Shape, TensorType
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.formulas.indices import check_bounds
from pirtool.ops.notation.algebra import cast, constant, dim, ones_like, reshape_like, select, zeros_like
from pirtool.ops.notation.terms import Scalar, Term, emit, pd
from pirtool.ops.numerics.tie_order import HEAP_RATIO, SHORT_SORT, Row, arranged, stable_order
from pirtool.ops.pir.reduction import reduced_axes
from pirtool.ops.running.loops import item
from pirtool.ops.running.runtime import current_runtime
from pirtool.ops.symbols.shapes import (
    axis_index,
    expect_choice,
    expect_integer,
    expect_rank,
    merge_dims,
    merge_shapes,
    same_dtype,
)

# Ops that order the elements along an axis, or pick by that order. Ties fall as in Paddle.


def _with_axis(shape: Shape, axis: int, replacement: Shape) -> Shape:
    axis = axis_index(axis, len(shape))
    return (*shape[:axis], *replacement, *shape[axis + 1 :])


def _length(x: TensorType, axis: int) -> Dim:
    return (x.shape or (1,))[axis_index(axis, x.rank)]


@infer("argmax", "argmin")
def infer_arg_extreme(
    x: TensorType, axis: int | None, *, keepdims: bool, flatten: bool, dtype: str | None
) -> TensorType:
    expect_choice(dtype := dtype or "int64", ("int32", "int64"), "dtype")
    if flatten:
        require(x.size != 0, f"x must not be empty, found {x}")
        return TensorType(dtype, (1,) * (x.rank * keepdims))
    if axis is None:
        return TensorType(dtype, (None,) * (max(x.rank, 1) - 1 + keepdims))
    require(_length(x, axis) != 0, f"axis {axis} must not be empty, found {x}")
    return TensorType(dtype, _with_axis(x.shape, axis, (1,) * keepdims))


def _arg_extreme(
    method: str,
    worst: float,
    x: Array,
    axis: int,
    *,
    keepdims: bool,
    flatten: bool,
    dtype: str | None,
) -> Array:
    if x.dtype.kind == "f" and np.isnan(x).any():
        x = np.where(np.isnan(x), worst, x)  # Paddle passes over NaN, where NumPy would pick it
    find = getattr(np, method)
    found = find(x, keepdims=keepdims) if flatten else find(np.atleast_1d(x), axis, keepdims=keepdims)
    return np.asarray(found, dtype or "int64")


kernel("argmax")(partial(_arg_extreme, "argmax", -math.inf))
kernel("argmin")(partial(_arg_extreme, "argmin", math.inf))
no_gradient("argmax", "argmin")


def _with_indices(values: TensorType) -> tuple[TensorType, TensorType]:
    return values, values.with_dtype("int64")


def _picked(x: Array, axis: int, choose: Callable[[Array], Array]) -> tuple[Array, Array]:
    """Return the elements and indices that `choose` picks; it sees the axis as the last one."""
    if not x.ndim:
        return x, np.zeros((), np.int64)
    indices = np.moveaxis(choose(np.moveaxis(x, axis, -1)), -1, axis)
    return np.take_along_axis(x, indices, axis), indices


def _put_back(g: Term, x: Term, indices: Term, axis: int) -> Term:
    if not x.rank:
        return g
    return pd.put_along_axis(zeros_like(x), indices, g, axis=axis % x.rank, reduce="add")


@infer("argsort")
def infer_argsort(x: TensorType, *, axis: int, **_: object) -> tuple[TensorType, TensorType]:
    axis_index(axis, x.rank)
    return _with_indices(x)


@kernel("argsort")
def argsort(x: Array, *, axis: int, descending: bool, stable: bool) -> tuple[Array, Array]:
    def choose(rows: Array) -> Array:
        length = rows.shape[-1]
        if stable or length <= SHORT_SORT:
            return stable_order(rows, descending)
        return arranged(rows, descending, lambda row: row.sort(length), slice(None))

    return _picked(x, axis, choose)


@gradient("argsort")
def argsort_grad(g: Term, out: list[Term], x: Term, *, axis: int, **_: object) -> Gradients:
    return (_put_back(g, x, out[1], axis),)


def _check_k(x: TensorType, k: int | None, axis: int) -> None:
    length = _length(x, axis)
    require(k is None or k >= 1, f"k must be at least 1, found {k}")
    require(k is None or length is None or k <= length, f"k must be at most {length}, found {k}")


def _select(row: Row, k: int, then_sort: bool) -> None:
    if k * HEAP_RATIO < len(row.order):
        row.partial_sort(k)
    else:
        row.nth_element(k - 1)
        if then_sort:
            row.sort(k - 1)


@infer("topk")
def infer_topk(x: TensorType, k: int | None, *, axis: int, **_: object) -> tuple[TensorType, TensorType]:
    _check_k(x, k, axis)
    return _with_indices(x.with_shape(_with_axis(x.shape, axis, (k,) if x.rank else ())))


@kernel("topk")
def topk(x: Array, k: int, *, axis: int, largest: bool, sorted: bool) -> tuple[Array, Array]:
    def choose(rows: Array) -> Array:
        ends_sorted = sorted or k * HEAP_RATIO < rows.shape[-1]
        select = partial(_select, k=k, then_sort=sorted)
        return arranged(rows, largest, select, slice(k) if ends_sorted else None)[..., :k]

    return _picked(x, axis, choose)


@gradient("topk")
def topk_grad(g: Term, out: list[Term], x: Term, k: Scalar, *, axis: int, **_: object) -> Gradients:
    return _put_back(g, x, out[1], axis), None


@infer("kthvalue")
def infer_kthvalue(x: TensorType, *, k: int, axis: int, keepdim: bool) -> tuple[TensorType, TensorType]:
    _check_k(x, k, axis)
    return _with_indices(x.with_shape(_with_axis(x.shape, axis, (1,) if keepdim and x.rank else ())))


@kernel("kthvalue")
def kthvalue(x: Array, *, k: int, axis: int, keepdim: bool) -> tuple[Array, Array]:
    def choose(rows: Array) -> Array:
        select = partial(_select, k=k, then_sort=False)
        return arranged(rows, False, select, slice(max(k - 2, 0), k))[..., k - 1 : k]

    values, indices = _picked(x, axis, choose)
    return (values, indices) if keepdim or not x.ndim else (values.squeeze(axis), indices.squeeze(axis))


@gradient("kthvalue")
def kthvalue_grad(g: Term, out: list[Term], x: Term, *, axis: int, keepdim: bool, **_: object) -> Gradients:
    indices = out[1]
    if x.rank and not keepdim:
        g, indices = (pd.unsqueeze(term, [axis % x.rank]) for term in (g, indices))
    return (_put_back(g, x, indices, axis),)


# Ops that look values up or count them.


def _distinct_type(x: TensorType, axis: list[int], dtype: str) -> tuple[TensorType, Dim]:
    """Return the type of the distinct elements or slices of `x`, and how many there are to compare."""
    expect_choice(dtype, ("int32", "int64"), "dtype")
    if not axis:
        return x.with_shape([None]), x.size
    require(x.rank, f"x must have rank 1 or more when an axis is given, found {x}")
    return x.with_shape(_with_axis(x.shape, axis[0], (None,))), x.shape[axis[0]]


@infer("unique")
def infer_unique(
    x: TensorType, *, return_index: bool, return_counts: bool, axis: list[int], dtype: str, **_: object
) -> tuple[TensorType | None, ...]:
    out, length = _distinct_type(x, axis, dtype)
    each = TensorType(dtype, (None,))
    return out, each if return_index else None, TensorType(dtype, (length,)), each if return_counts else None


@kernel("unique")
def unique(
    x: Array, *, return_index: bool, return_counts: bool, axis: list[int], dtype: str, **_: object
) -> tuple[Array | None, ...]:
    # Paddle swaps the axis with the first, which decides the order in which slices are compared.
    slices = np.swapaxes(x, 0, axis[0]) if axis else x.ravel()
    out, first, inverse, counts = np.unique(slices, True, True, True, 0 if axis else None, equal_nan=False)
    inverse = inverse.ravel()
    if return_index and axis:
        # Along an axis, Paddle reports whichever of the equal slices its sort leaves in front.
        row = Row(inverse.tolist())
        row.sort(len(inverse))
        first = np.array(row.order)[np.cumsum(counts) - counts]
    return (
        np.swapaxes(out, 0, axis[0]) if axis else out,
        first.astype(dtype) if return_index else None,
        inverse.astype(dtype),
        counts.astype(dtype) if return_counts else None,
    )


@gradient("unique")
def unique_grad(g: Term, out: list[Term], x: Term, **attrs: Any) -> Gradients:
    inverse = out[2] if attrs["return_inverse"] else emit("unique", x, **attrs | {"return_inverse": True})[2]
    return (_shared_among_equals(g, x, inverse, attrs["axis"]),)


def _shared_among_equals(g: Term, x: Term, groups: Term, axis: list[int]) -> Term:
    """Return the gradient of `x`, whose elements share that of the one that stands for their group."""
    along = axis[0] % x.rank if axis else 0
    spread = pd.gather(g, groups, along)
    counts = pd.index_add(zeros_like(g), groups, ones_like(spread), axis=along)
    return reshape_like(spread / pd.gather(counts, groups, along), x)


@infer("searchsorted")
def infer_searchsorted(
    sequence: TensorType, values: TensorType, *, out_int32: bool, **_: object
) -> TensorType:
    require(sequence.rank, f"sorted_sequence must have rank 1 or more, found {sequence}")
    if sequence.rank > 1:
        merge_shapes(sequence.shape[:-1], values.shape[:-1], "the leading dimensions of the operands")
    return values.with_dtype("int32" if out_int32 else "int64")


@kernel("searchsorted")
def searchsorted(sequence: Array, values: Array, *, out_int32: bool, right: bool) -> Array:
    # NumPy searches one sequence at a time, so this bisects for all values at once.
    length = sequence.shape[-1]
    low, high = np.zeros(values.shape, np.int64), np.full(values.shape, length)
    for _ in range(length.bit_length()):
        middle = (low + high) // 2
        inside = np.minimum(middle, length - 1)
        probe = sequence[inside] if sequence.ndim == 1 else np.take_along_axis(sequence, inside, -1)
        is_after = (~(values < probe) if right else probe < values) & (low < high)
        low, high = np.where(is_after, middle + 1, low), np.where(is_after, high, middle)
    return np.where(np.isfinite(values), low, length).astype("int32" if out_int32 else "int64")


def _count_dtype(weights: str | None) -> str:
    return "int64" if weights is None else "float32" if weights == "float32" else "float64"


@infer("bincount")
def infer_bincount(x: TensorType, weights: TensorType | None, minlength: int | None) -> TensorType:
    expect_rank(x, 1)
    expect_integer(x, "x")
    require(minlength is None or minlength >= 0, f"minlength must not be negative, found {minlength}")
    if weights is not None:
        merge_shapes(x.shape, weights.shape, "the shapes of x and weights")
    return TensorType(_count_dtype(weights.dtype if weights else None), (None,))


@kernel("bincount")
def bincount(x: Array, weights: Array | None, minlength: int) -> Array:
    require((x >= 0).all(), f"x must not be negative, found {x.min(initial=0)}")
    bins = max(int(x.max(initial=0)) + 1, minlength)
    current_runtime().reserve(bins * ITEM_SIZES["int64"], f"a count of {bins:,} bins")
    return np.bincount(x, weights, minlength).astype(
        _count_dtype(None if weights is None else weights.dtype.name)
    )


@gradient("bincount")
def bincount_grad(g: Term, out: Term, x: Term, weights: Term | None, minlength: Scalar) -> Gradients:
    return None, pd.gather(g, x, 0), None


@infer("accuracy")
def infer_accuracy(x: TensorType, indices: TensorType, label: TensorType) -> tuple[TensorType, ...]:
    expect_rank(indices, 2, "indices")
    expect_integer(indices, "indices")
    expect_integer(label, "label")
    require(label.rank == 2 and label.shape[1] in (1, None), f"label must be one column, found {label}")
    merge_dims(indices.shape[0], label.shape[0], "the rows of indices and label")
    return TensorType("float32", ()), TensorType("int32", ()), TensorType("int32", ())


@kernel("accuracy")
def accuracy(x: Array, indices: Array, label: Array) -> tuple[Array, ...]:
    require((label >= 0).all(), f"a label must not be negative, found {label.min(initial=0)}")
    correct, total = (indices == label).any(1).sum(), len(label)
    return (
        np.array(correct / max(total, 1), np.float32),
        np.array(correct, np.int32),
        np.array(total, np.int32),
    )


no_gradient("searchsorted", "accuracy")


# Histograms, medians, modes, and runs of equal elements.


def _histogram_range(x: Term, low: float, high: float) -> tuple[Term, Term]:
    """Return the bounds of the bins.

    Equal bounds stand for those of the data. If these are equal too, the range is 2 wide.
    """
    if not x.is_float:
        low, high = int(low), int(high)
    if low != high:
        return constant(low, x.dtype), constant(high, x.dtype)
    first, last = pd.min(x, []), pd.max(x, [])
    margin = cast(pd.greater_equal(first, last), x.dtype)
    return first - margin, last + margin


@composite("histogram")
def histogram(input: Term, weight: Term | None, *, bins: int, density: bool, **bounds: float) -> Term:
    require(bins >= 1, f"bins must be at least 1, found {bins}")
    require(
        bounds["min"] <= bounds["max"], f"min must not exceed max, found {bounds['min']} and {bounds['max']}"
    )
    x = pd.reshape(input if input.is_float else cast(input, "int64"), [-1])
    low, high = _histogram_range(x, bounds["min"], bounds["max"])
    is_inside = pd.logical_and(pd.greater_equal(x, low), pd.less_equal(x, high))
    places = pd.minimum(cast(select(is_inside, x - low, 0) * bins / (high - low), "int64"), bins - 1)
    amounts = cast(is_inside, "float32" if density else "int64")
    if weight is not None:
        merge_shapes(input.shape, weight.shape, "the shapes of input and weight")
        amounts = select(is_inside, cast(pd.reshape(weight, [-1]), "float32"), 0.0)
    counts = pd.index_add(constant(0, amounts.dtype, [bins]), places, amounts, axis=0)
    return counts * (bins / cast(high - low, "float32") / pd.sum(counts, [])) if density else counts


@infer("mode")
def infer_mode(x: TensorType, *, axis: int, keepdim: bool) -> tuple[TensorType, TensorType]:
    return infer_kthvalue(x, k=1, axis=axis, keepdim=keepdim)


@kernel("mode")
def mode(x: Array, *, axis: int, keepdim: bool) -> tuple[Array, Array]:
    """Return the smallest most frequent value, and the place of the one that Paddle's sort leaves last."""
    if not x.ndim:
        return x, np.zeros((), np.int64)
    values, order = argsort(np.moveaxis(x, axis, -1), axis=-1, descending=False, stable=False)
    steps = np.arange(values.shape[-1])
    starts = np.maximum.accumulate(np.where(values != np.roll(values, 1, -1), steps, 0), -1)
    longest = np.argmax(steps - starts, -1, keepdims=True)
    value, index = (np.moveaxis(np.take_along_axis(row, longest, -1), -1, axis) for row in (values, order))
    return (value, index) if keepdim else (value.squeeze(axis), index.squeeze(axis))


gradient("mode")(kthvalue_grad)


def _as_rows(x: Term, axes: tuple[int, ...]) -> Term:
    """Return `x` with the reduced axes made into one, at the end."""
    kept = [axis for axis in range(x.rank) if axis not in axes]
    if not kept:
        return pd.reshape(x, [-1])
    order = [*kept, *axes]
    moved = x if order == sorted(order) else pd.transpose(x, perm=order)
    return moved if len(axes) == 1 else pd.flatten(moved, start_axis=len(kept), stop_axis=x.rank - 1)


def median(
    skips_nan: bool,
    x: Term,
    sort_key: Callable[[Term], Term] = lambda rows: rows,
    *,
    axis: list[int],
    keepdim: bool,
    mode: str,
) -> tuple[Term, Term]:
    """Return the medians, and their places in the flattened axes: two places each for the mode `avg`."""
    expect_choice(mode, ("avg", "min"), "mode")
    axes = reduced_axes(axis, x.rank)
    rows = _as_rows(x, axes)
    last = rows.rank - 1
    is_nan = pd.isnan(rows)
    count = pd.sum(cast(pd.logical_not(is_nan), "int64"), [last], keepdim=True)
    lower = pd.maximum(count - 1, 0) // 2
    ranks = pd.concat([lower, count // 2], last) if mode == "avg" else lower
    # Paddle sorts this much of each row, which decides the place that it reports among equal elements.
    wanted = pd.maximum(pd.max(count, []), 1) if skips_nan else dim(rows, -1) // 2 + 1
    order = emit("topk", sort_key(rows), wanted, axis=last, largest=False)[1]  # NaN is last
    places = pd.take_along_axis(order, ranks, axis=last)
    if not skips_nan:
        first_nan = pd.argmax(cast(is_nan, "int32"), last, keepdims=True)
        places = places + (first_nan - places) * cast(pd.any(is_nan, axis=[last], keepdim=True), "int64")
    middle = pd.take_along_axis(rows, places, axis=last)
    if skips_nan:
        places = places - (places + 1) * cast(pd.logical_not(count), "int64")  # -1 where all are NaN
    if mode == "avg":
        out = (item(middle, 0, last) + item(middle, 1, last)) / 2
    else:
        out, places = item(middle, 0, last), item(places, 0, last)
    if keepdim and axes:
        return pd.unsqueeze(out, list(axes)), pd.unsqueeze(places, list(axes))
    return out, places


composite("median")(partial(median, False))
composite("nanmedian")(partial(median, True))


@infer("unique_consecutive")
def infer_unique_consecutive(
    x: TensorType, *, return_inverse: bool, return_counts: bool, axis: list[int], dtype: str
) -> tuple[TensorType | None, ...]:
    out, length = _distinct_type(x, axis, dtype)
    index, counts = TensorType(dtype, (length,)), TensorType(dtype, (None,))
    return out, index if return_inverse else None, counts if return_counts else None


@kernel("unique_consecutive")
def unique_consecutive(
    x: Array, *, return_inverse: bool, return_counts: bool, axis: list[int], dtype: str
) -> tuple[Array | None, ...]:
    slices = np.moveaxis(x, axis[0], 0) if axis else x.ravel()
    is_new = np.ones(len(slices), bool)
    is_new[1:] = (slices[1:] != slices[:-1]).any(tuple(range(1, slices.ndim)))
    index = np.cumsum(is_new) - 1
    return (
        np.moveaxis(slices[is_new], 0, axis[0]) if axis else slices[is_new],
        index.astype(dtype) if return_inverse else None,
        np.bincount(index).astype(dtype) if return_counts else None,
    )


@gradient("unique_consecutive")
def unique_consecutive_grad(g: Term, out: list[Term], x: Term, **attrs: Any) -> Gradients:
    index = emit("unique_consecutive", x, **attrs | {"return_inverse": True})[1]
    return (_shared_among_equals(g, x, index, attrs["axis"]),)


# Beam search.


@infer("gather_tree")
def infer_gather_tree(ids: TensorType, parents: TensorType) -> TensorType:
    expect_rank(ids, 3, "the ids")
    expect_integer(ids, "the ids")
    same_dtype(ids, parents)
    return ids.with_shape(merge_shapes(ids.shape, parents.shape, "the shapes of the ids and the parents"))


@kernel("gather_tree")
def gather_tree(ids: Array, parents: Array) -> Array:
    """Follow each beam of the last step back to the first."""
    paths, beams = np.empty_like(ids), np.broadcast_to(np.arange(ids.shape[2]), ids.shape[1:])
    for step in reversed(range(len(ids))):
        check_bounds(beams, ids.shape[2], from_end=False)
        paths[step], beams = (np.take_along_axis(x[step], beams, 1) for x in (ids, parents))
    return paths


no_gradient("gather_tree")
