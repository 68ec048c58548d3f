"""pirtool check"""

from pathlib import Path
from typing import Any

import click

from pirtool.cli import options
from pirtool.cli.terminal import say


@click.command()
@click.argument("prog", type=options.PATH)
@click.option(
    "--target",
    metavar="NAME",
    help="Also say whether the file, as it is, runs there: 2.6, 3.0 to 3.3, openvino, lite, fastdeploy "
    "or paddle2onnx.",
)
@click.option("--strict", is_flag=True, help="Fail on stale declared types in Paddle's own files too.")
@options.reading
@options.folders
@options.forcing
def check(prog: Path, target: str | None, strict: bool, **given: Any) -> None:
    """Check a program's structure, shapes and dtypes.

    It reports every fault that it finds, and needs no weights.

    \b
    Examples:
      pirtool check model.pdmodel
      pirtool check inference.json --target 3.0
      pirtool check --all models --junit report.xml
    """
    import pirtool

    reading = options.how_to_read(given)
    if (chosen := options.folder_choices(given))["all"]:
        from pirtool._folders.jobs import CheckJob
        from pirtool.cli.folders import run_folder

        job = CheckJob(strict=strict)
        run_folder(lambda run: run.each(job, prog), "ok", [prog], chosen, reading | {"target": target})
    report = pirtool.check(prog, target=target, strict=strict, **reading)
    say((f"error: {report.source}: {problem}" for problem in report.problems), to_stderr=True)
    if report.ok:
        say(
            f"OK: {report.source}: {report.ops:,} op{'s' * (report.ops != 1)}"
            + (_runs_in(target) if target else "")
        )
    else:
        cannot = f"NOT FOR {target}" if target else "COULD NOT CHECK"
        headline = cannot if report.exit_code == 3 else "FAILED"
        say(f"{headline}: {report.source}: {len(report.problems)} problem{'s' * (len(report.problems) > 1)}")
    raise click.exceptions.Exit(report.exit_code)


def _runs_in(target: str) -> str:
    return f", and it loads in Paddle {target}" if target[0].isdigit() else f", and {target} runs all of them"
