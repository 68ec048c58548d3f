"""Cosine similarity and top-1 agreement, summed up over trials in memory that does not grow with them."""

import heapq
from dataclasses import dataclass, replace

import numpy as np

from pirtool.ops.core.types import Array
from pirtool.ops.running.bfloat16 import from_outside, widened
from pirtool.verifier.diff.comparison import Comparison, Tolerance, compare
from pirtool.verifier.diff.result import InputMeasures, OutputMeasures

_WORST_KEPT = 5


@dataclass(frozen=True)
class Minimums:
    cosine: float | None = None
    """For every trial."""
    top1: float | None = None
    """Over the rows of all trials together."""


def is_measured(array: Array) -> bool:
    return widened(array).dtype.kind in "fc"


def cosine(a: Array, b: Array) -> float | None:
    """Return the similarity of two arrays as vectors, or None if neither has a direction.

    A NaN or an infinity is left out if both sides have it, as in a mask. Otherwise the result is -1.
    """
    x, y = _real_vector(a), _real_vector(b)
    if not (finite := np.isfinite(x) & np.isfinite(y)).all():
        if not np.array_equal(x[~finite], y[~finite], equal_nan=True):
            return -1.0
        x, y = x[finite], y[finite]
    sizes = [np.abs(each).max(initial=0.0) for each in (x, y)]
    if not all(sizes):
        return 0.0 if any(sizes) else None
    x, y = x / sizes[0], y / sizes[1]  # squares would overflow, or vanish
    return float(np.clip(x @ y / np.sqrt((x @ x) * (y @ y)), -1, 1))


def _real_vector(array: Array) -> Array:
    flat: Array = widened(np.asarray(array)).ravel()
    return flat.astype(np.complex128).view(np.float64) if flat.dtype.kind == "c" else flat.astype(np.float64)


def agreeing_rows(a: Array, b: Array) -> tuple[int, int]:
    """Return how many rows along the last axis have their largest element in one place, of how many."""
    a, b = widened(np.asarray(a)), widened(np.asarray(b))
    if a.ndim == 0 or a.shape[-1] < 2 or "c" in (a.dtype.kind, b.dtype.kind):
        return 0, 0
    is_same = (a.argmax(-1) == b.argmax(-1)) & ~(np.isnan(a) | np.isnan(b)).any(-1)
    return int(is_same.sum()), int(is_same.size)


class Tally:
    """What the trials so far have shown of one output."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._elements: Comparison | None = None
        """Of an output that is not measured, or whose type differs: its worst trial, element by element."""
        self._type: tuple[list[int], str] = ([], "")
        self._sum, self._count, self._agreeing, self._rows = 0.0, 0, 0, 0
        self._by_cosine: list[InputMeasures] = []
        self._by_top1: list[InputMeasures] = []

    def add(self, source: str, a: Array, b: Array) -> float | None:
        """Count one trial, and return its cosine. That of a trial which differs outright is below any."""
        a, b = from_outside(a, b.dtype.name), from_outside(b, a.dtype.name)
        self._type = list(a.shape), a.dtype.name
        if a.shape != b.shape or not (is_measured(a) and is_measured(b)):
            found = compare(self.name, a, b, Tolerance())
            if found.verdict == "different":
                found = replace(found, reason=f"{found.reason}, on {source}")
            self._elements = max(self._elements or found, found, key=_gravity)
            return -2.0 if found.verdict == "different" else None
        if (similarity := cosine(a, b)) is None:
            return None
        agreeing, rows = agreeing_rows(a, b)
        self._sum, self._count = self._sum + similarity, self._count + 1
        self._agreeing, self._rows = self._agreeing + agreeing, self._rows + rows
        trial = InputMeasures(source, similarity, agreeing / rows if rows else None)
        self._by_cosine = heapq.nsmallest(
            _WORST_KEPT, [*self._by_cosine, trial], key=lambda each: each.cosine
        )
        if agreeing < rows:
            trials = [*self._by_top1, trial]
            self._by_top1 = heapq.nsmallest(_WORST_KEPT, trials, key=lambda each: (each.top1, each.cosine))
        return similarity

    def measures(self) -> OutputMeasures | None:
        if not self._count:
            return None
        top1 = self._agreeing / self._rows if self._rows else None
        lowest, mean = self._by_cosine[0].cosine, self._sum / self._count
        return OutputMeasures(self.name, lowest, mean, top1, self._rows, self._by_cosine, self._by_top1)

    def judged(self, least: Minimums) -> Comparison:
        found = self.measures()
        if self._elements and (found is None or self._elements.verdict == "different"):
            return self._elements
        verdict, reason = _verdict(found, least)
        return Comparison(self.name, verdict, reason, *self._type)


def _gravity(comparison: Comparison) -> int:
    return ("unchecked", "same", "different").index(comparison.verdict)


def _verdict(found: OutputMeasures | None, least: Minimums) -> tuple[str, str]:
    if found is None:
        return "unchecked", "it never has a finite element other than 0"
    tests = [("lowest cosine", found.lowest_cosine, least.cosine), ("top-1", found.top1, least.top1)]
    held = [(what, value, bound) for what, value, bound in tests if value is not None and bound is not None]
    if not held:
        return "unchecked", "it has no classes along its last axis, and so no top-1; pass --min-cosine too"
    reasons = [
        f"{what} {value:.7g} {'<' if value < bound else '>='} {bound:.7g}" for what, value, bound in held
    ]
    return "different" if any(value < bound for _, value, bound in held) else "same", ", ".join(reasons)
