"""What Paddle 3 computes for legacy ops that no single PIR op stands for."""

from pirtool.ops.core.algebra import as_tensor
from pirtool.ops.core.errors import require
from pirtool.ops.core.terms import Scalar, Term, pd
from pirtool.ops.pir.math import round_away_from_zero


def round_halves_away(x: Term, decimals: int) -> Term:
    """As 3.0 does, which has `decimals` but does not round to even yet."""
    if not x.is_float:
        return pd.assign(x)
    if not decimals:
        return round_away_from_zero(x)
    unit = 10.0 ** abs(decimals)
    return round_away_from_zero(x * unit) / unit if decimals > 0 else round_away_from_zero(x / unit) * unit


def scaled_with_bias(x: Term, factor: Scalar, bias: Term, after: bool) -> Term:
    shift = as_tensor(bias, x.dtype)
    return pd.scale(x, factor) + shift if after else pd.scale(x + shift, factor)


def without_axes(picked: Term, axes: list[int]) -> Term:
    """The `decrease_axis` of `strided_slice`, whose result is never 0-D."""
    dropped = sorted(axis % picked.rank for axis in axes)
    for axis in dropped:
        size = picked.shape[axis]
        require(size in (1, None), f"decreased axis {axis} must have size 1, found {size}")
    dropped = dropped[1:] if len(dropped) == picked.rank else dropped
    return pd.squeeze(picked, dropped) if dropped else picked
