"""Functions of one tensor, special functions and shifts of bits, element by element."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from pirtool.ops.autodiff.gradients import Broadcast, Gradients
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np, numpy_function
from pirtool.ops.core.types import ITEM_SIZES, Array, TensorType, fits_float32, real_dtype
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.formulas import sequence_rows as seq
from pirtool.ops.formulas.indices import check_bounds
from pirtool.ops.formulas.rounding import round_to_even
from pirtool.ops.lod.offsets import lod_of, with_lod
from pirtool.ops.notation.algebra import as_tensor, cast, dim, select, zeros_like
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.numerics.pointwise import blockwise, erf_into
from pirtool.ops.symbols.shapes import (
    broadcast,
    expect_float,
    expect_integer,
    expect_rank,
    infer_float,
    infer_inexact,
    same_dtype,
)

_AS_IN_NUMPY = ("cos", "cosh", "reciprocal", "sin", "sinh", "sqrt", "tan", "tanh")
_INVERSES = ("acos", "acosh", "asin", "asinh", "atan", "atanh")
_BESSEL = ("i0", "i0e", "i1", "i1e")
_TO_FLOAT = ("exp", "expm1", "log", "log10", "log1p", "log2")
_TO_WHOLE = ("ceil", "floor", "trunc")

# The gradient from (g, out, x). Where Paddle's gradient op gets only `out`, so does the formula.
_GRADIENTS: dict[str, Callable[[Term, Term, Term], Term]] = {
    "abs": lambda g, out, x: g * pd.sign(x) if x.is_float else cast(g, x.dtype) * _direction(x, out),
    "acos": lambda g, out, x: g * -pd.rsqrt(1 - pd.square(x)),
    "acosh": lambda g, out, x: g * (pd.rsqrt(x - 1) * pd.rsqrt(x + 1)),  # on the right branch if complex
    "asin": lambda g, out, x: g * pd.rsqrt(1 - pd.square(x)),
    "asinh": lambda g, out, x: g * pd.rsqrt(pd.square(x) + 1),
    "atan": lambda g, out, x: g * pd.reciprocal(pd.square(x) + 1),
    "atanh": lambda g, out, x: g * pd.reciprocal(1 - pd.square(x)),
    "cos": lambda g, out, x: g * -pd.sin(x),
    "cosh": lambda g, out, x: g * pd.sinh(x),
    "digamma": lambda g, out, x: g * pd.polygamma(x, n=1),
    "erf": lambda g, out, x: g * (pd.exp(-pd.square(x)) * (2 / math.sqrt(math.pi))),
    "erfinv": lambda g, out, x: g * (pd.exp(pd.square(out)) * (math.sqrt(math.pi) / 2)),
    "exp": lambda g, out, x: g * out,
    "expm1": lambda g, out, x: g * (out + 1),
    "lgamma": lambda g, out, x: g * pd.digamma(x),
    "log": lambda g, out, x: g / x,
    "log10": lambda g, out, x: g / (x * math.log(10)),
    "log1p": lambda g, out, x: g / (x + 1),
    "log2": lambda g, out, x: g / (x * math.log(2)),
    "reciprocal": lambda g, out, x: g * -pd.square(out),
    "rsqrt": lambda g, out, x: g * (pd.pow(out, y=3) * -0.5),
    "sin": lambda g, out, x: g * pd.cos(x),
    "sinh": lambda g, out, x: g * pd.cosh(x),
    "sqrt": lambda g, out, x: g / (out * 2),
    "square": lambda g, out, x: g * (x * 2),
    "tan": lambda g, out, x: g * (pd.square(out) + 1),
    "tanh": lambda g, out, x: g * (1 - pd.square(out)),
}

for _name in (*_AS_IN_NUMPY, "abs", "square"):
    kernel(_name)(numpy_function(_name))
for _name in _INVERSES:
    kernel(_name)(numpy_function("arc" + _name.removeprefix("a")))
for _name in _TO_FLOAT:
    kernel(_name)(lambda x, name=_name: getattr(np, name)(x if x.dtype.kind in "fc" else x.astype("float32")))
for _name in _TO_WHOLE:
    kernel(_name)(lambda x, name=_name: getattr(np, name)(x) if x.dtype.kind == "f" else x)
for _name, _formula in _GRADIENTS.items():
    gradient(_name)(lambda g, out, x, f=_formula: (f(g, out, x),))
no_gradient("round", *_TO_WHOLE)

infer(*_AS_IN_NUMPY, *_INVERSES, "rsqrt")(infer_inexact)
infer("digamma", "erf", "erfinv", "lgamma", "logit", *_BESSEL)(infer_float)


@infer("round", "sign", "square", *_TO_WHOLE)
def infer_number(x: TensorType, **_: object) -> TensorType:
    require(x.dtype != "bool", f"x must hold numbers, found {x}")
    return x


@infer(*_TO_FLOAT)
def infer_to_float(x: TensorType) -> TensorType:
    return x.with_dtype("float32") if x.dtype in ("int32", "int64") else infer_inexact(x)


@infer("abs")
def infer_abs(x: TensorType) -> TensorType:
    return infer_number(x).with_dtype(real_dtype(x.dtype))


@kernel("sign")
def sign(x: Array) -> Array:
    return np.asarray(x / np.where(x == 0, 1, np.abs(x)) if x.dtype.kind == "c" else np.sign(x), x.dtype)


def _direction(x: Term, length: Term) -> Term:
    """Return `x / length` for a complex x, and 0 at 0."""
    return x / cast(length + cast(pd.logical_not(length), length.dtype), x.dtype)


@gradient("sign")
def sign_grad(g: Term, out: Term, x: Term) -> Gradients:
    """Return no gradient for a real x. A complex sign turns with x."""
    return (None if x.is_float else _direction(g - out * out * pd.conj(g), pd.abs(x)) * 0.5,)


kernel("erf")(blockwise(erf_into))


@kernel("rsqrt")
def rsqrt(x: Array) -> Array:
    return np.asarray(np.reciprocal(np.sqrt(x)))


def _from_scipy(name: str, *operands: Array, order: Sequence[int] = ()) -> Array:
    """Return one of SciPy's special functions, computed in float64."""
    import scipy.special

    wide = (x.astype(np.float64) for x in operands)
    return np.asarray(getattr(scipy.special, name)(*order, *wide), operands[0].dtype)


