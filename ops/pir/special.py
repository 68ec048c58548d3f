"""Bessel and gamma functions, and functions of the bits of a number."""

import math
from collections.abc import Sequence
from functools import partial

from pirtool.ops.autodiff.gradients import Broadcast, Gradients
from pirtool.ops.core.algebra import cast, select, zeros_like
from pirtool.ops.core.lazy import np, numpy_function
from pirtool.ops.core.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.core.shapes import broadcast, expect_float, expect_integer, same_dtype
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import ITEM_SIZES, Array, TensorType
from pirtool.ops.numerics.pointwise import infer_float

_BESSEL = ("i0", "i0e", "i1", "i1e")

# Below this, i1(x) / x is taken from its series: the quotient's higher gradients would cancel to noise.
_NEAR_ZERO = 0.1

# The exp-sinh rule for an integral from 0 to infinity: its points are exp(pi/2 sinh(t)), for t from -4 to 4.
_STEP = 1 / 32
_STEPS = [k * _STEP for k in range(-128, 129)]


def _from_scipy(name: str, *operands: Array) -> Array:
    import scipy.special

    return np.asarray(
        getattr(scipy.special, name)(*(x.astype(np.float64) for x in operands)), operands[0].dtype
    )


infer(*_BESSEL)(infer_float)
for _name in _BESSEL:
    kernel(_name)(partial(_from_scipy, _name))


def _over_x(value: Term, x: Term, is_scaled: bool) -> Term:
    """`value / x`, where `value` is i1(x) or i1e(x)."""
    is_small = pd.less_than(pd.abs(x), _NEAR_ZERO)
    small = select(is_small, x, 0.0)
    quarter = pd.square(small) * 0.25
    series = (((quarter * (1 / 20) + 1.0) * quarter * (1 / 12) + 1.0) * quarter * (1 / 6) + 1.0) * quarter
    series = series * 0.25 + 0.5
    near = series * pd.exp(-pd.abs(small)) if is_scaled else series
    return select(is_small, near, value / select(is_small, 1.0, x))


gradient("i0")(lambda g, out, x: (g * pd.i1(x),))
gradient("i0e")(lambda g, out, x: (g * (pd.i1e(x) - pd.sign(x) * out),))
gradient("i1")(lambda g, out, x: (g * (pd.i0(x) - _over_x(out, x, False)),))
gradient("i1e")(lambda g, out, x: (g * (pd.i0e(x) - pd.sign(x) * out - _over_x(out, x, True)),))


@composite("gammaln")
def gammaln(x: Term) -> Term:
    return pd.lgamma(x)


@infer("gammaincc", "nextafter")
def infer_two_floats(x: TensorType, y: TensorType) -> TensorType:
    expect_float(x)
    return TensorType(same_dtype(x, y), broadcast(x.shape, y.shape))


def _table(values: Sequence[float], dtype: str) -> Term:
    return pd.assign_value(shape=[len(values)], dtype=dtype, values=list(values))


@kernel("gammaincc")
def gammaincc(order: Array, start: Array) -> Array:
    """As in Paddle, it is 1 outside its domain, and NaN at infinity."""
    share = _from_scipy("gammaincc", order, np.where(np.isinf(start), np.nan, start))
    return np.where((order <= 0) | (start <= 0), 1, share)


