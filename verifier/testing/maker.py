"""Makes seeded inputs for a program, for when none are given."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from pirtool.ops.core.errors import CheckError, InputError, UnsupportedError, suggestion
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.running.ragged import rows_name
from pirtool.ops.running.runtime import DEFAULT_MAX_MEMORY
from pirtool.translator.ir.core import PirProgram
from pirtool.verifier.testing.first_sizes import Shapes, candidate_shapes, declared_shapes
from pirtool.verifier.testing.sequences import Lengths, Sequences
from pirtool.verifier.testing.sizes import varied_shapes
from pirtool.verifier.testing.uses import counted_rows, ignored_index, integer_range
from pirtool.verifier.testing.values import NARROWER, Draw, draw, generator, require_room, styles_for

Feeds = dict[str, Array]
T = TypeVar("T")

_MOST_SHAPES_TRIED = 6
_MOST_RETRIES = 100
_RETRY_STRIDE = 2**20  # keeps the streams of retries apart from those of trials
_MOST_OPS_TO_RETRY = 100
_FEW_INTEGERS = 16
_USUAL_LENGTHS, _SINGLE_ROWS = Lengths(), Lengths(longest=1)
_SETTINGS = ((1, 3), (0, 6), (-3, 3))


@dataclass(frozen=True)
class InputChoices:
    seed: int = 0
    shapes: Mapping[str, Sequence[int | None]] = field(default_factory=dict)
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Ends included. The name "" stands for every input that has no range of its own."""
    max_memory: int = DEFAULT_MAX_MEMORY
    largest_integer: float = math.inf
    keeps_integers: bool = False
    """A region keeps the sizes and the integers of its first run. Offsets fit only those."""


@dataclass(frozen=True)
class Aim:
    """What one trial should try first. Whatever is left out takes its usual turn."""

    style: Draw | None = None
    shapes: Shapes | None = None
    integers: Mapping[str, Array] = field(default_factory=dict)
    """For an integer input, its first elements."""
    lengths: Lengths = _USUAL_LENGTHS


_NO_AIM = Aim()


