"""Paddle takes two floats to be equal if they are close enough, and its releases differ on how close."""

import math

from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import to_float32

IN_PADDLE_2 = 1e-8
IN_PADDLE_3 = 1e-15

# From here on, the neighbours of a number are further from it than either tolerance.
_SPARSE_FROM = {"float32": 0.25, "float64": 2.0**27}


def _is_constant(x: Term, at_least: float) -> bool:
    return x.tensor_type.is_constant and all(abs(n or 0) >= at_least for n in x.tensor_type.known or ())


def tolerance_can_matter(x: Term, y: Term) -> bool:
    return x.dtype in _SPARSE_FROM and not any(_is_constant(side, _SPARSE_FROM[x.dtype]) for side in (x, y))


def equal_within(x: Term, y: Term, tolerance: float) -> Term:
    """Equality in ops that mean the same in every release."""
    rounds_down = x.dtype == "float32" and to_float32(tolerance) < tolerance
    is_near = (pd.less_equal if rounds_down else pd.less_than)(pd.abs(x - y), tolerance)
    finite = (side.tensor_type.known for side in (x, y) if side.tensor_type.is_constant)
    if any(all(math.isfinite(n or 0) for n in known or ()) for known in finite):
        return is_near
    # The difference of two equal infinities is NaN.
    return pd.logical_or(is_near, pd.logical_and(pd.less_equal(x, y), pd.greater_equal(x, y)))
