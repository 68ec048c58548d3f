"""Triangles and diagonals, and the linear algebra of square matrices."""

import itertools
from collections.abc import Callable
from typing import Any

from pirtool.ops.autodiff.gradients import Broadcast, Gradients
from pirtool.ops.core.algebra import cast, constant, dims, ones_like, select
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, gradient, infer, kernel
from pirtool.ops.core.shapes import axis_index, broadcast, expect_rank, merge_dims, same_dtype
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import Array, Shape, TensorType, shapes_compatible
from pirtool.ops.numerics.matrix_stacks import half_lower, square_size, transposed

_MAX_SIZE_FOR_MINORS = 6
"""Minors take about size squared times more memory with each order of gradient."""


@infer("tril", "triu")
def infer_triangle(x: TensorType, **_: Any) -> TensorType:
    require(x.rank >= 2, f"x must have rank 2 or more, found {x}")
    return x


@kernel("tril")
def tril(x: Array, *, diagonal: int) -> Array:
    return np.tril(x, diagonal)


@kernel("triu")
def triu(x: Array, *, diagonal: int) -> Array:
    return np.triu(x, diagonal)


@gradient("tril")
def tril_grad(g: Term, out: Term, x: Term, *, diagonal: int) -> Gradients:
    return (pd.tril(g, diagonal=diagonal),)


@gradient("triu")
def triu_grad(g: Term, out: Term, x: Term, *, diagonal: int) -> Gradients:
    return (pd.triu(g, diagonal=diagonal),)


def _plane(first: int, second: int, rank: int) -> tuple[int, int]:
    """The axes of the rows and of the columns."""
    require(rank >= 2, f"a diagonal needs rank 2 or more, found rank {rank}")
    plane = axis_index(first, rank), axis_index(second, rank)
    require(plane[0] != plane[1], f"the two axes must differ, found {first} and {second}")
    return plane


@infer("diagonal")
def infer_diagonal(x: TensorType, *, offset: int, axis1: int, axis2: int) -> TensorType:
    plane = _plane(axis1, axis2, x.rank)
    rows, columns = (x.shape[axis] for axis in plane)
    length = None
    if rows is not None and columns is not None:
        length = max(0, min(rows + min(offset, 0), columns - max(offset, 0)))
    return x.with_shape([*(size for axis, size in enumerate(x.shape) if axis not in plane), length])


@kernel("diagonal")
def diagonal(x: Array, *, offset: int, axis1: int, axis2: int) -> Array:
    return x.diagonal(offset, axis1, axis2)


@gradient("diagonal")
def diagonal_grad(g: Term, out: Term, x: Term, *, offset: int, axis1: int, axis2: int) -> Gradients:
    plane = _plane(axis1, axis2, x.rank)
    rows, columns = (x.shape[axis] for axis in plane)
    if rows is not None and rows == columns and abs(offset) < rows:
        return (pd.diag_embed(g, offset=offset, dim1=axis1, dim2=axis2),)
    # Lay `g` out as one row, with each entry in its column. Repeat that row, and keep the diagonal.
    order = [*(axis for axis in range(x.rank) if axis not in plane), *plane]
    sizes = dims(x)
    *batch, height, width = (sizes[axis] for axis in order)
    left, right = (pd.expand(constant(0, g.dtype), [*batch, size]) for size in (max(offset, 1), width))
    row = pd.concat([left, g, right] if offset > 0 else [g, right], len(batch))
    row = pd.slice(row, [0], [width], axes=[len(batch)], infer_flags=[-1], decrease_axis=[])
    repeated = pd.expand(pd.unsqueeze(row, [len(batch)]), [*batch, height, width])
    kept = pd.tril(pd.triu(repeated, diagonal=offset), diagonal=offset)
    return (pd.transpose(kept, perm=[order.index(axis) for axis in range(x.rank)]),)


@composite("trace")
def trace(x: Term, **plane: int) -> Term:
    return pd.sum(pd.diagonal(x, **plane), [-1], dtype=x.dtype)


@infer("diag_embed")
def infer_diag_embed(input: TensorType, *, offset: int, dim1: int, dim2: int) -> TensorType:
    plane = _plane(dim1, dim2, input.rank + 1)
    *shape, length = input.shape
    for axis in sorted(plane):
        shape.insert(axis, None if length is None else length + abs(offset))
    return input.with_shape(shape)


@kernel("diag_embed")
def diag_embed(input: Array, *, offset: int, dim1: int, dim2: int) -> Array:
    steps = np.arange(input.shape[-1])
    size = len(steps) + abs(offset)
    out = np.zeros((*input.shape[:-1], size, size), input.dtype)
    out[..., steps - min(offset, 0), steps + max(offset, 0)] = input
    return np.moveaxis(out, (-2, -1), (dim1, dim2))


@gradient("diag_embed")
def diag_embed_grad(g: Term, out: Term, input: Term, *, offset: int, dim1: int, dim2: int) -> Gradients:
    return (pd.diagonal(g, offset=offset, axis1=dim1, axis2=dim2),)


@composite("diag")
def diag(x: Term, *, offset: int, padding_value: float) -> Term:
    expect_rank(x.tensor_type, (0, 1, 2))
    if x.rank == 2:
        return pd.diagonal(x, offset=offset)
    line = x if x.rank else pd.reshape(x, [1])
    square = pd.diag_embed(line, offset=offset)
    if not padding_value:
        return square
    return select(cast(pd.diag_embed(ones_like(line), offset=offset), "bool"), square, padding_value)


