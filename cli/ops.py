"""pirtool ops"""

import click

from pirtool.cli import options
from pirtool.cli.terminal import columns, say, say_bytes


@click.command()
@click.argument("name", required=False)
@click.option("--markdown", is_flag=True, help="Print the list as a Markdown page.")
@options.plugins
def ops(name: str | None, markdown: bool) -> None:
    """List the supported ops, or describe one.

    \b
    Examples:
      pirtool ops
      pirtool ops conv2d
    """
    from pirtool.translator import catalog

    if name:
        say(catalog.details(name))
    elif markdown:
        say_bytes(catalog.markdown_page().encode())
    else:
        rows = [
            (row.name, row.becomes, row.gradient, row.limits)
            for row in catalog.legacy_rows() + catalog.pir_rows()
        ]
        say(columns([("OP", "IN THE OTHER IR", "GRADIENT", "LIMITS"), *rows]))
