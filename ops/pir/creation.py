"""Tensors made from sizes and bounds."""

from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import as_tensor, dim, reshape_like
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import gradient, infer, kernel, no_gradient
from pirtool.ops.core.runtime import current_runtime
from pirtool.ops.core.shapes import expect_choice
from pirtool.ops.core.terms import Scalar, Term, pd
from pirtool.ops.core.types import FLOATS, INTEGERS, ITEM_SIZES, Array, Dim, Number, TensorType
from pirtool.ops.pir.basics import converted

_NUMERIC = sorted((FLOATS | INTEGERS) - {"bfloat16"})


def _range_length(start: Number, end: Number, step: Number, dtype: str) -> int:
    """Paddle converts the bounds to the result's dtype first, and counts in that dtype."""
    require(np.isfinite([start, end, step]).all(), f"the bounds must be finite, found {start}, {end}, {step}")
    first, last, stride = (converted(number, dtype) for number in (start, end, step))
    require(stride != 0, f"the step must not be 0 as {dtype}, found {step}")
    if dtype in INTEGERS:
        return max(-((int(first) - int(last)) // int(stride)), 0)
    return max(int(np.ceil((last - first) / stride)), 0)


@infer("arange")
def infer_arange(
    start: Number | None, end: Number | None, step: Number | None, *, dtype: str, **_: Any
) -> TensorType:
    expect_choice(dtype, _NUMERIC, "dtype")
    if start is None or end is None or step is None:
        return TensorType(dtype, (None,))
    return TensorType(dtype, (_range_length(start, end, step, dtype),))


@kernel("arange")
def arange(start: Number, end: Number, step: Number, *, dtype: str, **_: Any) -> Array:
    # Paddle adds the step again and again, and the rounding errors of that are part of the answer.
    steps = np.full(_range_length(start, end, step, dtype), converted(step, dtype))
    steps[:1] = converted(start, dtype)
    return np.cumsum(steps, dtype=dtype)


def _positions(g: Term) -> Term:
    return pd.arange(0, dim(g, 0), 1, dtype=g.dtype)


def _total_for(bound: Scalar, gradient: Term) -> Term | None:
    return reshape_like(pd.sum(gradient, []), bound) if isinstance(bound, Term) else None


@gradient("arange")
def arange_grad(g: Term, out: Term, start: Scalar, end: Scalar, step: Scalar, **_: Any) -> Gradients:
    return _total_for(start, g), None, _total_for(step, g * _positions(g))


@infer("linspace")
def infer_linspace(start: TensorType, stop: TensorType, number: Dim, *, dtype: str, **_: Any) -> TensorType:
    expect_choice(dtype, _NUMERIC, "dtype")
    require({start.size, stop.size} <= {1, None}, f"each end must be one number, found {start} and {stop}")
    return TensorType(dtype, (_count(number, "the number of points"),))


def _count(number: Number | None, name: str) -> Dim:
    require(number is None or number >= 0, f"{name} must not be negative, found {number}")
    return int(number) if isinstance(number, float) else number


@kernel("linspace")
def linspace(start: Array, stop: Array, number: int, *, dtype: str, **_: Any) -> Any:
    first, last = start.astype(dtype).ravel(), stop.astype(dtype).ravel()
    if number <= 1:
        return first[:number]
    step = (last - first).astype(np.float64) / (number - 1)
    index = np.arange(number)
    # Each half counts from its own end, so that both ends are exact.
    return np.where(index < number // 2, first + step * index, last - step * index[::-1]).astype(dtype)


@gradient("linspace")
def linspace_grad(g: Term, out: Term, start: Term, stop: Term, number: Scalar, **_: Any) -> Gradients:
    by_stop = g * _positions(g) / pd.maximum(as_tensor(number, g.dtype) - 1.0, 1.0)
    return _total_for(start, g - by_stop), _total_for(stop, by_stop), None


@infer("eye")
def infer_eye(rows: Dim, columns: Dim, *, dtype: str, **_: Any) -> TensorType:
    require(dtype, "the dtype must be set")
    columns = rows if columns == -1 else columns
    return TensorType(dtype, (_count(rows, "num_rows"), _count(columns, "num_columns")))


@kernel("eye")
def eye(rows: Number, columns: Number, *, dtype: str, **_: Any) -> Array:
    return np.eye(int(rows), int(rows if columns == -1 else columns), dtype=dtype)


@infer("full_batch_size_like")
def infer_full_batch_size_like(
    input: TensorType, *, shape: list[int], dtype: str, input_dim_idx: int, output_dim_idx: int, **_: Any
) -> TensorType:
    require(dtype, "the dtype must be set")
    require(0 <= input_dim_idx < input.rank, f"input_dim_idx {input_dim_idx} is out of range for {input}")
    require(0 <= output_dim_idx < len(shape), f"output_dim_idx {output_dim_idx} is out of range for {shape}")
    sizes: list[Dim] = [*shape]
    sizes[output_dim_idx] = input.shape[input_dim_idx]
    return TensorType(dtype, tuple(_count(size, "a size") for size in sizes))


@kernel("full_batch_size_like")
def full_batch_size_like(
    input: Array,
    *,
    shape: list[int],
    dtype: str,
    value: Number,
    input_dim_idx: int,
    output_dim_idx: int,
    **_: Any,
) -> Array:
    sizes = [*shape]
    sizes[output_dim_idx] = input.shape[input_dim_idx]
    return np.full(sizes, converted(value, dtype))


@infer("sequence_mask")
def infer_sequence_mask(x: TensorType, max_len: Dim, *, out_dtype: str) -> TensorType:
    require(out_dtype, "out_dtype must be set")
    return TensorType(out_dtype, (*x.shape, None if max_len is None or max_len < 0 else int(max_len)))


@kernel("sequence_mask")
def sequence_mask(x: Array, max_len: int, *, out_dtype: str) -> Array:
    length = int(x.max(initial=0) if max_len < 0 else max_len)
    current_runtime().reserve(x.size * length * ITEM_SIZES[out_dtype], "the mask")
    return (np.arange(length) < x[..., None]).astype(out_dtype)


@infer("numel")
def infer_numel(x: TensorType) -> TensorType:
    return TensorType("int64", (), (x.size,))


@kernel("numel")
def numel(x: Array) -> Array:
    return np.array(x.size, np.int64)


no_gradient("eye", "full_batch_size_like", "sequence_mask", "numel")
