"""Singular values, eigenvalues and QR. Kernels call the LAPACK routines that Paddle does, for its signs."""

from typing import Any

from pirtool.ops.autodiff.complex_rules import conjugated
from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import cast, dim, zeros_like
from pirtool.ops.core.registry import composite, gradient, infer, kernel
from pirtool.ops.core.shapes import expect_choice
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.core.types import Array, TensorType, complex_dtype, real_dtype
from pirtool.ops.numerics.choices import chosen
from pirtool.ops.numerics.matrix_stacks import (
    adjoint,
    as_column,
    as_row,
    each_matrix,
    half_lower,
    identity,
    matrix_sizes,
    shorter_side,
    square_size,
    transposed,
    type_of_array,
)
from pirtool.ops.numerics.pieces import part


def _quotient(top: Term, bottom: Term) -> Term:
    """0 / 0 is 0, so that an unused vector does no harm where two values are equal, or one is zero."""
    is_idle = pd.logical_and(pd.logical_not(top), pd.logical_not(bottom))
    return top / (bottom + cast(cast(is_idle, real_dtype(top.dtype)), top.dtype))


def _mixing(top: Term, values: Term, diagonal: Term) -> Term:
    """Element (i, j) of `top` over values[j] - values[i], with `diagonal` in place of its own."""
    on = identity(dim(values, -1), dim(values, -1), top.dtype)
    gaps = cast(as_row(values) - as_column(values), top.dtype)
    return _quotient(top * (1.0 - on), gaps + on) + on * as_row(cast(diagonal, top.dtype))


def _skew(x: Term) -> Term:
    return x - adjoint(x)


def _main_diagonal(x: Term) -> Term:
    return pd.diagonal(x, axis1=x.rank - 2, axis2=x.rank - 1)


def _outside(basis: Term, x: Term) -> Term:
    """The part of each column of `x` that the orthonormal columns of `basis` do not span."""
    return x - pd.matmul(basis, pd.matmul(adjoint(basis), x))


def _may_be_tall(x: Term) -> bool:
    rows, columns = x.shape[-2:]
    return rows is None or columns is None or rows > columns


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
    if _may_be_tall(u):
        scaled = scaled + _quotient(_outside(u, by_u), as_row(s))
    total = pd.matmul(scaled, adjoint(v))
    if _may_be_tall(v):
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
    """The leading square of R decides Q. The other columns of a wide matrix only add Q times their part."""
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

    def solve(one: Array) -> Any:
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
def eigvalsh(x: Term, *, uplo: str, **_: Any) -> tuple[Term, ...]:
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
    """Paddle hands LAPACK the rows as columns, which can change the order of the values."""
    square_size(x.tensor_type)
    return pd.eig(transposed(x))
