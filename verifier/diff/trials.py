"""Runs the two sides of a diff on the same inputs, trial after trial, and compares what they give."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

import numpy as np

from pirtool.ops.core.errors import CheckError, PirtoolError, UnsupportedError
from pirtool.ops.core.types import Array
from pirtool.ops.running.ragged import joined, plain
from pirtool.translator.names import paired_names
from pirtool.translator.weights import weight_array, weight_type
from pirtool.verifier.diff.comparison import Comparison, Tolerance, compare, lod_difference
from pirtool.verifier.diff.free_choices import allowing_for_choices, has_free_choices
from pirtool.verifier.diff.rounding import allowing_for_rounding, has_steps, run_scrambled
from pirtool.verifier.diff.sides import RecordedSide, Side
from pirtool.verifier.diff.signal import Signal
from pirtool.verifier.executors.execution import Outcome
from pirtool.verifier.executors.observer import Counting, Coverage
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.proof.prover import UPDATED
from pirtool.verifier.testing.maker import Aim, Feeds, InputMaker

_FIRST_KEPT = 4


def badness(comparison: Comparison) -> tuple[int, float]:
    """Of several trials, the one that ranks highest here speaks for an output."""
    return ("unchecked", "same", "different").index(comparison.verdict), comparison.max_abs_error or 0.0


@dataclass(eq=False, repr=False)
class Trials:
    a: OwnSide
    b: Side
    tolerance: Tolerance
    count: int = 0
    feeds: Feeds = field(default_factory=dict)
    """The inputs of the first trial that showed a difference, or else of the first trial."""
    covering: list[Feeds] = field(default_factory=list)
    """The inputs of the first trial, and of each that reached a new arm or loop on either side."""
    telling: list[Feeds] = field(default_factory=list)
    """The inputs in `covering`, those of the first few trials, and those of the latest."""
    signal: Signal = field(default_factory=Signal)
    is_strict: bool = False
    """The sides are known to differ inside, so each element is held to its own size, however small."""
    outputs: dict[str, Comparison] = field(default_factory=dict)
    failure: str | None = None
    """Why the sides differ, where that is not in the values of an output."""
    curves: list[tuple[Array, Array]] = field(default_factory=list)
    """For the inputs in `feeds`, what each side gave for each value that is kept at every step."""
    notes: dict[str, None] = field(default_factory=dict)
    _attempts: int = 0
    _scales: dict[str, float] = field(default_factory=dict)
    counts: tuple[Counting, Counting] = field(default_factory=lambda: (Counting(), Counting()))

    @property
    def differs(self) -> bool:
        return self.failure is not None or any(
            output.verdict == "different" for output in self.outputs.values()
        )

    def coverage(self) -> dict[str, Coverage]:
        sides = zip("ab", (self.a, self.b), self.counts, strict=True)
        return {
            key: counts.coverage(side.entries) for key, side, counts in sides if isinstance(side, OwnSide)
        }

    def run_given(self, feeds: Feeds) -> None:
        self._finish(feeds, self._run_a(feeds))

    def run_generated(self, maker: InputMaker, aims: Iterable[Aim]) -> None:
        """One trial for each aim, up to the first difference."""
        remaining = iter(aims)
        while not self.differs and (aim := next(remaining, None)):
            self._attempts += 1
            try:
                feeds, ran = maker.attempt(self._attempts - 1, self._run_a, self._is_useful, aim)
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
            probe.compare(feeds, ours, self.b.run(feeds))
        return probe.differs

    def _run_a(self, feeds: Feeds) -> tuple[Outcome, Counting]:
        # Counted apart, since a run that the input maker throws away adds nothing to coverage.
        counts = Counting()
        return self.a.run(feeds, counts), counts

    def _finish(self, feeds: Feeds, ran: tuple[Outcome, Counting]) -> None:
        ours, counts = ran
        reached = self._bodies_reached()
        self.counts[0].add(counts)
        self.count += 1
        self.signal.note(feeds, ours.outputs)
        try:
            theirs = self.b.run(feeds, self.counts[1]) if isinstance(self.b, OwnSide) else self.b.run(feeds)
        except CheckError as error:
            self.failure = f"B fails on inputs that A accepts: {error}"
        else:
            self.compare(feeds, ours, theirs)
        if self.count == 1 or self.differs:
            self.feeds = feeds
        if self.count == 1 or self._bodies_reached() > reached:
            self.covering.append(feeds)
        if len(self.telling) > _FIRST_KEPT and all(self.telling[-1] is not each for each in self.covering):
            self.telling.pop()
        self.telling.append(feeds)

    def _bodies_reached(self) -> int:
        return sum(len(counts.entries) for counts in self.counts)

    def compare(self, feeds: Feeds, ours: Outcome, theirs: Outcome, allow_for_rounding: bool = True) -> None:
        """Compare two outcomes. To allow for rounding, both sides may be run again on these inputs."""
        theirs = replace(theirs, outputs=_outputs(theirs, len(ours.outputs)))
        if len(ours.outputs) != len(theirs.outputs):
            counts = f"A has {len(ours.outputs)} outputs and B has {len(theirs.outputs)}"
            self.failure = f"{counts}: {', '.join(ours.outputs)} against {', '.join(theirs.outputs)}"
            return
        note = pairing_note(list(ours.outputs), list(theirs.outputs))
        if note and not isinstance(self.b, RecordedSide):
            self.notes[note] = None
        updated = self._compared_state(ours, theirs)

        @cache
        def rerun(which: int, number: int) -> dict[str, Array]:
            side = (self.a, self.b)[which]
            if not (allow_for_rounding and isinstance(side, OwnSide)):
                return {}
            return _results(side, run_scrambled(side, feeds, number), list(ours.outputs), updated)

        left = _results(self.a, ours, list(ours.outputs), updated)
        right = _results(self.b, theirs, list(ours.outputs), updated)
        for name in sorted(left.keys() ^ right.keys()):
            parameter = name.removesuffix(UPDATED)
            self.failure = f"parameter '{parameter}' is updated on one side and missing on the other"
        reruns = (partial(rerun, 0), partial(rerun, 1))
        tolerances = {name: self._tolerance_for(name, left[name]) for name in left if name in right}
        right = {name: _shaped_as(name, array, left.get(name)) for name, array in right.items()}
        found = [
            lod_difference(name, left[name], right[name])
            or allowing_for_rounding(
                name, plain(left[name]), plain(right[name]), limit, reruns, self._has_steps
            )
            for name, limit in tolerances.items()
        ]
        if any(each.verdict == "different" for each in found) and has_free_choices(self.a):
            found = allowing_for_choices(
                found,
                right,
                lambda: _results(self.a, self.a.run(feeds), list(ours.outputs), updated),
                partial(self.b.run, feeds) if isinstance(self.b, OwnSide) else None,
                lambda name, again: compare(name, again, right[name], tolerances[name]),
            )
        for each in found:
            self._keep(each, left[each.name])
        if not self.curves or self.differs:
            names = list(ours.outputs)[len(ours.outputs) - self.a.settings.curves :]
            self.curves = [(left[name], right[name]) for name in names]

    def _compared_state(self, ours: Outcome, theirs: Outcome) -> list[str]:
        """Return the stored values to compare. One with no elements is an op's scratch space."""
        if isinstance(self.b, OwnSide):
            names = {*ours.updated, *theirs.updated}
        else:  # it gives all that it knows of, changed or not
            names = {
                name for name in theirs.updated if name in self.a.updated_names or self.a.model.is_startup
            }
            if theirs.updated and (unknown := sorted(ours.updated.keys() - names)):
                self.notes[f"{len(unknown)} values that A updates are not in B, such as {unknown[0]}"] = None
        stored = theirs.updated | ours.updated
        return sorted(name for name in names if weight_type(stored[name]).size)

    @cached_property
    def _has_steps(self) -> bool:
        return has_steps(self.a)

    def _tolerance_for(self, name: str, ours: Array) -> Tolerance:
        """An output's scale is the largest that it has had, since one trial may give nearly 0 by chance."""
        self._scales[name] = max(self._scales.get(name, 0.0), self.tolerance.scale_of(ours))
        tolerance = replace(self.tolerance, scale=0.0 if self.is_strict else self._scales[name])
        before = self.a.model.weights.get(name.removesuffix(UPDATED)) if name.endswith(UPDATED) else None
        return (
            tolerance
            if before is None
            else tolerance.for_update(weight_array(before), ours, self.a.settings.steps)
        )

    def _keep(self, found: Comparison, ours: Array) -> None:
        self.outputs[found.name] = max(self.outputs.get(found.name, found), found, key=badness)
        is_loose = found.verdict == "same" and found.max_abs_error and self.tolerance.atol
        if is_loose and np.abs(ours).max() < found.atol:
            note = f"all of output {found.name} is below atol, so little was shown; try a smaller --atol"
            self.notes[note] = None


