"""pirtool translate"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import click

from pirtool.cli import options


@click.command()
@click.argument("prog", type=options.PATH)
@options.writing
@options.verifying
@options.reading
@options.folders
@click.option(
    "--follow-links", is_flag=True, help="With --all: also copy files that links bring in from outside."
)
def translate(prog: Path, **given: Any) -> None:
    """Translate between the legacy IR and PIR.

    OUT ends in .json (Paddle 3), .pdmodel (Paddle 2), .yaml (legacy short form) or .pir (PIR text).
    The weights go to OUT's stem + .pdiparams.

    \b
    Examples:
      pirtool translate prog.json
      pirtool translate model.pdmodel -o model.json --verify
      pirtool translate inference.json -o old/model.pdmodel
      pirtool translate --all models -o converted --verify -j 4 --html report
    """
    from pirtool import load
    from pirtool.cli import results

    reading, verification = options.how_to_read(given), options.how_to_verify(given)
    if (chosen := options.folder_choices(given))["all"]:
        _translate_folder(prog, chosen, given, reading, verification)
    options.refuse_with("without --all", follow_links=given["follow_links"])
    delivery = results.Delivery(given, verification)
    program = load(prog, **reading)
    delivery.deliver(program, program)


def _translate_folder(
    folder: Path,
    chosen: dict[str, Any],
    given: dict[str, Any],
    reading: dict[str, Any],
    verification: dict[str, Any] | None,
) -> NoReturn:
    from pirtool._converting import Destination, format_read_by
    from pirtool._folders.jobs import TranslateJob
    from pirtool._folders.runs import Run
    from pirtool.cli.folders import run_folder
    from pirtool.cli.results import is_printed
    from pirtool.verifier.reports.outcome import Outcome

    output, format, target = given["output"], given["format"], given["target"]
    if is_printed(output):
        raise click.UsageError("--all needs -o, the folder to write to")
    Destination(format or format_read_by(target), target).check(
        None if chosen["settings"] else (verification or {}).get("runtime")
    )
    defaults = reading | (verification or {}) | {"target": target}

    def start(run: Run) -> Iterator[Outcome]:
        into = run.output_folder(output, given["force"])
        job = TranslateJob(bool(chosen["html"]), format, verification is not None, output=into)
        return run.translations(job, folder, given["follow_links"])

    run_folder(start, "translated" if verification is None else "same", [folder], chosen, defaults)
