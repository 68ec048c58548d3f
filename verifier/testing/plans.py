"""What the trials of a diff aim at: a round of sizes and styles, rows of a table, or a wider search."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from pirtool.ops.core.types import DTYPES, Array
from pirtool.verifier.testing import limits
from pirtool.verifier.testing.constants import Constants, integers_around, limits_of, styles_around
from pirtool.verifier.testing.first_sizes import Shapes
from pirtool.verifier.testing.maker import Aim, InputMaker
from pirtool.verifier.testing.sequences import Lengths
from pirtool.verifier.testing.sizes import random_shapes, varied_shapes
from pirtool.verifier.testing.uses import integer_range, is_unrestricted
from pirtool.verifier.testing.values import STYLES, amplified, generator, picture, styles_for

_AMPLITUDES = (3.0, 100.0, 0.3, 10.0, 1e3, 1e-3, 1.0, 1e4, 1e-5, 1e6)
_MOST_FOR_INDICES = 8


class Plan:
    """All but the first aim of `rounds` need the shapes that the maker's first attempt settles."""

    def __init__(self, maker: InputMaker, constants: Constants, sizes: Sequence[int] = ()) -> None:
        self.maker = maker
        self._constants = constants
        self._sizes = [*sizes, *constants.integers]
        self._reaching = styles_around(constants.numbers)
        # A large program gets only the first few, so those are the most unlike each other.
        usual = [*STYLES[:2], picture, *self._reaching[:1], *STYLES[2:], *self._reaching[1:]]
        self.styles = styles_for(maker.program, usual)

    @cached_property
    def shapes(self) -> list[Shapes]:
        return list(self._shapes())

    def rounds(self) -> Iterator[Aim]:
        """Endless. Styles and sizes take turns, and meet in other pairs each time round."""
        yield Aim(self.styles[0])
        shapes = itertools.islice(self._recurring_shapes(), 1, None)
        for trial, chosen in enumerate(shapes, 1):
            style = self.styles[(trial + trial // len(self.styles)) % len(self.styles)]
            yield Aim(style, chosen, self._integers(trial, chosen) if style in self._reaching else {})

    def odd_sequences(self) -> Iterator[Aim]:
        """An empty sequence, and one that is longer than the constants, which may be lengths to cut at."""
        inputs = self.maker.program.inputs()
        if divided := [name for name, value in inputs.items() if value.tensor_type.lod_level]:
            first = self.maker.first_shapes
            several = next((shapes for shapes in self.shapes if shapes[divided[0]][0] > 1), first)
            yield Aim(self.styles[0], several, lengths=Lengths(has_empty=True))
            own = [int(n) for n in self._constants.own if n.is_integer() and n <= limits.MODERATE]
            bounds = sorted({limits.IMAGE_SIDE, *own[: limits.MOST_BOUNDS_PASSED], *own[-1:]})
            yield from (Aim(self.styles[0], first, lengths=Lengths(n + 2)) for n in bounds if n > 4)

    def dtype_limits(self) -> Iterator[Aim]:
        """Integers that a narrower dtype would not hold. None may be the number of a loop's trips."""
        program, largest = self.maker.program, self.maker.choices.largest_integer
        for name, value in () if "pd_op.while" in program.op_names() else program.inputs().items():
            if DTYPES[value.dtype].kind == "integer" and is_unrestricted(value):
                yield from self.sweep(name, np.array(limits_of(value.dtype, largest), value.dtype))

    def search(self) -> Iterator[Aim]:
        """Endless, for when the programs are known to differ inside: far more sizes and amplitudes."""
        maker = self.maker
        yield from itertools.islice(self._named_indices(), _MOST_FOR_INDICES)
        yield from itertools.islice(self.dtype_limits(), len(limits.DTYPE_LIMITS))
        for trial, amplitude in enumerate(itertools.cycle(_AMPLITUDES)):
            rng = generator(maker.choices.seed, trial, "search")
            shapes = random_shapes(maker.program, maker.declared, maker.first_shapes, rng)
            yield Aim(amplified(picture, amplitude), shapes or maker.first_shapes)
            shapes, style = self.shapes[trial % len(self.shapes)], self.styles[trial % len(self.styles)]
            yield Aim(style, shapes, self._integers(trial, shapes))

    def sweep(self, name: str, indices: Array) -> Iterator[Aim]:
        """As few trials as give the input `name` each of the indices."""
        roomy = (shapes for shapes in self._shapes() if math.prod(shapes[name]) >= len(indices))
        shapes = next(roomy, None) or max(self.shapes, key=lambda shapes: math.prod(shapes[name]))
        room = math.prod(shapes[name]) or 1
        for start in range(0, len(indices), room):
            yield Aim(self.styles[0], shapes, {name: np.resize(indices[start : start + room], room)})

    def _named_indices(self) -> Iterator[Aim]:
        """Either program may treat an index apart that it names, as its padding id."""
        named = [0, 1, *(int(number) for number in self._constants.numbers if number.is_integer())]
        for name, value in self.maker.program.inputs().items():
            if value.dtype in ("int32", "int64") and not is_unrestricted(value):
                low, high = integer_range(value)
                yield from self.sweep(name, np.array([n for n in named if low <= n <= high]))

    def _shapes(self) -> Iterator[Shapes]:
        """The first comes again early, since only equal sizes show that an output follows the values."""
        first = self.maker.first_shapes
        varied = varied_shapes(self.maker.program, self.maker.declared, first, self._sizes)
        yield first
        for shapes in itertools.islice(varied, 1):
            yield from (shapes, first)
        yield from varied

    def _recurring_shapes(self) -> Iterator[Shapes]:
        """Endless. A size comes again for the sake of other styles, and those change only floats.

        So a loop over integers, whose trips may grow with a size, runs at each large size once.
        """
        program, first, seen = self.maker.program, self.maker.first_shapes, []
        for shapes in self._shapes():
            seen.append(shapes)
            yield shapes
        has_floats = any(value.is_float for value in program.inputs().values())
        if not has_floats and any(op.name == "pd_op.while" for op in program.walk()):
            most = max(_longest(first), min(limits.LARGE_SIZES) - 1)
            seen = [shapes for shapes in seen if _longest(shapes) <= most]
        yield from itertools.cycle(seen)

    def _integers(self, trial: int, shapes: Shapes) -> dict[str, Array]:
        numbers, seed = self._constants.integers, self.maker.choices.seed
        return {
            name: integers_around(generator(seed, trial, name), numbers, math.prod(shapes[name]))
            for name, value in self.maker.program.inputs().items()
            if numbers and value.dtype in ("int32", "int64") and is_unrestricted(value)
        }


def _longest(shapes: Shapes) -> int:
    return max((size for shape in shapes.values() for size in shape), default=0)
