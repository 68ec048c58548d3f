"""pirtool check"""

from pathlib import Path

import click

from pirtool.cli import options
from pirtool.cli.terminal import say


@click.command()
@click.argument("prog", type=options.PATH)
@click.option("--target", metavar="3.N", help="Also say whether the file will load in this Paddle release.")
@click.option("--strict", is_flag=True, help="Fail on stale declared types in Paddle's own files too.")
@options.reading
def check(
    prog: Path, target: str | None, strict: bool, params: Path | None, ignore_attrs: tuple[str, ...]
) -> None:
    """Check a program's structure, shapes and dtypes.

    It reports every fault that it finds, and needs no weights.

    \b
    Examples:
      pirtool check model.pdmodel
      pirtool check inference.json --target 3.0
    """
    import pirtool

    report = pirtool.check(prog, params=params, target=target, strict=strict, ignore_attrs=ignore_attrs)
    say((f"error: {report.source}: {problem}" for problem in report.problems), to_stderr=True)
    if report.ok:
        say(
            f"OK: {report.source}: {report.ops:,} ops"
            + (f", and it loads in Paddle {target}" if target else "")
        )
    else:
        headline = "COULD NOT CHECK" if report.exit_code == 3 else "FAILED"
        say(f"{headline}: {report.source}: {len(report.problems)} problem{'s' * (len(report.problems) > 1)}")
    raise click.exceptions.Exit(report.exit_code)
