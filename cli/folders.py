"""`--all`: what translate, check and diff share when they take a whole folder."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import click

from pirtool._folders.runs import Run
from pirtool.cli import options
from pirtool.cli.reports import UNFINISHED, ReportFiles
from pirtool.cli.terminal import say
from pirtool.ops.core.errors import PirtoolError
from pirtool.verifier.reports.outcome import FolderReport, Outcome, failure_verdict


def run_folder(
    start: Callable[[Run], Iterable[Outcome]],
    good: str,
    folders: Sequence[Path],
    chosen: Mapping[str, Any],
    defaults: Mapping[str, Any],
) -> NoReturn:
    """`chosen` has the values of `options.folders`, and `defaults` what holds for every model."""
    options.refuse_with("with --all; the settings file can name it for each model", params=defaults["params"])
    command, began = str(click.get_current_context().command.name), time.perf_counter()
    files = ReportFiles(chosen, [chosen["settings"], *defaults.get("feeds", ())], folders)
    folder = folders[0]
    unfinished = Outcome("unchecked", UNFINISHED, str(folder), is_model=False)
    files.replace_older(FolderReport(command, good, [unfinished]))
    how = {name: chosen[name] for name in ("settings", "jobs", "shard", "cache", "redo")}
    run = Run(options.chosen_only(defaults), files.plan, files.paths, **how)
    outcomes = []
    try:
        for outcome in start(run):
            outcomes.append(outcome)
            _say_one(outcome, files.is_printed)
    except PirtoolError as error:
        # This is a verdict too, and CI must not find an older report in its place.
        stop = Outcome(failure_verdict(error), str(error), str(folder), is_model=False)
        files.write_after_failure(FolderReport(command, good, [*outcomes, stop]))
        raise
    if {outcome.verdict for outcome in outcomes} == {"skipped"} and not chosen["shard"]:
        outcomes.append(Outcome("unchecked", "every model is skipped", str(folder), is_model=False))
        _say_one(outcomes[-1], files.is_printed)
    report = FolderReport(command, good, outcomes, round(time.perf_counter() - began, 3))
    files.write(report)
    say(report.summary(), files.is_printed)
    raise click.exceptions.Exit(report.exit_code)


def _say_one(outcome: Outcome, to_stderr: bool) -> None:
    reason = outcome.reason.removeprefix(f"{outcome.a}: ") + " (unchanged)" * outcome.reused
    if divergence := outcome.fields.get("first_divergence"):
        reason += "; first at block {block}, op {index} ({op})".format(**divergence["b"])
    if outcome.is_model:
        say(f"{outcome.verdict:<11}{outcome.a}: {reason}", to_stderr)
    else:
        say(f"error: {outcome.a}: {reason}", to_stderr=True)
    say((f"warning: {note}" for note in outcome.notes), to_stderr=True)
