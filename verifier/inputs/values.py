"""Draws input values that find faults: signed, of several sizes, with ties, and valid where they index."""

import zlib
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.core.registry import op_def
from pirtool.ops.core.types import FLOATS, ITEM_SIZES, Array, TensorType
from pirtool.translator.ir.core import PirProgram, Value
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
    kinds = {domain.kind for op in program.walk() for domain in op_def(op.name).signature.domains.values()}
    needed = [style for kind, style in (("not_finite", _not_finite), ("boxes", _boxes)) if kind in kinds]
    return [style for usual in STYLES for style in (usual, *needed)]


NARROWER: tuple[tuple[Draw, tuple[int, int]], ...] = (
    (lambda rng, shape: rng.uniform(0.05, 0.95, shape), (1, 4)),
    (lambda rng, shape: rng.uniform(1.1, 3.0, shape), (0, 1)),
    (_positive_definite, (1, 1)),
    (lambda rng, shape: rng.uniform(0.05, 0.95, shape), (0, 0)),
)
"""Floats and a range of integers to fall back on, when an op refuses the above or gives only NaN."""

_MOST_AXES = 32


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
    kinds = {op_def(user.name).signature.domain(position).kind for user, position in value.uses}
    if "gain" in kinds or not value.shape or value.tensor_type.size == 1:
        return lambda rng, shape: rng.uniform(0.7, 1.1, shape)
    if value.rank == 1:
        return lambda rng, shape: rng.uniform(-0.2, 0.2, shape)
    fan_in = (
        1
        if "table" in kinds
        else value.shape[0]
        if value.rank == 2
        else value.tensor_type.with_shape(value.shape[1:]).size
    )
    return lambda rng, shape: rng.standard_normal(shape, np.float32) / np.sqrt(fan_in or 1, dtype=np.float32)
