"""Results at NaN, at infinity and at poles, in ops that mean the same in every release of Paddle."""

import math

from pirtool.ops.notation.algebra import cast, reshape_like, select
from pirtool.ops.notation.terms import Term, pd


def widened(x: Term) -> Term:
    """Cast to float32 or wider, since Paddle's CPU has few kernels for floats of 16 bits."""
    return x if x.dtype == "float64" else cast(x, "float32")


def nan_or_zero(x: Term) -> Term:
    """Return NaN where x is NaN, and 0 elsewhere.

    Unlike `x * 0` it is 0 at infinity, and unlike `clip` it has no slope.
    """
    return pd.hardtanh(widened(x), t_min=0.0, t_max=0.0)


def without_zeros(x: Term) -> Term:
    """Replace each 0 with -1. There `digamma` is NaN in every release, as it is at 0 in Paddle 2.6."""
    return select(pd.logical_not(x), -1.0, x)


def digamma_with_pole(x: Term) -> Term:
    """Return `digamma` with an infinity at 0."""
    return select(pd.logical_not(x), -pd.reciprocal(x), pd.digamma(without_zeros(x)))


def half_turn_if_negative(x: Term) -> Term:
    """Return the angle of real numbers, with 0 for a NaN."""
    return cast(pd.less_than(x, 0.0), x.dtype) * math.pi


def angle_keeping_nan(x: Term) -> Term:
    return pd.where(pd.isnan(x), x, half_turn_if_negative(x))


def count_of_extremes(x: Term, order: float, axes: list[int], like: Term) -> Term:
    """Count the elements that attain a norm of infinite order. Paddle gives each the whole gradient."""
    sizes = pd.abs(x)
    best = (pd.max if order > 0 else pd.min)(sizes, axes, keepdim=True)
    return reshape_like(pd.sum(cast(pd.equal(sizes, best), like.dtype), axes), like)
