"""What the ops that read or write by index have in common: bounds, and the shapes of index tensors."""

from typing import Any

from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Shape, TensorType
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import expect_integer


def check_bounds(index: Array, size: int, *, from_end: bool = True) -> None:
    """`from_end` allows negative indices, as most kernels of Paddle 3 do and none of Paddle 2."""
    low = -size if from_end else 0
    if index.size and not (low <= index.min() and index.max() < size):
        found = index[(index < low) | (index >= size)].flat[0]
        raise Invalid(f"index {found} is out of range: expected at least {low} and less than {size}")


def row_index_shape(index: TensorType) -> Shape:
    """The dimensions that an index list puts in place of an axis. A column counts as a list."""
    expect_integer(index, "index")
    is_column = index.rank == 2 and index.shape[1] in (1, None)
    require(index.rank < 2 or is_column, f"index must be a number, a list or one column, found {index}")
    return index.shape[:1]


def as_list(index: Term) -> Term:
    """An index of rank 0, 1 or 2 as one of rank 1."""
    if index.rank == 1:
        return index
    return pd.squeeze(index, [1]) if index.rank else pd.reshape(index, [1])


def coordinate_result_shape(x: TensorType, index: TensorType) -> Shape:
    """The shape of what `index` addresses, when its last axis holds coordinates into `x`."""
    expect_integer(index, "index")
    require(index.rank, f"index must have rank 1 or more, found {index}")
    depth = index.shape[-1]
    if depth is None:
        raise Invalid(f"the last dimension of index must be known, found {index}")
    require(depth <= x.rank, f"index holds {depth} coordinates, more than the rank of {x}")
    return index.shape[:-1] + x.shape[depth:]


def coordinates(index: Array, shape: tuple[int, ...]) -> tuple[Array, ...]:
    """Coordinates as a NumPy index into `x[None]`, whose extra axis makes zero coordinates work."""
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


def along_axis(indices: Array, axis: int, size: int) -> tuple[Any, ...]:
    """A NumPy index that uses `indices` on one axis and each element's own place on the others."""
    check_bounds(indices, size)
    grid = np.indices(indices.shape, sparse=True)
    return (*grid[:axis], indices, *grid[axis + 1 :])


def index_from_start(index: Term, x: Term, axis: int) -> Term:
    """An index into one axis of `x`, with its negative entries resolved."""
    return _from_start(index, as_tensor(dim(x, axis), index.dtype))


def coordinates_from_start(index: Term, x: Term) -> Term:
    sizes = [as_tensor(size, index.dtype) for size in dims(x)[: index.shape[-1]]]
    return _from_start(index, pd.stack(sizes, axis=0)) if sizes else index


def _from_start(index: Term, sizes: Term) -> Term:
    return index + cast(pd.less_than(index, 0), index.dtype) * sizes
