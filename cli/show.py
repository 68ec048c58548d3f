"""pirtool show"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from pirtool.cli import options
from pirtool.cli.terminal import columns, say


@click.command()
@click.argument("prog", type=options.PATH)
@click.option(
    "--values", is_flag=True, help="Also list each value: its name, its type and the op that makes it."
)
@options.reading
def show(prog: Path, values: bool, **given: Any) -> None:
    """Show a model's inputs, outputs, parameters and ops.

    \b
    Example:
      pirtool show model.pdmodel
    """
    from pirtool._describing import summary

    say(_lines(summary(prog, **options.how_to_read(given), with_values=values)))


def _lines(model: dict[str, Any]) -> Iterator[str]:
    ops = model["ops"]
    yield f"{model['source']}: {model['ir']} program, {sum(ops.values()):,} ops of {len(ops)} types"
    for title in ("Inputs", "Outputs"):
        yield f"{title}:" if model[title.lower()] else f"{title}: none"
        yield from columns(list(model[title.lower()].items()), "  ")
    yield f"Parameters: {_amount(model['parameters'], model['has_weights'])}"
    if model["state"][0]:
        yield f"State: {_amount(model['state'], model['has_weights'])}"
    yield "Ops:"
    yield from columns(
        [(op, f"{n:,}", "unsupported" * (op in model["unsupported"])) for op, n in model["ops"].items()], "  "
    )
    yield "Unsupported or invalid:" if model["problems"] else "Unsupported: nothing"
    yield from (f"  {problem}" for problem in model["problems"])
    if model["values"]:
        yield "Values:"
        yield from columns(model["values"], "  ")


def _amount(counts: tuple[int, int, int], has_weights: bool) -> str:
    tensors, values, size = counts
    lacking = "" if has_weights else "; no weights were found"
    return f"{tensors:,} tensors, {values:,} values, {_size(size)}{lacking}" if tensors else "none"


def _size(count: int) -> str:
    unit, scale = next(
        ((u, s) for u, s in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)) if count >= s), ("", 0)
    )
    return f"{count / scale:.1f} {unit}" if scale else f"{count} bytes"
