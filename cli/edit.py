"""pirtool edit"""

from pathlib import Path
from typing import Any

import click

from pirtool.cli import options
from pirtool.cli.terminal import tell


@click.command()
@click.argument("prog", type=options.PATH)
@options.declaring
@click.option("--input", "inputs", multiple=True, metavar="NAME", help="Make this value an input.")
@click.option(
    "--output", "outputs", multiple=True, metavar="NAME", help="End at this value. Repeat it for several."
)
@options.assignments("--rename", metavar="OLD=NEW", help="Rename an input, an output or a parameter.")
@click.option(
    "--for-inference", is_flag=True, help="Drop the backward pass and the optimiser, and set test mode."
)
@options.writing_to("-o")
@options.verifying_as_declared
@options.reading
def edit(
    prog: Path,
    declared: dict[str, list[int]],
    inputs: tuple[str, ...],
    outputs: tuple[str, ...],
    rename: dict[str, str],
    for_inference: bool,
    **given: Any,
) -> None:
    """Change a model's shapes, inputs, outputs or names.

    Inputs and weights that are no longer used are dropped. `pirtool show --values` lists the names to
    cut at. Here only -o names the file to write.

    \b
    Examples:
      pirtool edit model.pdmodel --shape x=1,3,32,-1 --target openvino --verify -o wide.pdmodel
      pirtool edit model.json --output relu_3.tmp_0 --rename relu_3.tmp_0=features -o backbone.json
      pirtool edit checkpoint.pdmodel --for-inference -o served/model.json
    """
    import pirtool
    from pirtool._describing import ends_of
    from pirtool._editing import load_to_cut
    from pirtool.cli import results

    if given["output"] is None and any(
        name.endswith((".json", ".pdmodel", ".yaml", ".pir")) for name in outputs
    ):
        raise click.UsageError("--output names a value to end at; name the file to write with -o")
    delivery = results.Delivery(given, options.how_to_verify(given))
    source = load_to_cut(prog, inputs, outputs, **options.how_to_read(given))
    result = pirtool.edit(
        source, shapes=declared, inputs=inputs, outputs=outputs, rename=rename, for_inference=for_inference
    )
    for title, ends in ends_of(result).items():
        tell(f"{title}: {', '.join(f'{name} {type}' for name, type in ends.items()) or 'none'}")
    tell(results.size_change(source, result))
    delivery.deliver(result, result)
