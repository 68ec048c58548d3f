"""Makes seeded inputs for a program, for when none are given."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from pirtool.ops.core.errors import CheckError, InputError, UnsupportedError, suggestion
from pirtool.ops.core.runtime import DEFAULT_MAX_MEMORY
from pirtool.ops.core.types import Array, TensorType
from pirtool.translator.ir.core import PirProgram
from pirtool.verifier.inputs.shapes import Shapes, candidate_shapes, declared_shapes, varied_shapes
from pirtool.verifier.inputs.uses import counted_rows, ignored_index, integer_range
from pirtool.verifier.inputs.values import NARROWER, Draw, draw, generator, require_room, styles_for

Feeds = dict[str, Array]
T = TypeVar("T")

_MOST_SHAPES_TRIED = 6
_MOST_RETRIES = 100
_RETRY_STRIDE = 2**20  # keeps the streams of retries apart from those of trials
_MOST_OPS_TO_RETRY = 100
_FEW_INTEGERS = 16
_SETTINGS = ((1, 3), (0, 6), (-3, 3))


@dataclass(frozen=True)
class InputChoices:
    seed: int = 0
    shapes: Mapping[str, Sequence[int | None]] = field(default_factory=dict)
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Ends included. The name "" stands for every input that has no range of its own."""
    max_memory: int = DEFAULT_MAX_MEMORY


class InputMaker:
    def __init__(self, program: PirProgram, choices: InputChoices) -> None:
        self.styles = styles_for(program)
        self._choices = choices
        self._source = program.source
        self._inputs = program.inputs()
        _check_ranges(choices.ranges, self._inputs)
        declared = declared_shapes(
            {name: value.tensor_type for name, value in self._inputs.items()}, choices.shapes
        )
        self._untried = itertools.islice(candidate_shapes(program, declared), _MOST_SHAPES_TRIED)
        self._vary = partial(varied_shapes, program, declared)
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

    def attempt(
        self, trial: int, run: Callable[[Feeds], T], is_useful: Callable[[Feeds, T], bool]
    ) -> tuple[Feeds, T]:
        """Inputs for one trial, with what `run` gives for them.

        Where the program refuses the first choice or its result is of no use, narrower ones are tried.
        """
        refusal: CheckError | None = None
        for shapes in self._shapes_for(trial):
            fallback = None
            for feeds, is_retry in self._draws(trial, shapes):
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
        return [*self._accepted, *self._vary(self._accepted[0])]

    def _shapes_for(self, trial: int) -> Iterable[Shapes]:
        """Later trials take turns at other sizes, or a size that is wrongly built in would go unseen."""
        if not self._accepted:
            return self._untried
        turn = self._rotation[trial % len(self._rotation)]
        return self._accepted if turn in self._accepted else [turn, *self._accepted]

    def _draws(self, trial: int, shapes: Shapes) -> Iterator[tuple[Feeds, bool]]:
        """Each with whether it is only worth a try when all before it were refused."""
        yield self._feeds(trial, shapes, self.styles[trial % len(self.styles)], None), False
        for floats, integers in NARROWER if self._inputs else ():
            yield self._feeds(trial, shapes, floats, integers), False
        # A few integers may have to fit together, as the sizes of a reshape do, which only luck finds.
        count = sum(math.prod(shapes[name]) for name in self._integers)
        for retry in range(1, _MOST_RETRIES if self._is_small and 0 < count <= _FEW_INTEGERS else 0):
            yield (
                self._feeds(trial + retry * _RETRY_STRIDE, shapes, self.styles[0], _SETTINGS[retry % 3]),
                True,
            )

    def _feeds(self, trial: int, shapes: Shapes, floats: Draw, integers: tuple[int, int] | None) -> Feeds:
        feeds = {}
        for name, value in self._inputs.items():
            type = TensorType(value.dtype, shapes[name])
            require_room(f"{self._source}: input '{name}'", type, self._choices.max_memory)
            own_floats, own_integers = floats, integers or self._integers.get(name, (0, 0))
            if chosen := self._choices.ranges.get(name) or self._choices.ranges.get(""):
                own_floats, own_integers = (
                    _uniform(*chosen),
                    (int(np.ceil(chosen[0])), int(max(np.ceil(chosen[0]), chosen[1]))),
                )
            feeds[name] = draw(
                generator(self._choices.seed, trial, name),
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
                counts = generator(self._choices.seed, trial, name).multinomial(total, [1 / parts] * parts)
                feeds[name] = counts.astype(feeds[name].dtype).reshape(feeds[name].shape)
        return feeds


def _check_ranges(ranges: Mapping[str, tuple[float, float]], inputs: Collection[str]) -> None:
    for name, ends in ranges.items():
        if name and name not in inputs:
            raise InputError(f"--range: '{name}' is not an input{suggestion(name, inputs)}")
        if np.shape(ends) != (2,) or not (np.isfinite(ends).all() and ends[0] <= ends[1]):
            raise InputError(f"--range: expected a finite low and high end, found {ends!r}")


def _uniform(low: float, high: float) -> Draw:
    return lambda rng, shape: rng.uniform(low, high, shape)
