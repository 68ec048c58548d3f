"""Triangles, diagonals, functions of matrices, and norms."""

import itertools
import math
from collections.abc import Callable

from pirtool.ops.autodiff.gradients import Broadcast, Gradients
from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import COMPLEX, Array, Dim, Shape, TensorType, real_dtype, shapes_compatible
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.formulas.matrix_stacks import adjoint, as_column, half_lower, identity, transposed
from pirtool.ops.notation import algebra
from pirtool.ops.notation.algebra import as_tensor, cast, constant, dims, ones_like, select, zeros_like
from pirtool.ops.notation.terms import Ints, Term, emit, pd
from pirtool.ops.running.loops import item
from pirtool.ops.symbols.shapes import (
    axis_index,
    broadcast,
    expect_float,
    expect_inexact,
    expect_rank,
    merge_dims,
    same_dtype,
)

_MAX_SIZE_FOR_MINORS = 6
"""Minors take about size squared times more memory with each order of gradient."""


def matrix_sizes(x: TensorType, name: str = "x") -> tuple[Shape, Dim, Dim, Dim]:
    """Return the batch, the rows, the columns, and the smaller of those two."""
    expect_inexact(x, name)
    require(x.rank >= 2, f"{name} must have rank 2 or more, found {x}")
    rows, columns = x.shape[-2:]
    return x.shape[:-2], rows, columns, None if rows is None or columns is None else min(rows, columns)


def square_size(x: TensorType, name: str = "x") -> Dim:
    _, rows, columns, _ = matrix_sizes(x, name)
    return merge_dims(rows, columns, "the numbers of rows and columns")


@infer("tril", "triu")
def infer_triangle(x: TensorType, **_: object) -> TensorType:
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
    """Return the axes of the rows and of the columns."""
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


def _lapack(routine: Callable[..., object], *arrays: Array, needs: str = "invertible") -> Array:
    dtype = arrays[0].dtype
    wide = np.promote_types(dtype, np.float32)
    try:
        return np.asarray(routine(*(array.astype(wide, copy=False) for array in arrays)), dtype)
    except np.linalg.LinAlgError:
        raise Invalid(f"each matrix must be {needs}, found one that is not") from None


@infer("inverse", "cholesky")
def infer_square(x: TensorType, **_: object) -> TensorType:
    size = square_size(x)
    return x.with_shape([*x.shape[:-2], size, size])


@kernel("inverse")
def inverse(x: Array) -> Array:
    return _lapack(np.linalg.inv, x)


@gradient("inverse")
def inverse_grad(g: Term, out: Term, x: Term) -> Gradients:
    return (-pd.matmul(pd.matmul(out, g, transpose_x=True), out, transpose_y=True),)


def _holds_vectors(x: Shape, y: Shape) -> bool:
    """Return whether the right-hand side is one vector, or one for each matrix, rather than matrices."""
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
    """Return the signed determinants of all minors, which a singular matrix has too."""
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


# Powers, ranks and determinants of matrices, and limits on a weight's norm.


_EPSILON = {"float32": 2.0**-23, "float64": 2.0**-52}


@composite("matrix_power")
def matrix_power(x: Term, *, n: int) -> Term:
    square_size(x.tensor_type)
    if n == 0:
        return zeros_like(x) + identity(algebra.dim(x, -1), algebra.dim(x, -1), x.dtype)
    base = power = x if n > 0 else pd.inverse(x)
    for digit in f"{abs(n):b}"[1:]:
        power = pd.matmul(power, power)
        power = pd.matmul(power, base) if digit == "1" else power
    return pd.assign(x) if n == 1 else power


