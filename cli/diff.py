"""pirtool diff"""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pirtool.cli import options
from pirtool.cli.terminal import say, say_bytes

if TYPE_CHECKING:
    from pirtool.verifier.diff.result import DiffReport


@click.command()
@click.argument("a", type=options.PATH)
@click.argument("b", type=options.PATH, required=False)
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
@click.option("--expected", type=options.PATH, metavar="OUT.npz", help="Compare A with recorded outputs.")
@click.option("--paddle", metavar="PYTHON", help="Run B, or else A itself, in this Python's real Paddle.")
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
@click.option(
    "--json", "json_file", type=options.PATH, metavar="FILE", help="Write the report as JSON; - prints it."
)
@click.option("--junit", type=options.PATH, metavar="FILE", help="Write the report as JUnit XML.")
@click.option("--html", type=options.PATH, metavar="FILE", help="Write the report as one HTML page.")
@options.running
@options.reading
@options.folders
def diff(
    a: Path,
    b: Path | None,
    json_file: Path | None,
    junit: Path | None,
    whole_folder: bool,
    jobs: int,
    shard: tuple[int, int] | None,
    **keywords: Any,
) -> None:
    """Run two programs on the same inputs, and compare.

    Without B, A is compared with its own translation, after a save and reload. Exits 0 if they
    agree, 1 if they differ, and 3 if that could not be checked. --params and --written-by are
    about A. B shares A's weights if it has none.

    \b
    Examples:
      pirtool diff model.pdmodel
      pirtool diff model.pdmodel model.json --isolate --html report.html
      pirtool diff --all models -j 4 --junit report.xml
    """
    import pirtool
    from pirtool import _converting, _folders
    from pirtool.translator.formats.output_plan import OutputPlan
    from pirtool.verifier.diff.result import EXIT_CODES
    from pirtool.verifier.reports.wording import report_lines

    reading = options.how_to_read(keywords)
    read = [path for path in (a, b, *keywords["feeds"], reading["params"], keywords["expected"]) if path]
    plan = OutputPlan(read)
    plan.add_files(
        *map(options.unless_printed, (json_file, junit)), keywords["html"], keywords["save_inputs"]
    )
    for name in ("a.yaml", "a.pir", "b.yaml", "b.pir", "inputs.npz") if keywords["repro"] else ():
        plan.reserve(keywords["repro"] / name)
    is_quiet = "-" in (str(json_file), str(junit))
    if str(json_file) == str(junit) == "-":
        raise click.UsageError("only one of --json and --junit can be printed")
    if whole_folder:
        from pirtool.cli.results import say_each

        single = {name: keywords[name] for name in ("expected", "html", "repro", "save_inputs")}
        options.refuse_with("with --all", params=reading["params"], feed=keywords["feeds"], **single)
        if b is not None:
            raise click.UsageError("--all takes one folder")
        models = _folders.shard_of(_folders.find_models(a), shard)
        running = _folders.for_each(
            models, partial(_folders.diff_one, reading=reading, keywords=options.chosen_only(keywords)), jobs
        )
        reports = list(running) if is_quiet else say_each(running)
        _write_reports(reports, _folder_json(reports), json_file, junit, models)
        raise click.exceptions.Exit(EXIT_CODES[_folders.overall(reports)])

    options.refuse_with("without --all", shard=shard)
    try:
        first = pirtool.load(a, **reading)
        second = pirtool.load(b, ignore_attrs=reading["ignore_attrs"]) if b else None
        read += [file for program in filter(None, (first, second)) for file in program._model.files]
        report = pirtool.diff(first, second, **_converting.one_feed(options.chosen_only(keywords)))
        _converting.require_unchanged(first, second)
    except pirtool.PirtoolError as error:
        # This is a verdict too, and CI must not find an older report in its place.
        report = _folders.failure_report(str(a), str(b or ""), error)
        _write_reports([report], report.to_json(), json_file, junit, read)
        if keywords["html"] is not None:
            _write_failure_page(report, keywords["html"], read)
        raise
    _write_reports([report], report.to_json(), json_file, junit, read)
    say(report_lines(report), to_stderr=is_quiet)
    raise click.exceptions.Exit(report.exit_code)


def _folder_json(reports: Sequence["DiffReport"]) -> dict[str, Any]:
    from pirtool._folders import overall
    from pirtool.verifier.diff.result import EXIT_CODES, REPORT_VERSION

    counts = Counter(report.verdict for report in reports)
    return {
        "version": REPORT_VERSION,
        "verdict": overall(reports),
        "summary": {verdict: counts[verdict] for verdict in EXIT_CODES},
        "models": [report.to_json() for report in reports],
    }


def _write_reports(
    reports: Sequence["DiffReport"],
    document: dict[str, Any],
    json_file: Path | None,
    junit: Path | None,
    read: Sequence[Path],
) -> None:
    from pirtool.translator.formats.atomic import refuse_to_overwrite, write_files

    files = {}
    if json_file is not None:
        files[json_file] = [(json.dumps(document, indent=2) + "\n").encode()]
    if junit is not None:
        from pirtool.verifier.reports.junit import junit_xml

        files[junit] = [junit_xml(reports)]
    for data in files.pop(Path("-"), ()):
        say_bytes(data)
    for path in files:
        refuse_to_overwrite(path, read)
    write_files(files)


def _write_failure_page(report: "DiffReport", path: Path, read: Sequence[Path]) -> None:
    from pirtool.ops.core.errors import PirtoolError
    from pirtool.translator.formats.atomic import refuse_to_overwrite, write_files
    from pirtool.verifier.reports.html_page import failure_page

    # The error to tell is the one that stopped the diff, which may be about this very file.
    with suppress(PirtoolError):
        refuse_to_overwrite(path, read)
        write_files({path: [failure_page(report).encode(errors="replace")]})
