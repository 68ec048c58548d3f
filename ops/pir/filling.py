"""More tensors made from sizes and bounds, and ops that fill a tensor or its diagonal."""

from typing import Any

from pirtool.ops.core.algebra import as_tensor, cast, dim, dims, reshape_like, select, size_product
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, infer, kernel, no_gradient
from pirtool.ops.core.runtime import current_runtime
from pirtool.ops.core.shapes import axis_index, expect_choice, expect_integer, merge_dims
from pirtool.ops.core.terms import Scalar, Term, pd
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.numerics.axis_terms import along, positions
from pirtool.ops.numerics.indices import as_list


def _lower_count(rows: int, columns: int, offset: int) -> int:
    """The elements on and below a diagonal: row r has r + offset + 1 of them, within 0 and `columns`."""

    def up_to(length: int) -> int:
        rising = max(min(length, columns), 0)
        return rising * (rising + 1) // 2 + max(length - columns, 0) * columns

    return up_to(rows + offset) - up_to(offset)


def _coordinates_type(rows: int, columns: int, count: int, dtype: str) -> TensorType:
    require(min(rows, columns) >= 0, f"the sizes must not be negative, found {rows} and {columns}")
    expect_choice(dtype, ("int32", "int64"), "dtype")
    return TensorType(dtype, (2, count))


@infer("tril_indices")
def infer_tril_indices(*, rows: int, cols: int, offset: int, dtype: str, **_: Any) -> TensorType:
    return _coordinates_type(rows, cols, _lower_count(rows, cols, offset), dtype)


@infer("triu_indices")
def infer_triu_indices(*, row: int, col: int, offset: int, dtype: str, **_: Any) -> TensorType:
    return _coordinates_type(row, col, row * col - _lower_count(row, col, offset - 1), dtype)


@kernel("tril_indices")
def tril_indices(*, rows: int, cols: int, offset: int, dtype: str, **_: Any) -> Array:
    current_runtime().reserve(rows * cols, "the triangle")
    return np.array(np.tril_indices(rows, offset, cols), dtype)


@kernel("triu_indices")
def triu_indices(*, row: int, col: int, offset: int, dtype: str, **_: Any) -> Array:
    current_runtime().reserve(row * col, "the triangle")
    return np.array(np.triu_indices(row, offset, col), dtype)


@composite("logspace")
def logspace(start: Term, stop: Term, num: Term, base: Term, *, dtype: str, **_: Any) -> Term:
    """Paddle converts the bounds and the base to the result's dtype, and then computes in float64."""
    start, stop, base = (cast(cast(term, dtype), "float64") for term in (start, stop, base))
    powers = pd.linspace(start, stop, num, dtype="float64")
    return cast(pd.elementwise_pow(as_tensor(base, "float64"), powers), dtype)


@composite("range_v2")
def range_v2(start: Scalar, end: Scalar, step: Scalar, *, dtype: str, **_: Any) -> Term:
    """Unlike `arange`, it includes the end."""
    first, last, stride = (as_tensor(bound, dtype) for bound in (start, end, step))
    count = cast((last - first) / stride + 1, "int64")
    return cast(cast(first, "float64") + positions(count, "float64") * cast(stride, "float64"), dtype)


@composite("fill")
def fill(x: Term, value: Scalar) -> Term:
    return pd.full_like(x, value, dtype=x.dtype)


@composite("fill_diagonal")
def fill_diagonal(x: Term, *, value: float, offset: int, wrap: bool) -> Term:
    """Paddle steps through the flat tensor. It stops after a square's worth, unless `wrap` is set."""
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
