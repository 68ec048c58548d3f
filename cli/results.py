"""Delivers a program, or the reports on a folder of them."""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pirtool import _converting
from pirtool._programs import Program
from pirtool.cli.terminal import say, say_bytes, tell
from pirtool.translator.formats.saving import format_for

if TYPE_CHECKING:
    from pirtool.verifier.diff.result import DiffReport


def is_printed(output: Path | None) -> bool:
    return output is None or str(output) == "-"


def destination(
    output: Path | None, format: str | None, target: str | None, force: bool
) -> _converting.Destination:
    if output is not None and not is_printed(output):
        return _converting.Destination(format_for(output, format), target, force)
    if format == "pdmodel" and sys.stdout.isatty():
        raise click.UsageError("a .pdmodel is binary; write it with -o")
    return _converting.Destination(format or ("json" if target else "pir"), target, force)


def deliver(
    program: Program,
    output: Path | None,
    where: _converting.Destination,
    verify_against: Program | None = None,
    feed: Path | None = None,
) -> None:
    """Print or write a program. One that fails its verification is not delivered."""
    data = _converting.encoded(program, where)
    if verify_against is not None:
        from pirtool.verifier.reports.wording import report_lines

        report = _converting.verify(verify_against, data, str(output or "the result"), feed)
        if report.exit_code:
            say(report_lines(report), to_stderr=True)
            tell("error: the result is not verified, so nothing was written")
            raise click.exceptions.Exit(report.exit_code)
        notes = "".join(f"; {note}" for note in report.notes)
        tell(f"verified: {report.reason}{notes}")
        if not all(coverage.complete for coverage in report.coverage.values()):
            tell("warning: an arm or a loop body never ran, so is not verified; `pirtool diff` says which")
    if output is None or is_printed(output):
        say_bytes(data)
        if where.format != "pir" and program._model.weights:
            tell("warning: a printed program has no weights; -o writes them too")
    else:
        was_there = output.is_file()
        _converting.write(program, data, output, where)
        tell(f"wrote {output}" + ", in place of the file that was there" * was_there)


def say_each(reports: Iterable["DiffReport"], word_for_same: str = "same") -> list["DiffReport"]:
    """One line for each model as it is done, and then the counts."""
    words = {
        "same": word_for_same,
        "different": "different",
        "unchecked": "unchecked",
        "unreadable": "unreadable",
    }
    done = []
    for report in reports:
        done.append(report)
        where = f"; first at {report.first_divergence.b}" if report.first_divergence else ""
        say(f"{words[report.verdict]:<11}{report.a}: {report.reason.removeprefix(report.a + ': ')}{where}")
        say((f"warning: {note}" for note in report.notes), to_stderr=True)
    counts = Counter(report.verdict for report in done)
    say(f"{len(done)} models: " + ", ".join(f"{counts[verdict]} {word}" for verdict, word in words.items()))
    return done
