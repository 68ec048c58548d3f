"""The numbers written into a program, and values that reach them. A threshold shows only when crossed."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pirtool.ops.core.types import Array
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.weights import Weights, weight_array, weight_type
from pirtool.verifier.testing import limits
from pirtool.verifier.testing.values import Draw, Generator, Sizes

_MOST_IN_A_TENSOR = 8
_NEIGHBOURS = (1.0, 1.0, 0.999, 1.001, 0.9, 1.1, 0.5, 2.0)
_NOT_NUMBERS = ("col", "seed")


@dataclass(frozen=True)
class Constants:
    numbers: tuple[float, ...] = ()
    """Without their signs. Those that only one side holds come first."""
    own: tuple[float, ...] = ()
    """Those that only one side holds."""

    @property
    def integers(self) -> list[int]:
        """The whole ones that a size or a count could reach."""
        return [int(number) for number in self.numbers if number.is_integer() and number <= limits.MODERATE]


def constants_of(*programs: tuple[PirProgram, Weights]) -> Constants:
    return constants_among(*(_numbers(*each) for each in programs))


def constants_among(*sides: Iterable[float]) -> Constants:
    """Choose the numbers worth reaching, from those that each side holds."""
    found = [{abs(number) for number in side if number and math.isfinite(number)} for side in sides]
    shared = set.intersection(*found)
    own = _spread(
        {number for number in set.union(*found) - shared if 1 / limits.EXTREME <= number <= limits.EXTREME}
    )
    moderate = _spread({number for number in shared if 1 / limits.MODERATE <= number <= limits.MODERATE})
    return Constants(tuple([*own, *moderate][: limits.MOST_CONSTANTS]), tuple(own))


def _spread(numbers: set[float]) -> list[float]:
    """The largest first, and thinned out evenly if there are too many."""
    return sorted(numbers, reverse=True)[:: math.ceil(len(numbers) / limits.MOST_CONSTANTS) or 1]


def _numbers(program: PirProgram, weights: Weights) -> Iterator[float]:
    for op in program.walk():
        if op.name == "builtin.parameter":
            weight = weights.get(op.attrs["name"])
            if weight is not None and weight_type(weight).size == 1:
                yield from _in_attribute(weight_array(weight).item())
        elif op.name != "pd_op.data":
            for name, value in op.attrs.items():
                yield from () if name in _NOT_NUMBERS else _in_attribute(value)


def _in_attribute(value: Any) -> Iterable[float]:
    members = value[:_MOST_IN_A_TENSOR] if isinstance(value, list | tuple) else [value]
    return (float(m) for m in members if isinstance(m, int | float) and not isinstance(m, bool))


def styles_around(numbers: Sequence[float]) -> list[Draw]:
    """Two styles: each element at or beside one of the numbers, and a whole tensor spread about one."""

    def beside(rng: Generator, shape: Sizes) -> Array:
        signs = rng.choice([-1.0, 1.0], shape)
        return np.asarray(rng.choice(numbers, shape) * rng.choice(_NEIGHBOURS, shape) * signs)

    def about(rng: Generator, shape: Sizes) -> Array:
        return np.asarray(rng.choice(numbers[:4]) * (rng.choice([-1.0, 1.0]) + rng.standard_normal(shape)))

    return [beside, about] if numbers else []


def integers_around(rng: Generator, numbers: Sequence[int], count: int) -> Array:
    return np.asarray(rng.choice(numbers, count) * rng.choice([-1, 1, 1], count) + rng.integers(-1, 2, count))


def limits_of(dtype: str, largest: float) -> list[int]:
    """Return the integers up to `largest` that this dtype holds, and some narrower one does not."""
    held = np.iinfo(dtype)
    return [n for n in limits.DTYPE_LIMITS if held.min <= n <= held.max and abs(n) <= largest]
