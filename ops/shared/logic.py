"""Equality of floats within a tolerance, on which the releases of Paddle differ."""

import math

from pirtool.ops.core.types import shapes_compatible, to_float32
from pirtool.ops.notation.pieces import part
from pirtool.ops.notation.terms import Term, pd

IN_PADDLE_2 = 1e-8

# From here on, the neighbours of a number are further from it than either tolerance.
_SPARSE_FROM = {"float32": 0.25, "float64": 2.0**27}


def _is_constant(x: Term, at_least: float) -> bool:
    return x.tensor_type.is_constant and all(abs(n or 0) >= at_least for n in x.tensor_type.known or ())


def tolerance_can_matter(x: Term, y: Term) -> bool:
    return x.dtype in _SPARSE_FROM and not any(_is_constant(side, _SPARSE_FROM[x.dtype]) for side in (x, y))


def equal_within(x: Term, y: Term, tolerance: float) -> Term:
    """Return whether x and y are within the tolerance, in ops that mean the same in every release."""
    rounds_down = x.dtype == "float32" and to_float32(tolerance) < tolerance
    is_near = (pd.less_equal if rounds_down else pd.less_than)(pd.abs(x - y), tolerance)
    finite = (side.tensor_type.known for side in (x, y) if side.tensor_type.is_constant)
    if any(all(math.isfinite(n or 0) for n in known or ()) for known in finite):
        return is_near
    # The difference of two equal infinities is NaN.
    return pd.logical_or(is_near, pd.logical_and(pd.less_equal(x, y), pd.greater_equal(x, y)))


def _all_equal(x: Term, y: Term, tolerance: float) -> Term:
    """Return `equal_all` within the tolerance.

    Shapes that turn out to differ give false, and no error, so only elements that both have are read.
    """
    if None not in (*x.shape, *y.shape):
        return pd.all(equal_within(x, y, tolerance), axis=[])
    count = pd.minimum(pd.numel(x), pd.numel(y))
    # Paddle 2.6 reduces no empty tensor, so both get one more element.
    last = pd.full(shape=[1], value=0, dtype=x.dtype)
    a, b = (part(pd.concat([last, pd.flatten(side)], 0), 0, 0, count + 1) for side in (x, y))
    is_alike = pd.all(pd.equal(pd.shape64(x), pd.shape64(y)), axis=[])
    return pd.logical_and(is_alike, pd.all(equal_within(a, b, tolerance), axis=[]))


def spelt_out(name: str, x: Term, y: Term, tolerance: float) -> Term | None:
    """Return the comparison with one release's tolerance, or None where the op itself will do."""
    if x.dtype != y.dtype or not tolerance_can_matter(x, y):
        return None
    if name == "equal_all":
        return _all_equal(x, y, tolerance) if shapes_compatible(x.shape, y.shape) else None
    is_equal = equal_within(x, y, tolerance)
    return is_equal if name == "equal" else pd.logical_not(is_equal)
