"""The side of a diff that a real runtime runs, and the search for the first op that goes wrong in it."""

import tempfile
from bisect import bisect_left
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from pirtool.ops.core.errors import CheckError, InputError, PirtoolError
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.running.runtime import Runtime
from pirtool.translator import progress
from pirtool.translator.export import encode
from pirtool.translator.formats.loading import check_structure, parse_model
from pirtool.translator.formats.pir_json_writer import write_json
from pirtool.translator.formats.saving import weights_paths, write_model
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir
from pirtool.verifier.diff.comparison import Comparison, Tolerance, compare
from pirtool.verifier.diff.options import DiffOptions
from pirtool.verifier.diff.result import DiffReport, Divergence, OpPlace
from pirtool.verifier.diff.runtime_draws import DrawJudge
from pirtool.verifier.executors.execution import Outcome, run_steps
from pirtool.verifier.executors.listing import Entry, listing
from pirtool.verifier.runtimes.known import parse_runtime
from pirtool.verifier.runtimes.prefixes import prefix
from pirtool.verifier.runtimes.process import RuntimeFailed


class RuntimeSide(ExitStack):
    """B in the runtime of `NAME[=PYTHON]`. Use it as a context manager.

    Without B it runs A, or A's translation for that runtime if it does not read A's format.
    """

    def __init__(self, a: Model, b: Model | None, choice: str, options: DiffOptions) -> None:
        super().__init__()
        if options.run.steps > 1 or options.curves or not a.output_names():
            raise InputError("a runtime does not train; --paddle PYTHON runs the steps in Paddle's executor")
        self.runtime, python = parse_runtime(choice, _format_of(b) if b else None)
        self.input_names: dict[str, str] = {}
        self._notes: dict[str, None] = {}
        self._failed: set[Path] = set()
        self._promised = {name: value.type for name, value in as_pir(a).outputs().items()}
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.model = b or a
        if _format_of(self.model) in self.runtime.formats:
            self._file = own_file(self.model) or self._written(self.model, "model")
        else:
            self.model, self._file = self._translation(a)
        self.label = f"{self.model.source} in {self.runtime.title} ({python})"
        self._worker = self.enter_context(self.runtime.worker(python))
        self._tolerance = replace(options.tolerance, outside=True)
        self._draws = DrawJudge(self.model, self._run_copy, self._difference, options.run.runtime())

    def run(self, feeds: Mapping[str, Array]) -> Outcome:
        with progress.stage(f"running {self.runtime.title}"):
            arrays = self._outputs(self.model, self._file, self._renamed(feeds))
            arrays = self._draws.outputs(self._renamed(feeds)) or arrays
        by_name = self._promised.keys() == arrays.keys()
        for name, promised in zip(arrays, arrays if by_name else self._promised, strict=False):
            if isinstance(type := self._promised[promised], TensorType):
                given, arrays[name] = arrays[name], _conformed(arrays[name], type)
                if (given.dtype, given.shape) != (arrays[name].dtype, arrays[name].shape):
                    found = TensorType(given.dtype.name, given.shape)
                    self._notes[f"{self.runtime.title} gives output '{name}', {type}, as {found}"] = None
        return Outcome(arrays, {})

    def explained(
        self, report: DiffReport, feeds: Mapping[str, Array], tolerance: Tolerance, runtime: Runtime
    ) -> DiffReport:
        """The report with what is particular to the runtime. `feeds` are those that showed a difference."""
        report = replace(report, notes=[*report.notes, *self._notes])
        if note := self._draws.note:  # parts of the program would draw other numbers, so none is blamed
            return replace(report, notes=[*report.notes, note])
        if report.verdict != "different" or not report.trials:
            return report
        title = self.runtime.title
        try:
            with progress.stage(f"looking for the op that goes wrong in {title}"):
                found = self._first_wrong(self._renamed(feeds), tolerance, runtime)
        except PirtoolError as error:
            return replace(report, notes=[*report.notes, f"no op could be blamed: {error}"])
        if found is None:
            note = (
                f"no op could be blamed: {title} failed on the file, but ran a copy of its program"
                if self._file in self._failed
                else f"{title} computes what B says, so the difference lies between the two programs"
            )
            return replace(report, notes=[*report.notes, note])
        entry, fault = found
        place = OpPlace(entry.type, entry.block, entry.index, fault.name)
        return replace(
            report,
            reason=f"{report.reason}; the first op that goes wrong in {title} is {place}",
            first_divergence=Divergence(entry.type, fault.name, place, place, 0, False, fault),
            notes=[*report.notes, f"that op is B's on both sides: run by pirtool, and by {title}"],
        )

    def _first_wrong(
        self, feeds: Mapping[str, Array], tolerance: Tolerance, runtime: Runtime
    ) -> tuple[Entry, Comparison] | None:
        """Bisects on the prefixes of the main block. A branch or a loop counts as one op."""

        @cache
        def fault(entry: Entry) -> Comparison | None:
            part = self.model.holding(prefix(self.model.program, entry.index))
            ours = run_steps(part, feeds, replace(runtime)).outputs
            if not ours:
                return None
            try:
                theirs = self._outputs(part, self._written(part, "part"), feeds)
            except CheckError as error:
                name = next(filter(None, entry.results.values()), entry.type)
                return Comparison(name, "different", str(error), [], "")
            found = (
                compare(name, a, _conformed(b, TensorType(a.dtype.name, a.shape)), tolerance)
                for (name, a), b in reversed(list(zip(ours.items(), theirs.values(), strict=True)))
            )
            return next((each for each in found if each.verdict == "different"), None)

        entries = [entry for entry in listing(self.model.program) if entry.block == 0 and _computes(entry)]
        if not entries or fault(entries[-1]) is None:
            return None
        first = entries[bisect_left(entries, True, key=lambda entry: fault(entry) is not None)]
        return (first, found) if (found := fault(first)) else None

    def _outputs(self, model: Model, file: Path, feeds: Mapping[str, Array]) -> dict[str, Array]:
        try:
            arrays = self._worker.run(file, feeds, self.runtime.name)
        except RuntimeFailed as error:
            self._failed.add(file)
            raise CheckError(str(error)) from None
        if len(arrays) != len(names := model.output_names()):
            raise CheckError(f"{self.runtime.title} gave {len(arrays)} outputs for {len(names)} fetches")
        return dict(zip(names, arrays, strict=True))

    def _run_copy(self, model: Model, feeds: Mapping[str, Array]) -> list[Array]:
        return list(self._outputs(model, self._written(model, "copy"), feeds).values())

    def _difference(self, theirs: list[Array], ours: list[Array]) -> str | None:
        for name, a, b in zip(self.model.output_names(), ours, theirs, strict=True):
            found = compare(name, a, _conformed(b, TensorType(a.dtype.name, a.shape)), self._tolerance)
            if found.verdict == "different":
                return f"output '{name}' differs: {found.reason}"
        return None

    def _renamed(self, feeds: Mapping[str, Array]) -> dict[str, Array]:
        return {self.input_names.get(name, name): array for name, array in feeds.items()}

    def _translation(self, model: Model) -> tuple[Model, Path]:
        data = encode(model, self.runtime.formats[0], self.runtime.target)
        reread = parse_model(data, f"the translation of {model.source}")
        check_structure(reread)
        translated = model.holding(reread.program)
        return translated, self._written(translated, "model", data)

    def _written(self, model: Model, stem: str, data: bytes | None = None) -> Path:
        return write_as_it_is(model, self._folder / stem, data)


