"""Finds the first op at which two programs differ.

A's intermediate values go to a temporary file, and B's are compared with them as they appear,
so memory stays near that of one run. If there is no room for the file, the first of them are kept in memory.
"""

import io
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.types import Array
from pirtool.ops.running.ragged import ragged
from pirtool.verifier.diff.comparison import Comparison, Tolerance, compare
from pirtool.verifier.diff.pairing import Definition, Pair
from pirtool.verifier.executors.observer import Observer

_MOST_IN_MEMORY = 2**28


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
    shortfall: str | None = None
    """Why not every pair was compared."""


def _site(definition: Definition) -> tuple[int, Any, bool]:
    return definition.entry.op, definition.key, definition.is_operand


class Spilling(Observer):
    """Writes A's side of each pair to a file, from which it is read when B gets there."""

    def __init__(self, pairs: list[Pair], file: IO[bytes], room: float) -> None:
        self.is_full = False
        self._file = file
        self._room = room
        self._pairs = {_site(pair[0]): pair for pair in pairs}
        self._stored: dict[Pair, list[tuple[int, Any, tuple[int, ...]]]] = defaultdict(list)

    def before(self, op: Any, inputs: dict[Any, Any]) -> None:
        self._store(op, inputs, True)

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        self._store(op, results, False)

    def _store(self, op: Any, values: dict[Any, Any], are_operands: bool) -> None:
        for key, data in values.items():
            if (pair := self._pairs.get((op, key, are_operands))) and isinstance(data, np.ndarray):
                self.is_full |= self._file.tell() + data.nbytes > self._room
                if not self.is_full:
                    self._stored[pair].append((self._file.tell(), data.dtype, data.shape))
                    self._file.write(data.tobytes())

    def load(self, pair: Pair, visit: int) -> Array | None:
        if visit >= len(self._stored[pair]):
            return None
        offset, dtype, shape = self._stored[pair][visit]
        self._file.seek(offset)
        return np.frombuffer(self._file.read(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)


class _Comparing(Observer):
    def __init__(self, pairs: list[Pair], reference: Spilling, tolerance: Tolerance, isolate: bool) -> None:
        self.trace = Trace({}, None)
        self.first_reshaped: Finding | None = None
        self._pairs = {_site(pair[1]): pair for pair in pairs}
        self._reference = reference
        self._tolerance = tolerance
        self._isolate = isolate
        self._started: Any = None
        self._visits: Counter[Pair] = Counter()

    def before(self, op: Any, inputs: dict[Any, Any]) -> None:
        self._started = op
        self._visit(op, dict(inputs), True)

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
        self._visit(op, results, False)

    def _visit(self, op: Any, results: dict[Any, Any], are_operands: bool) -> None:
        for key, data in results.items():
            if (pair := self._pairs.get((op, key, are_operands))) is None or not isinstance(data, np.ndarray):
                continue
            visit = self._visits[pair]
            self._visits[pair] += 1
            if (expected := self._reference.load(pair, visit)) is not None:
                self._compare(pair, visit, expected, data)
                if self._isolate and expected.dtype == data.dtype:
                    fits = expected.size == data.size
                    results[key] = (
                        ragged(expected.reshape(data.shape), getattr(data, "lod", ())) if fits else expected
                    )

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


def trace(run_a: Run, run_b: Run, pairs: list[Pair], tolerance: Tolerance, isolate: bool = False) -> Trace:
    """With `isolate`, B goes on from A's value after each op, so that each op gets the same inputs."""

    def through(file: IO[bytes], room: float) -> tuple[Trace, bool]:
        reference = Spilling(pairs, file, room)
        comparing = _Comparing(pairs, reference, tolerance, isolate)
        run_a(reference)
        try:
            run_b(comparing)
        except PirtoolError as error:
            comparing.failed(error)
        comparing.trace.first = comparing.trace.first or comparing.first_reshaped
        return comparing.trace, reference.is_full

    if not pairs:
        return Trace({}, None)
    try:
        with tempfile.TemporaryFile() as file:
            return through(file, float("inf"))[0]
    except OSError as error:
        found, is_partial = through(io.BytesIO(), _MOST_IN_MEMORY)
        if is_partial:
            found.shortfall = (
                f"only the first {_MOST_IN_MEMORY >> 20} MiB of values inside were compared, since the "
                f"temporary folder cannot hold them ({error.strerror or error}); set TMPDIR to another"
            )
        return found
