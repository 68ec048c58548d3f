"""The pirtool command. Each sub-command is the module of its name, imported only when it is used."""

import gc
import importlib
import os
import sys

import click

from pirtool import __version__
from pirtool.cli.guard import guarded

_COMMANDS = ("translate", "check", "run", "diff", "grad", "opt", "show", "ops")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"pirtool.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> None:
        with guarded():
            super().invoke(ctx)


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, "-V", "--version", prog_name="pirtool", message="%(prog)s %(version)s")
def pirtool() -> None:
    """Translate, differentiate and verify PaddlePaddle programs, without Paddle.

    PROG is a file, a folder or a path prefix in any format, or - for standard input.

    \b
    Exit codes: 0 done, and all agrees      2 bad usage, or unreadable input
                1 a difference or a fault   3 unsupported, or could not check

    \b
    Example:
      pirtool translate model.pdmodel -o model.json --verify
    """


def main() -> None:
    # A program is a large graph that lives until the end, and frequent collections only walk it again.
    gc.set_threshold(200_000, 20, 10)
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    try:
        pirtool(prog_name="pirtool")
    finally:
        gc.freeze()  # spares the last collection, on the way out
