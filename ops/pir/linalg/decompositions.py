"""Decompositions and solvers. Kernels call the LAPACK routines that Paddle does, for its signs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pirtool.ops.autodiff.complex_rules import conjugated
from pirtool.ops.autodiff.gradients import Broadcast, Gradients
from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Number, TensorType, complex_dtype, real_dtype
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel
from pirtool.ops.formulas.matrix_stacks import (
    adjoint,
    as_column,
    as_row,
    half_lower,
    identity,
    is_tall,
    shorter_side,
    transposed,
)
from pirtool.ops.notation.algebra import cast, dim, zeros_like
from pirtool.ops.notation.pieces import part
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.numerics.choices import chosen
from pirtool.ops.pir.linalg.matrices import matrix_sizes, square_size
from pirtool.ops.symbols.shapes import (
    broadcast,
    expect_choice,
    expect_float,
    expect_integer,
    merge_dims,
    merge_shapes,
    same_dtype,
)


def each_matrix(
    routine: Callable[..., Sequence[Array | int]], arrays: Sequence[Array], results: Sequence[TensorType]
) -> tuple[Array, ...]:
    """Apply a routine to one matrix of each array at a time, to fill results of the inferred types.

    NumPy has such loops, but computes in float64, where the signs of singular vectors may not be Paddle's.
    """
    batch = np.broadcast_shapes(*(array.shape[:-2] for array in arrays))
    wide = np.promote_types(arrays[0].dtype, np.float32)
    stacks = [np.broadcast_to(a.astype(wide, copy=False), batch + a.shape[-2:]) for a in arrays]
    outs = tuple(np.zeros([size or 0 for size in result.shape], result.dtype) for result in results)
    for index in np.ndindex(batch) if all(array.size for array in arrays) else ():
        try:
            found = routine(*(stack[index] for stack in stacks))
        except (np.linalg.LinAlgError, ValueError) as error:  # such as no convergence, or a NaN
            raise Invalid(f"LAPACK failed on a matrix: {error}") from None
        for out, one in zip(outs, found, strict=True):
            out[index] = one
    return outs


def type_of_array(x: Array) -> TensorType:
    return TensorType(x.dtype.name, x.shape)


def _quotient(top: Term, bottom: Term) -> Term:
    """Divide.

    0 / 0 is 0, so that an unused vector does no harm where two values are equal, or one is zero.
    """
    is_idle = pd.logical_and(pd.logical_not(top), pd.logical_not(bottom))
    return top / (bottom + cast(cast(is_idle, real_dtype(top.dtype)), top.dtype))


def _mixing(top: Term, values: Term, diagonal: Term) -> Term:
    """Divide element (i, j) of `top` by values[j] - values[i], and put `diagonal` in place of its own."""
    on = identity(dim(values, -1), dim(values, -1), top.dtype)
    gaps = cast(as_row(values) - as_column(values), top.dtype)
    return _quotient(top * (1.0 - on), gaps + on) + on * as_row(cast(diagonal, top.dtype))


def _skew(x: Term) -> Term:
    return x - adjoint(x)


def _main_diagonal(x: Term) -> Term:
    return pd.diagonal(x, axis1=x.rank - 2, axis2=x.rank - 1)


def _outside(basis: Term, x: Term) -> Term:
    """Return the part of each column of `x` that the orthonormal columns of `basis` do not span."""
    return x - pd.matmul(basis, pd.matmul(adjoint(basis), x))


@infer("svd")
def infer_svd(x: TensorType, *, full_matrices: bool) -> tuple[TensorType, ...]:
    batch, rows, columns, shorter = matrix_sizes(x)
    return (
        x.with_shape((*batch, rows, rows if full_matrices else shorter)),
        TensorType(real_dtype(x.dtype), (*batch, shorter)),
        x.with_shape((*batch, columns if full_matrices else shorter, columns)),
    )


@kernel("svd")
def svd(x: Array, *, full_matrices: bool) -> tuple[Array, ...]:
    import scipy.linalg

    results = infer_svd(type_of_array(x), full_matrices=full_matrices)
    return chosen("svd", each_matrix(lambda one: scipy.linalg.svd(one, full_matrices), [x], results))


@gradient("svd")
def svd_grad(g: list[Term], out: list[Term], x: Term, *, full_matrices: bool) -> Gradients:
    sides = [out[0], g[0], adjoint(out[2]), adjoint(g[2])]
    u, by_u, v, by_v = (part(side, -1, 0, shorter_side(x)) if full_matrices else side for side in sides)
    s = cast(out[1], x.dtype)
    left, right = _skew(pd.matmul(adjoint(u), by_u)), _skew(pd.matmul(adjoint(v), by_v))
    diagonal = g[1] if x.is_float else cast(g[1], x.dtype) + _quotient(_main_diagonal(left) * 0.5, s)
    scaled = pd.matmul(u, _mixing(left * as_row(s) + as_column(s) * right, s * s, diagonal))
    if is_tall(u) is not False:
        scaled = scaled + _quotient(_outside(u, by_u), as_row(s))
    total = pd.matmul(scaled, adjoint(v))
    if is_tall(v) is not False:
        total = total + pd.matmul(u, adjoint(_quotient(_outside(v, by_v), as_row(s))))
    return (total,)


@composite("svdvals")
def svdvals(x: Term) -> Term:
    values: Term = emit("svd", x)[1]
    return values


@infer("qr")
def infer_qr(x: TensorType, *, mode: str) -> tuple[TensorType, TensorType]:
    expect_choice(mode, ("reduced", "complete", "r"), "mode")
    batch, rows, columns, shorter = matrix_sizes(x)
    inner = rows if mode == "complete" else shorter
    return x.with_shape([0] if mode == "r" else (*batch, rows, inner)), x.with_shape((*batch, inner, columns))


@kernel("qr")
def qr(x: Array, *, mode: str) -> tuple[Array, Array]:
    import scipy.linalg

    results = infer_qr(type_of_array(x), mode="reduced" if mode == "r" else mode)
    how: Any = "full" if mode == "complete" else "economic"
    found = each_matrix(lambda one: scipy.linalg.qr(one, mode=how, check_finite=False), [x], results)
    q, r = chosen("qr", found)
    return q.ravel()[:0] if mode == "r" else q, r


@gradient("qr")
def qr_grad(g: list[Term], out: list[Term], x: Term, *, mode: str) -> Gradients:
    """Return the gradient of a matrix of any shape.

    The leading square of R decides Q. The other columns of a wide matrix only add Q times their part.
    """
    (q, r), (by_q, by_r), inner = out, g, shorter_side(x)
    if mode == "r":
        q = pd.qr(x)
        by_q = zeros_like(q)
    elif mode == "complete":
        q, by_q = (part(term, -1, 0, inner) for term in (q, by_q))
        r, by_r = (part(term, -2, 0, inner) for term in (r, by_r))
    by_r = pd.triu(by_r)
    turn = half_lower(_skew(pd.matmul(adjoint(q), by_q) - pd.matmul(by_r, adjoint(r))))
    moved = pd.matmul(q, turn) + _outside(q, by_q)
    leading = adjoint(pd.triangular_solve(part(r, -1, 0, inner), adjoint(moved), upper=True))
    return (pd.matmul(q, by_r) + pd.matmul(leading, identity(inner, dim(x, -1), x.dtype)),)


def _eigen_types(x: TensorType, values: str, vectors: str) -> tuple[TensorType, TensorType]:
    shape = (*x.shape[:-2], size := square_size(x))
    return TensorType(values, shape), TensorType(vectors, (*shape, size))


@infer("eigh")
def infer_eigh(x: TensorType, *, UPLO: str) -> tuple[TensorType, TensorType]:
    expect_choice(UPLO, ("L", "U"), "UPLO")
    return _eigen_types(x, real_dtype(x.dtype), x.dtype)


@kernel("eigh")
def eigh(x: Array, *, UPLO: str) -> tuple[Array, ...]:
    import scipy.linalg

    def solve(one: Array) -> tuple[Array, Array]:
        return scipy.linalg.eigh(one, lower=UPLO == "L", driver="evd", check_finite=False)

    return chosen("eigh", each_matrix(solve, [x], infer_eigh(type_of_array(x), UPLO=UPLO)))


@gradient("eigh")
def eigh_grad(g: list[Term], out: list[Term], x: Term, *, UPLO: str) -> Gradients:
    values, vectors = out
    middle = _mixing(_skew(pd.matmul(adjoint(vectors), g[1])), values, g[0] * 2.0)
    # This is twice the gradient among Hermitian matrices: each element that is read stands for two.
    lower = half_lower(pd.matmul(pd.matmul(vectors, middle), adjoint(vectors)))
    return (lower if UPLO == "L" else adjoint(lower),)


@composite("eigvalsh")
def eigvalsh(x: Term, *, uplo: str, **_: object) -> tuple[Term, ...]:
    return tuple(emit("eigh", x, UPLO=uplo))


@infer("eig")
def infer_eig(x: TensorType) -> tuple[TensorType, TensorType]:
    return _eigen_types(x, complex_dtype(x.dtype), complex_dtype(x.dtype))


@kernel("eig")
def eig(x: Array) -> tuple[Array, ...]:
    import scipy.linalg

    return chosen("eig", each_matrix(scipy.linalg.eig, [x], infer_eig(type_of_array(x))))


@gradient("eig")
def eig_grad(g: list[Term], out: list[Term], x: Term) -> Gradients:
    values, vectors = out
    rows = adjoint(vectors)
    turned = pd.matmul(rows, g[1])
    stretch = as_row(cast(pd.real(_main_diagonal(turned)), turned.dtype))  # each vector keeps length 1
    middle = _mixing(turned - pd.matmul(rows, vectors) * stretch, conjugated(values), g[0])
    return (pd.matmul(pd.inverse(rows), pd.matmul(middle, rows)),)


@composite("eigvals")
def eigvals(x: Term) -> Term:
    """Return the eigenvalues of the transpose.

    Paddle hands LAPACK the rows as columns, which can change the order of the values.
    """
    square_size(x.tensor_type)
    return pd.eig(transposed(x))


# Solving linear systems, and the LU factors that do it.


@infer("triangular_solve")
def infer_triangular_solve(x: TensorType, y: TensorType, **_: object) -> TensorType:
    batch, rows, columns, _shorter = matrix_sizes(y, "y")
    size = merge_dims(square_size(x), rows, "the numbers of rows in x and y")
    return TensorType(same_dtype(x, y), (*broadcast(x.shape[:-2], batch), size, columns))


@kernel("triangular_solve")
def triangular_solve(x: Array, y: Array, *, upper: bool, transpose: bool, unitriangular: bool) -> Array:
    import scipy.linalg

    def solve(matrix: Array, sides: Array) -> list[Array]:
        # BLAS itself, which like Paddle gives infinities for a singular matrix and no error.
        trsm: Any = scipy.linalg.get_blas_funcs("trsm", (matrix,))
        return [trsm(1, matrix, sides, lower=not upper, trans_a=transpose, diag=unitriangular)]

    return each_matrix(solve, [x, y], [infer_triangular_solve(type_of_array(x), type_of_array(y))])[0]


@gradient("triangular_solve")
def triangular_solve_grad(
    g: Term, out: Term, x: Term, y: Term, *, upper: bool, transpose: bool, unitriangular: bool
) -> Gradients:
    by_y = pd.triangular_solve(x, g, upper=upper, transpose=not transpose, unitriangular=unitriangular)
    whole = -pd.matmul(*((out, by_y) if transpose else (by_y, out)), transpose_y=True)
    skipped = int(unitriangular)
    by_x = pd.triu(whole, diagonal=skipped) if upper else pd.tril(whole, diagonal=-skipped)
    return Broadcast(by_x), Broadcast(by_y)


@composite("cholesky_solve")
def cholesky_solve(x: Term, y: Term, *, upper: bool) -> Term:
    """Solve a system whose Cholesky factor is `y` and whose right-hand side is `x`."""
    expect_float(y.tensor_type, "y")
    halfway = pd.triangular_solve(y, x, upper=upper, transpose=upper)
    return pd.triangular_solve(y, halfway, upper=upper, transpose=not upper)


@infer("lu")
def infer_lu(x: TensorType, *, pivot: bool) -> tuple[TensorType, ...]:
    if not pivot:
        raise Unsupported("attribute 'pivot' is supported only as true, as on Paddle's CPU")
    batch, _, _, shorter = matrix_sizes(x)
    return x, TensorType("int32", (*batch, shorter)), TensorType("int32", batch)


@kernel("lu")
def lu(x: Array, *, pivot: bool) -> tuple[Array, ...]:
    import scipy.linalg

    def factor(matrix: Array) -> tuple[Array, Array, int]:
        getrf: Any = scipy.linalg.get_lapack_funcs("getrf", (matrix,))
        factors, pivots, info = getrf(matrix)
        return factors, pivots + 1, info

    return each_matrix(factor, [x], infer_lu(type_of_array(x), pivot=pivot))


@gradient("lu")
def lu_grad(g: Term, out: list[Term], x: Term, **_: object) -> Gradients:
    """Return the gradient of the matrix from that of its packed factors.

    Each factor is filled up to a square with the identity, which gives one formula for every shape.
    """
    rows, columns = dim(x, -2), dim(x, -1)
    turn = identity(columns, rows, x.dtype)
    lower = pd.matmul(pd.tril(out[0], diagonal=-1), turn) + identity(rows, rows, x.dtype)
    beyond = identity(columns, columns, x.dtype) - pd.matmul(turn, turn, transpose_y=True)
    upper = pd.matmul(turn, pd.triu(out[0])) + beyond
    by_lower = pd.tril(pd.matmul(lower, pd.tril(g, diagonal=-1), transpose_x=True), diagonal=-1)
    by_upper = pd.triu(pd.matmul(pd.triu(g), upper, transpose_y=True))
    halfway = pd.triangular_solve(lower, by_lower + by_upper, upper=False, transpose=True)
    permuted = pd.triangular_solve(upper, transposed(halfway), upper=True)
    return (pd.matmul(pd.lu_unpack(out[0], out[1]), permuted, transpose_y=True),)


@infer("lu_unpack")
def infer_lu_unpack(x: TensorType, y: TensorType, **_: object) -> tuple[TensorType, ...]:
    batch, rows, columns, shorter = matrix_sizes(x)
    expect_integer(y, "the pivots")
    merge_shapes(y.shape, (*batch, shorter), "the shapes of the pivots and of the diagonal")
    sides = (rows, rows), (rows, shorter), (shorter, columns)
    return tuple(x.with_shape((*batch, *side)) for side in sides)


@kernel("lu_unpack")
def lu_unpack(x: Array, y: Array, **_: object) -> tuple[Array, ...]:
    rows, shorter = x.shape[-2], y.shape[-1]
    require(((y >= 1) & (y <= rows)).all(), f"each pivot must be from 1 to {rows}")
    order = np.broadcast_to(np.arange(rows), (*y.shape[:-1], rows)).copy()
    for step in range(shorter):
        other, own = y[..., step, None] - 1, order[..., step, None].copy()
        order[..., step, None] = np.take_along_axis(order, other, -1)
        np.put_along_axis(order, other, own, -1)
    return (
        np.eye(rows, dtype=x.dtype)[order].swapaxes(-1, -2),
        np.tril(x[..., :shorter], -1) + np.eye(rows, shorter, dtype=x.dtype),
        np.triu(x[..., :shorter, :]),
    )


@gradient("lu_unpack")
def lu_unpack_grad(g: list[Term], out: list[Term], x: Term, y: Term, **flags: bool) -> Gradients:
    if not flags["unpack_ludata"]:  # Paddle then leaves both factors unset
        return None, None
    inner = shorter_side(x)
    by_lower = pd.matmul(pd.tril(g[1], diagonal=-1), identity(inner, dim(x, -1), x.dtype))
    return by_lower + pd.matmul(identity(dim(x, -2), inner, x.dtype), pd.triu(g[2])), None


@composite("lu_solve")
def lu_solve(b: Term, lu: Term, pivots: Term, *, trans: str) -> Term:
    expect_choice(trans, ("N", "T", "C"), "trans")
    permutation, factors = pd.lu_unpack(lu, pivots), conjugated(lu) if trans == "C" else lu
    solve_lower = partial(pd.triangular_solve, factors, upper=False, unitriangular=True)
    if trans == "N":
        halfway = solve_lower(pd.matmul(permutation, b, transpose_x=True))
        return pd.triangular_solve(factors, halfway)
    halfway = pd.triangular_solve(factors, b, transpose=True)
    return pd.matmul(permutation, solve_lower(halfway, transpose=True))


@infer("lstsq")
def infer_lstsq(x: TensorType, y: TensorType, rcond: Number | None, *, driver: str) -> tuple[TensorType, ...]:
    expect_choice(driver, ("gels", "gelsy", "gelsd", "gelss"), "driver")
    expect_float(x)
    (batch, rows, unknowns, shorter), sides = matrix_sizes(x), matrix_sizes(y, "y")[2]
    *batch_sizes, rows = merge_shapes((*batch, rows), y.shape[:-1], "the batches and rows of x and y")
    batch, nothing = tuple(batch_sizes), x.with_shape([0])
    if driver == "gelsy" or (rows is not None and unknowns is not None and rows <= unknowns):
        residuals = nothing
    else:  # they may still be left out
        residuals = x.with_shape((*batch, sides) if batch else [None])
    return (
        TensorType(same_dtype(x, y), (*batch, unknowns, sides)),
        residuals,
        TensorType("int32", batch),
        x.with_shape((*batch, shorter)),
    )


@kernel("lstsq")
def lstsq(x: Array, y: Array, rcond: float, *, driver: str) -> tuple[Array, ...]:
    """Solve by least squares.

    Paddle leaves the rank of `gels` unset, and the singular values of that and of `gelsy`.
    """
    import scipy.linalg

    # `gels` takes x to have full rank, and so drops nothing.
    how: Any = "gelsy" if driver == "gels" else driver
    cond = 0.0 if driver == "gels" else rcond

    def solve(matrix: Array, sides: Array) -> tuple[Array, int, Array]:
        solution, _, rank, values = scipy.linalg.lstsq(matrix, sides, cond, lapack_driver=how)
        return solution, rank, scipy.linalg.svdvals(matrix) if values is None else values

    types = infer_lstsq(type_of_array(x), type_of_array(y), rcond, driver=driver)
    solution, rank, values = each_matrix(solve, [x, y], [types[0], *types[2:]])
    is_deficient = driver != "gels" and (rank < x.shape[-1]).any()
    is_left_out = driver == "gelsy" or x.shape[-2] <= x.shape[-1] or is_deficient
    residuals = np.zeros(0, x.dtype) if is_left_out else np.square(x @ solution - y).sum(-2)
    return solution, residuals, rank, values
