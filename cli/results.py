"""Delivers a program."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pirtool import _converting
from pirtool._programs import Program
from pirtool.cli.terminal import say, say_bytes, tell
from pirtool.translator.formats.atomic import Content
from pirtool.translator.formats.output_plan import OutputPlan
from pirtool.translator.formats.saving import format_for

if TYPE_CHECKING:
    from pirtool.verifier.diff.result import DiffReport


def is_printed(output: Path | None) -> bool:
    return output is None or str(output) == "-"


def size_change(before: Program, after: Program) -> str:
    """Return a line on how many ops and stored values a command has left."""
    ops = [sum(program.op_counts.values()) for program in (before, after)]
    stored = [len(program.parameters) + len(program.state) for program in (before, after)]
    weights = f"; {stored[0]:,} stored tensors before, {stored[1]:,} after" * (stored[0] != stored[1])
    return f"{ops[0]:,} ops before, {ops[1]:,} after{weights}"


class Delivery:
    """Where a program goes. Making one checks the place, so that a slip is told before any work is done."""

    def __init__(self, given: Mapping[str, Any], verification: Mapping[str, Any] | None = None) -> None:
        """`given` has the values of `options.writing`, and `verification` the keywords of a diff."""
        output, format, target = given["output"], given["format"], given["target"]
        self.path: Path | None = None if is_printed(output) else output
        self.plan = OutputPlan((verification or {}).get("feeds", ()), given["force"])
        if self.path is not None:
            self.plan.add_program(self.path)
            format = format_for(self.path, format)
        elif format is None:
            format = _converting.format_read_by(target).replace("pdmodel", "yaml") if target else "pir"
        elif format == "pdmodel" and sys.stdout.isatty():
            raise click.UsageError("a .pdmodel is binary; write it with -o")
        self._where = _converting.Destination(format, target)
        self._where.check(*map((verification or {}).get, ("runtime", "paddle")))
        self._verification = verification

    def deliver(self, program: Program, source: Program, also: Mapping[Path, Content] = {}) -> None:
        """Print or write a program, and write `also`. If its verification fails, nothing is delivered."""
        pieces, format = _converting.encoded(program, self._where), self._where.format
        if self._verification is not None or self.path is None:
            pieces = [data := b"".join(pieces)]
        files = _converting.planned_files(program, pieces, format, self.path, self.plan) if self.path else {}
        if self._verification is not None:
            label = str(self.path or "the result")
            report = _converting.verify(source, data, label, self._where.target, self._verification, program)
            _converting.require_unchanged(source)
            _say_verdict(report, f" {report.b}" * bool(self._verification.keys() & {"runtime", "paddle"}))
        replaced = [path for path in files if path.is_file()]
        _converting.write(program, {**files, **also})
        for path in files:
            tell(f"wrote {path}" + ", in place of the file that was there" * (path in replaced))
        if self.path is None:
            say_bytes(data)
            if self._where.format != "pir" and program.parameters and program.has_weights:
                tell("warning: a printed program has no weights; -o writes them too")


def _say_verdict(report: "DiffReport", where: str) -> None:
    from pirtool.verifier.reports.wording import report_lines

    if report.exit_code:
        say(report_lines(report), to_stderr=True)
        tell("error: the result is not verified, so nothing was written")
        raise click.exceptions.Exit(report.exit_code)
    notes = "".join(f"; {note}" for note in report.notes)
    tell(f"verified{where}: {report.reason}{notes}")
