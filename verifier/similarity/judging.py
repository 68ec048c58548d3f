"""A diff that judges float outputs by cosine similarity and top-1 agreement, in place of tolerances."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from pirtool.ops.core.errors import CheckError, InputError
from pirtool.ops.running.ragged import joined, plain
from pirtool.translator import progress
from pirtool.translator.editing.training import is_training
from pirtool.translator.model import Model
from pirtool.translator.names import paired_names
from pirtool.verifier.diff.choosing import Sides, opened_sides
from pirtool.verifier.diff.comparison import Comparison
from pirtool.verifier.diff.matching import input_mismatch, narrower_shapes
from pirtool.verifier.diff.options import DiffOptions, Given
from pirtool.verifier.diff.result import DiffReport, LayerSimilarity, Similarity
from pirtool.verifier.diff.whole import Diff
from pirtool.verifier.executors.execution import Outcome
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.similarity.layers import layer_similarities
from pirtool.verifier.similarity.measures import Minimums, Tally
from pirtool.verifier.testing.feeds import checked_feeds
from pirtool.verifier.testing.maker import Feeds, InputMaker

_GENERATED_TRIALS = 8
_LAYER_BOUND = 0.99
"""The cosine below which a layer is pointed out, if only top-1 is judged."""


class MeasuredDiff(Diff):
    """Runs every trial, however the earlier ones went. `trials.feeds` ends up as the worst of them."""

    def __init__(self, sides: Sides, options: DiffOptions, least: Minimums) -> None:
        super().__init__(sides, options)
        self._least = least
        self._tallies = {name: Tally(name) for name in self.a.model.output_names()}
        self._worst: tuple[float, str] | None = None

    def run(self) -> DiffReport:
        trials = self.trials
        trials.failure = input_mismatch(self.a.model, self.b)
        total = len(self.options.feeds) or self.options.trials or _GENERATED_TRIALS
        with progress.stage("comparing on each input", total) as stage:
            for source, feeds, ours in () if trials.failure else self._runs_of_a(total):
                self._measure(source, feeds, ours)
                stage.done = trials.count = trials.count + 1
                if trials.failure:
                    break
        return self._measured_report()

    def _runs_of_a(self, count: int) -> Iterator[tuple[str, Feeds, Outcome]]:
        run = partial(self.a.run, observer=self.trials.counts[0])
        if self.options.feeds or not self.a.model.input_types():
            for arrays, source in self.options.feeds or [Given({}, "no input")]:
                with checked_feeds(arrays, self.a.model, source) as feeds:
                    ours = run(feeds)
                yield source, feeds, ours
            return
        self.notes.append(
            "the inputs are generated; a quantised model is fit only for real ones, so give --feed"
        )
        shapes = {**narrower_shapes(self.a.model, self.b), **self.options.inputs.shapes}
        maker = InputMaker(self.a.pir, replace(self.options.inputs, shapes=shapes))
        for trial in range(count):
            yield f"generated input {trial + 1}", *maker.attempt(trial, run, lambda *_: True)

    def _measure(self, source: str, feeds: Feeds, ours: Outcome) -> None:
        b, trials = self.b, self.trials
        try:
            theirs = (b.run(feeds, trials.counts[1]) if isinstance(b, OwnSide) else b.run(feeds)).outputs
        except CheckError as error:
            theirs, trials.failure = {}, f"B fails on {source}, which A accepts: {error}"
        theirs = joined(theirs) if len(theirs) > len(ours.outputs) else theirs
        if len(theirs) != len(ours.outputs):
            trials.failure = trials.failure or f"A has {len(ours.outputs)} outputs and B has {len(theirs)}"
            trials.feeds, self._worst = feeds, (-1.0, source)
            return
        cosines = [
            self._tallies[name].add(source, plain(ours.outputs[name]), plain(theirs[other]))
            for name, other in paired_names(ours.outputs, theirs).items()
        ]
        lowest = min((each for each in cosines if each is not None), default=1.0)
        if self._worst is None or lowest < self._worst[0]:
            trials.feeds, self._worst = feeds, (lowest, source)

    def _measured_report(self) -> DiffReport:
        trials, tallies = self.trials, self._tallies.values()
        outputs = [] if trials.failure else [tally.judged(self._least) for tally in tallies]
        layers, bound = self._layers(), self._least.cosine or _LAYER_BOUND
        similarity = Similarity(
            self._least.cosine,
            self._least.top1,
            [found for tally in tallies if (found := tally.measures())],
            self._worst and self._worst[1],
            layers,
            next((layer for layer in layers if layer.cosine < bound), None),
            max((layer for layer in layers if layer.fall > 0), key=lambda layer: layer.fall, default=None),
        )
        verdict, reason = self._verdict(outputs)
        return DiffReport(
            verdict,
            reason,
            self.a.label,
            self.b.label,
            outputs,
            trials.coverage(),
            seed=self.options.run.seed,
            trials=trials.count,
            generated_inputs=not self.options.feeds and bool(trials.feeds),
            inputs={name: list(array.shape) for name, array in trials.feeds.items()},
            notes=self.notes,
            evidence="metric" if verdict == "same" else None,
            similarity=similarity,
        )

    def _layers(self) -> list[LayerSimilarity]:
        if not isinstance(self.b, OwnSide) or self._worst is None:
            return []
        try:
            with progress.stage("comparing layer by layer"):
                return layer_similarities(self.a, self.b, self.trials.feeds)
        except OSError as error:
            reason = (
                f"the temporary folder cannot hold their values ({error.strerror}); set TMPDIR to another"
            )
            self.notes.append(f"the layers were not compared, since {reason}")
            return []

    def _verdict(self, outputs: list[Comparison]) -> tuple[str, str]:
        trials = self.trials
        on_inputs = f"on {trials.count:,} input{'s' * (trials.count != 1)}"
        if trials.failure:
            return "different", trials.failure
        if short := sum(output.verdict == "different" for output in outputs):
            return "different", f"{short} of {len(outputs)} outputs fall short, {on_inputs}"
        for output in outputs:
            if output.verdict == "unchecked":
                return "unchecked", f"output '{output.name}' could not be checked: {output.reason}"
        if self.options.require_coverage and not all(each.complete for each in trials.coverage().values()):
            return (
                "unchecked",
                "the outputs are alike, but an arm or a loop body never ran; --feed can reach it",
            )
        return "same", f"{len(outputs)} of {len(outputs)} outputs are alike, by the measures {on_inputs}"


def run_measured_diff(
    a: Model, b: Model | None, options: DiffOptions, least: Minimums
) -> tuple[Diff, DiffReport]:
    if not a.output_names() or (is_training(a) and a.state_names()):
        raise InputError(
            f"{a.source} is for training, and the measures judge only outputs; "
            "`pirtool edit --for-inference` makes a model of it"
        )
    with opened_sides(a, b, options) as sides:
        diff = MeasuredDiff(sides, options, least)
        return diff, diff.run()
