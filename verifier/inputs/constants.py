"""The numbers written into a program, and values that reach them. A threshold shows only when crossed."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pirtool.ops.core.types import Array
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.weights import Weights, weight_array, weight_type
from pirtool.verifier.inputs.values import Draw, Generator, Sizes

_MOST = 16
_MOST_IN_A_TENSOR = 8
# A number that both programs hold is tried only if it is moderate. Beyond this it is an epsilon or a
# stand-in for infinity, and inputs of that size would show overflow and nothing else.
_MODERATE = 1e4
_EXTREME = 1e12
_NEIGHBOURS = (1.0, 1.0, 0.999, 1.001, 0.9, 1.1, 0.5, 2.0)
_NOT_NUMBERS = ("col", "seed")


@dataclass(frozen=True)
class Constants:
    numbers: tuple[float, ...] = ()
    """Without their signs. Those that only one program holds come first."""

    @property
    def integers(self) -> list[int]:
        """The whole ones that a size or a count could reach."""
        return [int(number) for number in self.numbers if number.is_integer() and number <= _MODERATE]


def constants_of(*programs: tuple[PirProgram, Weights]) -> Constants:
    found = [{abs(n) for n in _numbers(*each) if n and math.isfinite(n)} for each in programs]
    shared = set.intersection(*found)
    own = {number for number in set.union(*found) - shared if 1 / _EXTREME <= number <= _EXTREME}
    moderate = {number for number in shared if 1 / _MODERATE <= number <= _MODERATE}
    return Constants(tuple([*_spread(own), *_spread(moderate)][:_MOST]))


def _spread(numbers: set[float]) -> list[float]:
    """The largest first, and thinned out evenly if there are too many."""
    return sorted(numbers, reverse=True)[:: math.ceil(len(numbers) / _MOST) or 1]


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
