"""What is done for one model: a diff, a translation or a check."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pirtool import _converting
from pirtool._folders.tasks import DiffChoices, Task
from pirtool._folders.tree import weights_of
from pirtool._programs import load, load_sides
from pirtool.translator.formats.frozen_flags import flags_path
from pirtool.translator.formats.output_plan import OutputPlan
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
    return [model, *weights_of(model), flags_path(model)]


def _outcome(report: "DiffReport", choices: DiffChoices, page: Path | None) -> Outcome:
    return replace(
        outcome_of(report), offers=choices.offers, page=page.read_text(encoding="utf-8") if page else None
    )


@dataclass(frozen=True)
class DiffJob(Job):
    def run(self, task: Task) -> Outcome:
        from pirtool._comparing import diff

        a, b = load_sides(task.model, task.other, task.reading(), not task.setting("prove"))
        choices = DiffChoices(task, a.inputs)
        with self._page() as page:
            report = diff(a, b, **choices.keywords, html=page)
            _converting.require_unchanged(a, b)
            return _outcome(report, choices, page)

    def reads(self, task: Task) -> list[Path]:
        return super().reads(task) + (_files_of(task.other) if task.other else [])


@dataclass(frozen=True)
class TranslateJob(Job):
    format: str | None = None
    verify: bool = False
    force: bool = False

    def destination(self, task: Task) -> _converting.Destination:
        target = task.setting("target")
        return _converting.Destination(self.format or _converting.format_read_by(target), target)

    def run(self, task: Task) -> Outcome:
        assert task.other is not None
        where, output = self.destination(task), task.other
        where.check(task.setting("runtime"))
        plan = OutputPlan(task.named_files(), self.force)
        plan.add_program(output)
        program = load(task.model, **task.reading())
        data = b"".join(_converting.encoded(program, where))
        files = _converting.planned_files(program, [data], where.format, output, plan)
        outcome = Outcome("translated", f"wrote {output}", str(task.model), str(output))
        if self.verify:
            choices = DiffChoices(task, program.inputs)
            with self._page() as page:
                keywords = choices.keywords | {"html": page}
                report = _converting.verify(program, data, str(output), where.target, keywords)
                outcome = _outcome(report, choices, page)
        _converting.write(program, {} if outcome.exit_code else files)
        return outcome

    def writes(self, task: Task) -> list[Path]:
        assert task.other is not None
        flags = [flags_path(task.other)] if self.destination(task).format == "pdmodel" else []
        return [task.other, task.other.with_suffix(".pdiparams"), *flags]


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
