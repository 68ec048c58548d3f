"""What Paddle 3 computes for legacy ops that no single PIR op stands for."""

from collections.abc import Sequence

from pirtool.ops.core.errors import require
from pirtool.ops.formulas.indices import end_of_pick
from pirtool.ops.notation.algebra import as_tensor, dim, entries
from pirtool.ops.notation.terms import Ints, Scalar, Term, pd
from pirtool.ops.pir.math.unary import round_away_from_zero
from pirtool.ops.symbols.shapes import axis_index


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


def strided(
    x: Term, bounds: Sequence[Ints], axes: list[int], infer_flags: list[int], decrease_axis: list[int]
) -> Term:
    """`strided_slice` with the two attributes that its PIR op lacks. The result is never 0-D."""
    starts, ends, strides = bounds
    is_pick = [flag == -1 and axis in decrease_axis for axis, flag in zip(axes, infer_flags, strict=False)]
    if any(is_pick):
        ends = [
            end_of_pick(end) if is_pick[at : at + 1] == [True] else end
            for at, end in enumerate(entries(ends))
        ]
    picked = pd.strided_slice(x, starts, ends, strides, axes=[axis_index(axis, x.rank) for axis in axes])
    dropped = sorted(axis_index(axis, x.rank) for axis in decrease_axis)
    for axis in dropped:
        size = picked.shape[axis]
        require(size in (1, None), f"decreased axis {axis} must have size 1, found {size}")
    dropped = dropped[1:] if len(dropped) == picked.rank else dropped
    if not dropped:
        return picked
    return pd.reshape(picked, [dim(picked, axis) for axis in range(picked.rank) if axis not in dropped])


def resize_scales(scale: float | list[float], x: Term) -> list[float]:
    """The first-version ops have one scale for all axes. A later op passes over a list that is too short."""
    if isinstance(scale, list):
        return [] if len(scale) == 1 and x.rank > 3 else scale
    return [scale] * (x.rank - 2) if scale > 0 else []