for _name in ("digamma", "erfinv", *_BESSEL):
    kernel(_name)(partial(_from_scipy, _name))


@kernel("lgamma")
def lgamma(x: Array) -> Array:
    return _from_scipy("gammaln", np.where(np.isinf(x), np.abs(x), x))


@infer("polygamma")
def infer_polygamma(x: TensorType, *, n: int) -> TensorType:
    require(n >= 1, f"n must be at least 1, found {n}; order 0 is the op digamma")
    return infer_float(x)


@kernel("polygamma")
def polygamma(x: Array, *, n: int) -> Array:
    return _from_scipy("polygamma", x, order=[n])


@gradient("polygamma")
def polygamma_grad(g: Term, out: Term, x: Term, *, n: int) -> Gradients:
    return (g * pd.polygamma(x, n=n + 1),)


@kernel("logit")
@blockwise
def logit(x: Array, out: Array, *, eps: float) -> None:
    p = np.maximum(np.minimum(x, 1 - eps), eps) if eps else x
    np.log(p / (1 - p), out=out)


@gradient("logit")
def logit_grad(g: Term, out: Term, x: Term, *, eps: float) -> Gradients:
    if not eps:
        return (g / (x * (1 - x)),)
    clipped = pd.logical_or(pd.less_than(x, eps), pd.greater_than(x, 1 - eps))
    p = select(clipped, 0.5, x)  # or a clipped 0 would make higher orders NaN
    return (select(clipped, 0.0, g) / (p * (1 - p)),)


@composite("logit")
def logit_composite(x: Term, *, eps: float) -> Term:
    if eps:
        x = select(pd.greater_than(x, 1 - eps), 1 - eps, x)
        x = select(pd.less_than(x, eps), eps, x)
    return pd.log(x / (1 - x))


@infer("pow")
def infer_pow(x: TensorType, *, y: float) -> TensorType:
    require(
        x.is_differentiable or -1 < y < 2**31,
        f"the power of an integer tensor must not be negative, found {y}",
    )
    return infer_number(x)


@kernel("pow")
@blockwise
def power(x: Array, out: Array, *, y: float) -> None:
    if y in (2, 3):  # np.power is slow on negative numbers
        np.multiply(x, x, out=out)
        if y == 3:
            out *= x
    else:
        np.power(x, x.dtype.type(y), out=out)


@gradient("pow")
def power_grad(g: Term, out: Term, x: Term, *, y: float) -> Gradients:
    if y in (0, 1):
        return (g if y else None,)
    if x.dtype == "float64" and not fits_float32(y - 1):
        return (g * (pd.elementwise_pow(x, y - 1) * y),)
    return (g * ((x if y == 2 else pd.pow(x, y=y - 1)) * y),)


@kernel("round")
@blockwise
def round_kernel(x: Array, out: Array, *, decimals: int) -> None:
    if x.dtype.kind not in "fc":
        out[...] = x  # Paddle leaves integers alone, even for negative decimals
        return
    unit = x.dtype.type(np.float64(10) ** abs(decimals))
    out[...] = np.rint(x * unit) / unit if decimals >= 0 else np.rint(x / unit) * unit


composite("round")(round_to_even)


# Bessel and gamma functions, and functions of the bits of a number.


# Below this, i1(x) / x is taken from its series: the quotient's higher gradients would cancel to noise.
_NEAR_ZERO = 0.1

# The exp-sinh rule for an integral from 0 to infinity: its points are exp(pi/2 sinh(t)), for t from -4 to 4.
_STEP = 1 / 32
_STEPS = [k * _STEP for k in range(-128, 129)]


