"""A whole diff: choose the sides, look inside them, run them, and explain a difference."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from pirtool.ops.core.types import Array
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.signatures import traits_of
from pirtool.translator.model import Model
from pirtool.verifier.diff.choosing import Sides, opened_sides
from pirtool.verifier.diff.comparison import Comparison
from pirtool.verifier.diff.cost import is_costly
from pirtool.verifier.diff.hazards import unmatched_hazard
from pirtool.verifier.diff.inspecting import inspect
from pirtool.verifier.diff.matching import input_mismatch
from pirtool.verifier.diff.options import DiffOptions
from pirtool.verifier.diff.parameters import Changed, changed_parameters, unfetched_weights_differ
from pirtool.verifier.diff.result import Curve, DiffReport, Divergence, Inspection, OpPlace
from pirtool.verifier.diff.saved_statistics import miswired_ops
from pirtool.verifier.diff.sides import RecordedSide
from pirtool.verifier.diff.trials import Trials, pairing_note
from pirtool.verifier.diff.verdict import BOUNDS, Verdict, verdict_of, verdict_of_proof
from pirtool.verifier.executors.observer import Observer
from pirtool.verifier.own_side import OwnSide

# A proof needs none of these, nor does a run in which all agrees, and their import is a tenth of either.
if TYPE_CHECKING:
    from pirtool.verifier.diff.divergence import Finding, Trace
    from pirtool.verifier.diff.pairing import Definition, Pair


class Diff:
    """One comparison of two sides. After `run`, it still serves repros and the HTML page."""

    def __init__(self, sides: Sides, options: DiffOptions) -> None:
        self.a, self.b, self.notes = sides
        self.options = options
        is_outside = options.tolerance.outside or not isinstance(self.b, OwnSide)
        tolerance = replace(options.tolerance, outside=is_outside)
        if options.runtime and self.a.computes_in_half:
            tolerance = replace(tolerance, through_half=True)
            self.notes.append("A computes in float16, so all its outputs have that dtype's tolerance")
        self.trials = Trials(self.a, self.b, tolerance)
        self.inspection = Inspection()
        self.changed: list[Changed] = []

    def run(self) -> DiffReport:
        a, b, options, trials = self.a, self.b, self.options, self.trials
        trials.failure = input_mismatch(a.model, b)
        if not isinstance(b, RecordedSide):
            self.changed = changed_parameters(a.model, b.model, options.tolerance)
        if isinstance(b, OwnSide) and trials.failure is None:
            self.inspection = inspect(a, b, options)
            self._weigh_hazards(b)
        if options.prove or (isinstance(b, OwnSide) and trials.failure is None and not self._can_run(b)):
            return self._proof_report()
        if self.inspection.is_complete and not options.needs_a_run and is_costly(a, options):
            self.notes += [] if options.is_verifying else ["a run would take long; --trials 1 asks for one"]
            return self._proof_report()
        from pirtool.verifier.diff.schedule import Schedule

        schedule = Schedule(trials, options, self.inspection, self.changed)
        schedule.run()
        self.a, self.b = trials.a, trials.b  # perhaps with other stored values
        report = self._report(schedule.outputs(), schedule.gap)
        if explained := getattr(b, "explained", None):
            report = explained(report, trials.feeds, trials.tolerance, options.run.runtime())
        return report

    def _weigh_hazards(self, b: OwnSide) -> None:
        """A translation gives what the program says. Of another file, users may expect what Paddle gives."""
        if (hazard := unmatched_hazard(self.a.model, b.model)) and b.model.is_translation:
            self.notes.append(f"{hazard}; the translation gives the result without that")
        elif hazard:
            self.inspection = replace(self.inspection, gap=hazard)
        for name, side in (("A", self.a), ("B", b)):
            if place := next(miswired_ops(side.model.program), None):
                gap = f"{name}'s {place} is not given the statistics that its forward op saved"
                self.inspection = replace(self.inspection, gap=gap)

    def _can_run(self, b: OwnSide) -> bool:
        """A custom op has no kernel, but a proof needs none. What only a run can check is still refused."""
        options, types = self.options, [*self.a.model.op_types(), *b.model.op_types()]
        custom = next((type for type in types if tables.family_of(type) == tables.OPAQUE), None)
        if custom is None or options.prove or options.grad_order or options.require_coverage:
            return True
        self.notes.append(f"the custom op '{custom}' cannot be run, so only a proof was tried")
        return False

    @cached_property
    def pairs(self) -> "list[Pair]":
        from pirtool.verifier.diff.pairing import pair_values

        return pair_values(self.a.entries, self.b.entries) if isinstance(self.b, OwnSide) else []

    @cached_property
    def runs(self) -> tuple[Callable[[Observer], object], ...]:
        """Runs each side again on the inputs that the report speaks of."""
        return tuple(
            partial(side.run, self.trials.feeds) for side in (self.a, self.b) if isinstance(side, OwnSide)
        )

    @cached_property
    def trace(self) -> "Trace":
        from pirtool.verifier.diff.blame import first_wrong
        from pirtool.verifier.diff.divergence import Trace, trace

        if not isinstance(self.b, OwnSide) or not self.trials.count:
            return Trace({}, None)
        follow = partial(trace, self.runs[0], self.runs[1], tolerance=self.trials.tolerance)
        found = follow(self.pairs, isolate=self.options.isolate)
        if self.trials.differs:
            found.first = first_wrong(found, (self.a, self.b), self.pairs, self.inspection, follow)
        return found

    def _report(self, compared: list[Comparison], gap: str | None) -> DiffReport:
        trials = self.trials
        first, isolated = self._wrong_ops()
        outputs = [*compared, *([] if trials.differs else self._derivatives())]
        verdict = verdict_of(trials, outputs, self.inspection, len(isolated), list(self._gaps(gap)))
        return DiffReport(
            verdict.verdict,
            verdict.reason,
            self.a.label,
            self.b.label,
            outputs,
            trials.coverage(),
            self._divergence(first) if first else None,
            list(map(self._divergence, isolated)),
            self.options.run.seed,
            trials.count,
            generated_inputs=not self.options.feeds and bool(trials.feeds),
            inputs={name: list(array.shape) for name, array in trials.feeds.items()},
            notes=[*self.notes, *trials.notes],
            evidence=verdict.evidence,
            bounds=list(BOUNDS) if verdict.evidence == "proof" else [],
            regions=self.inspection.regions,
            parameters=[each.difference for each in self.changed],
            curves=[
                Curve(name, *map(_by_step, pair))
                for name, pair in zip(self.options.curves, trials.curves, strict=False)
            ],
        )

    def _proof_report(self) -> DiffReport:
        verdict = verdict_of_proof(self.trials.failure, self.inspection)
        if isinstance(self.b, OwnSide):
            self.notes += filter(
                None, [pairing_note(self.a.model.output_names(), self.b.model.output_names())]
            )
        if isinstance(self.b, OwnSide) and unfetched_weights_differ(self.a.model, self.b.model):
            verdict = Verdict("unchecked", "the weights are not fetched, and their pointers differ")
        return DiffReport(
            verdict.verdict,
            verdict.reason,
            self.a.label,
            self.b.label,
            notes=self.notes,
            evidence=verdict.evidence,
            bounds=list(BOUNDS) if verdict.evidence == "proof" else [],
            regions=self.inspection.regions,
            parameters=[each.difference for each in self.changed],
        )

    def _wrong_ops(self) -> "tuple[Finding | None, list[Finding]]":
        """The first value that differs, and with --isolate each that differs on equal inputs."""
        differs, isolate = self.trials.differs, self.options.isolate
        if not differs and not isolate:
            return None, []
        from pirtool.verifier.diff.pairing import share_origin

        first, worst = self.trace.first, self.trace.worst.values()
        isolated = [finding for finding in worst if isolate and finding.comparison.verdict == "different"]
        if not differs and not all(share_origin(*finding.pair) for finding in isolated):
            # Two separate programs may reach one result by other steps. Only a translation may not.
            self.notes.append(
                f"{len(isolated)} values inside differ, but they are paired by guess, and the outputs agree"
            )
            return None, []
        if self.trace.shortfall:
            self.notes.append(self.trace.shortfall)
        elif differs and isolate and first is None and worst:
            self.notes.append(
                "no op differs when both sides get the same inputs, so the difference is "
                "accumulated rounding, or lies in what is fetched"
            )
        return first, isolated

    def _derivatives(self) -> list[Comparison]:
        if not self.options.grad_order:
            return []
        from pirtool.verifier.diff.derivatives import compare_derivatives

        return compare_derivatives(self.trials, self.options.grad_order)

    def _gaps(self, in_weights: str | None) -> Iterator[str]:
        """Yield what was left unchecked."""
        yield from filter(None, [self.inspection.gap, in_weights])
        if (
            isinstance(self.b, OwnSide)
            and not self.inspection.is_complete
            and any(map(_has_collectives, (self.a, self.b)))
        ):
            yield "the programs exchange data with other processes, which only a proof can compare"
        if self.options.isolate and self.trace.shortfall:
            yield "the outputs agree, but not every op could be isolated"
        if not self._is_covered():
            yield "the outputs agree, but an arm or a loop body never ran; --feed can reach it"

    def _is_covered(self) -> bool:
        """Return whether each arm and loop body was proved or run, if need be by force."""
        if self.trials.differs or all(each.complete for each in self.trials.coverage().values()):
            return True
        if self.options.require_coverage or not self.inspection.with_status("untested"):
            return not self.options.require_coverage
        from pirtool.verifier.diff.forcing import agree_when_forced

        if is_covered := agree_when_forced(self.trials, self.pairs):
            self.notes.append("what no input reached was tested by reversing its condition on both sides")
        return is_covered

    def _divergence(self, finding: "Finding") -> Divergence:
        a, b = map(_op_place, finding.pair)
        telling, comparison = a if finding.pair[1].is_operand else b, finding.comparison
        return Divergence(telling.op, comparison.name, a, b, finding.visit, self.options.isolate, comparison)


def run_diff(a: Model, b: Model | None, options: DiffOptions) -> tuple[Diff, DiffReport]:
    with opened_sides(a, b, options) as sides:
        diff = Diff(sides, options)
        return diff, diff.run()


def _op_place(definition: "Definition") -> OpPlace:
    entry = definition.entry
    return OpPlace(entry.type, entry.block, entry.index, definition.name)


def _by_step(values: Array) -> list[float]:
    return [
        float(step.real.astype(float).mean()) if step.size else 0.0
        for step in values.reshape(-1, *values.shape[1:])
    ]


def _has_collectives(side: OwnSide) -> bool:
    return any(traits_of(name).collective for name in side.model.op_types())
