"""Finds the first op at which two programs differ.

A's intermediate values go to a temporary file, and B's are compared with them as they appear,
so memory stays near that of one run.
"""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.types import Array
from pirtool.verifier.diff.comparison import Comparison, Tolerance, compare
from pirtool.verifier.diff.pairing import Pair
from pirtool.verifier.executors.observer import Observer


@dataclass(frozen=True)
class Finding:
    pair: Pair
    visit: int
    """Which execution of the op it was, counted from 0; only in a loop is there more than one."""
    comparison: Comparison


@dataclass
class Trace:
    worst: dict[Pair, Finding]
    """For each pair that ran on both sides, in B's order: its first difference, or its largest error."""
    first: Finding | None


class _Spilling(Observer):
    def __init__(self, pairs: list[Pair], file: IO[bytes]) -> None:
        self._file = file
        self._pairs = {(id(pair[0].entry.op), pair[0].key): pair for pair in pairs}
        self._stored: dict[Pair, list[tuple[int, Any, tuple[int, ...]]]] = defaultdict(list)

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        for key, data in results.items():
            if (pair := self._pairs.get((id(op), key))) and isinstance(data, np.ndarray):
                self._stored[pair].append((self._file.tell(), data.dtype, data.shape))
                self._file.write(np.ascontiguousarray(data).data)

    def load(self, pair: Pair, visit: int) -> Array | None:
        if visit >= len(self._stored[pair]):
            return None
        offset, dtype, shape = self._stored[pair][visit]
        self._file.seek(offset)
        return np.frombuffer(self._file.read(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)


class _Comparing(Observer):
    def __init__(self, pairs: list[Pair], reference: _Spilling, tolerance: Tolerance, isolate: bool) -> None:
        self.trace = Trace({}, None)
        self.first_reshaped: Finding | None = None
        self._pairs = {(id(pair[1].entry.op), pair[1].key): pair for pair in pairs}
        self._reference = reference
        self._tolerance = tolerance
        self._isolate = isolate
        self._started: Any = None
        self._visits: Counter[Pair] = Counter()

    def before(self, op: Any, inputs: dict[Any, Any]) -> None:
        self._started = op

    def failed(self, error: PirtoolError) -> None:
        """B stopped at an op. Unless a value differed before, that op is where the two part."""
        origin = getattr(self._started, "origin", None)
        own = [pair for pair in self._pairs.values() if pair[1].entry.op is self._started]
        kin = [
            pair
            for pair in self._pairs.values()
            if origin and getattr(pair[1].entry.op, "origin", None) == origin
        ]
        for pair in [*own, *kin][:1]:
            comparison = Comparison(
                pair[0].name or pair[1].name or "", "different", f"B fails: {error}", [], ""
            )
            self.trace.first = self.trace.first or Finding(pair, self._visits[pair], comparison)

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        for key, data in results.items():
            if (pair := self._pairs.get((id(op), key))) is None or not isinstance(data, np.ndarray):
                continue
            visit = self._visits[pair]
            self._visits[pair] += 1
            if (expected := self._reference.load(pair, visit)) is not None:
                self._compare(pair, visit, expected, data)
                if self._isolate and expected.dtype == data.dtype:
                    results[key] = expected.reshape(data.shape) if expected.size == data.size else expected

    def _compare(self, pair: Pair, visit: int, expected: Array, data: Array) -> None:
        name = pair[0].name or pair[1].name or f"result of {pair[1].entry.place}"
        finding = Finding(pair, visit, compare(name, expected, data, self._tolerance))
        if expected.shape != data.shape and expected.size == data.size:
            # [] against [1], say. That is to blame only if no value differs further on.
            reshaped = Finding(
                pair, visit, compare(name, expected.reshape(data.shape), data, self._tolerance)
            )
            if reshaped.comparison.verdict != "different":
                self.first_reshaped, finding = self.first_reshaped or finding, reshaped
        if finding.comparison.verdict == "different":
            self.trace.first = self.trace.first or finding
        earlier = self.trace.worst.get(pair)
        if earlier is None or (
            earlier.comparison.verdict != "different" and _severity(finding) > _severity(earlier)
        ):
            self.trace.worst[pair] = finding


def _severity(finding: Finding) -> tuple[bool, float]:
    return finding.comparison.verdict == "different", finding.comparison.max_abs_error or 0.0


Run = Callable[[Observer], object]


def trace(run_a: Run, run_b: Run, pairs: list[Pair], tolerance: Tolerance, isolate: bool) -> Trace:
    """With `isolate`, B goes on from A's value after each op, so that each op gets the same inputs."""
    with tempfile.TemporaryFile() as file:
        reference = _Spilling(pairs, file)
        comparing = _Comparing(pairs, reference, tolerance, isolate)
        run_a(reference)
        try:
            run_b(comparing)
        except PirtoolError as error:
            comparing.failed(error)
    comparing.trace.first = comparing.trace.first or comparing.first_reshaped
    return comparing.trace
