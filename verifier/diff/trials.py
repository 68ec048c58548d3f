"""Runs the two sides of a diff on the same inputs, trial after trial, and compares what they give."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from pirtool.ops.core.errors import CheckError, PirtoolError, UnsupportedError
from pirtool.ops.core.types import Array
from pirtool.verifier.diff.comparison import Comparison, Tolerance, compare
from pirtool.verifier.diff.sides import OwnSide, PaddleSide, RecordedSide
from pirtool.verifier.executors.coverage import Counting, Coverage
from pirtool.verifier.executors.execution import Outcome
from pirtool.verifier.inputs.maker import Feeds, InputMaker

Side: TypeAlias = OwnSide | PaddleSide | RecordedSide

MOST_TRIALS = 21
"""Trials go on up to this number while some op has not run or some output has not been checked."""


def badness(comparison: Comparison) -> tuple[int, float]:
    """Of several trials, the one that ranks highest here speaks for an output."""
    return ("unchecked", "same", "different").index(comparison.verdict), comparison.max_abs_error or 0.0


@dataclass
class Trials:
    a: OwnSide
    b: Side
    tolerance: Tolerance
    count: int = 0
    feeds: Feeds = field(default_factory=dict)
    """The inputs of the first trial that showed a difference, or else of the first trial."""
    covering: list[Feeds] = field(default_factory=list)
    """The inputs of the first trial, and of each that reached a new arm or loop on either side."""
    outputs: dict[str, Comparison] = field(default_factory=dict)
    failure: str | None = None
    """Why the sides differ, where that is not in the values of an output."""
    notes: dict[str, None] = field(default_factory=dict)
    _counts: tuple[Counting, Counting] = field(default_factory=lambda: (Counting(), Counting()))

    @property
    def differs(self) -> bool:
        return self.failure is not None or any(
            output.verdict == "different" for output in self.outputs.values()
        )

    def coverage(self) -> dict[str, Coverage]:
        sides = zip("ab", (self.a, self.b), self._counts, strict=True)
        return {
            key: counts.coverage(side.entries) for key, side, counts in sides if isinstance(side, OwnSide)
        }

    def run_given(self, feeds: Feeds) -> None:
        self._finish(feeds, self._run_a(feeds))

    def run_generated(self, maker: InputMaker, least: int, most: int) -> None:
        for trial in range(most):
            if self.differs or (trial >= least and self._has_seen_enough()):
                return
            try:
                feeds, ran = maker.attempt(trial, self._run_a, self._is_useful)
            except UnsupportedError:
                if not self.count:
                    raise
                continue  # wilder inputs than the first may keep a loop from ending
            self._finish(feeds, ran)

    def _is_useful(self, feeds: Feeds, ran: tuple[Outcome, Counting]) -> bool:
        """Outputs that hold no number show nothing, unless B does have numbers there."""
        ours = ran[0]
        if all(data.size == 0 or np.isfinite(data).any() for data in ours.outputs.values()):
            return True
        if not isinstance(self.b, OwnSide):
            return False
        probe = Trials(self.a, self.b, self.tolerance)
        with suppress(PirtoolError):
            probe._compare(ours, self.b.run(feeds))
        return probe.differs

    def _has_seen_enough(self) -> bool:
        checked = all(output.verdict != "unchecked" for output in self.outputs.values())
        return checked and all(coverage.complete for coverage in self.coverage().values())

    def _run_a(self, feeds: Feeds) -> tuple[Outcome, Counting]:
        # Counted apart, since a run that the input maker throws away adds nothing to coverage.
        counts = Counting()
        return self.a.run(feeds, counts), counts

    def _finish(self, feeds: Feeds, ran: tuple[Outcome, Counting]) -> None:
        ours, counts = ran
        reached = self._bodies_reached()
        self._counts[0].add(counts)
        self.count += 1
        try:
            theirs = self.b.run(feeds, self._counts[1]) if isinstance(self.b, OwnSide) else self.b.run(feeds)
        except CheckError as error:
            self.failure = f"B fails on inputs that A accepts: {error}"
        else:
            self._compare(ours, theirs)
        if self.count == 1 or self.differs:
            self.feeds = feeds
        if self.count == 1 or self._bodies_reached() > reached:
            self.covering.append(feeds)

    def _bodies_reached(self) -> int:
        return sum(len(counts.entries) for counts in self._counts)

    def _compare(self, ours: Outcome, theirs: Outcome) -> None:
        if len(ours.outputs) != len(theirs.outputs):
            counts = f"A has {len(ours.outputs)} outputs and B has {len(theirs.outputs)}"
            self.failure = f"{counts}: {', '.join(ours.outputs)} against {', '.join(theirs.outputs)}"
            return
        # By name where the names are the same, and otherwise in order.
        others = ours.outputs if ours.outputs.keys() == theirs.outputs.keys() else theirs.outputs
        if list(ours.outputs) != list(theirs.outputs) and not isinstance(self.b, RecordedSide):
            how = (
                "in another order, and are matched by name"
                if others is ours.outputs
                else "named otherwise, and are matched in order"
            )
            self.notes[f"the outputs of B are {how}"] = None
        for name, other in zip(ours.outputs, others, strict=True):
            self._compare_output(name, ours.outputs[name], theirs.outputs[other])
        if isinstance(self.b, OwnSide):
            for name in sorted({*ours.updated, *theirs.updated}):
                left, right = self.a.state(ours, name), self.b.state(theirs, name)
                if left is None or right is None:
                    self.failure = f"parameter '{name}' is updated on one side and missing on the other"
                else:
                    self._keep(compare(f"{name} (updated)", left, right, self.tolerance))

    def _compare_output(self, name: str, ours: Array, theirs: Array) -> None:
        self._keep(found := compare(name, ours, theirs, self.tolerance))
        if found.verdict == "same" and found.max_abs_error and np.abs(ours).max() < found.atol:
            note = f"all of output {name} is below atol, so little was shown; try a smaller --atol"
            self.notes[note] = None

    def _keep(self, found: Comparison) -> None:
        self.outputs[found.name] = max(self.outputs.get(found.name, found), found, key=badness)
