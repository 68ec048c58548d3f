"""Functions of one tensor, element by element."""

import math
from collections.abc import Callable
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import cast, select
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np, numpy_function
from pirtool.ops.core.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import Array, TensorType, fits_float32, real_dtype
from pirtool.ops.numerics.complex_parts import infer_inexact
from pirtool.ops.numerics.pointwise import blockwise, erf_into, infer_float

_AS_IN_NUMPY = ("cos", "cosh", "reciprocal", "sin", "sinh", "sqrt", "tan", "tanh")
_INVERSES = ("acos", "acosh", "asin", "asinh", "atan", "atanh")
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

infer(*_AS_IN_NUMPY, *_INVERSES)(infer_inexact)
infer("digamma", "erf", "erfinv", "lgamma", "logit")(infer_float)
infer("rsqrt")(infer_inexact)


@infer("round", "sign", "square", *_TO_WHOLE)
def infer_number(x: TensorType, **_: Any) -> TensorType:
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
    """`x / length` for a complex x, and 0 at 0."""
    return x / cast(length + cast(pd.logical_not(length), length.dtype), x.dtype)


@gradient("sign")
def sign_grad(g: Term, out: Term, x: Term) -> Gradients:
    """A complex sign turns with x."""
    return (None if x.is_float else _direction(g - out * out * pd.conj(g), pd.abs(x)) * 0.5,)


kernel("erf")(blockwise(erf_into))


@kernel("rsqrt")
def rsqrt(x: Array) -> Array:
    return np.asarray(np.reciprocal(np.sqrt(x)))


def _special(name: str, x: Array, *before: int) -> Array:
    """One of SciPy's special functions, computed in float64."""
    import scipy.special

    return np.asarray(getattr(scipy.special, name)(*before, x.astype(np.float64)), x.dtype)


@kernel("erfinv")
def erfinv(x: Array) -> Array:
    return _special("erfinv", x)


@kernel("lgamma")
def lgamma(x: Array) -> Array:
    return _special("gammaln", np.where(np.isinf(x), np.abs(x), x))


@kernel("digamma")
def digamma(x: Array) -> Array:
    return _special("digamma", x)


@infer("polygamma")
def infer_polygamma(x: TensorType, *, n: int) -> TensorType:
    require(n >= 1, f"n must be at least 1, found {n}; order 0 is the op digamma")
    return infer_float(x)


@kernel("polygamma")
def polygamma(x: Array, *, n: int) -> Array:
    return _special("polygamma", x, n)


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


def just_below_half(dtype: str) -> float:
    digits = {"bfloat16": 8, "float16": 11, "float32": 24, "float64": 53}[dtype]
    return 0.5 - 0.5 ** (digits + 1)


def round_away_from_zero(x: Term) -> Term:
    # Adding a whole half would carry the float just below 0.5 up to 1.
    return pd.trunc(x + pd.sign(x) * just_below_half(x.dtype))


@composite("round")
def round_to_even(x: Term, *, decimals: int, away: Callable[[Term], Term] = round_away_from_zero) -> Term:
    """`away` rounds halves away from zero."""
    if not x.is_differentiable:
        return pd.assign(x)
    if not x.is_float:
        return pd.as_complex(round_to_even(pd.as_real(x), decimals=decimals, away=away))
    if decimals:
        unit = float(np.float64(10) ** abs(decimals))
        whole = round_to_even(x * unit if decimals > 0 else x / unit, decimals=0, away=away)
        return whole / unit if decimals > 0 else whole * unit
    nearest = away(x)
    return select(pd.equal(pd.abs(x - nearest), 0.5), away(x * 0.5) * 2, nearest)