def write_as_it_is(model: Model, stem: Path, data: bytes | None = None) -> Path:
    """Write a model with no target's rewrites, which could mend the very op that is in question."""
    if data is None:
        program = model.program
        data = (
            write_json(program, model.is_checkpoint)
            if isinstance(program, PirProgram)
            else encode(model, "pdmodel")
        )
    path = stem.with_suffix(f".{_format_of(model)}")
    write_model(model, data, path, force=True)
    return path


def _format_of(model: Model) -> str:
    return "pdmodel" if isinstance(model.program, LegacyProgram) else "json"


def own_file(model: Model) -> Path | None:
    """The file that the model came from, if a runtime that is given it reads this very model."""
    if not (model.is_as_read and model.files and model.files[0].suffix == f".{_format_of(model)}"):
        return None
    return model.files[0] if list(model.files[1:]) == weights_paths(model, model.files[0]) else None


def _computes(entry: Entry) -> bool:
    return not entry.type.startswith("builtin.") and entry.type not in ("pd_op.full", "pd_op.full_int_array")


def _conformed(array: Array, type: TensorType) -> Array:
    """A runtime may give a scalar the shape [1], and hold numbers in a wider dtype."""
    if array.shape == (1,) and not type.rank:
        array = array.reshape(())
    if array.dtype.name != type.dtype and np.can_cast(type.dtype, array.dtype):
        with np.errstate(all="ignore"):
            narrowed = array.astype(type.dtype)
        if array.dtype.kind == narrowed.dtype.kind == "f" or np.array_equal(narrowed, array):
            return narrowed
    return array
