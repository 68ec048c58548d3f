"""pirtool translate"""

from functools import partial
from pathlib import Path

import click

from pirtool.cli import options


@click.command()
@click.argument("prog", type=options.PATH)
@options.writing
@click.option(
    "--verify", is_flag=True, help="Diff the result against its source, and write it only if they agree."
)
@click.option(
    "--feed", type=options.PATH, metavar="IN.npz", help="With --verify: the inputs. Default: generated."
)
@options.reading
@options.folders
def translate(
    prog: Path,
    output: Path | None,
    format: str | None,
    target: str | None,
    force: bool,
    verify: bool,
    feed: Path | None,
    params: Path | None,
    ignore_attrs: tuple[str, ...],
    whole_folder: bool,
    jobs: int,
    shard: tuple[int, int] | None,
) -> None:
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

    if not whole_folder:
        options.refuse_with("without --all", shard=shard)
        options.refuse_with("without --verify", feed=feed and not verify)
        options.check_paths([options.unless_printed(output)], [feed])
        where = results.destination(output, format, target, force)
        program = load(prog, params=params, ignore_attrs=ignore_attrs)
        results.deliver(program, output, where, program if verify else None, feed)
        return

    from pirtool import _folders
    from pirtool.translator.export import check_target
    from pirtool.verifier.diff.result import EXIT_CODES

    options.refuse_with("with --all", params=params, feed=feed)
    if output is None:
        raise click.UsageError("--all needs -o, the folder to write to")
    where = _converting.Destination(format or "json", target, force)
    check_target(where.format, target)
    outputs = _converting.output_paths(
        _folders.find_models(prog, leave_out=output), prog, output, where.format
    )
    job = partial(
        _converting.translate_one,
        outputs=outputs,
        destination=where,
        verified=verify,
        ignore_attrs=ignore_attrs,
    )
    reports = _folders.for_each(_folders.shard_of(list(outputs), shard), job, jobs)
    done = results.say_each(reports, "same" if verify else "translated")
    raise click.exceptions.Exit(EXIT_CODES[_folders.overall(done)])