def _rank(x: Term, hermitian: bool, atol: Term | float, rtol: Term | float | None) -> Term:
    """Return how many singular values exceed both tolerances. The default `rtol` allows for rounding."""
    values = pd.abs(pd.eigh(x)) if hermitian else emit("svd", x)[1]
    if rtol is None:
        sides = (as_tensor(algebra.dim(x, axis), values.dtype) for axis in (-2, -1))
        rtol = pd.maximum(*sides) * _EPSILON.get(values.dtype, _EPSILON["float32"])
    atol, rtol = (cast(tol, values.dtype) if isinstance(tol, Term) else tol for tol in (atol, rtol))
    limit = pd.maximum(pd.max(values, [-1]) * rtol, atol)
    return pd.sum(cast(pd.greater_than(values, as_column(limit)), "int64"), [-1])


@composite("matrix_rank", "matrix_rank_tol")
def matrix_rank(
    x: Term, atol: Term | None = None, *, tol: float = 0.0, use_default_tol: bool, hermitian: bool
) -> Term:
    if use_default_tol:
        return _rank(x, hermitian, atol or 0.0, None)
    return _rank(x, hermitian, atol or tol, 0.0)


@composite("matrix_rank_atol_rtol")
def matrix_rank_atol_rtol(x: Term, atol: Term, rtol: Term | None, *, hermitian: bool) -> Term:
    if rtol is not None:
        return _rank(x, hermitian, atol, rtol)
    # The default holds only where there is no absolute tolerance.
    by_default, by_atol = _rank(x, hermitian, atol, None), _rank(x, hermitian, atol, 0.0)
    return by_atol + (by_default - by_atol) * cast(pd.logical_not(atol), "int64")


no_gradient("matrix_rank", "matrix_rank_tol", "matrix_rank_atol_rtol")


@infer("slogdet")
def infer_slogdet(x: TensorType) -> TensorType:
    square_size(x)
    return x.with_shape((2, *x.shape[:-2]))


@kernel("slogdet")
def slogdet(x: Array) -> Array:
    return np.stack(np.linalg.slogdet(x.astype(np.promote_types(x.dtype, np.float32)))).astype(x.dtype)


@gradient("slogdet")
def slogdet_grad(g: Term, out: Term, x: Term) -> Gradients:
    by_logarithm = item(g, 1)
    if not x.is_float:  # a complex sign turns with the imaginary part of the logarithm
        by_logarithm = pd.complex(pd.real(by_logarithm), pd.imag(item(g, 0) * pd.conj(item(out, 0))))
    return (as_column(as_column(by_logarithm)) * adjoint(pd.inverse(x)),)


@composite("slogdet_v2")
def slogdet_v2(x: Term) -> tuple[Term, Term]:
    both = pd.slogdet(x)
    return item(both, 0), cast(item(both, 1), real_dtype(x.dtype))


@composite("renorm")
def renorm(x: Term, *, p: float, axis: int, max_norm: float) -> Term:
    expect_float(x.tensor_type)
    require(p > 0, f"p must be positive, found {p}")
    # Paddle's Python API resolves a negative axis; its kernel fails on one.
    require(0 <= axis < x.rank, f"axis must be from 0 to {x.rank - 1}, found {axis}")
    others = [other for other in range(x.rank) if other != axis]
    powers = pd.square(x) if p == 2 else pd.pow(pd.abs(x), y=p)
    total = pd.sum(powers, others, keepdim=True) if others else powers
    is_zero = pd.logical_not(total)  # kept from the root, whose slope there is infinite
    norm = pd.elementwise_pow(select(is_zero, 1.0, total), 1 / p)
    is_short = pd.logical_or(is_zero, pd.less_equal(norm, max_norm))
    return x * select(is_short, 1.0, max_norm / norm)


