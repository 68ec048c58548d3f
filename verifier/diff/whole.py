"""A whole diff: choose the sides and the inputs, compare, and explain a difference."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from pirtool.ops.core.errors import InputError
from pirtool.ops.core.types import Array
from pirtool.translator import progress
from pirtool.translator.export import encode
from pirtool.translator.formats.loading import check_structure, parse_model
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.model import Model
from pirtool.translator.weights import byte_size, same_values, weight_type
from pirtool.verifier.diff.comparison import Comparison, Tolerance
from pirtool.verifier.diff.divergence import Finding, Trace, trace
from pirtool.verifier.diff.matching import input_mismatch, matched_inputs, narrower_shapes
from pirtool.verifier.diff.pairing import Definition, Pair, pair_values, share_origin
from pirtool.verifier.diff.result import DiffReport, Divergence, OpPlace
from pirtool.verifier.diff.sides import OwnSide, PaddleSide, RecordedSide, RunSettings
from pirtool.verifier.diff.trials import MOST_TRIALS, Side, Trials
from pirtool.verifier.executors.observer import Observer
from pirtool.verifier.inputs.feeds import checked_feeds
from pirtool.verifier.inputs.maker import InputChoices, InputMaker
from pirtool.verifier.inputs.shapes import declared_shapes, with_sizes
from pirtool.verifier.inputs.values import random_weights

# A program below both sizes gets one trial in each style of input. A larger one gets one trial.
_SMALL_OPS = 300
_SMALL_BYTES = 2**20
# A few elements seldom fall near a threshold, so a tiny program without control flow gets several rounds.
_TINY_OPS = 30
_TINY_BYTES = 2**12
_TINY_ROUNDS = 4


@dataclass(frozen=True)
class DiffOptions:
    feeds: Mapping[str, Array] | None = None
    feeds_source: str = "feeds"
    expected: Mapping[str, Array] | None = None
    expected_source: str = "expected outputs"
    paddle: str | None = None
    tolerance: Tolerance = field(default_factory=Tolerance)
    run: RunSettings = field(default_factory=RunSettings)
    inputs: InputChoices = field(default_factory=InputChoices)
    trials: int | None = None
    random_params: bool = False
    isolate: bool = False
    require_coverage: bool = False
    grad_order: int = 0


class Diff:
    """Runs on construction. `report` is the result; the rest serves repros and the HTML page."""

    def __init__(self, a: Model, b: Model | None, options: DiffOptions) -> None:
        self.options = options
        self.notes: list[str] = []
        self._original = a
        with ExitStack() as cleanup:
            self.a = OwnSide(self._weighted(self._borrowing(a, b)), a.source, options.run)
            self.b = self._other_side(b, cleanup)
            tolerance = replace(
                options.tolerance, outside=options.tolerance.outside or not isinstance(self.b, OwnSide)
            )
            self.trials = Trials(self.a, self.b, tolerance)
            self.trials.failure = input_mismatch(self.a.model, self.b)
            if self.trials.failure is None:
                self._run_trials()
        self.report = self._report()

    @cached_property
    def _pir(self) -> PirProgram:
        with progress.stage(f"translating {self._original.source}"):
            return self._original.as_pir()

    @cached_property
    def pairs(self) -> list[Pair]:
        return pair_values(self.a.entries, self.b.entries) if isinstance(self.b, OwnSide) else []

    @cached_property
    def runs(self) -> tuple[Callable[[Observer], object], ...]:
        """Runs each side again on the inputs that the report speaks of."""
        return tuple(
            partial(side.run, self.trials.feeds) for side in (self.a, self.b) if isinstance(side, OwnSide)
        )

    @cached_property
    def trace(self) -> Trace:
        if not self.pairs or not self.trials.count:
            return Trace({}, None)
        return trace(self.runs[0], self.runs[1], self.pairs, self.trials.tolerance, self.options.isolate)

    def _weighted(self, model: Model) -> Model:
        if self.options.random_params and (missing := model.missing_weights()):
            self.notes.append(f"{len(missing)} parameters of {model.source} have random values")
            program = self._pir if model.program is self._original.program else model.as_pir()
            run = self.options.run
            model = model.with_weights(random_weights(program, missing, run.seed, run.max_memory))
        model.require_weights("name their file with --params, or pass --random-params")
        return model

    def _other_side(self, b: Model | None, cleanup: ExitStack) -> Side:
        options = self.options
        if options.expected is not None:
            if b is not None or options.paddle:
                raise InputError("--expected takes the place of a second program and of --paddle")
            if options.feeds is None and self.a.model.input_types():
                raise InputError("--expected needs --feed: the inputs that the outputs were recorded with")
            return RecordedSide(options.expected, options.expected_source)
        if b is not None:
            b = self._weighted(self._borrowing(b, self.a.model))
        side: OwnSide | PaddleSide
        if options.paddle:
            side = cleanup.enter_context(PaddleSide(b or self.a.model, options.paddle))
        else:
            side = OwnSide(b, b.source, options.run) if b else OwnSide(*self._translation(), options.run)
        side.input_names = matched_inputs(self.a.model, b) if b else {}
        return side

    def _borrowing(self, model: Model, lender: Model | None) -> Model:
        """A program that has no weights runs on the other's, where names and types agree."""
        theirs, wanted = lender.weights if lender else {}, model.parameter_types()
        missing = (name for name in model.missing_weights() if name in theirs)
        borrowed = {
            name: theirs[name] for name in missing if wanted[name] in (None, weight_type(theirs[name]))
        }
        if lender and borrowed:
            self.notes.append(f"{model.source} has no weights, and runs on those of {lender.source}")
        return model.with_weights(borrowed)

    def _translation(self) -> tuple[Model, str]:
        """A's translation as a user would get it: saved, and read again."""
        model = self.a.model
        is_pir = isinstance(model.program, PirProgram)
        label = f"the translation of {model.source} to {'the legacy IR' if is_pir else 'PIR'}"
        reread = parse_model(encode(model.holding(self._pir), "pdmodel" if is_pir else "json"), label)
        check_structure(reread)
        return model.holding(reread.program), label

    def _run_trials(self) -> None:
        options, inputs = self.options, self.a.model.input_types()
        if options.feeds is not None or not inputs:
            with checked_feeds(options.feeds or {}, self.a.model, options.feeds_source) as feeds:
                self.trials.run_given(feeds)
            return
        shapes = narrower_shapes(self.a.model, self.b)
        maker = InputMaker(self._pir, replace(options.inputs, shapes={**shapes, **options.inputs.shapes}))
        least, most = [options.trials] * 2 if options.trials else self._trial_counts(len(maker.styles))
        self.trials.run_generated(maker, least, most)

    def _trial_counts(self, styles: int) -> tuple[int, int]:
        """The least, and the most while something is left to reach."""
        model, entries = self.a.model, self.a.entries
        inputs = model.input_types()
        shapes = declared_shapes(inputs, self.options.inputs.shapes)
        sized = (type.with_shape(shapes[name]) for name, type in inputs.items())
        weight = sum(map(byte_size, [*model.stored_types().values(), *sized]))
        has_bodies = any(entry.bodies for entry in entries)
        if len(entries) <= _TINY_OPS and weight <= _TINY_BYTES and not has_bodies:
            return styles * _TINY_ROUNDS, styles * _TINY_ROUNDS
        if len(entries) <= _SMALL_OPS and weight <= _SMALL_BYTES:
            return styles, max(styles, MOST_TRIALS)
        # Another trial of a large program is worth its time only where an arm or a loop may be reached.
        return 1, MOST_TRIALS if has_bodies else 1

    def _report(self) -> DiffReport:
        trials, isolate = self.trials, self.options.isolate
        first = self.trace.first if trials.differs or isolate else None
        isolated = (
            [f for f in self.trace.worst.values() if f.comparison.verdict == "different"] if isolate else []
        )
        outputs = [
            *map(self._with_selections_checked, trials.outputs.values()),
            *([] if trials.differs else self._derivatives()),
        ]
        if trials.differs:
            self.notes += self._explanations(first)
        elif isolated and not all(share_origin(*finding.pair) for finding in isolated):
            # Two separate programs may reach one result by other steps. Only a translation may not.
            self.notes.append(
                f"{len(isolated)} values inside differ, but they are paired by guess, and the outputs agree"
            )
            first, isolated = None, []
        verdict, reason = self._verdict(outputs, len(isolated))
        return DiffReport(
            verdict,
            reason,
            self.a.label,
            self.b.label,
            outputs,
            trials.coverage(),
            self._divergence(first) if first else None,
            list(map(self._divergence, isolated)),
            self.options.run.seed,
            trials.count,
            generated_inputs=self.options.feeds is None and bool(trials.feeds),
            inputs={name: list(array.shape) for name, array in trials.feeds.items()},
            notes=[*self.notes, *trials.notes],
            evidence="test" if verdict == "same" else None,
        )

    def _with_selections_checked(self, output: Comparison) -> Comparison:
        """Where the data decides an output's size, as in NMS, both sides finding nothing is a result."""
        feeds = self.trials.feeds
        if output.verdict != "unchecked" or 0 not in output.shape or not all(a.size for a in feeds.values()):
            return output
        sized = with_sizes(self._pir, {name: array.shape for name, array in feeds.items()})
        value = sized.outputs().get(output.name) if sized else None
        if value is None or 0 in value.shape:
            return output
        return replace(output, verdict="same", reason="both sides select nothing")

    def _derivatives(self) -> list[Comparison]:
        if not self.options.grad_order:
            return []
        from pirtool.verifier.diff.derivatives import compare_derivatives

        return compare_derivatives(self.trials, self.options.grad_order)

    def _explanations(self, first: Finding | None) -> Iterable[str]:
        if not isinstance(self.b, OwnSide):
            return
        ours, theirs = self.a.model.weights, self.b.model.weights
        if changed := [name for name in ours if name in theirs and not same_values(ours[name], theirs[name])]:
            yield f"{len(changed)} parameters have different values, the first being '{changed[0]}'"
        if self.options.isolate and first is None and self.trace.worst:
            yield (
                "no op differs when both sides get the same inputs, so the difference is "
                "accumulated rounding, or lies in what is fetched"
            )

    def _verdict(self, outputs: list[Comparison], isolated: int) -> tuple[str, str]:
        different = [output.name for output in outputs if output.verdict == "different"]
        if self.trials.failure or different:
            return "different", self.trials.failure or f"{len(different)} of {len(outputs)} outputs differ"
        if isolated:
            return "different", f"the outputs agree, but {isolated} values inside differ on equal inputs"
        if reason := _nothing_checked(outputs):
            return "unchecked", reason
        if self.options.require_coverage and not all(c.complete for c in self.trials.coverage().values()):
            return "unchecked", "the outputs agree, but an arm or a loop body never ran"
        return "same", f"{len(outputs)} of {len(outputs)} outputs agree"

    def _divergence(self, finding: Finding) -> Divergence:
        a, b = map(_op_place, finding.pair)
        comparison = finding.comparison
        return Divergence(b.op, comparison.name, a, b, finding.visit, self.options.isolate, comparison)


def _nothing_checked(outputs: list[Comparison]) -> str | None:
    """An empty output beside others, such as no boxes beside a count of 0, is a result like any other."""
    unchecked = [output for output in outputs if output.verdict == "unchecked"]
    if not outputs:
        return "the program has no outputs"
    blamed = unchecked if len(unchecked) == len(outputs) else [o for o in unchecked if 0 not in o.shape]
    return f"output '{blamed[0].name}' could not be checked: {blamed[0].reason}" if blamed else None


def _op_place(definition: Definition) -> OpPlace:
    entry = definition.entry
    return OpPlace(entry.type, entry.block, entry.index, definition.name)
