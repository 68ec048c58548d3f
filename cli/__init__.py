"""The pirtool command. Each sub-command is the module of its name, imported only when it is used."""

import gc
import importlib
from collections import Counter
from contextlib import suppress

import click

from pirtool import __version__
from pirtool.cli.guard import errors_as_messages, guarded
from pirtool.cli.terminal import prepare_streams

_COMMANDS = ("translate", "check", "run", "diff", "grad", "opt", "edit", "show", "ops")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"pirtool.cli.{cmd_name}"), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with errors_as_messages():  # --help and --version print from here
            return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> None:
        with guarded():
            super().invoke(ctx)


def _refuse_repeats(context: click.Context, args: list[str]) -> None:
    """Of an option that takes one value, click would keep the last and drop the others."""
    given: list[click.Parameter] = []
    with suppress(click.UsageError):  # the real parse tells of it
        given = context.command.make_parser(context).parse_args(list(args))[2]
    for option, count in Counter(given).items():
        if count > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            raise click.UsageError(f"{option.opts[-1]} is given {count} times, and takes one value", context)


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
    prepare_streams()
    try:
        pirtool(prog_name="pirtool")
    finally:
        gc.freeze()  # spares the last collection, on the way out