class InputMaker:
    def __init__(self, program: PirProgram, choices: InputChoices) -> None:
        self.styles = styles_for(program)
        self.program = program
        self.choices = choices
        self._inputs = program.inputs()
        _check_ranges(choices.ranges, self._inputs)
        self.declared = declared_shapes(
            {name: value.tensor_type for name, value in self._inputs.items()}, choices.shapes
        )
        self._untried = itertools.islice(candidate_shapes(program, self.declared), _MOST_SHAPES_TRIED)
        self._sequences = Sequences(program, self.declared, choices.seed)
        self._accepted: list[Shapes] = []
        self._is_small = sum(1 for _ in program.walk()) <= _MOST_OPS_TO_RETRY
        self._counted = {name: rows for name, v in self._inputs.items() if (rows := counted_rows(v))}
        self._ignored = {
            name: ignored_index(value)
            for name, value in self._inputs.items()
            if value.dtype in ("int32", "int64") and not choices.ranges.keys() & {"", name}
        }
        self._integers = {
            name: integer_range(value) for name, value in self._inputs.items() if not value.is_float
        }

    @property
    def first_shapes(self) -> Shapes:
        """Those of the first attempt that succeeded."""
        return self._accepted[0]

    def attempt(
        self, trial: int, run: Callable[[Feeds], T], is_useful: Callable[[Feeds, T], bool], aim: Aim = _NO_AIM
    ) -> tuple[Feeds, T]:
        """Inputs for one trial, with what `run` gives for them.

        Where the program refuses the first choice or its result is of no use, narrower ones are tried.
        """
        refusal: CheckError | None = None
        for shapes in self._shapes_for(trial, aim):
            fallback = None
            for feeds, is_retry in self._draws(trial, shapes, aim):
                if is_retry and fallback:
                    break
                try:
                    result = run(feeds)
                except CheckError as error:
                    refusal = refusal or error
                    continue
                self._accepted = self._accepted or [shapes]
                fallback = fallback or (feeds, result)
                if is_useful(feeds, result):
                    return feeds, result
            if fallback:
                return fallback
        raise UnsupportedError(
            "no generated input was accepted; give --feed, or --shape and --range. "
            f"The first failed with: {refusal}"
        )

    @cached_property
    def _rotation(self) -> list[Shapes]:
        varied = varied_shapes(self.program, self.declared, self.first_shapes)
        return [self.first_shapes, *itertools.islice(varied, 2)]

    def _shapes_for(self, trial: int, aim: Aim) -> Iterable[Shapes]:
        """Later trials take turns at other sizes, or a size that is wrongly built in would go unseen."""
        if not self._accepted:
            return self._untried
        turn = aim.shapes or self._rotation[trial % len(self._rotation)]
        return self._accepted if turn in self._accepted else [turn, *self._accepted]

    def _draws(self, trial: int, shapes: Shapes, aim: Aim) -> Iterator[tuple[Feeds, bool]]:
        """Each with whether it is only worth a try when all before it were refused."""
        feeds = self._feeds(
            trial, shapes, aim.style or self.styles[trial % len(self.styles)], None, aim.lengths
        )
        for name, aimed in aim.integers.items():
            if not self.choices.ranges.keys() & {"", name} and rows_name(name) not in feeds:
                feeds[name].flat[: len(aimed)] = aimed[: feeds[name].size].astype(feeds[name].dtype)
        yield feeds, False
        for floats, integers in NARROWER if self._inputs else ():
            yield self._feeds(trial, shapes, floats, integers), False
        # A few integers may have to fit together, as the sizes of a reshape do, which only luck finds.
        count = sum(math.prod(shapes[name]) for name in self._integers)
        for retry in range(1, _MOST_RETRIES if self._is_small and 0 < count <= _FEW_INTEGERS else 0):
            yield (
                self._feeds(trial + retry * _RETRY_STRIDE, shapes, self.styles[0], _SETTINGS[retry % 3]),
                True,
            )

    def _feeds(
        self,
        trial: int,
        shapes: Shapes,
        floats: Draw,
        integers: tuple[int, int] | None,
        lengths: Lengths = _SINGLE_ROWS,
    ) -> Feeds:
        return self._sequences.feeds(
            trial,
            shapes,
            lengths,
            lambda sized: self._dense_feeds(trial, sized, floats, integers),
        )

    def _dense_feeds(
        self, trial: int, shapes: Shapes, floats: Draw, integers: tuple[int, int] | None
    ) -> Feeds:
        feeds = {}
        for name, value in self._inputs.items():
            type = TensorType(value.dtype, shapes[name])
            require_room(f"{self.program.source}: input '{name}'", type, self.choices.max_memory)
            own_floats, own_integers = floats, integers or self._integers.get(name, (0, 0))
            if chosen := self.choices.ranges.get(name) or self.choices.ranges.get(""):
                own_floats, own_integers = drawn_between(*chosen)
            feeds[name] = draw(
                generator(self.choices.seed, trial, name),
                shapes[name],
                value.dtype,
                own_floats,
                own_integers,
            )
        for name, ignored in self._ignored.items():
            if ignored is not None and integers is None and trial % 2:
                feeds[name].flat[trial // 2 % 3 :: 3] = ignored
        for name, rows in self._counted.items():
            total = rows.shape[0] or (feeds[rows.name].shape[0] if rows.name in feeds else None)
            if total and (parts := feeds[name].size):
                counts = generator(self.choices.seed, trial, name).multinomial(total, [1 / parts] * parts)
                feeds[name] = counts.astype(feeds[name].dtype).reshape(feeds[name].shape)
        return feeds


def _check_ranges(ranges: Mapping[str, tuple[float, float]], inputs: Collection[str]) -> None:
    for name, ends in ranges.items():
        if name and name not in inputs:
            raise InputError(f"--range: '{name}' is not an input{suggestion(name, inputs)}")
        if np.shape(ends) != (2,) or not (np.isfinite(ends).all() and ends[0] <= ends[1]):
            raise InputError(f"--range: expected a finite low and high end, found {ends!r}")


def drawn_between(low: float, high: float) -> tuple[Draw, tuple[int, int]]:
    """A style for floats, and the ends for integers."""
    return lambda rng, shape: rng.uniform(low, high, shape), (math.ceil(low), int(max(math.ceil(low), high)))