@composite("gammaincc")
def gammaincc_by_quadrature(order: Term, start: Term) -> Term:
    """The integral of t^(a-1) exp(-t) / gamma(a), on the side of x that holds less of it, with t = x e^v."""
    a, given = cast(order, "float64"), cast(start, "float64")
    a, given = a + zeros_like(given), given + zeros_like(a)
    is_outside = pd.logical_or(pd.less_equal(a, 0.0), pd.less_equal(given, 0.0))
    a, x = select(is_outside, 1.0, a), select(is_outside, 1.0, given)
    is_upper = cast(pd.greater_than(x, pd.maximum(a, 1.0)), "float64")
    side = is_upper * 2.0 - 1.0
    width = pd.rsqrt(pd.square(x - a) + pd.minimum(a, x))  # within which the integrand falls

    points = [math.exp(math.pi / 2 * math.sinh(t)) for t in _STEPS]
    weights = [point * math.pi / 2 * math.cosh(t) * _STEP for point, t in zip(points, _STEPS, strict=True)]
    rate, height, stride = (pd.unsqueeze(term, [a.rank]) for term in (a, x, side * width))
    v = pd.clip(stride * _table(points, "float64"), -(2.0**100), 50.0)  # long past where the integrand is 0
    integral = pd.sum(pd.exp(rate * v - height * pd.expm1(v)) * _table(weights, "float64"), [-1]) * width

    tail = pd.exp(a * pd.log(x) - x - pd.lgamma(a)) * integral
    return cast(select(is_outside, 1.0, (1.0 - is_upper) + side * tail), order.dtype)


kernel("nextafter")(numpy_function("nextafter"))


@gradient("nextafter")
def nextafter_grad(g: Term, out: Term, x: Term, y: Term) -> Gradients:
    return Broadcast(g), None


@infer("copysign")
def infer_copysign(x: TensorType, y: TensorType) -> TensorType:
    return TensorType(same_dtype(x, y), broadcast(x.shape, y.shape))


@kernel("copysign")
def copysign(x: Array, y: Array) -> Array:
    return np.asarray(np.copysign(x, y) if x.dtype.kind == "f" else np.where(y < 0, -1, 1) * abs(x), x.dtype)


@composite("copysign")
def copysign_composite(x: Term, y: Term) -> Term:
    wide = x.dtype if x.dtype in ("float32", "float64") else "float32" if x.is_float else "int64"
    size, sign = pd.abs(cast(x, wide)), cast(y, wide)
    # The reciprocal tells -0.0 from 0.0.
    is_negative = pd.less_than(sign + pd.reciprocal(sign) if x.is_float else sign, 0)
    return cast(size * (1 - cast(is_negative, wide) * 2), x.dtype)


def _shift_places(x: Term, y: Term) -> tuple[int, Term]:
    """The width in bits, and each shift as a place in a table. One out of range counts as the width."""
    expect_integer(x.tensor_type, "x")
    bits, count = 8 * ITEM_SIZES[same_dtype(x.tensor_type, y.tensor_type)], cast(y, "int64")
    places = select(pd.less_than(count, 0), bits, pd.minimum(count, bits))
    return bits, pd.unsqueeze(places, [places.rank])


def _looked_up(numbers: Sequence[int], places: Term) -> Term:
    return pd.gather_nd(_table([(n + 2**63) % 2**64 - 2**63 for n in numbers], "int64"), places)


@composite("bitwise_left_shift")
def bitwise_left_shift(x: Term, y: Term, *, is_arithmetic: bool) -> Term:
    bits, places = _shift_places(x, y)
    return cast(cast(x, "int64") * _looked_up([2**n for n in range(bits + 1)], places), x.dtype)


@composite("bitwise_right_shift")
def bitwise_right_shift(x: Term, y: Term, *, is_arithmetic: bool) -> Term:
    bits, places = _shift_places(x, y)
    shifted, shifts = cast(x, "int64"), range(bits + 1)
    shifted = shifted // _looked_up([2 ** min(n, 62) for n in shifts], places)
    if bits == 64:  # whose last two divisors are too large for one step
        shifted = shifted // _looked_up([2 ** max(n - 62, 0) for n in shifts], places)
    if not is_arithmetic:
        shifted = pd.bitwise_and(shifted, _looked_up([2 ** (bits - n) - 1 for n in shifts], places))
    return cast(shifted, x.dtype)


no_gradient("bitwise_left_shift", "bitwise_right_shift")
