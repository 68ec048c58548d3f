"""pirtool opt"""

from pathlib import Path
from typing import Any

import click

from pirtool.cli import options
from pirtool.cli.terminal import tell


@click.command()
@click.argument("prog", type=options.PATH)
@click.option(
    "--pass",
    "passes",
    multiple=True,
    required=True,
    metavar="NAME",
    help="A pass to run. Repeat it, or give a,b,c.",
)
@click.option("--keep", multiple=True, metavar="OP", help="Exempt this op from decompose.")
@options.verifying
@options.writing
@options.reading
def opt(prog: Path, passes: tuple[str, ...], keep: tuple[str, ...], **given: Any) -> None:
    """Run passes on a program, in PIR.

    \b
    Passes:
      dce           remove ops whose results are not used
      cse           merge ops that compute the same
      fold          compute constant expressions now
      fold-weights  fold batch norms, scales and biases into the layer before them
      decompose     rewrite fused, composite and gradient ops into primitives
      fuse-add-act  fuse an add with an activation, and their gradient ops

    \b
    Example:
      pirtool opt model.json --pass fold --pass cse --pass dce --verify -o small.json
    """
    import pirtool
    from pirtool.cli import results

    delivery = results.Delivery(given, options.how_to_verify(given))
    source = pirtool.load(prog, **options.how_to_read(given))
    before = pirtool.translate(source)
    after = pirtool.optimize(before, [name for listed in passes for name in listed.split(",")], keep=keep)
    tell(results.size_change(before, after))
    delivery.deliver(after, source)
