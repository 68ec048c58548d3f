"""The ops after a layer that only scale and shift each of its channels."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from pirtool.ops.core.types import Array
from pirtool.ops.pir.norm import uses_running_statistics
from pirtool.translator.ir.core import Operation, Value
from pirtool.translator.passes.fold_weights.constants import Constants
from pirtool.translator.passes.fold_weights.layers import Layer


class Step(NamedTuple):
    """An op that gives `x * factor + shift`, with numbers or with one of each for every channel."""

    op: Operation
    factor: Array | float = 1.0
    shift: Array | float = 0.0


def steps_after(value: Value, layer: Layer, constants: Constants) -> Iterator[Step]:
    """Yield the steps in order, for as long as nothing else reads the values between them."""
    while len(value.uses) == 1:
        ((op, position),) = value.uses
        if not op.results or op.results[0].type != value.type or any(other.uses for other in op.results[1:]):
            return
        if (step := _as_step(op, position, layer, constants)) is None:
            return
        yield step
        value = op.results[0]


def norms_of_parts(value: Value, layer: Layer, constants: Constants) -> list[Step]:
    """Return the batch norms that each take some of the channels, if no other op reads those channels."""
    found = [_parts(user, layer, constants) if position == 0 else [] for user, position in value.uses]
    parts = [part for each in found for part in each]
    taken = [channel for _, channels in parts for channel in channels]
    if not all(found) or len(taken) != len(set(taken)):
        return []
    steps = []
    for part, channels in parts:
        step = next(steps_after(part, layer, constants), None)
        if step and step.op.name.rstrip("_") == "pd_op.batch_norm":
            factors, shifts = np.ones(layer.channels), np.zeros(layer.channels)
            factors[channels], shifts[channels] = step.factor, step.shift
            steps.append(Step(step.op, factors, shifts))
    return steps


def _parts(op: Operation, layer: Layer, constants: Constants) -> list[tuple[Value, range]]:
    """Return the results of an op that only picks channels, each with the channels that it has."""
    everything, rank = range(layer.channels), layer.op.results[0].rank
    if op.name == "pd_op.slice" and [axis % rank for axis in op.attrs["axes"]] == [layer.axis]:
        start, end = map(constants.of, op.operands[1:])
        if start is None or end is None or op.attrs["decrease_axis"]:
            return []
        return [(op.results[0], everything[start.item() : end.item()])]
    if op.name not in ("pd_op.split", "pd_op.split_with_num") or len(op.results[0].uses) != 1:
        return []
    ((members, _),), axis = op.results[0].uses, constants.of(op.operands[-1])
    if members.name != "builtin.split" or axis is None or axis.item() % rank != layer.axis:
        return []
    ends = list(accumulate((part.shape[layer.axis] or 0 for part in members.results), initial=0))
    parts = [(part, everything[a:b]) for part, (a, b) in zip(members.results, pairwise(ends), strict=True)]
    return parts if ends[-1] == layer.channels else []


def _as_step(op: Operation, position: int, layer: Layer, constants: Constants) -> Step | None:
    name = op.name.removeprefix("pd_op.")
    if name in ("batch_norm", "batch_norm_"):
        return _batch_norm(op, layer, constants) if position == 0 else None
    if name in ("add", "subtract", "multiply", "divide"):
        other = _by_channel(constants.of(op.operands[1 - position]), layer)
        if other is None or (name == "divide" and position == 1):
            return None
        if name == "subtract":
            return Step(op, -1.0, other) if position else Step(op, shift=-other)
        return (
            Step(op, shift=other) if name == "add" else Step(op, other if name == "multiply" else 1 / other)
        )
    if name == "assign":
        return Step(op)
    if position or name not in ("scale", "dropout") or (number := constants.of(op.operands[-1])) is None:
        return None
    if name == "scale":
        factor = float(number.item())
        return Step(op, factor, op.attrs["bias"] * (1 if op.attrs["bias_after_scale"] else factor))
    share = 1.0 if op.attrs["mode"] == "upscale_in_train" else 1 - float(number.item())
    return Step(op, share) if op.attrs["is_test"] else None


def _batch_norm(op: Operation, layer: Layer, constants: Constants) -> Step | None:
    axis = op.results[0].rank - 1 if op.attrs["data_format"] == "NHWC" else 1
    if axis != layer.axis or not uses_running_statistics(**op.attrs):
        return None
    arrays = []
    for operand, neutral in zip(op.operands[1:], (0, 1, 1, 0), strict=True):
        if (array := np.array(neutral) if operand is None else constants.of(operand)) is None:
            return None
        arrays.append(array.astype(np.float64))
    mean, variance, scale, bias = arrays
    factor = scale / np.sqrt(variance + op.attrs["epsilon"])
    return Step(op, factor, bias - mean * factor)


def _by_channel(array: Array | None, layer: Layer) -> Array | None:
    """Return an operand as a vector, if it varies along no axis but that of the channels."""
    if array is None:
        return None
    axis = layer.axis - (layer.op.results[0].rank - array.ndim)
    is_per_channel = axis >= 0 and array.size == array.shape[axis] == layer.channels
    return array.astype(np.float64).ravel() if is_per_channel or array.size == 1 else None
