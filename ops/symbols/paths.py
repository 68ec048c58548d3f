"""Runs code on symbolic numbers once for each way in which its comparisons can come out."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.symbols import symbolic
from pirtool.ops.symbols.symbolic import Atom, Bounds, Integer, Sym, Terms, Untraceable

_MOST_PATHS = 128

# What code that was written for numbers and arrays raises when it is handed symbols.
_NOT_FOR_SYMBOLS = (Unsupported, ArithmeticError, LookupError, TypeError, ValueError)

Conditions: TypeAlias = frozenset[Hashable]
"""All of them hold. Most are a `Range`."""


@dataclass(frozen=True, slots=True)
class Range:
    """A polynomial lies between two ends, and is none of some numbers."""

    terms: Terms
    low: float = -math.inf
    high: float = math.inf
    excluded: frozenset[int] = frozenset()

    def holds(self, value: Callable[[Integer], int]) -> bool:
        number = value(Sym(self.terms))
        return self.low <= number <= self.high and number not in self.excluded


class Path:
    """One run: the decisions that it took, and what it returned."""

    def __init__(self, answers: Sequence[bool], untried: list[list[bool]], trusts_broadcasts: bool) -> None:
        self.trusts_broadcasts = trusts_broadcasts
        self.result: Any = None
        self.is_refused = False
        """Whether the code raised `Invalid`."""
        self._ranges: dict[Terms, Range] = {}
        self._answers = list(answers)
        self._asked = 0
        self._untried = untried

    @property
    def conditions(self) -> frozenset[Range]:
        return frozenset(self._ranges.values())

    def is_at_least(self, terms: Terms, number: int) -> bool:
        low, high = self._limits(terms)
        if low >= number or high < number:
            return low >= number
        answer, known = self._decide(), self._range(terms)
        self._ranges[terms] = replace(known, low=number) if answer else replace(known, high=number - 1)
        return answer

    def is_exactly(self, terms: Terms, number: int) -> bool:
        (low, high), known = self._limits(terms), self._range(terms)
        if low == high or not low <= number <= high or number in known.excluded:
            return low == high == number
        answer = self._decide()
        self._ranges[terms] = (
            Range(terms, number, number) if answer else replace(known, excluded=known.excluded | {number})
        )
        return answer

    def bounds(self, number: Integer) -> Bounds:
        if not isinstance(number, Sym):
            return number, number
        terms, factor, constant = symbolic.split_off_constant(number)
        ends = [end * factor + constant for end in self._limits(terms)]
        return min(ends), max(ends)

    def _range(self, terms: Terms) -> Range:
        return self._ranges.get(terms) or Range(terms)

    def _limits(self, terms: Terms) -> Bounds:
        return self._narrowed(terms, symbolic.bounds(Sym(terms), self._atom_limits))

    def _atom_limits(self, atom: Atom) -> Bounds:
        return self._narrowed((((atom,), 1),), atom.bounds)

    def _narrowed(self, terms: Terms, limits: Bounds) -> Bounds:
        if (known := self._ranges.get(terms)) is None:
            return limits
        low, high = max(limits[0], known.low), min(limits[1], known.high)
        while low in known.excluded:
            low += 1
        while high in known.excluded:
            high -= 1
        return low, high

    def _decide(self) -> bool:
        if self._asked == len(self._answers):
            self._untried.append([*self._answers, True])
            self._answers.append(False)
        self._asked += 1
        return self._answers[self._asked - 1]


def explore(
    function: Callable[[], Any], most: int = _MOST_PATHS, trusts_broadcasts: bool = False
) -> list[Path]:
    """Every path through `function`. Some may be impossible, but no possible one is left out."""
    paths: list[Path] = []
    untried: list[list[bool]] = [[]]
    while untried:
        if len(paths) == most:
            raise Untraceable
        paths.append(path := Path(untried.pop(), untried, trusts_broadcasts))
        token = symbolic.decider.set(path)
        try:
            path.result = function()
        except Invalid:
            path.is_refused = True
        except _NOT_FOR_SYMBOLS as error:
            raise Untraceable from error
        finally:
            symbolic.decider.reset(token)
    return paths


def merged(paths: Sequence[Path], numbers: Sequence[Integer]) -> Integer:
    """One expression for a number that each path gives in its own way."""
    if len(paths) == 1 and not paths[0].conditions:
        return numbers[0]
    pairs = list(zip(paths, numbers, strict=True))
    limits = [path.bounds(number) for path, number in pairs]
    low, high = min(low for low, _ in limits), max(high for _, high in limits)
    for candidate in numbers:
        # That a size is positive may follow only from the paths. Then it needs a name that says so.
        keeps_sign = symbolic.bounds(candidate)[0] >= min(low, 1)
        if keeps_sign and all(path.bounds(candidate - number) == (0, 0) for path, number in pairs):
            return candidate
    if (line := _through_two_points(pairs)) is not None:
        return line
    cases = [(path.conditions, number) for path, number in pairs]

    def compute(value: Callable[[Integer], int]) -> int:
        for conditions, number in cases:
            if all(condition.holds(value) for condition in conditions):
                return value(number)
        raise Invalid("the sizes do not fit")

    label = frozenset((conditions, symbolic.terms_of(number)) for conditions, number in cases)
    parts = [*numbers, *(Sym(each.terms) for conditions, _ in cases for each in conditions)]
    return symbolic.derived(label, (low, high), parts, compute)


def _through_two_points(pairs: Sequence[tuple[Path, Integer]]) -> "Integer | None":
    """Return a number as a polynomial, if only a truth value decides it. So `c == 1` is c."""
    asked = {condition.terms for path, _ in pairs for condition in path.conditions}
    if len(pairs) != 2 or len(asked) != 1 or any(isinstance(number, Sym) for _, number in pairs):
        return None
    truth = Sym(asked.pop())
    given = {path.bounds(truth): int(number) for path, number in pairs}
    if given.keys() != {(0, 0), (1, 1)}:
        return None
    line: Integer = truth * (given[1, 1] - given[0, 0]) + given[0, 0]
    return line
