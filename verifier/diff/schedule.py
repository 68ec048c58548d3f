"""Decides which trials a diff runs, and finds out what they could not have shown."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.types import Array, TensorType
from pirtool.translator import progress
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.names import paired_names
from pirtool.translator.weights import Weights, byte_size, weight_array
from pirtool.verifier.diff.comparison import Comparison, Tolerance
from pirtool.verifier.diff.matching import input_choices
from pirtool.verifier.diff.options import DiffOptions, Given
from pirtool.verifier.diff.parameters import Changed
from pirtool.verifier.diff.result import Inspection
from pirtool.verifier.diff.sides import RecordedSide
from pirtool.verifier.diff.signal import fixed_outputs
from pirtool.verifier.diff.trials import Trials
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.testing import limits
from pirtool.verifier.testing.constants import constants_of
from pirtool.verifier.testing.feeds import checked_feeds
from pirtool.verifier.testing.first_sizes import with_sizes
from pirtool.verifier.testing.maker import InputMaker
from pirtool.verifier.testing.plans import Plan
from pirtool.verifier.testing.state import later_value
from pirtool.verifier.testing.uses import indexed_parameters
from pirtool.verifier.testing.values import generator


class Schedule:
    """The trials of one diff."""

    def __init__(
        self, trials: Trials, options: DiffOptions, inspection: Inspection, changed: list[Changed]
    ) -> None:
        self.trials, self._a, self._options, self._inspection = trials, trials.a, options, inspection
        self._changed = [] if inspection.is_complete else [each for each in changed if each.matters]
        self.gap: str | None = None
        """Why outputs that agree do not clear the weights that differ."""

    def run(self) -> None:
        if self.trials.failure is not None:
            return
        if self._options.feeds or not self._a.model.input_types():
            self._run_given()
        else:
            self._run_generated()
        self._vary_state()

    def outputs(self) -> list[Comparison]:
        """Each at its worst trial. One that agrees but could hardly have failed to is unchecked."""
        unmoved, differs = cache(self._unmoved), self.trials.differs
        return [self._judged(output, set if differs else unmoved) for output in self.trials.outputs.values()]

    def _run_given(self) -> None:
        count = len(self._options.feeds)
        with progress.stage("comparing on each input", count if count > 1 else None) as stage:
            for number, (arrays, source) in enumerate(self._options.feeds or [Given({}, "feeds")], 1):
                with checked_feeds(arrays, self._a.model, source) as feeds:
                    if not self.trials.differs:
                        self.trials.run_given(feeds)
                        if self.trials.differs and count > 1:
                            self.trials.notes[f"the inputs that show the difference are {source}"] = None
                stage.done = number
        self._probe()

    def _probe(self) -> None:
        """The user has said which trials count, so only A runs again, to see what they could have shown."""
        if not self.trials.differs:
            self.trials.signal.probe(self._a, self.trials.feeds, self._unmoved())
            self.gap = self._unseen_weights()

    def _run_generated(self) -> None:
        trials, plan = self.trials, self._plan()
        aims = plan.rounds()
        trials.run_generated(plan.maker, [next(aims)])
        if self._options.trials:
            trials.run_generated(plan.maker, itertools.islice(aims, self._options.trials - 1))
            self._probe()
            return
        least, is_small = (1, True) if trials.differs else self._least_trials(plan)
        trials.run_generated(plan.maker, itertools.islice(aims, least - 1))
        if not trials.differs and any(hasattr(array, "lod") for array in trials.feeds.values()):
            # Two trials seldom have equal lengths.
            trials.signal.probe(self._a, trials.feeds, self._unmoved())
        # A proof covers every arm, so a large program is not run again and again to reach them.
        is_settled = self._inspection.is_complete and not is_small and not self._options.require_coverage
        more = itertools.islice(aims, 0 if is_settled else max(0, limits.TRIALS_WHILE_UNSEEN - least))
        trials.run_generated(plan.maker, itertools.takewhile(lambda _: self._has_more_to_see(), more))
        if not self._inspection.is_complete:
            trials.run_generated(plan.maker, plan.odd_sequences())
        if self._inspection.with_status("untested"):
            trials.run_generated(plan.maker, itertools.islice(plan.dtype_limits(), len(limits.DTYPE_LIMITS)))
        unswept = self._sweep_rows(plan)
        self.gap = self._unseen_weights() or unswept
        has_gap = self.gap or (self._inspection.gap and not self._inspection.is_complete)
        if has_gap or self._inspection.with_status("differs"):
            trials.is_strict = True
            count = limits.SMALL_SEARCH_TRIALS if is_small else limits.SEARCH_TRIALS
            trials.run_generated(plan.maker, itertools.islice(plan.search(), count))

    def _vary_state(self) -> None:
        """Run both sides from other values of what they update. They stay so if that shows a difference."""
        trials, a, b = self.trials, self._a, self.trials.b
        if trials.differs or self._inspection.is_complete or not isinstance(b, OwnSide):
            return
        equal = a.model.weights.keys() & b.model.weights.keys() - {each.name for each in self._changed}
        names = sorted(equal & {*a.updated_names, *b.updated_names})
        counts = constants_of(*self._programs()).integers if names else []
        for trial in range(limits.STATE_TRIALS if names else 0):
            streams = {name: generator(self._options.run.seed, trial, name) for name in names}
            later: Weights = {
                n: later_value(rng, weight_array(a.model.weights[n]), counts) for n, rng in streams.items()
            }
            trials.a, trials.b = a.with_weights(later), b.with_weights(later)
            with suppress(PirtoolError):  # A may refuse such values
                trials.run_given(trials.telling[trial % len(trials.telling)])
            if trials.differs:
                trials.notes["the difference shows from other values of what the programs update"] = None
                return
        trials.a, trials.b = a, b

    def _plan(self) -> Plan:
        maker = InputMaker(self._a.pir, input_choices(self._a, self.trials.b, self._options))
        # A table of positions is read at a row only by a sequence that is as long.
        rows = [row for each in self._changed[:1] for row in each.difference.rows[:1]]
        return Plan(maker, constants_of(*self._programs()), rows)

    def _programs(self) -> Iterator[tuple[PirProgram, Weights]]:
        yield self._a.pir, self._a.model.weights
        if isinstance(b := self.trials.b, OwnSide):
            with suppress(PirtoolError):  # a legacy program may run, and yet have no translation
                yield b.pir, b.model.weights

    def _least_trials(self, plan: Plan) -> tuple[int, bool]:
        """With whether the program is small."""
        entries, feeds = self._a.entries, self.trials.feeds.values()
        types: Iterable[TensorType] = self._a.model.stored_types().values()
        size = sum(map(byte_size, types)) + sum(array.nbytes for array in feeds)
        has_few_ops = len(entries) <= limits.TINY_OPS
        if len(entries) > limits.SMALL_OPS or size > (
            limits.FEW_OPS_BYTES if has_few_ops else limits.SMALL_BYTES
        ):
            return 1 if self._inspection.is_complete else limits.LARGE_TRIALS, False
        is_tiny = has_few_ops and size <= limits.TINY_BYTES and not any(entry.bodies for entry in entries)
        return max(len(plan.styles) * (limits.TINY_ROUNDS if is_tiny else 1), len(plan.shapes)), True

    def _has_more_to_see(self) -> bool:
        is_covered = self._inspection.with_status("tested") and not self._inspection.with_status("untested")
        needs_runs = self._options.require_coverage or not is_covered
        if needs_runs and not all(coverage.complete for coverage in self.trials.coverage().values()):
            return True
        return any(output.verdict == "unchecked" for output in self.outputs())

    def _sweep_rows(self, plan: Plan) -> str | None:
        """Feed the ids of the rows that differ. If there are too many, say so."""
        most, unswept = max(limits.SEARCH_TRIALS, limits.SWEEP_OPS // max(1, len(self._a.entries))), None
        for name, value in self._a.pir.inputs().items():
            axes = dict(indexed_parameters(value))
            for each in self._changed:
                if each.name in axes and not self.trials.differs:
                    aims = plan.sweep(name, each.positions(axes[each.name]))
                    self.trials.run_generated(plan.maker, itertools.islice(aims, most))
                    if next(aims, None):
                        unswept = f"parameter '{each.name}' differs in more rows than were looked up"
        return unswept

    def _unseen_weights(self) -> str | None:
        """Run A on B's weights. If that changes an output, B's own ops must have made up for them."""
        trials = self.trials
        if not self._changed or trials.differs:
            return None
        swapped = self._a.with_weights({each.name: each.theirs for each in self._changed})
        probe = Trials(self._a, swapped, Tolerance())
        for feeds in trials.telling:
            with suppress(PirtoolError):
                probe.run_given(feeds)
            if probe.differs:
                return None
        first, others = self._changed[0].name, len(self._changed) - 1
        which = f"parameter '{first}' and {others} more differ" if others else f"parameter '{first}' differs"
        return f"{which}, and no input that was tried shows it at an output"

    def _unmoved(self) -> set[str]:
        """The outputs that need a sign of following the inputs, and have given none."""
        if isinstance(self.trials.b, RecordedSide):
            return set()  # a recording speaks of its own inputs only
        names = set(self._a.model.output_names()) - self.trials.signal.moving - self._inspection.proved
        names -= self._inspection.varied
        return names and names - self._fixed

    @cached_property
    def _fixed(self) -> set[str]:
        """The outputs that no input reaches, on either side."""
        if not self._a.model.input_types():
            return set(self._a.model.output_names())
        names, fixed = self._a.model.output_names(), set(self._a.model.output_names())
        with suppress(PirtoolError):
            for program, _ in self._programs():
                own = program.outputs()
                twins = paired_names(own, names) if len(own) == len(names) else {}
                fixed &= {twins.get(name, "") for name in fixed_outputs(program)}
            return fixed
        return set()

    def _judged(self, output: Comparison, unmoved: Callable[[], set[str]]) -> Comparison:
        if output.verdict == "different":
            return output
        if output.verdict == "unchecked" and output.name in self._inspection.proved:
            return replace(output, verdict="same", reason=f"proved; on these inputs {output.reason}")
        if output.verdict == "unchecked" and self._selects_nothing(output, self.trials.feeds):
            output = replace(output, verdict="same", reason="both sides select nothing")
        if output.verdict == "same" and output.name in unmoved():
            state = "selects nothing" if 0 in output.shape else "is constant or saturated"
            return replace(output, verdict="unchecked", reason=f"it {state} on every input that was tried")
        return output

    def _selects_nothing(self, output: Comparison, feeds: dict[str, Array]) -> bool:
        """Where the data decides an output's size, as in NMS, both sides finding nothing is a result."""
        if 0 not in output.shape or not all(array.size for array in feeds.values()):
            return False
        sized = with_sizes(self._a.pir, {name: array.shape for name, array in feeds.items()})
        value = sized.outputs().get(output.name) if sized else None
        return value is not None and 0 not in value.shape
