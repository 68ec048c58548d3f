"""Ops that look values up or count them."""

from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import ones_like, reshape_like
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import gradient, infer, kernel, no_gradient
from pirtool.ops.core.runtime import current_runtime
from pirtool.ops.core.shapes import (
    axis_index,
    expect_choice,
    expect_integer,
    expect_rank,
    merge_dims,
    merge_shapes,
)
from pirtool.ops.core.terms import Scalar, Term, emit, pd
from pirtool.ops.core.types import ITEM_SIZES, Array, TensorType
from pirtool.ops.numerics.tie_order import Row


@infer("unique")
def infer_unique(
    x: TensorType, *, return_index: bool, return_counts: bool, axis: list[int], dtype: str, **_: Any
) -> tuple[TensorType | None, ...]:
    expect_choice(dtype, ("int32", "int64"), "dtype")
    out, length = x.with_shape([None]), x.size
    if axis:
        require(x.rank, f"x must have rank 1 or more when an axis is given, found {x}")
        along = axis_index(axis[0], x.rank)
        out, length = x.with_shape((*x.shape[:along], None, *x.shape[along + 1 :])), x.shape[along]
    each = TensorType(dtype, (None,))
    return out, each if return_index else None, TensorType(dtype, (length,)), each if return_counts else None


@kernel("unique")
def unique(
    x: Array, *, return_index: bool, return_counts: bool, axis: list[int], dtype: str, **_: Any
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
    """Equal elements share the gradient of the one that stands for them."""
    inverse = out[2] if attrs["return_inverse"] else emit("unique", x, **attrs | {"return_inverse": True})[2]
    along = attrs["axis"][0] % x.rank if attrs["axis"] else 0
    spread = pd.gather(g, inverse, along)
    counts = pd.index_add(pd.full_like(g, 0.0), inverse, ones_like(spread), axis=along)
    return (reshape_like(spread / pd.gather(counts, inverse, along), x),)


@infer("searchsorted")
def infer_searchsorted(sequence: TensorType, values: TensorType, *, out_int32: bool, **_: Any) -> TensorType:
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