def _over_x(value: Term, x: Term, is_scaled: bool) -> Term:
    """Return `value / x`, where `value` is i1(x) or i1e(x)."""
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
    """Return the upper incomplete gamma ratio: as in Paddle, 1 outside its domain and NaN at infinity."""
    share = _from_scipy("gammaincc", order, np.where(np.isinf(start), np.nan, start))
    return np.where((order <= 0) | (start <= 0), 1, share)


@composite("gammaincc")
def gammaincc_by_quadrature(order: Term, start: Term) -> Term:
    """Integrate t^(a-1) exp(-t) / gamma(a) on the side of x that holds less of it, with t = x e^v."""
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
    """Return the width in bits, and each shift as a place in a table. One out of range is the width."""
    expect_integer(x.tensor_type, "x")
    bits, count = 8 * ITEM_SIZES[same_dtype(x.tensor_type, y.tensor_type)], cast(y, "int64")
    places = select(pd.less_than(count, 0), bits, pd.minimum(count, bits))
    return bits, pd.unsqueeze(places, [places.rank])


def _from_table(numbers: Sequence[int], places: Term) -> Term:
    return pd.gather_nd(_table([(n + 2**63) % 2**64 - 2**63 for n in numbers], "int64"), places)


@composite("bitwise_left_shift")
def bitwise_left_shift(x: Term, y: Term, *, is_arithmetic: bool) -> Term:
    bits, places = _shift_places(x, y)
    return cast(cast(x, "int64") * _from_table([2**n for n in range(bits + 1)], places), x.dtype)


@composite("bitwise_right_shift")
def bitwise_right_shift(x: Term, y: Term, *, is_arithmetic: bool) -> Term:
    bits, places = _shift_places(x, y)
    shifted, shifts = cast(x, "int64"), range(bits + 1)
    shifted = shifted // _from_table([2 ** min(n, 62) for n in shifts], places)
    if bits == 64:  # whose last two divisors are too large for one step
        shifted = shifted // _from_table([2 ** max(n - 62, 0) for n in shifts], places)
    if not is_arithmetic:
        shifted = pd.bitwise_and(shifted, _from_table([2 ** (bits - n) - 1 for n in shifts], places))
    return cast(shifted, x.dtype)


no_gradient("bitwise_left_shift", "bitwise_right_shift")


# Small functions from Paddle 1.x that later releases still run.


@composite("l1_norm")
def l1_norm(x: Term) -> Term:
    expect_float(x.tensor_type)
    return pd.sum(pd.abs(x), [])


@composite("add_position_encoding")
def add_position_encoding(x: Term, *, alpha: float, beta: float) -> Term:
    """Add sines to the first half of the channels, and cosines to the second."""
    expect_rank(x.tensor_type, (2, 3))
    require(not (x.shape[-1] or 0) % 2, f"the last dimension must be even, found {x.type}")
    if x.rank == 2:
        steps = cast(seq.places(seq.one_level(x)[1], dim(x, 0))[1], "float64")
    else:
        steps = positions(dim(x, 1), "float64")
    half = dim(x, -1) // 2
    last = as_tensor(half, "float64") - 1.0
    is_alone = cast(pd.logical_not(last), "float64")  # a single frequency is the lowest
    periods = pd.elementwise_pow(10000.0, (positions(half, "float64") + is_alone) / (last + is_alone))
    angles = pd.unsqueeze(steps, [1]) / periods
    waves = cast(pd.concat([pd.sin(angles), pd.cos(angles)], 1), x.dtype)
    return with_lod(x * alpha + waves * beta, lod_of(x))


@composite("dequantize_log")
def dequantize_log(x: Term, sizes: Term) -> Term:
    """Decode bytes whose sign bit is the number's, and whose other seven bits look up its size."""
    require(x.dtype == "int8", f"x must be int8, found {x.type}")
    codes = cast(x, "int32")
    found = pd.gather_nd(pd.reshape(sizes, [-1]), pd.unsqueeze(pd.remainder(codes, 128), [x.rank]))
    return select(pd.less_than(codes, 0), -found, found)


@infer("lookup_table_dequant")
def infer_lookup_table_dequant(w: TensorType, ids: TensorType, **_: int) -> TensorType:
    require(
        w.dtype == "float32" and w.rank == 2 and (w.shape[1] or 3) > 2,
        f"w must be float32 rows of 3 or more, found {w}",
    )
    expect_integer(ids, "ids")
    require(ids.rank and ids.shape[-1] in (1, None), f"the last dimension of ids must be 1, found {ids}")
    return w.with_shape((*ids.shape[:-1], w.shape[1] and (w.shape[1] - 2) * 4))


@kernel("lookup_table_dequant")
def lookup_table_dequant(w: Array, ids: Array, *, padding_idx: int) -> Array:
    """Look up and decode rows. Each holds its least and greatest value, then a byte for each element."""
    is_padding = (ids == padding_idx) & (padding_idx != -1)
    check_bounds(places := np.where(is_padding, 0, ids)[..., 0], len(w), from_end=False)
    low, high, codes = np.split(w[places], [1, 2], -1)
    return np.where(is_padding, 0, np.ascontiguousarray(codes).view(np.uint8) * ((high - low) / 256) + low)


no_gradient("lookup_table_dequant")
