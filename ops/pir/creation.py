"""Constants, ranges, copies and casts, as in `paddle.tensor.creation`."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import (
    DTYPES,
    FLOATS,
    INTEGERS,
    ITEM_SIZES,
    MAX_KNOWN,
    Array,
    Dim,
    Number,
    TensorType,
    Type,
    to_float32,
)
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.formulas.indices import as_list
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims, reshape_like, select, size_product
from pirtool.ops.notation.pieces import along, positions
from pirtool.ops.notation.terms import Ints, Scalar, Term, pd
from pirtool.ops.running.runtime import current_runtime
from pirtool.ops.symbols.shapes import axis_index, expect_choice, expect_integer, merge_dims
from pirtool.ops.symbols.symbolic import Sym

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

# Constants, copies, casts and shapes.


_EXACT_IN_FLOAT32 = 2**24
_PLAIN_CONVERSIONS: dict[str, Callable[[Number], Number]] = {
    "float32": to_float32,
    "float64": float,
    "int32": int,
    "int64": int,
}


def converted(numbers: Number | Sequence[Number], dtype: "DTypeLike") -> Array:
    """Convert numbers as a C++ cast does: a fraction is cut off, and an integer wraps."""
    if type(numbers) is float and np.dtype(dtype).kind == "f":
        return np.array(numbers, dtype)
    given = np.asarray(numbers)
    return (given if np.dtype(dtype).kind in "cb" else given.real).astype(dtype)


def _filled_type(shape: list[Dim], dtype: str | None) -> TensorType:
    require(all(dim is None or dim >= 0 for dim in shape), f"the shape must not be negative, found {shape}")
    require(dtype, "the dtype must be set")
    return TensorType(str(dtype), tuple(shape))


def _total_for(bound: Scalar, gradient: Term) -> Term | None:
    """Return the gradient of a scalar operand that reached every element, or None if it is a constant."""
    return reshape_like(pd.sum(gradient, []), bound) if isinstance(bound, Term) else None


@infer("full")
def infer_full(*, shape: list[Dim], value: Number, dtype: str | None, **_: object) -> TensorType:
    type = _filled_type(shape, dtype)
    if type.size is None or type.size > MAX_KNOWN or type.rank > 2 or dtype == "bfloat16":
        return type
    return TensorType(type.dtype, type.shape, (_element(value, type.dtype),) * type.size)


def _element(value: Number, dtype: str) -> Number | None:
    """Return what `converted` gives, or None for NaN. The common cases do without importing NumPy."""
    if not isinstance(value, complex) and abs(value) <= _EXACT_IN_FLOAT32 and dtype in _PLAIN_CONVERSIONS:
        return _PLAIN_CONVERSIONS[dtype](value)
    with np.errstate(all="ignore"):
        element: Number = converted(value, dtype).item()
    return element if element == element else None


@kernel("full")
def full(*, shape: list[int], value: Number, dtype: str, **_: object) -> Array:
    return np.full(shape, converted(value, dtype))


@infer("full_with_tensor")
def infer_full_with_tensor(value: TensorType, shape: list[Dim], *, dtype: str | None) -> TensorType:
    require(value.size in (1, None), f"the value must be one number, found {value}")
    return _filled_type(shape, dtype)


@kernel("full_with_tensor")
def full_with_tensor(value: Array, shape: list[int], *, dtype: str) -> Array:
    return np.full(shape, value.reshape(()).astype(dtype))


@gradient("full_with_tensor")
def full_with_tensor_grad(g: Term, out: Term, value: Term, shape: Ints, **_: object) -> Gradients:
    return _total_for(value, g), None


@infer("full_int_array")
def infer_full_int_array(*, value: list[int], dtype: str | None, **_: object) -> TensorType:
    return TensorType(dtype or "int64", (len(value),), tuple(value))


@kernel("full_int_array")
def full_int_array(*, value: list[int], dtype: str | None, **_: object) -> Array:
    return converted(value, dtype or "int64")


@infer("full_like")
def infer_full_like(x: TensorType, value: Number | None, *, dtype: str | None, **_: object) -> TensorType:
    return x.with_dtype(dtype or x.dtype)


@kernel("full_like")
def full_like(x: Array, value: Number, *, dtype: str | None, **_: object) -> Array:
    return np.full(x.shape, converted(value, dtype or x.dtype))


@gradient("full_like")
def full_like_grad(g: Term, out: Term, x: Term, value: Scalar, **_: object) -> Gradients:
    return None, _total_for(value, g)


@infer("assign_value")
def infer_assign_value(
    *, shape: list[int], dtype: str | None, values: list[Number], **_: object
) -> TensorType:
    require(math.prod(shape) == len(values), f"{len(values)} values do not fill shape {shape}")
    return _filled_type(list(shape), dtype)


@kernel("assign_value")
def assign_value(*, shape: list[int], dtype: str, values: list[Number], **_: object) -> Array:
    return converted(values, dtype).reshape(shape)


@composite("assign_value_")
def assign_value_in_place(output: Term, **attrs: Any) -> Term:
    return pd.assign_value(**attrs)


@infer("assign")
def infer_assign(x: Type) -> Type:
    return x


@kernel("assign")
def assign(x: Array) -> Array:
    return x


@gradient("assign")
def assign_grad(g: Term, out: Term, x: Term) -> Gradients:
    return (g,)


@composite("assign_out_")
def assign_out(x: Term, output: Term) -> Term:
    return pd.assign(x)


@composite("memcpy", "memcpy_d2h", "memcpy_h2d")
def memcpy(x: Term, *, dst_place_type: int) -> Term:
    return pd.assign(x)


@infer("cast")
def infer_cast(x: TensorType, *, dtype: str | None) -> TensorType:
    require(dtype, "the dtype must be set")
    return x.with_dtype(str(dtype))


@kernel("cast")
def cast_kernel(x: Array, *, dtype: str) -> Array:
    drops_imaginary_part = x.dtype.kind == "c" and DTYPES[dtype].kind not in ("complex", "bool")
    return (x.real if drops_imaginary_part else x).astype(dtype, copy=False)


@gradient("cast")
def cast_grad(g: Term, out: Term, x: Term, **_: object) -> Gradients:
    return (cast(g, x.dtype),)


@infer("scale")
def infer_scale(x: TensorType, scale: Number | None, **_: object) -> TensorType:
    return x


@kernel("scale")
def scale(x: Array, scale: Number, *, bias: float, bias_after_scale: bool) -> Array:
    # Paddle casts both numbers to the tensor's dtype first, so an integer times 0.5 is 0.
    if not bias and x.dtype.kind != "f":  # a float's zero loses its sign when 0 is added
        return x if scale == 1 else np.asarray(x * converted(scale, x.dtype))
    factor, offset = converted(scale, x.dtype), converted(bias, x.dtype)
    return np.asarray(x * factor + offset if bias_after_scale else (x + offset) * factor)


@gradient("scale")
def scale_grad(
    g: Term, out: Term, x: Term, scale: Scalar, *, bias: float, bias_after_scale: bool
) -> Gradients:
    if not isinstance(scale, Term):
        return pd.scale(g, scale), None
    scaled = x if bias_after_scale else x + bias
    return g * as_tensor(scale, g.dtype), reshape_like(pd.sum(g * scaled, []), scale)


@infer("shape")
def infer_shape(x: TensorType) -> TensorType:
    return TensorType("int32", (x.rank,), x.shape)


@kernel("shape")
def shape(x: Array) -> Array:
    return np.array(x.shape, np.int32)


@infer("shape64")
def infer_shape64(x: TensorType) -> TensorType:
    return TensorType("int64", (x.rank,), x.shape)


@kernel("shape64")
def shape64(x: Array) -> Array:
    return np.array(x.shape, np.int64)


@composite("shape64")
def shape64_from_shape(x: Term) -> Term:
    return pd.cast(pd.shape(x), dtype="int64")


no_gradient("full", "full_int_array", "assign_value", "shape", "shape64")


# Tensors made from sizes and bounds.


_NUMERIC = sorted((FLOATS | INTEGERS) - {"bfloat16"})


def _range_length(start: Number, end: Number, step: Number, dtype: str) -> int:
    """Count the elements of a range. Paddle converts the bounds to the result's dtype, and counts in it."""
    require(np.isfinite([start, end, step]).all(), f"the bounds must be finite, found {start}, {end}, {step}")
    first, last, stride = (converted(number, dtype) for number in (start, end, step))
    require(stride != 0, f"the step must not be 0 as {dtype}, found {step}")
    if dtype in INTEGERS:
        return max(-((int(first) - int(last)) // int(stride)), 0)
    return max(int(np.ceil((last - first) / stride)), 0)


@infer("arange")
def infer_arange(
    start: Number | None, end: Number | None, step: Number | None, *, dtype: str, **_: object
) -> TensorType:
    expect_choice(dtype, _NUMERIC, "dtype")
    if start is None or end is None or step is None:
        return TensorType(dtype, (None,))
    if isinstance(end, Sym) and (dtype, start, step) in (("int64", 0, 1), ("int32", 0, 1)):
        return TensorType(dtype, (max(end, 0),))
    return TensorType(dtype, (_range_length(start, end, step, dtype),))


@kernel("arange")
def arange(start: Number, end: Number, step: Number, *, dtype: str, **_: object) -> Array:
    # Paddle adds the step again and again, and the rounding errors of that are part of the answer.
    steps = np.full(_range_length(start, end, step, dtype), converted(step, dtype))
    steps[:1] = converted(start, dtype)
    return np.cumsum(steps, dtype=dtype)


@gradient("arange")
def arange_grad(g: Term, out: Term, start: Scalar, end: Scalar, step: Scalar, **_: object) -> Gradients:
    return _total_for(start, g), None, _total_for(step, g * positions(dim(g, 0), g.dtype))


@infer("linspace")
def infer_linspace(
    start: TensorType, stop: TensorType, number: Dim, *, dtype: str, **_: object
) -> TensorType:
    expect_choice(dtype, _NUMERIC, "dtype")
    require({start.size, stop.size} <= {1, None}, f"each end must be one number, found {start} and {stop}")
    return TensorType(dtype, (_count(number, "the number of points"),))


def _count(number: Number | None, name: str) -> Dim:
    require(number is None or number >= 0, f"{name} must not be negative, found {number}")
    return int(number) if isinstance(number, float) else number


@kernel("linspace")
def linspace(start: Array, stop: Array, number: int, *, dtype: str, **_: object) -> Array:
    first, last = start.astype(dtype).ravel(), stop.astype(dtype).ravel()
    if number <= 1:
        return first[:number]
    step = (last - first).astype(np.float64) / (number - 1)
    index = np.arange(number)
    # Each half counts from its own end, so that both ends are exact.
    return np.asarray(np.where(index < number // 2, first + step * index, last - step * index[::-1]), dtype)


@gradient("linspace")
def linspace_grad(g: Term, out: Term, start: Term, stop: Term, number: Scalar, **_: object) -> Gradients:
    by_stop = g * positions(dim(g, 0), g.dtype) / pd.maximum(as_tensor(number, g.dtype) - 1.0, 1.0)
    return _total_for(start, g - by_stop), _total_for(stop, by_stop), None


@infer("eye")
def infer_eye(rows: Dim, columns: Dim, *, dtype: str, **_: object) -> TensorType:
    require(dtype, "the dtype must be set")
    columns = rows if columns == -1 else columns
    return TensorType(dtype, (_count(rows, "num_rows"), _count(columns, "num_columns")))


@kernel("eye")
def eye(rows: Number, columns: Number, *, dtype: str, **_: object) -> Array:
    return np.eye(int(rows), int(rows if columns == -1 else columns), dtype=dtype)


@infer("full_batch_size_like")
def infer_full_batch_size_like(
    input: TensorType, *, shape: list[int], dtype: str, input_dim_idx: int, output_dim_idx: int, **_: object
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
    **_: object,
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


# Triangles, other ranges, and ops that fill a tensor or its diagonal.


def _lower_count(rows: int, columns: int, offset: int) -> int:
    """Count the elements on and below a diagonal. Row r has r + offset + 1, within 0 and `columns`."""

    def up_to(length: int) -> int:
        rising = max(min(length, columns), 0)
        return rising * (rising + 1) // 2 + max(length - columns, 0) * columns

    return up_to(rows + offset) - up_to(offset)


def _coordinates_type(rows: int, columns: int, count: int, dtype: str) -> TensorType:
    require(min(rows, columns) >= 0, f"the sizes must not be negative, found {rows} and {columns}")
    expect_choice(dtype, ("int32", "int64"), "dtype")
    return TensorType(dtype, (2, count))


@infer("tril_indices")
def infer_tril_indices(*, rows: int, cols: int, offset: int, dtype: str, **_: object) -> TensorType:
    return _coordinates_type(rows, cols, _lower_count(rows, cols, offset), dtype)


@infer("triu_indices")
def infer_triu_indices(*, row: int, col: int, offset: int, dtype: str, **_: object) -> TensorType:
    return _coordinates_type(row, col, row * col - _lower_count(row, col, offset - 1), dtype)


@kernel("tril_indices")
def tril_indices(*, rows: int, cols: int, offset: int, dtype: str, **_: object) -> Array:
    current_runtime().reserve(rows * cols, "the triangle")
    return np.array(np.tril_indices(rows, offset, cols), dtype)


@kernel("triu_indices")
def triu_indices(*, row: int, col: int, offset: int, dtype: str, **_: object) -> Array:
    current_runtime().reserve(row * col, "the triangle")
    return np.array(np.triu_indices(row, offset, col), dtype)


@composite("logspace")
def logspace(start: Term, stop: Term, num: Term, base: Term, *, dtype: str, **_: object) -> Term:
    """Compute in float64, from bounds and a base that Paddle first converts to the result's dtype."""
    start, stop, base = (cast(cast(term, dtype), "float64") for term in (start, stop, base))
    powers = pd.linspace(start, stop, num, dtype="float64")
    return cast(pd.elementwise_pow(as_tensor(base, "float64"), powers), dtype)


@composite("range_v2")
def range_v2(start: Scalar, end: Scalar, step: Scalar, *, dtype: str, **_: object) -> Term:
    """Return a range that, unlike `arange`, includes its end."""
    first, last, stride = (as_tensor(bound, dtype) for bound in (start, end, step))
    count = cast((last - first) / stride + 1, "int64")
    return cast(cast(first, "float64") + positions(count, "float64") * cast(stride, "float64"), dtype)


@composite("fill")
def fill(x: Term, value: Scalar) -> Term:
    return pd.full_like(x, value, dtype=x.dtype)


@composite("fill_diagonal")
def fill_diagonal(x: Term, *, value: float, offset: int, wrap: bool) -> Term:
    """Fill at even steps through the flat tensor. Paddle stops after a square, unless `wrap` is set."""
    require(x.rank >= 2, f"x must have rank 2 or more, found {x.type}")
    sizes = dims(x)
    width = as_tensor(sizes[1], "int64")
    stride = as_tensor(sum(size_product(sizes[axis + 1 :]) for axis in range(x.rank)), "int64")
    places = positions(size_product(sizes))
    steps = places - offset
    is_hit = pd.logical_and(pd.greater_equal(steps, 0), pd.logical_not(pd.remainder(steps, stride)))
    is_hit = pd.logical_and(is_hit, pd.equal(steps // width, places // width))  # the offset stays in its row
    if not wrap:
        is_hit = pd.logical_and(is_hit, pd.less_than(steps, width * width))
    return select(reshape_like(is_hit, x), value, x)


@composite("fill_diagonal_tensor")
def fill_diagonal_tensor(x: Term, y: Term, *, offset: int, dim1: int, dim2: int) -> Term:
    plane = [axis_index(axis, x.rank) for axis in (dim1, dim2)]
    old = pd.diagonal(x, offset=offset, axis1=plane[0], axis2=plane[1])
    if y.rank == old.rank or None not in (*y.shape, *old.shape):
        merge_dims(y.tensor_type.size, old.tensor_type.size, "the sizes of y and of the diagonal")
    order = [*(axis for axis in range(x.rank) if axis not in plane), *plane]
    rows, columns = (positions(dim(x, axis)) for axis in plane)
    is_hit = pd.equal(along(rows + offset, plane[0], x.rank), along(columns, plane[1], x.rank))
    # Each row gets its own element of y; those that the diagonal misses get any.
    nearest = pd.minimum(pd.maximum(rows + min(offset, 0), 0), as_tensor(dim(old, -1), "int64") - 1)
    by_row = pd.unsqueeze(pd.index_select(reshape_like(y, old), nearest, axis=old.rank - 1), [old.rank])
    return pd.masked_fill(x, is_hit, pd.transpose(by_row, perm=[order.index(axis) for axis in range(x.rank)]))


@composite("shard_index")
def shard_index(input: Term, *, index_num: int, nshards: int, shard_id: int, ignore_value: int) -> Term:
    expect_integer(input.tensor_type, "input")
    require(index_num > 0, f"index_num must be positive, found {index_num}")
    require(0 <= shard_id < nshards, f"shard_id must be from 0 to {nshards - 1}, found {shard_id}")
    size = -(-index_num // nshards)
    return select(pd.equal(input // size, shard_id), input - size * shard_id, ignore_value)


@composite("multiplex")
def multiplex(inputs: list[Term], index: Term) -> Term:
    require(len(inputs) > 1, f"there must be more than one input, found {len(inputs)}")
    rows = as_list(index)
    merge_dims(
        inputs[0].shape[0] if inputs[0].rank else 0, rows.shape[0], "the rows of the inputs and of index"
    )
    places = pd.stack([rows, positions(dim(rows, 0), rows.dtype)], axis=1)
    return pd.gather_nd(pd.stack(inputs, axis=0), places)


no_gradient("tril_indices", "triu_indices", "shard_index")
