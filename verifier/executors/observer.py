"""Watching a run, and counting which ops, arms and loops it reaches."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from pirtool.translator import progress
from pirtool.verifier.executors.listing import Entry

# How an executor reports what it does, for coverage, progress and the search for a first divergence.


class Observer:
    """Does nothing. `op` is a legacy op desc or a PIR operation, whichever the executor runs."""

    def before(self, op: Any, inputs: dict[Any, Any]) -> None:
        """An op is about to run. `inputs` is keyed by variable name, or by value."""

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        """An op has run. An observer may put other data in `results`, and the run goes on with that."""

    def entered(self, op: Any, body: int) -> None:
        """A control-flow op starts one pass over its first or second body."""


# What the runs of one side of a diff exercised.


_LOOPS = ("while", "while_grad", "pd_op.while")


@dataclass(frozen=True)
class Arm:
    op: str
    arm: str
    """then or else. A legacy `conditional_block` is one arm, a `then`."""
    taken: int


@dataclass(frozen=True)
class Loop:
    op: str
    runs: int
    trips: int
    most_trips: int


@dataclass(frozen=True)
class Coverage:
    ops: int
    ops_run: int
    never_ran: list[str]
    arms: list[Arm]
    loops: list[Loop]

    @property
    def complete(self) -> bool:
        return (
            not self.never_ran
            and all(arm.taken for arm in self.arms)
            and all(loop.trips for loop in self.loops)
        )


class Counting(Observer):
    def __init__(self) -> None:
        self.runs: Counter[object] = Counter()
        self.entries: Counter[tuple[object, int]] = Counter()
        self.most_trips: Counter[object] = Counter()
        self._trips: dict[object, int] = {}

    def entered(self, op: Any, body: int) -> None:
        self.entries[op, body] += 1
        self._trips[op] = self._trips.get(op, 0) + 1

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        key = op
        self.runs[key] += 1
        if key in self._trips:
            self.most_trips[key] = max(self.most_trips[key], self._trips.pop(key))
        if progress.stages:
            progress.stages[-1].done += 1

    def add(self, other: "Counting") -> None:
        self.runs.update(other.runs)
        self.entries.update(other.entries)
        self.most_trips |= other.most_trips

    def coverage(self, entries: list[Entry]) -> Coverage:
        never_ran = [entry.place for entry in entries if not self.runs[entry.op]]
        arms = [
            Arm(entry.place, ("then", "else")[body], self.entries[entry.op, body])
            for entry in entries
            if entry.type not in _LOOPS
            for body in range(entry.bodies)
        ]
        loops = [
            Loop(
                entry.place,
                self.runs[entry.op],
                self.entries[entry.op, 0],
                self.most_trips[entry.op],
            )
            for entry in entries
            if entry.type in _LOOPS
        ]
        return Coverage(len(entries), len(entries) - len(never_ran), never_ran, arms, loops)
