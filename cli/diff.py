"""pirtool diff"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from pirtool.cli import options
from pirtool.cli.terminal import say

if TYPE_CHECKING:
    from pirtool import DiffReport

_REPRO_FILES = ("a.yaml", "a.pir", "b.yaml", "b.pir", "inputs.npz")


@click.command()
@click.argument("a", type=options.PATH)
@click.argument("b", type=options.PATH, required=False)
@click.option(
    "--prove",
    is_flag=True,
    help="Proof only: run nothing, and need no weights. Exit 0 if proved, else 3 with the regions left.",
)
@options.comparing
@options.seeding
@click.option(
    "--trials",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many sets of inputs to generate. Default: by size and coverage.",
)
@click.option(
    "--random-params", is_flag=True, help="Give parameters that have no weights seeded random ones."
)
@click.option(
    "--expected",
    type=options.PATH,
    metavar="OUT.npz",
    help="Compare A with recorded outputs, or with the values that it should update to.",
)
@click.option(
    "--target",
    metavar="NAME",
    help="B is written for this runtime: accept the changes that it needs. Without B, translate A for it.",
)
@click.option(
    "--grad-order",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Compare derivatives up to order N too.",
)
@click.option(
    "--isolate", is_flag=True, help="Give each op the same inputs on both sides, to rule out rounding."
)
@click.option("--require-coverage", is_flag=True, help="Exit 3 if an arm or a loop body never ran.")
@click.option(
    "--repro",
    type=options.PATH,
    metavar="DIR",
    help="Write the first wrong op as a tiny program that fails alone.",
)
@click.option(
    "--save-inputs",
    type=options.PATH,
    metavar="FILE",
    help="Save the inputs that showed a difference, or the first.",
)
@options.running
@options.reading
@options.folders
@options.forcing
def diff(a: Path, b: Path | None, **keywords: Any) -> None:
    """Run two programs on the same inputs, and compare.

    Without B, A is compared with its own translation, after a save and reload. Exits 0 if they
    agree, 1 if they differ, and 3 if that could not be checked. --params and --written-by are
    about A. B shares A's weights if it has none.

    \b
    Examples:
      pirtool diff model.pdmodel
      pirtool diff model.pdmodel model.json --isolate --html report.html
      pirtool diff --all models converted -j 4 --junit report.xml
    """
    reading, chosen = options.how_to_read(keywords), options.folder_choices(keywords, reports_alone=True)
    del keywords["force"]
    (_diff_folders if chosen["all"] else _diff_one)(a, b, reading, chosen, options.chosen_only(keywords))


def _diff_folders(
    a: Path, b: Path | None, reading: dict[str, Any], chosen: dict[str, Any], keywords: dict[str, Any]
) -> NoReturn:
    from pirtool._folders.jobs import DiffJob
    from pirtool.cli.folders import run_folder

    options.refuse_with(
        "with --all", **{name: keywords.get(name) for name in ("expected", "repro", "save_inputs")}
    )
    job = DiffJob(bool(chosen["html"]))
    run_folder(
        lambda run: run.pairs(job, a, b) if b else run.each(job, a),
        "same",
        [a, b] if b else [a],
        chosen,
        reading | keywords,
    )


def _diff_one(
    a: Path, b: Path | None, reading: dict[str, Any], chosen: dict[str, Any], keywords: dict[str, Any]
) -> NoReturn:
    import time

    import pirtool
    from pirtool import _converting
    from pirtool._programs import files_of, load_sides
    from pirtool.cli.reports import UNFINISHED, ReportFiles
    from pirtool.verifier.reports.outcome import failure_verdict, report_on_one
    from pirtool.verifier.reports.wording import report_lines

    began = time.perf_counter()
    read = [a, b, *keywords.get("feeds", ()), reading["params"], keywords.get("expected")]
    files = ReportFiles(chosen, read)
    files.plan.add_files(keywords.get("save_inputs"))
    for name in _REPRO_FILES if "repro" in keywords else ():
        files.plan.reserve(keywords["repro"] / name)
    unfinished = pirtool.DiffReport("unchecked", UNFINISHED, str(a), str(b or ""))
    files.replace_older(report_on_one(unfinished, 0), lambda: _failure_page(unfinished))
    try:
        first, second = load_sides(a, b, reading, needs_weights=not keywords["prove"])
        files.plan.add_inputs(files_of(first, second))
        report = pirtool.diff(first, second, html=chosen["html"], **keywords)
        _converting.require_unchanged(first, second)
    except pirtool.PirtoolError as error:
        # This is a verdict too, and CI must not find an older report in its place.
        report = pirtool.DiffReport(
            failure_verdict(error), " ".join(str(error).split()), str(a), str(b or "")
        )
        files.write_after_failure(report_on_one(report, time.perf_counter() - began), _failure_page(report))
        raise
    files.write(report_on_one(report, time.perf_counter() - began))
    say(report_lines(report), to_stderr=files.is_printed)
    raise click.exceptions.Exit(report.exit_code)


def _failure_page(report: "DiffReport") -> str:
    from pirtool.verifier.reports.html_page import failure_page

    return failure_page(report)
