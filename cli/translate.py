"""pirtool translate"""

from functools import partial
from pathlib import Path
from typing import Any

import click

from pirtool.cli import options


@click.command()
@click.argument("prog", type=options.PATH)
@options.writing
@options.verifying
@options.reading
@options.folders
def translate(prog: Path, whole_folder: bool, jobs: int, shard: tuple[int, int] | None, **given: Any) -> None:
    """Translate between the legacy IR and PIR.

    OUT ends in .json (Paddle 3), .pdmodel (Paddle 2), .yaml (legacy short form) or .pir (PIR text).
    The weights go to OUT's stem + .pdiparams.

    \b
    Examples:
      pirtool translate prog.json
      pirtool translate model.pdmodel -o model.json --verify
      pirtool translate inference.json -o old/model.pdmodel
      pirtool translate --all models -o converted -j 4
    """
    from pirtool import _converting, load
    from pirtool.cli import results

    reading, verification = options.how_to_read(given), options.how_to_verify(given)
    output, verify = given["output"], verification is not None
    if not whole_folder:
        options.refuse_with("without --all", shard=shard)
        delivery = results.Delivery(given, verification)
        program = load(prog, **reading)
        delivery.deliver(program, program)
        return

    from pirtool import _folders
    from pirtool.verifier.diff.result import EXIT_CODES

    options.refuse_with("with --all", params=reading["params"], **(verification or {}))
    if output is None:
        raise click.UsageError("--all needs -o, the folder to write to")
    where = _converting.Destination(
        given["format"] or _converting.format_read_by(given["target"]), given["target"], given["force"]
    )
    where.check()
    outputs = _converting.output_paths(
        _folders.find_models(prog, leave_out=output), prog, output, where.format
    )
    job = partial(
        _converting.translate_one,
        outputs=outputs,
        destination=where,
        verified=verify,
        reading=reading,
    )
    reports = _folders.for_each(_folders.shard_of(list(outputs), shard), job, jobs)
    done = results.say_each(reports, "same" if verify else "translated")
    raise click.exceptions.Exit(EXIT_CODES[_folders.overall(done)])
