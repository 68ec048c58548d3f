"""Chooses the two sides of a diff, and gives each its weights."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import NamedTuple

from pirtool.ops.core.errors import InputError
from pirtool.translator.export import encode
from pirtool.translator.formats.loading import check_structure, parse_model
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.model import Model
from pirtool.translator.targets import target_named
from pirtool.translator.weights import weight_type
from pirtool.verifier.diff.matching import matched_inputs
from pirtool.verifier.diff.options import DiffOptions
from pirtool.verifier.diff.parameters import sharing_equal_weights
from pirtool.verifier.diff.sides import RecordedSide, RunningSide, Side
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.testing.weights import random_weights


class Sides(NamedTuple):
    a: OwnSide
    b: Side
    notes: list[str]


@contextmanager
def opened_sides(a: Model, b: Model | None, options: DiffOptions) -> Iterator[Sides]:
    """Yield the two sides. B may run in another process, which ends with the `with`."""
    with _Chooser(options) as chooser:
        a, b = (a, b) if b is None else chooser.aligned(a, b)
        own = chooser.own(a, b)
        yield Sides(own, chooser.other(own, b), chooser.notes)


class _Chooser(ExitStack):
    def __init__(self, options: DiffOptions) -> None:
        super().__init__()
        self.options = options
        self.notes: list[str] = []

    def aligned(self, a: Model, b: Model) -> tuple[Model, Model]:
        """Return the two with their stored values under one set of names, where training needs that."""
        if not (a.is_checkpoint or b.is_checkpoint):
            return a, b
        from pirtool.translator.editing.renaming import renamed
        from pirtool.verifier.diff.stored_values import stored_names, without_lone_copies

        if names := stored_names(a, b):
            theirs, ours = next(iter(names.items()))
            self.notes.append(
                f"stored values are paired by their use where the names differ: {ours} is {theirs}"
            )
        b = renamed(b, names)
        return without_lone_copies(a, b), without_lone_copies(b, a)

    def own(self, model: Model, lender: Model | None) -> OwnSide:
        side = OwnSide(self._borrowing(model, lender), model.source, self.options.run)
        if self.options.prove:
            if missing := side.model.missing_weights():
                self.notes.append(
                    f"{len(missing)} parameters of {model.source} have no values, so they count by name"
                )
            return side
        if self.options.random_params and (missing := side.model.missing_weights()):
            self.notes.append(f"{len(missing)} parameters of {model.source} have random values")
            run = self.options.run
            side = side.with_weights(
                random_weights(side.pir, missing, run.seed, run.max_memory, side.model.weights)
            )
        side.model.require_weights("name their file with --params, or pass --random-params")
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

    def other(self, a: OwnSide, b: Model | None) -> Side:
        options = self.options
        if options.runtime and (options.paddle or options.expected):
            raise InputError("--runtime takes the place of --paddle and of --expected")
        if options.expected is not None:
            if b is not None or options.paddle:
                raise InputError("--expected takes the place of a second program and of --paddle")
            if not options.feeds and a.model.input_types():
                raise InputError("--expected needs --feed: the inputs that the outputs were recorded with")
            if len(options.feeds) > 1:
                raise InputError("--expected holds the outputs of one run, so it goes with one --feed")
            return RecordedSide(options.expected, a.model)
        side = self._running(a, self.own(b, a.model) if b else None)
        side.input_names = matched_inputs(a.model, b) if b else {}
        return side

    def _running(self, a: OwnSide, b: OwnSide | None) -> RunningSide:
        options = self.options
        if not (options.runtime or options.paddle):
            return self._as_its_caller_sees_it(a, b or self._translation(a))
        model = b.model if b else self._translation(a).model if options.target else None
        if options.paddle:
            from pirtool.verifier.diff.paddle_side import PaddleSide

            return self.enter_context(PaddleSide(a, model or a.model, options.paddle))
        from pirtool.verifier.diff.runtime_side import RuntimeSide

        return self.enter_context(RuntimeSide(a.model, model, str(options.runtime), options))

    def _as_its_caller_sees_it(self, a: OwnSide, b: OwnSide) -> OwnSide:
        """Return B, with the changes to its outputs undone that its target needs."""
        b.model = sharing_equal_weights(a.model, b.model)
        if self.options.target:
            from pirtool.verifier.runtimes.scalars import with_scalars_restored

            b.model, notes = with_scalars_restored(a.model, b.model, self.options.target)
            self.notes += notes
        return b

    def _translation(self, a: OwnSide) -> OwnSide:
        """Return A's translation as a user would get it: saved, and read again."""
        model, target = a.model, self.options.target
        is_legacy = target_named(target).ir == "legacy" if target else isinstance(model.program, PirProgram)
        whither = f"for {target}" if target else "to the legacy IR" if is_legacy else "to PIR"
        label = f"the translation of {model.source} {whither}"
        reread = parse_model(encode(model.holding(a.pir), "pdmodel" if is_legacy else "json", target), label)
        check_structure(reread)
        return OwnSide(replace(model.holding(reread.program), is_translation=True), label, self.options.run)
