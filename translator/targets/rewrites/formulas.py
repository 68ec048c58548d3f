"""Pointwise ops and reductions, written in the few that every runtime has."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from pirtool.ops.notation.algebra import as_tensor, cast, constant, dim, dims, size_product, static_ints
from pirtool.ops.notation.terms import Ints, Scalar, Term, emit, pd
from pirtool.translator.passes.lowering import Lowerings, Site, decline_unless

FORMULAS = Lowerings()


def choose(condition: Term, a: Term | float, b: Term | float) -> Term:
    """`where` with a term that is shaped like the condition, and a term or a number."""
    like = a if isinstance(a, Term) else b
    assert isinstance(like, Term)
    return pd.where(
        condition, *(s if isinstance(s, Term) else pd.full_like(like, s, dtype=like.dtype) for s in (a, b))
    )


def broadcast(*terms: Term) -> list[Term]:
    if len({term.shape for term in terms}) == 1 and None not in terms[0].shape:
        return list(terms)
    blank = functools.reduce(pd.add, (pd.full_like(term, 0, dtype="float32") for term in terms))
    return [pd.expand(term, dims(blank)) if blank.rank else term for term in terms]


def polynomial(x: Term, coefficients: Sequence[float]) -> Term:
    """From the first power up. These approximations hold for float32 only."""
    decline_unless(x.dtype == "float32")
    total = x * coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = (total + coefficient) * x
    return total


def _log1p(x: Term) -> Term:
    series = polynomial(x, [1, -1 / 2, 1 / 3, -1 / 4, 1 / 5])
    return pd.where(pd.less_than(pd.abs(x), 0.05), series, pd.log(x + 1))


def _erf(x: Term) -> Term:
    """Abramowitz and Stegun's 7.1.26, and near zero the power series."""
    tail = polynomial(
        1 / (pd.abs(x) * 0.3275911 + 1), [0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429]
    )
    near = (polynomial(x * x, [-1 / 3, 1 / 10, -1 / 42, 1 / 216]) + 1) * x * (2 / math.sqrt(math.pi))
    return pd.where(pd.less_than(pd.abs(x), 0.4), near, pd.sign(x) * (1 - tail * pd.exp(-(x * x))))


def _asinh(x: Term) -> Term:
    size = pd.abs(x)
    return pd.sign(x) * pd.log1p(size + size * (size / (pd.sqrt(size * size + 1) + 1)))


def _sign(x: Term) -> Term:
    return choose(pd.greater_than(x, 0), 1, choose(pd.less_than(x, 0), -1, x))


_OF_FLOATS: dict[str, Callable[[Term], Term]] = {
    "acos": lambda x: pd.atan2(pd.sqrt((1 - x) * (x + 1)), x),
    "acosh": lambda x: pd.log1p((x - 1) + pd.sqrt(x - 1) * pd.sqrt(x + 1)),
    "asin": lambda x: pd.atan2(x, pd.sqrt((1 - x) * (x + 1))),
    "asinh": _asinh,
    "atan": lambda x: pd.atan2(x, pd.full_like(x, 1, dtype=x.dtype)),
    "atanh": lambda x: (pd.log1p(x) - pd.log1p(-x)) * 0.5,
    "ceil": lambda x: -pd.floor(-x),
    "cosh": lambda x: (pd.exp(x) + pd.exp(-x)) * 0.5,
    "erf": _erf,
    "expm1": lambda x: choose(
        pd.less_than(pd.abs(x), 0.1), polynomial(x, [1, 1 / 2, 1 / 6, 1 / 24, 1 / 120]), pd.exp(x) - 1
    ),
    "isfinite": lambda x: pd.less_than(pd.abs(x), math.inf),
    "isinf": lambda x: pd.equal(pd.abs(x), math.inf),
    "isnan": lambda x: pd.logical_not(pd.less_equal(pd.abs(x), math.inf)),
    "log10": lambda x: pd.log(x) * (1 / math.log(10)),
    "log1p": _log1p,
    "log2": lambda x: pd.log(x) * (1 / math.log(2)),
    "reciprocal": lambda x: 1 / x,
    "rsqrt": lambda x: 1 / pd.sqrt(x),
    "sinh": lambda x: (pd.expm1(x) - pd.expm1(-x)) * 0.5,
    "tan": lambda x: pd.sin(x) / pd.cos(x),
    "trunc": lambda x: pd.floor(pd.abs(x)) * pd.sign(x),
}
_OF_NUMBERS: dict[str, Callable[[Term], Term]] = {
    "sign": _sign,
    "square": lambda x: x * x,
    "abs": lambda x: pd.maximum(x, -x),
}