def pairing_note(ours: list[str], theirs: list[str]) -> str | None:
    """Return how outputs are paired, unless their names and their order are the same."""
    if ours == theirs or len(ours) != len(theirs):
        return None
    if set(ours) == set(theirs):
        return "the outputs of B are in another order, and are matched by name"
    return "the outputs of B are named otherwise, and are matched in order where the names differ"


def _outputs(outcome: Outcome, count: int) -> dict[str, Array]:
    """A program for a runtime without LoD gives offsets as outputs of their own, which make it longer."""
    return joined(outcome.outputs) if len(outcome.outputs) > count else outcome.outputs


def _results(side: Side, outcome: Outcome, names: list[str], updated: list[str]) -> dict[str, Array]:
    """A side's outputs under A's names: by name where those are the same, and otherwise in order."""
    outputs = _outputs(outcome, len(names))
    results = {name: outputs[other] for name, other in paired_names(names, outputs).items()}
    for name in updated:
        stored = side.model.weights if isinstance(side, OwnSide) else {}
        if (weight := outcome.updated.get(name, stored.get(name))) is not None:
            results[name + UPDATED] = weight_array(weight)
    return results


def _shaped_as(name: str, theirs: Array, ours: Array | None) -> Array:
    """Paddle's releases differ on whether a learning rate has the shape [] or [1]."""
    if name.endswith(UPDATED) and ours is not None and theirs.size == ours.size == 1:
        return theirs.reshape(ours.shape)
    return theirs
