"""The slopes that legacy gradient ops take where a function has none, as at a tie.

Each formula stands in for an op while its gradient op is derived, so only its slopes count.
"""

import math
from collections.abc import Callable

from pirtool.ops.formulas.axis_broadcast import aligned
from pirtool.ops.formulas.special_values import count_of_extremes
from pirtool.ops.notation.algebra import as_tensor, cast
from pirtool.ops.notation.legacy_rules import LegacyView, without_scalars
from pirtool.ops.notation.terms import Term, pd


def with_paddles_slopes(op: LegacyView) -> Term | None:
    """Return a result to differentiate in place of the op's own, or None if its own will do."""
    if op.type in ("p_norm", "dist"):
        result = _norm(op)
    elif op.type in _BEFORE_3_1 and op.desc.release < (3, 1) and op.input("X").is_float:
        result = _BEFORE_3_1[op.type](op)
    else:
        return None
    shaped: Term | None = without_scalars(result, op.desc)
    return shaped


def _norm(op: LegacyView) -> Term | None:
    is_distance = op.type == "dist"
    if not math.isinf(order := op.attr("p" if is_distance else "porder")):
        return None
    x = op.input("X") - op.input("Y") if is_distance else op.input("X")
    axes = [] if is_distance or op.attr("asvector") else [op.attr("axis")]
    norm = (pd.max if order > 0 else pd.min)(pd.abs(x), axes, keepdim=not is_distance and op.attr("keepdim"))
    return norm * count_of_extremes(x, order, axes, norm)


def _passed(x: Term, where: Term) -> Term:
    return x * cast(where, x.dtype)


def _extreme_of_two(op: LegacyView) -> Term:
    """Give a tie to Y whatever the ranks, and a NaN to neither."""
    x, y = aligned(op.input("X"), op.input("Y"), op.attr("axis"))
    above, below = (x, y) if op.type == "elementwise_max" else (y, x)
    return _passed(x, pd.greater_than(above, below)) + _passed(y, pd.less_equal(above, below))


def _extreme_along_axes(op: LegacyView) -> Term:
    """Give the whole gradient to each of several equal extremes."""
    x, axes = op.input("X"), [] if op.attr("reduce_all") else op.ints("dim")
    best = (pd.max if op.type == "reduce_max" else pd.min)(x, axes, keepdim=True)
    return pd.sum(_passed(x, pd.equal(x, best)), axes, keepdim=op.attr("keep_dim"))


def _clip(op: LegacyView) -> Term:
    """Give nothing to an element that equals a bound."""
    x = op.input("X")
    low, high = (as_tensor(op.optional(slot) or op.attr(slot.lower()), x.dtype) for slot in ("Min", "Max"))
    return _passed(x, pd.logical_and(pd.greater_than(x, low), pd.less_than(x, high)))


_BEFORE_3_1: dict[str, Callable[[LegacyView], Term]] = {
    "clip": _clip,
    "elementwise_max": _extreme_of_two,
    "elementwise_min": _extreme_of_two,
    "reduce_max": _extreme_along_axes,
    "reduce_min": _extreme_along_axes,
}
