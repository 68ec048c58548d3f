"""Inputs for one region: sizes that include 1, odd and large ones, and values that reach its constants."""

import itertools
import math
import sys
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pirtool.ops.core.errors import Invalid
from pirtool.ops.core.types import DTYPES, TensorType
from pirtool.ops.definitions.lod_sharing import reads_lod
from pirtool.ops.definitions.signatures import find_signature
from pirtool.ops.inference.with_symbols import frozen
from pirtool.ops.lod.offsets import ATTACH, OFFSETS
from pirtool.ops.running.eager import TensorArray
from pirtool.ops.running.ragged import ragged
from pirtool.ops.symbols.paths import Conditions, Range
from pirtool.ops.symbols.symbolic import Atom, Sym, symbols_of, value_of
from pirtool.verifier.proof.graph import Node, SizeOf
from pirtool.verifier.regions.cutting import Pair, Span
from pirtool.verifier.regions.numbers import Numbers, holding_limits, is_unbounded, leaves
from pirtool.verifier.regions.observations import Observations
from pirtool.verifier.testing import limits
from pirtool.verifier.testing.constants import integers_around, styles_around
from pirtool.verifier.testing.maker import InputChoices, drawn_between
from pirtool.verifier.testing.sizes import size_changes
from pirtool.verifier.testing.state import later_value
from pirtool.verifier.testing.values import STYLES, Draw, amplified, draw, needed_styles

_UNSEEN_SIZE = 3
_AMPLITUDES = (1e3, 1e-3, 1e-6)
_CASTING = ("pd_op.cast", "integers", "legacy")


@dataclass(frozen=True)
class Trial:
    values: dict[Node, Any]
    sizes: dict[Atom, int]
    has_wild_integers: bool = False
    """Whether an integer is beyond those that were seen, so that a refusal says little."""
    most_trips: float = math.inf
    seed_offset: int = 0
    """Random ops draw anew in each trial."""

    @property
    def most_bytes(self) -> int:
        """How large one tensor may become. A wild integer may be read as a size, and ask for gigabytes."""
        if not self.has_wild_integers:
            return sys.maxsize
        largest = max((getattr(data, "nbytes", 0) for data in self.values.values()), default=0)
        return max(4 * limits.LARGEST_VALUE, limits.MOST_GROWTH * largest)


