"""The files that a diff can leave behind: its inputs, a small reproduction, and the HTML page."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pirtool.ops.core.errors import PirtoolError
from pirtool.translator.export import encode
from pirtool.translator.formats.atomic import Content, write_files
from pirtool.translator.formats.npz import write_npz
from pirtool.translator.formats.output_plan import OutputPlan
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.verifier.diff.options import DiffOptions, Given
from pirtool.verifier.diff.repro import extract
from pirtool.verifier.diff.result import DiffReport
from pirtool.verifier.diff.whole import Diff, run_diff
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.reports.html_page import html_page


def write_artifacts(
    diff: Diff,
    report: DiffReport,
    also_read: Sequence[Path],
    html: Path | None,
    repro: Path | None,
    inputs: Path | None,
) -> DiffReport:
    """Write those that are asked for, and return the report with a note on the reproduction."""
    files: dict[Path, Content] = {}
    if inputs is not None:
        files[inputs] = partial(write_npz, arrays=diff.trials.feeds)
    if repro is not None and report.verdict == "different":
        report = replace(report, notes=[*report.notes, _add_repro(diff, repro, files)])
    if html is not None:
        files[html] = [html_page(diff, report).encode(errors="replace")]
    models = [side.model for side in (diff.a, diff.b) if isinstance(side, OwnSide)]
    plan = OutputPlan([*also_read, *(file for model in models for file in model.files)])
    for path in files:
        is_program = path not in (html, inputs) and path.suffix != ".npz"
        (plan.add_program if is_program else plan.add_files)(path)
    write_files(files)
    return report


def _add_repro(diff: Diff, folder: Path, files: dict[Path, Content]) -> str:
    """A reproduction is written only once it is seen to fail alone."""
    if not isinstance(diff.b, OwnSide) or diff.trace.first is None:
        return "no reproduction was written, since no op was found to differ"
    try:
        repro = extract((diff.a.model, diff.b.model), diff.runs, diff.pairs, diff.trace.first)
        options = DiffOptions(
            [Given(repro.feeds, "the reproduction")], tolerance=diff.options.tolerance, run=diff.options.run
        )
        if run_diff(repro.a, repro.b, options)[1].verdict != "different":
            return "no reproduction was written, since the op agrees when it runs alone; try --isolate"
        programs = dict(
            _program_file(folder, name, model) for name, model in (("a", repro.a), ("b", repro.b))
        )
    except PirtoolError as error:
        return f"no reproduction was written: {error}"
    files |= {path: [data] for path, data in programs.items()}
    files[folder / "inputs.npz"] = partial(write_npz, arrays=repro.feeds)
    return "to reproduce: " + shlex.join(
        ["pirtool", "diff", *map(str, programs), "--feed", str(folder / "inputs.npz")]
    )


def _program_file(folder: Path, name: str, model: Model) -> tuple[Path, bytes]:
    format = "yaml" if isinstance(model.program, LegacyProgram) else "pir"
    return folder / f"{name}.{format}", encode(model, format)