@composite("spectral_norm")
def spectral_norm(weight: Term, u: Term, v: Term, *, dim: int, power_iters: int, eps: float) -> Term:
    def unit(vector: Term) -> Term:
        return vector / (pd.sqrt(pd.sum(pd.square(vector), [])) + eps)

    expect_rank(weight.tensor_type, (2, 3, 4, 5), "weight")
    require(dim in (0, 1), f"dim must be 0 or 1, found {dim}")
    require(power_iters >= 0, f"power_iters must not be negative, found {power_iters}")
    turned = pd.transpose(weight, perm=[1, 0, *range(2, weight.rank)]) if dim else weight
    matrix = pd.flatten(turned, start_axis=1, stop_axis=weight.rank - 1)
    u, v = pd.reshape(u, [-1]), pd.reshape(v, [-1])
    for _ in range(power_iters):
        v = unit(pd.matmul(u, matrix))
        u = unit(pd.matmul(matrix, v))
    return weight / pd.sum(u * pd.matmul(matrix, v), [])


# Norms, and scaling by them.


def _in_float32_if_half(x: Term) -> Term:
    """Widen float16 to float32, since its squares overflow from 256 on."""
    expect_float(x.tensor_type)
    return cast(x, "float32") if x.dtype == "float16" else x


def _root(total: Term, take: Callable[[Term], Term]) -> Term:
    """Return a root of a sum of powers. Zeros are kept from it, since its slope there is infinite."""
    is_zero = pd.equal(total, 0.0)
    return select(is_zero, 0.0, take(select(is_zero, 1.0, total)))


def _vector_norm(x: Term, order: float, axis: Ints, keepdim: bool) -> Term:
    def total(terms: Term) -> Term:
        return pd.sum(terms, axis, keepdim=keepdim)

    wide = _in_float32_if_half(x)
    if math.isinf(order):
        norm = (pd.max if order > 0 else pd.min)(pd.abs(wide), axis, keepdim=keepdim)
    elif order == 0:
        norm = total(cast(pd.not_equal(wide, 0.0), wide.dtype))
    elif order == 1:
        norm = total(pd.abs(wide))
    elif order == 2:
        norm = _root(total(pd.square(wide)), pd.sqrt)
    else:
        powers = total(pd.pow(wide if order % 2 == 0 else pd.abs(wide), y=order))
        norm = _root(powers, lambda t: pd.pow(t, y=1 / order)) if order > 0 else pd.pow(powers, y=1 / order)
    return cast(norm, x.dtype)


@composite("p_norm")
def p_norm(x: Term, *, porder: float, axis: int, keepdim: bool, asvector: bool, **_: object) -> Term:
    return _vector_norm(x, porder, [] if asvector else [axis], keepdim)


@composite("frobenius_norm")
def frobenius_norm(x: Term, axis: Ints, *, keep_dim: bool, reduce_all: bool) -> Term:
    if x.dtype in COMPLEX:
        raise Unsupported(
            "x must be real: of a complex one, Paddle gives the root of a sum of complex squares"
        )
    return _vector_norm(x, 2, [] if reduce_all else axis, keep_dim)


@composite("dist")
def dist(x: Term, y: Term, *, p: float) -> Term:
    return _vector_norm(x - y, p, [], keepdim=False)


@composite("squared_l2_norm")
def squared_l2_norm(x: Term) -> Term:
    expect_float(x.tensor_type)
    return pd.reshape(pd.sum(pd.square(x), []), [1])


@composite("norm")
def normalize(x: Term, *, axis: int, epsilon: float, **_: object) -> tuple[Term, Term]:
    wide = _in_float32_if_half(x)
    norm = pd.sqrt(pd.sum(pd.square(wide), [axis], keepdim=True) + epsilon)
    return cast(wide / norm, x.dtype), cast(norm, x.dtype)


@composite("clip_by_norm")
def clip_by_norm(x: Term, *, max_norm: float) -> Term:
    require(max_norm > 0, f"max_norm must be above 0, found {max_norm}")
    wide = _in_float32_if_half(x)
    norm = _vector_norm(wide, 2, [], keepdim=False)
    is_short = pd.less_equal(norm, max_norm)
    return cast(wide * select(is_short, 1.0, max_norm / select(is_short, 1.0, norm)), x.dtype)
