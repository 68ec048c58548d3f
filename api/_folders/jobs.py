"""What is done for one model: a diff, a translation or a check."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pirtool import _converting
from pirtool._folders.outputs import OutputFolder
from pirtool._folders.tasks import DiffChoices, Task
from pirtool._folders.tree import weights_of
from pirtool._programs import Program, load, load_sides
from pirtool.ops.core.errors import PirtoolError, warn
from pirtool.translator.formats.frozen_flags import flags_path
from pirtool.translator.formats.listings import listing
from pirtool.translator.formats.loading import read_model
from pirtool.translator.formats.output_plan import OutputPlan
from pirtool.translator.formats.recognition import WEIGHTS_SUFFIXES
from pirtool.verifier.reports.outcome import Outcome, outcome_of

if TYPE_CHECKING:
    from pirtool.verifier.diff.result import DiffReport


@dataclass(frozen=True)
class Job:
    with_page: bool = False

    def run(self, task: Task) -> Outcome:
        raise NotImplementedError

    def reads(self, task: Task) -> list[Path]:
        """The files on which the outcome depends, with those that would count if they were there."""
        return [*_files_of(task.model), *task.named_files()]

    def writes(self, task: Task) -> list[Path]:
        return []

    @contextmanager
    def _page(self) -> Iterator[Path | None]:
        if not self.with_page:
            yield None
            return
        with tempfile.TemporaryDirectory(prefix="pirtool-") as folder:
            yield Path(folder, "page.html")


def _files_of(model: Path) -> list[Path]:
    files = listing(model.parent)
    weights = weights_of(model) or [*files.stray_checkpoints, *files.stray_weights]
    return [model, *dict.fromkeys([*weights, *map(model.with_suffix, WEIGHTS_SUFFIXES)]), flags_path(model)]


def _outcome(report: "DiffReport", choices: DiffChoices, page: Path | None) -> Outcome:
    return replace(
        outcome_of(report), offers=choices.offers, page=page.read_text(encoding="utf-8") if page else None
    )


def _lacking_weights(a: Program, b: Program) -> Program | None:
    """Return the one of two models that could run only on the weights of the other."""
    for one, other in ((a, b), (b, a)):
        if not (one.has_weights or one._model.unfetched) and (other._model.weights or other._model.unfetched):
            return one
    return None


@dataclass(frozen=True)
class DiffJob(Job):
    def run(self, task: Task) -> Outcome:
        from pirtool._comparing import diff

        a, b = load_sides(task.model, task.other, task.reading(), not task.setting("prove"))
        if b is not None and (bare := _lacking_weights(a, b)):
            reason = f"{bare._model.source} has no weights, and the other model has"
            return Outcome("different", reason, str(task.model), str(task.other))
        choices = DiffChoices(task, a.inputs)
        with self._page() as page:
            report = diff(a, b, **choices.keywords, html=page)
            _converting.require_unchanged(a, b)
            return _outcome(report, choices, page)

    def reads(self, task: Task) -> list[Path]:
        return super().reads(task) + (_files_of(task.other) if task.other else [])


def _is_ruined(program: Path) -> bool:
    try:
        read_model(program)
    except PirtoolError as error:
        return error.exit_code == 2
    return False


@dataclass(frozen=True)
class TranslateJob(Job):
    format: str | None = None
    verify: bool = False
    output: OutputFolder = field(kw_only=True, repr=False)

    def destination(self, task: Task) -> _converting.Destination:
        target = task.setting("target")
        return _converting.Destination(self.format or _converting.format_read_by(target), target)

    def run(self, task: Task) -> Outcome:
        assert task.other is not None
        where, output = self.destination(task), task.other
        where.check(task.setting("runtime"), task.setting("paddle"))
        own = self.output.own_files([*self.writes(task), *task.siblings])
        plan = OutputPlan(task.named_files(), self.output.force, own)
        plan.add_program(output)
        program = load(task.model, **task.reading())
        data = b"".join(_converting.encoded(program, where))
        files = _converting.planned_files(program, [data], where.format, output, plan)
        if output.is_file() and not output.is_symlink() and output.read_bytes() == data:
            own.append(output)
        self._check_replaced(files, own, task)
        outcome = Outcome("translated", f"wrote {output}", str(task.model), str(output))
        if self.verify:
            choices = DiffChoices(task, program.inputs)
            with self._page() as page:
                keywords = choices.keywords | {"html": page}
                report = _converting.verify(program, data, str(output), where.target, keywords)
                outcome = _outcome(report, choices, page)
        _converting.write(program, {} if outcome.exit_code else files)
        if not outcome.exit_code:
            self._tidy(files, [path for path in own if path in task.siblings], task)
        return outcome

    def _check_replaced(self, files: Iterable[Path], own: list[Path], task: Task) -> None:
        for path in files:
            self.output.refuse_links(path, task.model)
            is_ruined = path == task.other and self.output.cache.recall("written", path) and _is_ruined(path)
            if path.exists() and path not in own and not is_ruined:
                self.output.refuse(path, "no earlier run wrote this file as it is")

    def _tidy(self, files: Iterable[Path], outdated: Iterable[Path], task: Task) -> None:
        """Record what was written, and remove the model's earlier translation, which would shadow it."""
        for path in files:
            self.output.cache.note_written(path, task.model)
        for path in outdated:
            path.unlink()
            warn(f"removed {path}, which an earlier run wrote for another format")

    def writes(self, task: Task) -> list[Path]:
        assert task.other is not None
        flags = [flags_path(task.other)] if self.destination(task).format == "pdmodel" else []
        return [task.other, *map(task.other.with_suffix, WEIGHTS_SUFFIXES), *flags]


@dataclass(frozen=True)
class CheckJob(Job):
    strict: bool = False

    def run(self, task: Task) -> Outcome:
        from pirtool._checking import check

        report = check(task.model, target=task.setting("target"), strict=self.strict, **task.reading())
        verdict = {0: "ok", 1: "failed", 3: "unchecked"}[report.exit_code]
        more = f"; and {len(report.problems) - 1} more" if len(report.problems) > 1 else ""
        reason = (
            report.problems[0] + more if report.problems else f"{report.ops:,} op{'s' * (report.ops != 1)}"
        )
        fields = {"ops": report.ops, "problems": report.problems, "target": task.setting("target")}
        return Outcome(verdict, reason, report.source, lines=report.problems, fields=fields)
