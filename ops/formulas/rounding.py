"""Rounding to the nearest whole number, with halves going away from zero or to the even neighbour."""

from collections.abc import Callable

from pirtool.ops.core.lazy import np
from pirtool.ops.notation.algebra import select
from pirtool.ops.notation.terms import Term, pd


def just_below_half(dtype: str) -> float:
    digits = {"bfloat16": 8, "float16": 11, "float32": 24, "float64": 53}[dtype]
    return 0.5 - 0.5 ** (digits + 1)


def round_away_from_zero(x: Term) -> Term:
    # Adding a whole half would carry the float just below 0.5 up to 1.
    return pd.trunc(x + pd.sign(x) * just_below_half(x.dtype))


def round_to_even(x: Term, *, decimals: int, away: Callable[[Term], Term] = round_away_from_zero) -> Term:
    """Round halves to the even neighbour, using `away`, which rounds them away from zero."""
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
