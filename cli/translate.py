"""pirtool translate"""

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
    from pirtool.cli.folders import run_folder
    from pirtool.cli.results import is_printed

    output, format, target = given["output"], given["format"], given["target"]
    if is_printed(output):
        raise click.UsageError("--all needs -o, the folder to write to")
    Destination(format or format_read_by(target), target).check(
        None if chosen["settings"] else (verification or {}).get("runtime")
    )
    job = TranslateJob(bool(chosen["html"]), format, verification is not None, given["force"])
    defaults = reading | (verification or {}) | {"target": target}
    good = "same" if job.verify else "translated"
    run_folder(lambda run: run.translations(job, folder, output), good, folder, chosen, defaults)