@FORMULAS.at_site_of(*_OF_FLOATS, *_OF_NUMBERS)
def unary(site: Site) -> Term:
    (x,), name = site.operands(), site.definition.signature.pure_name.removeprefix("pd_op.")
    decline_unless(x.is_float or (name in _OF_NUMBERS and x.dtype in ("int32", "int64")))
    return (_OF_FLOATS | _OF_NUMBERS)[name](x)


@FORMULAS.of("round")
def round_to_even(x: Term, *, decimals: int) -> Term:
    decline_unless(x.is_float and not decimals)
    low = pd.floor(x)
    is_odd = pd.not_equal(pd.floor(low * 0.5) * 2, low)
    is_up = pd.logical_or(pd.greater_than(x - low, 0.5), pd.logical_and(pd.equal(x - low, 0.5), is_odd))
    return low + cast(is_up, x.dtype)


@FORMULAS.of("increment")
def increment(x: Term, *, value: float) -> Term:
    return x + (value if x.is_float else int(value))


@FORMULAS.of("scale")
def scale(x: Term, factor: Scalar, *, bias: float, bias_after_scale: bool) -> Term:
    whole = [number if isinstance(number, Term) or x.is_float else int(number) for number in (factor, bias)]
    times, plus = (as_tensor(number, x.dtype) for number in whole)
    if not bias:
        return pd.multiply(x, times)
    return pd.add(pd.multiply(x, times), plus) if bias_after_scale else pd.multiply(pd.add(x, plus), times)


@FORMULAS.of("pow")
def power(x: Term, *, y: float) -> Term:
    if y in (1, 2, 3, 4):
        return functools.reduce(pd.multiply, [x] * int(y))
    decline_unless(x.is_float)
    return pd.elementwise_pow(x, y)


@FORMULAS.of("clip")
def clip(x: Term, low: Scalar, high: Scalar) -> Term:
    for bound, limit in ((low, pd.maximum), (high, pd.minimum)):
        if isinstance(bound, Term) or x.is_float:
            x = limit(x, as_tensor(bound, x.dtype))
        elif abs(bound) < 2**31 - 1:
            x = limit(x, int(bound))
    return x


@FORMULAS.of("remainder")
def remainder(x: Term, y: Term) -> Term:
    return x - (pd.floor(x / y) if x.is_float else pd.floor_divide(x, y)) * y


@FORMULAS.of("floor_divide")
def floor_divide_in_one_shape(x: Term, y: Term) -> Term:
    decline_unless(x.shape != y.shape)
    return pd.floor_divide(*broadcast(x, y))


@FORMULAS.of("add_n")
def add_n(inputs: list[Term]) -> Term:
    return functools.reduce(pd.add, inputs)


@FORMULAS.of("lerp")
def lerp(x: Term, y: Term, weight: Term) -> Term:
    return x + weight * (y - x)


@FORMULAS.at_site_of("fmax", "fmin")
def ignoring_nan(site: Site) -> Term:
    x, y = site.operands()
    best = pd.maximum if "fmax" in site.op.name else pd.minimum
    if not x.is_float:
        return best(x, y)
    x, y = broadcast(x, y)
    return pd.where(pd.isnan(x), y, pd.where(pd.isnan(y), x, best(x, y)))


@FORMULAS.of("heaviside")
def heaviside(x: Term, y: Term) -> Term:
    x, y = broadcast(x, y)
    return pd.where(pd.equal(x, 0), y, cast(pd.greater_than(x, 0), x.dtype))


@FORMULAS.at_site_of("isclose", "allclose")
def closeness(site: Site) -> Term:
    x, y, rtol, atol = site.operands()
    decline_unless(x.is_float)
    rtol, atol = (as_tensor(n, x.dtype) if isinstance(n, Term) else n for n in (rtol, atol))
    close = pd.logical_or(pd.equal(x, y), pd.less_equal(pd.abs(x - y), pd.abs(y) * rtol + atol))
    if site.attrs["equal_nan"]:
        close = pd.logical_or(close, pd.logical_and(pd.isnan(x), pd.isnan(y)))
    return pd.all(close) if "allclose" in site.op.name else close


