"""Draws input values that find faults: signed, of several sizes, with ties, and valid where they index."""

import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.core.types import FLOATS, ITEM_SIZES, Array, TensorType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import Signature
from pirtool.ops.running.bfloat16 import numpy_dtype
from pirtool.translator.ir.core import PirProgram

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
    values = np.asarray(rng.choice([np.nan, np.inf, -np.inf, -1.5, 0.5, 2.0], shape))
    values.flat[1:2] = np.nan  # or a few elements may hold none
    return values


def _boxes(rng: Generator, shape: Sizes) -> Array:
    """Corners in order that overlap, in fractions or in pixels. Anything else is taken for scores."""
    values, side = rng.uniform(0.0, 1.0, shape), rng.choice([1, 1, 30, 400])
    return side * (values * 0.5 + [0, 0, 0.5, 0.5]) if shape[-1:] == (4,) else values


def picture(rng: Generator, shape: Sizes) -> Array:
    """Patches of every size over the last two axes. Plain noise averages out in a deep network."""
    if len(shape) < 3:
        return np.asarray(rng.standard_normal(shape))
    first = 1 if len(shape) == 4 and shape[3] <= 4 < shape[1] else len(shape) - 2  # channels may come last
    values, sides = np.zeros(shape), (1, 3, 8, 24, max(1, *shape))
    for side in sides:
        coarse = [-(-size // side) if axis - first in (0, 1) else size for axis, size in enumerate(shape)]
        patches = rng.standard_normal(coarse)
        for axis in (first, first + 1):
            patches = patches.take(np.arange(shape[axis]) // side, axis)
        values += patches
    return np.asarray(values / np.sqrt(len(sides)))


def amplified(style: Draw, amplitude: float) -> Draw:
    return lambda rng, shape: np.asarray(amplitude * style(rng, shape))


def styles_for(program: PirProgram, usual_styles: Sequence[Draw] = STYLES) -> list[Draw]:
    """The usual styles, taking turns with those that some ops need before they do anything."""
    needed = needed_styles(op_def(op.name).signature for op in program.walk())
    return [style for usual in usual_styles for style in (usual, *needed)]


def needed_styles(ops: Iterable[Signature]) -> list[Draw]:
    kinds = {domain.kind for op in ops for domain in op.domains.values()}
    return [style for kind, style in (("not_finite", _not_finite), ("boxes", _boxes)) if kind in kinds]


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
    if dtype in FLOATS:
        with np.errstate(over="ignore"):
            return np.asarray(floats(rng, shape)).astype(numpy_dtype(dtype))
    if dtype.startswith("complex"):
        return np.asarray(floats(rng, shape) + 1j * floats(rng, shape)).astype(dtype)
    low, high = (0, 1) if dtype == "bool" else (max(integers[0], int(np.iinfo(dtype).min)), integers[1])
    return np.asarray(rng.integers(low, high, shape, endpoint=True)).astype(dtype)


def require_room(label: str, type: TensorType, max_memory: int) -> None:
    """Values are drawn in float64, whatever their dtype."""
    if math.prod(size or 1 for size in type.shape) * ITEM_SIZES["float64"] > max_memory:
        raise UnsupportedError(f"{label} ({type}) is above the limit of --max-memory")
    if type.rank > _MOST_AXES:
        raise UnsupportedError(f"{label} has {type.rank} axes, and at most {_MOST_AXES} can be run")
