"""Random ops, written in `uniform` or `gaussian`.

Their kernels are built on the same uniform numbers in the same way, so a diff sees equal draws on both sides.
"""

import math
from collections.abc import Sequence
from typing import Any

from pirtool.ops.formulas.draws import UPSCALE, uniform_like
from pirtool.ops.notation.algebra import as_tensor, cast, select
from pirtool.ops.notation.terms import Ints, Scalar, Term, emit, pd
from pirtool.ops.pir.random import GRID, MAX_UNIFORM_RANGE
from pirtool.translator.passes.lowering import Lowerings, decline_unless
from pirtool.translator.targets.rewrites.formulas import polynomial

DRAWS = Lowerings()

# Giles's polynomials for erfinv in float32, from the highest power down.
_CENTRE = (
    *(2.81022636e-08, 3.43273939e-07, -3.5233877e-06, -4.39150654e-06, 0.00021858087),
    *(-0.00125372503, -0.00417768164, 0.246640727, 1.50140941),
)
_TAILS = (
    *(-0.000200214257, 0.000100950558, 0.00134934322, -0.00367342844, 0.00573950773),
    *(-0.0076224613, 0.00943887047, 1.00167406, 2.83297682),
)


def _horner(x: Term, coefficients: Sequence[float]) -> Term:
    return polynomial(x, coefficients[-2::-1]) + coefficients[-1]


@DRAWS.of("erfinv")
def erfinv(x: Term) -> Term:
    decline_unless(x.dtype == "float32")
    room = (1 - x) * (x + 1)
    w = -pd.log(room)
    inside = pd.where(pd.less_than(w, 5.0), _horner(w - 2.5, _CENTRE), _horner(pd.sqrt(w) - 3, _TAILS))
    return pd.where(pd.greater_than(room, 0.0), inside * x, x / pd.sqrt(room))


def _stretched(unit: Term, low: Scalar, high: Scalar) -> Term:
    start, end = (as_tensor(bound, unit.dtype) for bound in (low, high))
    if not unit.rank:
        start, end = pd.reshape(start, []), pd.reshape(end, [])
    return unit * (end - start) + start


@DRAWS.of("uniform")
def uniform_between_tensors(shape: Ints, low: Scalar, high: Scalar, **attrs: Any) -> Term:
    decline_unless(isinstance(low, Term) or isinstance(high, Term))
    return _stretched(pd.uniform(shape, 0.0, 1.0, **attrs), low, high)


@DRAWS.of("uniform")
def uniform_from_gaussian(shape: Ints, low: Scalar, high: Scalar, **attrs: Any) -> Term:
    decline_unless(attrs["dtype"] == "float32")
    unit = pd.erf(pd.gaussian(shape, **attrs) * math.sqrt(0.5)) * 0.5 + 0.5
    return _stretched(pd.clip(unit, 0.5 / GRID, 1 - 0.5 / GRID), low, high)


@DRAWS.of("gaussian")
def gaussian_from_uniform(shape: Ints, *, mean: float, std: float, **attrs: Any) -> Term:
    decline_unless(attrs["dtype"] == "float32")
    inside = pd.clip(pd.uniform(shape, -1.0, 1.0, **attrs), 1 / GRID - 1, 1 - 1 / GRID)
    return pd.erfinv(inside) * (std * math.sqrt(2)) + mean


@DRAWS.of("gaussian")
def gaussian_from_standard(shape: Ints, *, mean: float, std: float, **attrs: Any) -> Term:
    return pd.gaussian(shape, **attrs) * std + mean


@DRAWS.of("randint")
def randint(shape: Ints, *, low: int, high: int, dtype: str, **_: object) -> Term:
    decline_unless(high - low <= MAX_UNIFORM_RANGE)
    steps = pd.floor(pd.uniform(shape, 0.0, 1.0) * float(high - low))
    return cast(pd.clip(steps, 0.0, high - low - 1.0), dtype) + low


@DRAWS.of("bernoulli")
def bernoulli(x: Term) -> Term:
    return cast(pd.less_than(uniform_like(x), x), x.dtype)


@DRAWS.of("dropout")
def dropout_in_training(x: Term, seed_tensor: Term | None, p: Scalar, **attrs: Any) -> Term:
    decline_unless(not attrs["is_test"] and seed_tensor is None and not isinstance(p, Term))
    is_kept = pd.greater_equal(uniform_like(x, seed=attrs["seed"] if attrs["fix_seed"] else 0), p)
    return select(is_kept, x / (1 - p) if attrs["mode"] == UPSCALE and p != 1 else x, 0.0)


@DRAWS.of("randperm")
def randperm(*, n: int, dtype: str, **_: object) -> Term:
    return cast(emit("argsort", pd.uniform([n], 0.0, 1.0), axis=0)[1], dtype)


@DRAWS.of("multinomial")
def multinomial(x: Term, count: Scalar, *, replacement: bool) -> Term:
    """Each class has a clock whose rate is its weight, and the first to ring are chosen."""
    decline_unless(not replacement or (not isinstance(count, Term) and count == 1))
    waits = -pd.log(pd.clip(uniform_like(x), 0.5 / GRID, 1 - 0.5 / GRID))
    chosen: Term = emit("topk", x / waits, count, axis=x.rank - 1)[1]
    return chosen