@FORMULAS.of("equal_all")
def equal_all(x: Term, y: Term) -> Term:
    decline_unless(None not in x.shape[1:] and x.shape == y.shape)
    if x.rank and x.shape[0] is None:
        rows = pd.minimum(dim(x, 0), dim(y, 0))
        heads = (pd.slice(side, [0], [rows], axes=[0], infer_flags=[-1]) for side in (x, y))
        return pd.logical_and(pd.equal(dim(x, 0), dim(y, 0)), pd.all(pd.equal(*heads)))
    return pd.all(pd.equal(x, y))


@FORMULAS.at_site_of(
    *(f"{kind}_{name}" for kind in ("bitwise", "logical") for name in ("and", "or", "xor", "not"))
)
def logic_on_bools(site: Site) -> Any:
    kind, name = site.op.name.split("_")[1:3]
    decline_unless(kind.endswith("logical") or site.operands()[0].dtype == "bool")
    return emit(
        f"logical_{name}", *(x if x.dtype == "bool" else pd.not_equal(x, 0) for x in site.operands())
    )[0]


@FORMULAS.of("cast")
def cast_to_bool(x: Term, *, dtype: str) -> Term:
    decline_unless(dtype == "bool" != x.dtype)
    return pd.not_equal(x, 0)


def _axes(x: Term, axis: Ints, reduce_all: bool = False) -> list[int]:
    listed = [] if reduce_all or not x.rank else static_ints(axis, "axis")
    return sorted({each % x.rank for each in listed}) or list(range(x.rank))


@FORMULAS.at_site_of("amax", "amin")
def extreme(site: Site) -> Term:
    reduce = pd.max if "amax" in site.op.name else pd.min
    return reduce(site.operands()[0], site.attrs["axis"], keepdim=site.attrs["keepdim"])


@FORMULAS.at_site_of("all", "any")
def all_or_any(site: Site) -> Term:
    (x,), is_any = site.operands(), "any" in site.op.name
    x = cast(x, "bool")
    count = pd.sum(
        cast(x if is_any else pd.logical_not(x), "float32"), site.attrs["axis"], keepdim=site.attrs["keepdim"]
    )
    return pd.greater_than(count, 0) if is_any else pd.equal(count, 0)


@FORMULAS.at_site_of("sum", "mean", "max", "min", "prod")
def reduction_over_listed_axes(site: Site) -> Any:
    """Each axis is named, the input has the result's dtype, and a scalar comes from a reshape."""
    x, axis = site.operands()
    x = cast(x, site.op.results[0].dtype)
    if not x.rank:
        return x
    axes = _axes(x, axis, site.attrs.get("reduce_all", False))
    attrs = {"dtype": x.dtype} if "dtype" in site.attrs else {}
    if site.op.results[0].rank:
        return emit(site.op.name, x, axes, keepdim=site.attrs["keepdim"], **attrs)[0]
    return pd.reshape(emit(site.op.name, x, axes, keepdim=True, **attrs)[0], [])


@FORMULAS.of("logsumexp")
def logsumexp(x: Term, *, axis: list[int], keepdim: bool, reduce_all: bool) -> Term:
    if not (axes := _axes(x, axis, reduce_all)):
        return x
    top = pd.max(x, axes, keepdim=True)
    top = choose(pd.isfinite(top), top, 0)
    out = pd.log(pd.sum(pd.exp(x - top), axes, keepdim=True)) + top
    return out if keepdim else pd.squeeze(out, axes)


@FORMULAS.of("numel")
def numel(x: Term) -> Term:
    return as_tensor(size_product(dims(x)), "int64")


@FORMULAS.of("dropout")
def dropout(x: Term, seed_tensor: Term | None, p: Scalar, *, is_test: bool, mode: str, **_: object) -> Term:
    decline_unless(is_test or p == 0)
    return x if mode == "upscale_in_train" else x * (constant(1, x.dtype) - as_tensor(p, x.dtype))
