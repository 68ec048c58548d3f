"""Powers, ranks and determinants of matrices, chains of products, and limits on a weight's norm."""

import functools

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core import algebra
from pirtool.ops.core.algebra import as_tensor, cast, select, zeros_like
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.loops import item
from pirtool.ops.core.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.core.shapes import broadcast, expect_float, expect_rank, merge_shapes
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.core.types import Array, TensorType, real_dtype
from pirtool.ops.numerics.matrix_stacks import adjoint, as_column, identity, square_size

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
    """How many singular values exceed both tolerances. The default `rtol` allows for rounding."""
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


@composite("multi_dot")
def multi_dot(x: list[Term]) -> Term:
    require(len(x) >= 2, f"there must be at least two operands, found {len(x)}")
    for position, factor in enumerate(x):
        expect_rank(factor.tensor_type, (1, 2) if position in (0, len(x) - 1) else 2, f"operand {position}")
    return functools.reduce(pd.matmul, x)


@composite("baddbmm")
def baddbmm(input: Term, x: Term, y: Term, *, beta: float, alpha: float) -> Term:
    expect_rank(input.tensor_type, (2, 3), "input")
    scaled = pd.bmm(x, y) * alpha
    merge_shapes(broadcast(input.shape, scaled.shape), scaled.shape, "the shapes of input and the product")
    # As in BLAS, a zero beta leaves the input unread, whatever it holds.
    return scaled + input * beta if beta else scaled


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
