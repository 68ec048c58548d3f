"""Histograms, medians, modes, and runs of equal elements."""

from functools import partial
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import (
    cast,
    constant,
    dim,
    ones_like,
    reshape_like,
    select,
    zeros_like,
)
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.loops import item
from pirtool.ops.core.registry import composite, gradient, infer, kernel
from pirtool.ops.core.shapes import axis_index, expect_choice, merge_shapes
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.numerics.reduced_axes import reduced_axes
from pirtool.ops.pir import sorting


def _histogram_range(x: Term, low: float, high: float) -> tuple[Term, Term]:
    """Equal bounds stand for those of the data. If these are equal too, the range is 2 wide."""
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
    return sorting.infer_kthvalue(x, k=1, axis=axis, keepdim=keepdim)


@kernel("mode")
def mode(x: Array, *, axis: int, keepdim: bool) -> tuple[Array, Array]:
    """The smallest of the most frequent values, and the place of the one that Paddle's sort leaves last."""
    if not x.ndim:
        return x, np.zeros((), np.int64)
    values, order = sorting.argsort(np.moveaxis(x, axis, -1), axis=-1, descending=False, stable=False)
    steps = np.arange(values.shape[-1])
    starts = np.maximum.accumulate(np.where(values != np.roll(values, 1, -1), steps, 0), -1)
    longest = np.argmax(steps - starts, -1, keepdims=True)
    value, index = (np.moveaxis(np.take_along_axis(row, longest, -1), -1, axis) for row in (values, order))
    return (value, index) if keepdim else (value.squeeze(axis), index.squeeze(axis))


gradient("mode")(sorting.kthvalue_grad)


def _as_rows(x: Term, axes: tuple[int, ...]) -> Term:
    """`x` with the reduced axes made into one, at the end."""
    kept = [axis for axis in range(x.rank) if axis not in axes]
    if not kept:
        return pd.reshape(x, [-1])
    order = [*kept, *axes]
    moved = x if order == sorted(order) else pd.transpose(x, perm=order)
    return moved if len(axes) == 1 else pd.flatten(moved, start_axis=len(kept), stop_axis=x.rank - 1)


def _median(skips_nan: bool, x: Term, *, axis: list[int], keepdim: bool, mode: str) -> tuple[Term, Term]:
    """The medians, and their places in the flattened axes: two places each for the mode `avg`."""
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
    order = emit("topk", rows, wanted, axis=last, largest=False)[1]  # NaN is last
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


composite("median")(partial(_median, False))
composite("nanmedian")(partial(_median, True))


@infer("unique_consecutive")
def infer_unique_consecutive(
    x: TensorType, *, return_inverse: bool, return_counts: bool, axis: list[int], dtype: str
) -> tuple[TensorType | None, ...]:
    expect_choice(dtype, ("int32", "int64"), "dtype")
    out, length = x.with_shape([None]), x.size
    if axis:
        require(x.rank, f"x must have rank 1 or more when an axis is given, found {x}")
        along = axis_index(axis[0], x.rank)
        out, length = x.with_shape((*x.shape[:along], None, *x.shape[along + 1 :])), x.shape[along]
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
    """The elements of a run share the gradient of the one that stands for them."""
    index = emit("unique_consecutive", x, **attrs | {"return_inverse": True})[1]
    along = attrs["axis"][0] % x.rank if attrs["axis"] else 0
    spread = pd.gather(g, index, along)
    counts = pd.index_add(zeros_like(g), index, ones_like(spread), axis=along)
    return (reshape_like(spread / pd.gather(counts, index, along), x),)
