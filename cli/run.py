"""pirtool run"""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import click

from pirtool.cli import options
from pirtool.cli.terminal import say, tell


@click.command()
@click.argument("prog", type=options.PATH)
@options.feeding
@click.option(
    "-o", "--output", type=options.PATH, metavar="OUT.npz", help="Save the outputs. Default: print them."
)
@click.option(
    "--save-params",
    type=options.PATH,
    metavar="FILE",
    help="Save the final parameters and state, as .pdiparams, .npz, or .pdparams with its .pdopt.",
)
@click.option(
    "--keep-lod", is_flag=True, help="Give the offsets of a ragged output too, as NAME.lod0, NAME.lod1."
)
@options.forcing
@options.running
@options.reading
def run(
    prog: Path,
    feed: Path | None,
    output: Path | None,
    save_params: Path | None,
    force: bool,
    **settings: Any,
) -> None:
    """Run a program with NumPy, in its own IR.

    \b
    Examples:
      pirtool run model.pdmodel --feed inputs.npz -o outputs.npz
      pirtool run train.yaml --feed batch.npz --steps 100 --save-params trained.pdiparams
    """
    import pirtool
    from pirtool import _converting
    from pirtool._programs import files_of
    from pirtool.translator.formats.atomic import Content
    from pirtool.translator.formats.npz import write_npz
    from pirtool.translator.formats.output_plan import OutputPlan

    plan = OutputPlan([feed], force)
    plan.add_files(output)
    program = pirtool.load(prog, **options.how_to_read(settings))
    if feed is None and program.inputs:
        raise pirtool.InputError(
            f"{prog}: the program takes inputs {', '.join(program.inputs)}; give them with --feed IN.npz"
        )
    plan.add_inputs(files_of(program))
    if save_params:
        plan.add_weights(save_params)
    if save_params and save_params.suffix.lower() == ".pdparams":
        plan.add_weights(save_params.with_suffix(".pdopt"))
    outputs, trained = pirtool.train(program, feed, **settings)
    files: dict[Path, Content] = {output: partial(write_npz, arrays=outputs)} if output else {}
    if save_params:
        files |= _converting.weights_files(trained, save_params)
    _converting.write(program, files)
    for path in files:
        tell(f"wrote {path}")
    if output is None:
        say(_printed(outputs))


def _printed(outputs: Mapping[str, Any]) -> Iterator[str]:
    import numpy as np

    for name, array in outputs.items():
        yield f"{name}: {array.dtype}{list(array.shape)}"
        yield from np.array2string(array, threshold=64, max_line_width=100).splitlines()