def _lapack(routine: Callable[..., Any], *arrays: Array, needs: str = "invertible") -> Array:
    dtype = arrays[0].dtype
    wide = np.promote_types(dtype, np.float32)
    try:
        return np.asarray(routine(*(array.astype(wide, copy=False) for array in arrays)), dtype)
    except np.linalg.LinAlgError:
        raise Invalid(f"each matrix must be {needs}, found one that is not") from None


@infer("inverse", "cholesky")
def infer_square(x: TensorType, **_: Any) -> TensorType:
    size = square_size(x)
    return x.with_shape([*x.shape[:-2], size, size])


@kernel("inverse")
def inverse(x: Array) -> Array:
    return _lapack(np.linalg.inv, x)


@gradient("inverse")
def inverse_grad(g: Term, out: Term, x: Term) -> Gradients:
    return (-pd.matmul(pd.matmul(out, g, transpose_x=True), out, transpose_y=True),)


def _holds_vectors(x: Shape, y: Shape) -> bool:
    """Whether the right-hand side is one vector, or one for each matrix, rather than matrices."""
    if len(y) == 1 or y == x[:-1]:
        return True
    return shapes_compatible(y, x[:-1]) and not shapes_compatible(y[-2:-1], x[-1:])


@infer("solve")
def infer_solve(x: TensorType, y: TensorType) -> TensorType:
    require(y.rank, f"y must have rank 1 or more, found {y}")
    size, is_vector = square_size(x), _holds_vectors(x.shape, y.shape)
    *batch, rows, columns = (*y.shape, 1) if is_vector else y.shape
    shape = (*broadcast(x.shape[:-2], batch), merge_dims(size, rows, "the numbers of rows in x and y"))
    return TensorType(same_dtype(x, y), shape if is_vector else (*shape, columns))


@kernel("solve")
def solve(x: Array, y: Array) -> Array:
    is_vector = _holds_vectors(x.shape, y.shape)
    columns = y[..., None] if is_vector else y
    # With equal ranks, no NumPy release takes the columns for a stack of vectors.
    solved = _lapack(np.linalg.solve, x, columns[(None,) * (x.ndim - columns.ndim)])
    return solved[..., 0] if is_vector else solved


@gradient("solve")
def solve_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    is_vector = _holds_vectors(x.shape, y.shape)
    if is_vector:
        g, out = (pd.unsqueeze(term, [term.rank]) for term in (g, out))
    for_y = pd.solve(transposed(x), g)
    for_x = -pd.matmul(for_y, out, transpose_y=True)
    return Broadcast(for_x), Broadcast(pd.squeeze(for_y, [for_y.rank - 1]) if is_vector else for_y)


@infer("det")
def infer_det(x: TensorType) -> TensorType:
    square_size(x)
    return x.with_shape(x.shape[:-2])


@kernel("det")
def det(x: Array) -> Array:
    return _lapack(np.linalg.det, x)


@gradient("det")
def det_grad(g: Term, out: Term, x: Term) -> Gradients:
    size = square_size(x.tensor_type)
    axes = [g.rank, g.rank + 1]
    if size == 1:
        return (pd.unsqueeze(g, axes),)
    if size and size <= _MAX_SIZE_FOR_MINORS:
        return (pd.unsqueeze(g, axes) * _cofactors(x, size),)
    return (pd.unsqueeze(g * out, axes) * transposed(pd.inverse(x)),)


def _cofactors(x: Term, size: int) -> Term:
    """The signed determinants of all minors, which a singular matrix has too."""
    cells = list(itertools.product(range(size), repeat=2))
    picks = [r * size + c for row, column in cells for r, c in cells if r != row and c != column]
    signs = [(-1.0) ** (row + column) for row, column in cells]
    batch = dims(x)[:-2]
    flat = pd.flatten(x, start_axis=len(batch), stop_axis=len(batch) + 1)
    index = pd.assign_value(shape=[len(picks)], dtype="int64", values=picks)
    picked = pd.index_select(flat, index, axis=len(batch))
    minors = pd.det(pd.reshape(picked, [*batch, size * size, size - 1, size - 1]))
    signed = minors * pd.assign_value(shape=[len(signs)], dtype=x.dtype, values=signs)
    return pd.reshape(signed, [*batch, size, size])


@kernel("cholesky")
def cholesky(x: Array, *, upper: bool) -> Array:
    lower = _lapack(np.linalg.cholesky, x.swapaxes(-1, -2) if upper else x, needs="positive definite")
    return lower.swapaxes(-1, -2) if upper else lower


@gradient("cholesky")
def cholesky_grad(g: Term, out: Term, x: Term, *, upper: bool) -> Gradients:
    if upper:
        return (transposed(_lower_cholesky_grad(transposed(g), transposed(out))),)
    return (_lower_cholesky_grad(g, out),)


def _lower_cholesky_grad(g: Term, factor: Term) -> Term:
    undo = pd.inverse(factor)
    middle = half_lower(pd.matmul(factor, g, transpose_x=True))
    spread = pd.matmul(pd.matmul(undo, middle, transpose_x=True), undo)
    return half_lower(spread + transposed(spread))
