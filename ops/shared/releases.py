"""Formulas for legacy ops of other releases than 2.6, where no single PIR op computes the same."""

from collections.abc import Mapping, Sequence
from typing import Any

from pirtool.ops.core.errors import require
from pirtool.ops.formulas.indices import end_of_pick
from pirtool.ops.formulas.rounding import round_away_from_zero
from pirtool.ops.notation.algebra import as_tensor, dim, entries
from pirtool.ops.notation.legacy_rules import LegacyView
from pirtool.ops.notation.terms import Ints, Scalar, Term, pd
from pirtool.ops.symbols.shapes import axis_index

# Before Paddle 2.6.


def truncated_division(type: str, x: Term, y: Term) -> Term:
    """Return the quotient or the remainder of a division that rounds towards zero, as C's does."""
    if type == "elementwise_floordiv":
        return pd.floor_divide(pd.abs(x), pd.abs(y)) * _sign(x) * _sign(y)
    if x.is_float:  # this remainder always had the sign of y
        return pd.remainder(x, y)
    return pd.remainder(pd.abs(x), pd.abs(y)) * _sign(x)


def _sign(x: Term) -> Term:
    """Return the sign, with 1 at zero. Not every runtime has `sign` for integers."""
    return 1 - pd.cast(pd.less_than(x, 0), dtype=x.dtype) * 2


def old_activation(op: LegacyView) -> Term:
    """Return `hard_swish`, `relu6`, `swish` or `leaky_relu` with the attributes' earlier meaning."""
    x = op.input("X")
    if op.type == "hard_swish":
        threshold, scale, offset = op.attr("threshold"), op.attr("scale"), op.attr("offset")
        if (threshold, scale, offset) == (6, 6, 3):
            return pd.hardswish(x)
        return pd.divide(pd.clip(x + offset, 0.0, threshold) * x, scale)
    if op.type == "relu6":
        return pd.relu6(x) if op.attr("threshold") == 6 else pd.clip(x, 0.0, op.attr("threshold"))
    if op.type == "swish":
        return pd.swish(x) if op.attr("beta") == 1 else x * pd.sigmoid(x * op.attr("beta"))
    alpha = op.attr("alpha")
    return pd.leaky_relu(x, negative_slope=alpha) if alpha <= 1 else pd.maximum(x, x * alpha)


def padding_to_fit(attrs: Mapping[str, Any]) -> list[tuple[int, int]] | None:
    """Return the padding of each spatial axis that keeps every window inside, or None if it has that."""
    sizes, paddings = attrs["ksize"], attrs["paddings"]
    is_plain = attrs["padding_algorithm"] == "EXPLICIT" and not (attrs["global_pooling"] or attrs["adaptive"])
    if attrs["pooling_type"] != "avg" or attrs["exclusive"] or not is_plain or not isinstance(sizes, list):
        return None
    both = paddings if len(paddings) == 2 * len(sizes) else [each for each in paddings for _ in range(2)]
    needed = [
        (before, after + (stride - 1) * attrs["ceil_mode"])
        for before, after, stride in zip(both[::2], both[1::2], attrs["strides"], strict=False)
    ]
    return needed if any(after > before for before, after in needed) else None


def average_of_whole_windows(op: LegacyView, padding: list[tuple[int, int]]) -> Term:
    """Pool as Paddle 1.x does, which divides by the whole window also where that passes the padding."""
    x, attrs = op.input("X"), op.desc.attrs
    is_last = attrs["data_format"] in ("NHWC", "NDHWC")
    pairs = [(0, 0), *padding, (0, 0)] if is_last else [(0, 0), (0, 0), *padding]
    padded = pd.pad(x, 0.0, paddings=[size for pair in pairs for size in pair])
    settings = {"strides": attrs["strides"], "paddings": [0] * len(padding), "pooling_type": "avg"}
    settings |= {"data_format": attrs["data_format"]} if is_last else {}
    if len(padding) == 2:
        return pd.pool2d(padded, attrs["ksize"], **settings)
    return pd.pool3d(padded, kernel_size=attrs["ksize"], **settings)


# Paddle 3.


def round_halves_away(x: Term, decimals: int) -> Term:
    """Round as Paddle 3.0 does, which has `decimals` but does not round to even yet."""
    if not x.is_float:
        return pd.assign(x)
    if not decimals:
        return round_away_from_zero(x)
    unit = 10.0 ** abs(decimals)
    return round_away_from_zero(x * unit) / unit if decimals > 0 else round_away_from_zero(x / unit) * unit


def scaled_with_bias(x: Term, factor: Scalar, bias: Term, after: bool) -> Term:
    shift = as_tensor(bias, x.dtype)
    return pd.scale(x, factor) + shift if after else pd.scale(x + shift, factor)


def strided(op: LegacyView, bounds: Sequence[Ints]) -> Term:
    """Return `strided_slice` with the two attributes that its PIR op lacks. The result is never 0-D."""
    x, (starts, ends, strides) = op.input("Input"), bounds
    axes, infer_flags, decrease_axis = map(op.attr, ("axes", "infer_flags", "decrease_axis"))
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
    """Return a scale for each spatial axis, or none.

    The first-version ops have one scale for all axes. A later op passes over a list that is too short.
    """
    if isinstance(scale, list):
        return [] if len(scale) == 1 and x.rank > 3 else scale
    return [scale] * (x.rank - 2) if scale > 0 else []
