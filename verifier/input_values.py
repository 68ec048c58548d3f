"""Draws input values that find faults: signed, of several sizes, with ties, and valid where they index."""

import zlib
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from pirtool.ops.errors import UnsupportedError
from pirtool.ops.registry import op_def
from pirtool.ops.types import FLOATS, ITEM_SIZES, Array, Dim, TensorType
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.weights import Weights

Generator: TypeAlias = "np.random.Generator"
Sizes: TypeAlias = tuple[int, ...]
Draw: TypeAlias = Callable[[Generator, Sizes], Array]


def _positive_definite(rng: Generator, shape: Sizes) -> Array:
    values = rng.uniform(0.1, 0.9, shape)
    if len(shape) < 2 or shape[-1] != shape[-2]:
        return values
    return np.asarray(values @ np.swapaxes(values, -1, -2) + np.eye(shape[-1]))


STYLES: tuple[Draw, ...] = (
    lambda rng, shape: rng.standard_normal(shape),
    lambda rng, shape: 5 * rng.standard_normal(shape),  # past the thresholds of relu6 and its kin
    lambda rng, shape: np.round(3 * rng.standard_normal(shape)) / 2,  # ties, zeros and halves
    lambda rng, shape: rng.uniform(-3.0, 0.3, shape),  # these two flip a condition on a sum or a sign
    lambda rng, shape: rng.uniform(-0.3, 3.0, shape),
    lambda rng, shape: 0.05 * rng.standard_normal(shape),  # where an epsilon matters
    lambda rng, shape: 30 * rng.standard_normal(shape),
)
"""Trials take these in turn."""


def _not_finite(rng: Generator, shape: Sizes) -> Array:
    return np.asarray(rng.choice([np.nan, np.inf, -np.inf, -1.5, 0.5, 2.0], shape))


def _boxes(rng: Generator, shape: Sizes) -> Array:
    """Corners in order, and close enough to overlap. Anything else is taken for scores."""
    values = rng.uniform(0.0, 1.0, shape)
    return values * 0.5 + [0, 0, 0.5, 0.5] if shape[-1:] == (4,) else values


def styles_for(program: PirProgram) -> list[Draw]:
    """The usual styles, taking turns with those that some ops need before they do anything."""
    names = {op.name.removeprefix("pd_op.") for op in program.walk()}
    needed: list[Draw] = [_not_finite] * bool(names & {"isnan", "isinf", "isfinite"})
    needed += [_boxes] * any("nms" in name for name in names)
    return [style for usual in STYLES for style in (usual, *needed)]


NARROWER: tuple[tuple[Draw, tuple[int, int]], ...] = (
    (lambda rng, shape: rng.uniform(0.05, 0.95, shape), (1, 4)),
    (lambda rng, shape: rng.uniform(1.1, 3.0, shape), (0, 1)),
    (_positive_definite, (1, 1)),
    (lambda rng, shape: rng.uniform(0.05, 0.95, shape), (0, 0)),
)
"""Floats and a range of integers to fall back on, when an op refuses the above or gives only NaN."""

_SIGNED_INTEGERS = (-9, 9)
_POSITIVE_INTEGERS = (1, 4)
_SIGNED_STEPS = (-2, 3)
_SMALLEST_UNKNOWN = 2
_MOST_AXES = 32

# Ops whose results hold the same numbers as their operand.
_CARRIERS = frozenset(
    f"pd_op.{name}"
    for name in [
        "assign",
        "cast",
        "concat",
        "expand",
        "flatten",
        "reshape",
        "slice",
        "split",
        "squeeze",
        "stack",
        "tile",
        "transpose",
        "unsqueeze",
    ]
) | {"builtin.combine", "builtin.split", "builtin.slice"}
# Operands, by name, that count something and so must be positive.
_COUNTS = frozenset(
    {
        "repeats",
        "sequence_length",
        "out_size",
        "size_tensor",
        "img_size",
        "boxes_num",
        "rois_num",
        "length",
        "number",
    }
)
# Operands, by name, that pick along an axis of the op's first operand.
_INDICES = frozenset({"index", "indices", "label"})


def generator(seed: int, trial: int, name: str) -> Generator:
    """Each input has a stream of its own, so adding an input changes no other."""
    return np.random.default_rng([seed, trial, zlib.crc32(name.encode(errors="replace"))])


def draw(rng: Generator, shape: Sizes, dtype: str, floats: Draw, integers: tuple[int, int]) -> Array:
    if dtype == "bfloat16":
        raise UnsupportedError("bfloat16 can be translated but not run, since NumPy lacks it")
    if dtype in FLOATS:
        return np.asarray(floats(rng, shape)).astype(dtype)
    if dtype.startswith("complex"):
        return np.asarray(floats(rng, shape) + 1j * floats(rng, shape)).astype(dtype)
    low, high = (0, 1) if dtype == "bool" else (max(integers[0], int(np.iinfo(dtype).min)), integers[1])
    return np.asarray(rng.integers(low, high, shape, endpoint=True)).astype(dtype)


