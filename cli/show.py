"""pirtool show"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from pirtool.cli import options
from pirtool.cli.terminal import columns, say


@click.command()
@click.argument("prog", type=options.PATH)
@options.reading
def show(prog: Path, **given: Any) -> None:
    """Show a model's inputs, outputs, parameters and ops.

    \b
    Example:
      pirtool show model.pdmodel
    """
    from pirtool._describing import summary

    say(_lines(summary(prog, **options.how_to_read(given))))


def _lines(model: dict[str, Any]) -> Iterator[str]:
    ops = model["ops"]
    yield f"{model['source']}: {model['ir']} program, {sum(ops.values()):,} ops of {len(ops)} types"
    for title in ("Inputs", "Outputs"):
        yield f"{title}:" if model[title.lower()] else f"{title}: none"
        yield from columns(list(model[title.lower()].items()), "  ")
    size = f"{model['parameters']:,} tensors, {model['parameter_values']:,} values, "
    size += _size(model["parameter_bytes"]) + ("" if model["has_weights"] else "; no weights were found")
    yield f"Parameters: {size if model['parameters'] else 'none'}"
    yield "Ops:"
    yield from columns(
        [(op, f"{n:,}", "unsupported" * (op in model["unsupported"])) for op, n in model["ops"].items()], "  "
    )
    yield "Unsupported or invalid:" if model["problems"] else "Unsupported: nothing"
    yield from (f"  {problem}" for problem in model["problems"])


def _size(count: int) -> str:
    unit, scale = next(
        ((u, s) for u, s in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)) if count >= s), ("", 0)
    )
    return f"{count / scale:.1f} {unit}" if scale else f"{count} bytes"
