"""Multiplies each channel of a layer by a factor, in whatever form its weight is stored.

A quantised weight keeps its whole numbers but for their signs, and the factor goes into its scales. That
takes a scale for each channel. With one scale for all, other numbers would have to be rounded anew.
"""

from typing import TypeAlias

import numpy as np

from pirtool.ops.core.types import Array
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.formulas.quantizing import step_count
from pirtool.ops.running.eager import evaluate
from pirtool.translator.ir.core import Operation, Value
from pirtool.translator.passes.fold_weights.constants import Constants
from pirtool.translator.passes.fold_weights.layers import Layer

Changes: TypeAlias = dict[tuple[Operation, int], Array]
"""New contents for operands, by op and position. Of a list, they are for its first member."""

_MEASURING = "pd_op.fake_channel_wise_quantize_dequantize_abs_max"
_BY_CHANNEL = "pd_op.fake_channel_wise_dequantize_max_abs"
_LINEAR = "pd_op.dequantize_linear"


def dequantiser_after(layer: Layer) -> Operation | None:
    """Return the op that turns a product of whole numbers back into its own unit."""
    users = [user for user, position in layer.op.results[0].uses if position == 0]
    if len(layer.op.results[0].uses) != 1 or not users or users[0].name != _BY_CHANNEL:
        return None
    scales = users[0].reads()[1].made_by("builtin.combine")
    is_of_product = scales is not None and len(scales.operands) == 2
    return users[0] if is_of_product and max(users[0].attrs["x_num_col_dims"], 1) == layer.axis else None


def scaled(layer: Layer, factors: Array, constants: Constants) -> Changes | None:
    """Return the changes that multiply the layer's channels, or None if there are no exact ones.

    Each op on the way to the weight is named by one of them, since the layer gets its own copy of those.
    """
    spread, source = factors[layer.feeds], layer.weight.op
    weight = constants.of(layer.weight)
    if back := dequantiser_after(layer):
        steps = step_count(back.attrs["quant_bits"][0])
        return _of_steps((layer.op, layer.position), spread, back, factors, steps, constants)
    if weight is not None:
        is_noted = layer.op.origin and any("scale" in note[0].lower() for note in layer.op.origin.notes)
        return None if is_noted else _finite({(layer.op, layer.position): _times(weight, spread)})
    if source is None or source.name not in (_MEASURING, _BY_CHANNEL, _LINEAR):
        return None
    if (along := _along(spread, layer.weight, source.attrs["quant_axis"])) is None:
        return None
    if source.name == _MEASURING:
        return _of_measured(source, spread, constants)
    if source.attrs.get("only_observer") or not source.attrs.get("is_test", True):
        return None
    steps = source.attrs["qmax"] if source.name == _LINEAR else step_count(source.attrs["quant_bits"][0])
    if quantiser := source.reads()[0].made_by("pd_op.quantize_linear"):
        return _of_pair(quantiser, source, spread, along, constants)
    cast = source.reads()[0].made_by("pd_op.cast")
    return _of_steps((cast or source, 0), spread, source, along, steps, constants)


def _along(spread: Array, weight: Value, axis: int) -> Array | None:
    """Return the factors for each position along an axis of the weight, if they vary along no other."""
    if not 0 <= axis < 2:
        return None
    full = np.broadcast_to(spread.reshape(spread.shape[:2]), weight.sizes[:2])
    rows = np.abs(np.moveaxis(full, axis, 0))
    return rows[:, 0] if (rows == rows[:, :1]).all() else None


def _of_measured(quantiser: Operation, spread: Array, constants: Constants) -> Changes | None:
    """The op measures its scales itself. Given values that lie on its steps, it rounds none another way."""
    if (weight := constants.of(quantiser.operands[0])) is None:
        return None
    rounded = evaluate(op_def(quantiser.name), [weight], quantiser.attrs)[0]
    return _finite({(quantiser, 0): _times(rounded, spread)})


def _of_pair(
    quantiser: Operation, back: Operation, spread: Array, along: Array, constants: Constants
) -> Changes | None:
    """For a float weight that is quantised and dequantised with the same stored scales."""
    weight, scale, other = map(constants.of, (*quantiser.operands[:2], back.operands[1]))
    if weight is None or scale is None or other is None or not np.array_equal(scale, other):
        return None
    same = all(quantiser.attrs[name] == back.attrs[name] for name in ("quant_axis", "qmax", "only_observer"))
    if not same or not quantiser.attrs["is_test"]:
        return None
    whole = evaluate(op_def(quantiser.name), [weight, scale, scale, None, None], quantiser.attrs)[0]
    if (signed := _with_signs(whole, spread, back.attrs["qmax"])) is None:
        return None
    new_scale = _new_scale(scale, along)
    on_steps = evaluate(op_def(back.name), [signed, new_scale, scale, None, None], back.attrs)[0]
    return _finite({(quantiser, 0): on_steps, (quantiser, 1): new_scale, (back, 1): new_scale})


def _of_steps(
    holder: tuple[Operation, int],
    spread: Array,
    back: Operation,
    along: Array,
    steps: int,
    constants: Constants,
) -> Changes | None:
    """For a weight that that operand holds as whole numbers, and a dequantiser that has its scales."""
    scales = back.reads()[1]
    first = combine.operands[0] if (combine := scales.made_by("builtin.combine")) else scales
    whole, scale = constants.of(holder[0].operands[holder[1]]), constants.of(first)
    if whole is None or scale is None or scale.size != along.size:
        return None
    signed = _with_signs(whole, spread, steps)
    return None if signed is None else _finite({holder: signed, (back, 1): _new_scale(scale, along)})


def _with_signs(whole: Array, spread: Array, steps: int) -> Array | None:
    """The lowest step of a signed integer has no opposite."""
    signed = whole.astype(np.float64) * np.sign(spread)
    return None if ((signed > steps) & (spread < 0)).any() else signed.astype(whole.dtype)


def _new_scale(scale: Array, along: Array) -> Array:
    """Runtimes divide by a scale, so a channel that becomes zero keeps its own."""
    return _times(scale, np.where(along == 0, 1, np.abs(along)).reshape(scale.shape))


def _times(array: Array, factors: Array) -> Array:
    return np.asarray(array.astype(np.float64) * factors).astype(array.dtype)


def _finite(changes: Changes) -> Changes | None:
    return changes if all(np.isfinite(array).all() for array in changes.values()) else None