def integer_range(value: Value) -> tuple[int, int]:
    """The range, ends included, that every use of an integer input accepts."""
    ranges = [found for user, position in _final_uses(value) if (found := _accepted(user, position))]
    if not ranges:
        return (0, 255) if value.dtype == "uint8" else _SIGNED_INTEGERS
    low, high = max(low for low, _ in ranges), min(high for _, high in ranges)
    return min(low, high), high


def ignored_index(value: Value) -> int | None:
    """The label or id that a user of an integer input passes over, which is often outside the valid range."""
    for user, position in _final_uses(value):
        if "ignore_index" in user.attrs and position == 1:
            return int(user.attrs["ignore_index"])
        if user.name == "pd_op.embedding" and user.attrs["padding_idx"] >= 0:
            return int(user.attrs["padding_idx"])
    return None


def counted_rows(value: Value) -> Value | None:
    """For an input that says how many boxes each image has, the boxes: it must add up to their number."""
    for user, position in _final_uses(value):
        names = [port.name for port in op_def(user.name).signature.operands]
        if position == 2 and names[position:][:1] in (["boxes_num"], ["rois_num"]):
            return user.operands[1 if names[1] == "boxes" else 0]
    return None


def _final_uses(value: Value) -> Iterator[tuple[Operation, int]]:
    pending, seen = [value], {value}
    while pending:
        for user, position in pending.pop().uses:
            if user.name == "pd_op.while" and position:
                onward = [user.blocks[0].args[position - 1]]
            elif user.name in _CARRIERS and (position == 0 or user.name == "builtin.combine"):
                onward = user.results
            else:
                yield user, position
                continue
            pending += [result for result in onward if result not in seen]
            seen.update(onward)


def _accepted(user: Operation, position: int) -> tuple[int, int] | None:
    ports = op_def(user.name).signature.operands
    port = ports[min(position, len(ports) - 1)]
    if port.mutable and port.name in ("strides", "steps"):
        return _SIGNED_STEPS
    if port.mutable and port.name not in ("scale", "value", "min", "max"):
        return (0, 1) if port.name in ("axis", "axes") else _POSITIVE_INTEGERS
    if port.name in _COUNTS or user.name == "pd_op.sequence_mask":
        return _POSITIVE_INTEGERS
    if (
        user.name in ("pd_op.floor_divide", "pd_op.remainder", "pd_op.divide", "pd_op.elementwise_pow")
        and position
    ):
        return _POSITIVE_INTEGERS
    limits = _index_limits(user, port.name)
    return (
        None
        if limits is None
        else (0, max(min((size or _SMALLEST_UNKNOWN for size in limits), default=1) - 1, 0))
    )


def _index_limits(user: Operation, operand: str) -> list[Dim] | None:
    """The sizes that an operand indexes into, or None if it is no index."""
    first, last = user.operands[0], user.operands[-1]
    if user.name == "pd_op.embedding" and last is not None:
        return [last.shape[0]]
    if user.name == "pd_op.one_hot":
        return [user.results[0].shape[-1]]
    if operand not in _INDICES or first is None or not isinstance(first.type, TensorType) or not first.rank:
        return None
    if user.name == "pd_op.gather" and last is not None and last.tensor_type.is_constant:
        return [first.shape[int((last.tensor_type.known or (0,))[0] or 0)]]
    if "axis" in user.attrs:
        return [first.shape[user.attrs["axis"]]]
    return [first.shape[1]] if user.name in ("pd_op.index_sample", "pd_op.nll_loss") else list(first.shape)


def require_room(label: str, type: TensorType, max_memory: int) -> None:
    """Values are drawn in float64, whatever their dtype."""
    if (type.size or 0) * ITEM_SIZES["float64"] > max_memory:
        raise UnsupportedError(f"{label} ({type}) is above the limit of --max-memory")
    if type.rank > _MOST_AXES:
        raise UnsupportedError(f"{label} has {type.rank} axes, and at most {_MOST_AXES} can be run")


def random_weights(program: PirProgram, names: list[str], seed: int, max_memory: int) -> Weights:
    """Stand-in weights, scaled so that values neither die out nor overflow in a deep network."""
    weights: Weights = {}
    parameters = program.parameters()
    for name in names:
        value = parameters[name]
        shape = tuple(size or 1 for size in value.shape)
        require_room(f"{program.source}: parameter '{name}'", TensorType(value.dtype, shape), max_memory)
        weights[name] = draw(generator(seed, 0, name), shape, value.dtype, _weight_draw(value), (0, 1))
    return weights


def _weight_draw(value: Value) -> Draw:
    roles = {
        op_def(user.name).signature.operands[position].name
        for user, position in value.uses
        if "_norm" in user.name
    }
    if roles & {"variance", "scale"} or not value.shape or value.tensor_type.size == 1:
        return lambda rng, shape: rng.uniform(0.7, 1.1, shape)
    if value.rank == 1:
        return lambda rng, shape: rng.uniform(-0.2, 0.2, shape)
    is_table = any(user.name == "pd_op.embedding" for user, _ in value.uses)
    fan_in = (
        1
        if is_table
        else value.shape[0]
        if value.rank == 2
        else value.tensor_type.with_shape(value.shape[1:]).size
    )
    return lambda rng, shape: rng.standard_normal(shape, np.float32) / np.sqrt(fan_in or 1, dtype=np.float32)