class RegionInputs:
    def __init__(self, seen: Observations, refusals: set[Conditions], choices: InputChoices) -> None:
        """Sizes at which A would refuse its inputs, by `refusals`, are left out."""
        self._seen = seen
        self._sizes = seen.input_sizes()
        self._refusals = [each for each in refusals if each and all(map(self._is_on_inputs, each))]
        self._rng = np.random.default_rng(choices.seed)
        self._ranges, self._largest = choices.ranges, choices.largest_integer
        self._keeps_integers = choices.keeps_integers
        self._serials = itertools.count(1)

    def trials(self, span: Span) -> Iterator[Trial]:
        """The first has the values that were seen."""
        numbers, needed = Numbers(span), _needed_styles(span)
        styles = [
            *STYLES,
            *styles_around(numbers.constants.numbers),
            *(amplified(STYLES[0], each) for each in _AMPLITUDES),
            *needed,
        ]
        # Offsets fit only the rows that were seen.
        is_resized = _has_symbols(span) and not _reads_lod(span) and not self._keeps_integers
        if is_resized:
            # A loop may run as often as a size says, so a large one is worth it only where the sides differ.
            bounds = [
                n
                for n in numbers.whole
                if not span.has_loop or n in numbers.own or n < limits.LARGE_SIZES[-1]
            ]
            sizes = self._varied(span, bounds)
        else:
            sizes = [self._sizes] if self._takes_seen_sizes else self._varied(span, ())[:1]
        if not sizes:
            return
        if self._takes_seen_sizes and all(a in self._seen.values for a, _ in span.cuts):
            yield Trial(
                {node: self._seen.values[pair[0]] for pair in span.cuts for node in pair}, self._sizes
            )
        is_tiny = (
            sum(math.prod(self._shape(pair, sizes[0])) for pair in span.cuts) <= limits.TINY_REGION_ELEMENTS
        )
        rounds = limits.TINY_REGION_ROUNDS if is_tiny else 1
        is_long = len(span.a) + len(span.b) > limits.LONG_REGION_NODES
        if is_long:  # no quicker than a trial of the whole programs
            rounds, styles, sizes = 1, styles[:2], sizes[:2]
        count = max(len(sizes), len(styles)) * rounds if span.cuts else len(sizes)
        for number in range(count):
            chosen, is_wild = sizes[number % len(sizes)], number % 3 == 2
            style = styles[
                (number + number // len(sizes)) % len(styles) if rounds > 1 else number % len(styles)
            ]
            wild = [0, 1, 5, *numbers.whole] if is_wild else None
            values = {pair: self._value(pair, chosen, style, wild) for pair in span.cuts}
            yield self._trial(values, chosen, is_wild)
        if self._takes_seen_sizes:
            yield from itertools.islice(self._aimed(span, numbers, needed), 4 if is_long else None)
            yield from self._at_limits(span)
        yield from self._sweeps(span)

    def pattern(self, span: Span) -> Hashable | None:
        """Equal for regions that compute alike from alike floats. Integers are drawn from those seen."""
        kinds = [self._seen.kind(a) for a, _ in span.cuts]
        if (
            not all(kind and DTYPES[kind[0]].is_differentiable for kind in kinds)
            or span.top[0].formula.arguments
        ):
            return None
        if any(self._range_of(a) for a, _ in span.cuts):
            return None
        numbers = {node: ("cut", at) for at, pair in enumerate(span.cuts) for node in pair}
        numbers |= {node: ("node", at) for at, node in enumerate([*span.a, *span.b]) if node not in numbers}

        def local(operand: Any) -> Any:
            if isinstance(operand, list | tuple):
                return list(map(local, operand))
            return numbers.get(operand, operand) if isinstance(operand, Node) else operand

        steps = [[n.op, n.place, local(n.formula.operands), n.formula.attrs] for n in [*span.a, *span.b]]
        return frozen([local(span.top), steps, kinds, list(map(self._formulas, span.cuts))])

    def can_occur(self, span: Span, trial: Trial, is_refused: bool) -> bool:
        """For a trial on which the sides differ: whether the sizes that were guessed for it are right.

        A size that was left as it was seen may follow from the data, and is questioned only after a refusal.
        """
        for pair in span.cuts if trial.sizes != self._sizes else ():
            shape, kind = getattr(trial.values[pair[0]], "shape", ()), self._seen.kind(pair[0])
            guessed = [at for at, f in enumerate(self._formulas(pair) or [None] * len(shape)) if f is None]
            if not guessed or kind is None or len(kind[1]) != len(shape):
                continue
            is_as_seen = all(shape[axis] == kind[1][axis] for axis in guessed)
            if (is_refused or not is_as_seen) and self._seen.shapes_at(trial.sizes).get(pair[0]) != shape:
                return False
        return True

    def _varied(self, span: Span, bounds: Sequence[int]) -> list[dict[Atom, int]]:
        """Return the sizes that were seen and the usual changes to them, where A takes them and they fit."""

        def is_usable(sizes: dict[Atom, int]) -> bool:
            return self._is_accepted(sizes) and self._fits(span, sizes) and self._is_affordable(span, sizes)

        found = [self._sizes] * self._takes_seen_sizes
        for group in size_changes(list(dict.fromkeys(self._sizes.values())), bounds, span.has_loop):
            changed = ({s: change(_axis(s), size) for s, size in self._sizes.items()} for change in group)
            found += itertools.islice((each for each in changed if each not in found and is_usable(each)), 1)
        # Sizes that were equal may be free to differ, which a whole program's inference could not tell.
        singly = (
            self._sizes | {s: new} for s, size in list(self._sizes.items())[:4] for new in (1, size + 1)
        )
        return [*found, *(each for each in singly if each not in found and is_usable(each))]

    @cached_property
    def _takes_seen_sizes(self) -> bool:
        return self._is_accepted(self._sizes)

    def _is_on_inputs(self, condition: object) -> bool:
        return isinstance(condition, Range) and symbols_of(Sym(condition.terms)) <= self._sizes.keys()

    def _is_accepted(self, sizes: dict[Atom, int]) -> bool:
        found = dict(sizes)

        def holds(condition: Any) -> bool:
            return bool(condition.holds(lambda number: value_of(number, sizes.__getitem__, found)))

        try:
            return not any(all(map(holds, refusal)) for refusal in self._refusals)
        except Invalid:
            return False

    def _fits(self, span: Span, sizes: dict[Atom, int]) -> bool:
        try:
            count = sum(math.prod(self._shape(pair, sizes)) for pair in span.cuts)
        except Invalid:
            return False
        return count <= limits.MOST_REGION_ELEMENTS or sizes is self._sizes

    def _is_affordable(self, span: Span, sizes: dict[Atom, int]) -> bool:
        computed = (node for node in [*span.a, *span.b] if node.op != "parameter")
        try:
            return all(
                math.prod(self._shape((node, node), sizes)) <= limits.LARGEST_VALUE for node in computed
            )
        except Invalid:
            return False

    def _shape(self, pair: Pair, sizes: dict[Atom, int]) -> tuple[int, ...]:
        """A size that has no formula follows an input's that it was seen to equal, or stays as it was."""
        seen = kind[1] if (kind := self._seen.kind(pair[0])) else None
        if (formulas := self._formulas(pair)) is None:
            return seen or ()
        alike = {self._sizes[symbol]: size for symbol, size in sizes.items()}

        def size(axis: int, formula: Any) -> int:
            if formula is not None:
                return value_of(formula, sizes.__getitem__, {})
            if seen is None:
                return _UNSEEN_SIZE
            return alike.get(seen[axis], seen[axis]) if seen[axis] > 1 else seen[axis]

        return tuple(itertools.starmap(size, enumerate(formulas)))

    def _formulas(self, pair: Pair) -> list[Any] | None:
        """For each axis, its size in terms of the inputs' sizes, or None. None if no side has a type."""
        shapes = [node.shape for node in pair if isinstance(node.type, TensorType)]
        if not shapes:
            return None
        axes = zip(*(shape for shape in shapes if len(shape) == len(shapes[0])), strict=True)
        return [next((f for f in both if symbols_of(f) <= self._sizes.keys()), None) for both in axes]

    def _trial(self, values: dict[Pair, Any], sizes: dict[Atom, int], is_wild: bool) -> Trial:
        given = {
            pair: self._with_lod(pair[0], self._reachable(pair[0], data)) for pair, data in values.items()
        }
        by_node = {node: data for pair, data in given.items() for node in pair}
        return Trial(by_node, sizes, is_wild, seed_offset=next(self._serials))

    def _reachable(self, node: Node, data: Any) -> Any:
        """Keep a loop's flag as it starts, and its counter from going below its start."""
        if self._keeps_integers and isinstance(data, np.ndarray) and data.dtype.kind in "biu":
            return self._seen.values.get(node, data)
        if node.op != "argument" or not isinstance(data, np.ndarray) or data.size != 1:
            return data
        start, end = (self._seen.values.get(each, ()) for each in (node.formula.operands[0], node))
        if data.dtype.kind not in "biu" or not all(getattr(each, "size", 0) == 1 for each in (start, end)):
            return data
        first = np.asarray(start, data.dtype).reshape(data.shape)
        return first if data.dtype == bool else np.asarray(np.maximum(data, first)) if end >= start else data

    def _with_lod(self, node: Node, data: Any) -> Any:
        lod = self._seen.lod(node)
        return ragged(data, lod) if lod and lod[-1][-1] == len(data) else data

    def _value(self, pair: Pair, sizes: dict[Atom, int], style: Draw, wild: list[int] | None) -> Any:
        """With `wild`, integers are about those numbers, and otherwise among those that were seen."""
        seen: Any = self._seen.values.get(pair[0])
        rng = self._rng
        kind = self._seen.kind(pair[0])
        dtype = next((node.dtype for node in pair if isinstance(node.type, TensorType)), kind and kind[0])
        if isinstance(seen, TensorArray) or dtype is None or pair[0].op == OFFSETS:
            return seen
        if pair[0].op == "parameter" and seen is not None:
            return later_value(rng, seen, wild or ())
        shape = self._shape(pair, sizes)
        if ends := self._range_of(pair[0]):
            return draw(rng, shape, dtype, *drawn_between(*ends))
        if DTYPES[dtype].kind != "integer" or seen is None or not seen.size:
            return draw(rng, shape, dtype, style, (0, 3))
        if wild:
            return integers_around(rng, wild, math.prod(shape)).reshape(shape).astype(dtype)
        # A few integers are often sizes or counts, which fit together only as they are.
        return (
            seen
            if seen.shape == shape and rng.random() < 0.5
            else np.asarray(rng.choice(seen.ravel(), shape))
        )

    def _aimed(self, span: Span, numbers: Numbers, needed: list[Draw]) -> Iterator[Trial]:
        free = [
            pair
            for pair in span.cuts
            if pair[0].op not in (OFFSETS, "parameter") and not self._range_of(pair[0])
        ]
        for style in [STYLES[0], *needed]:
            usual = {pair: self._value(pair, self._sizes, style, None) for pair in span.cuts}
            for pair, data in numbers.aims({pair: usual[pair] for pair in free}):
                yield self._trial(usual | {pair: data}, self._sizes, True)

    def _at_limits(self, span: Span) -> Iterator[Trial]:
        """Where a side casts, integers that a narrower dtype would not hold."""
        if not any(node.op in _CASTING for node in set(span.a) ^ set(span.b)):
            return
        usual = {pair: self._value(pair, self._sizes, STYLES[0], None) for pair in span.cuts}
        free = {
            pair: data
            for pair, data in usual.items()
            if is_unbounded(pair[0]) and not self._range_of(pair[0])
        }
        for pair, data in holding_limits(free, self._largest):
            yield self._trial(usual | {pair: data}, self._sizes, True)

    def _range_of(self, node: Node) -> tuple[float, float] | None:
        """What `--range` says of an input, or of its rows."""
        source = node.formula.operands[0] if _is_rows(node) else node
        if source.op != "input":
            return None
        return self._ranges.get(source.formula.attrs["name"]) or self._ranges.get("")

    def _sweeps(self, span: Span) -> Iterator[Trial]:
        """Where the sides look up tables of their own, every row."""
        tables = (node for node in span.a if node.op == "parameter" and node not in span.b and node.rank == 2)
        rows = min(max((node.sizes[0] for node in tables), default=0), limits.MOST_ROWS_SWEPT)
        seen = [self._seen.values.get(a) for a, _ in span.cuts]
        if (
            len(seen) != 1
            or not isinstance(seen[0], np.ndarray)
            or seen[0].dtype.kind != "i"
            or not seen[0].ndim
        ):
            return
        ids = np.arange(rows, dtype=seen[0].dtype)
        for part in np.array_split(ids, math.ceil(rows / 4096)) if rows else ():
            yield Trial(
                dict.fromkeys(span.cuts[0], part.reshape(-1, *[1] * (seen[0].ndim - 1))), self._sizes, True
            )


def _axis(size: Atom) -> int:
    return size.label.axis if isinstance(size.label, SizeOf) else 0


def _needed_styles(span: Span) -> list[Draw]:
    signatures = (find_signature(node.op) for node in [*span.a, *span.b])
    return needed_styles(signature for signature in signatures if signature)


def _reads_lod(span: Span) -> bool:
    return any(
        reads_lod(node.op) for node in [*span.a, *span.b, *(a for a, _ in span.cuts)] if not _is_rows(node)
    )


def _is_rows(node: Node) -> bool:
    return node.op == ATTACH and not node.formula.operands[1]


def _has_symbols(span: Span) -> bool:
    nodes = [*span.a, *span.b, *(a for a, _ in span.cuts)]
    settings = [
        *(getattr(node.type, "shape", None) for node in nodes),
        *(node.formula.operands for node in nodes),
    ]
    return any(isinstance(s.label, SizeOf) for number in leaves(settings) for s in symbols_of(number))
