"""Options that several commands share, and the small notations that they take."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from pirtool.ops.core.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)
FORMATS = ("json", "pdmodel", "yaml", "legacy-json", "pir")
_WIDEST_RANGE = 2.0**62
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


def _together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _parsed_by(parse: Callable[[str], Any], example: str) -> Callable[..., Any]:
    def callback(context: click.Context, parameter: click.Parameter, given: Any) -> Any:
        try:
            return dict(map(parse, given)) if parameter.multiple else None if given is None else parse(given)
        except (ValueError, KeyError, OverflowError):
            raise click.BadParameter(f"expected something like {example}") from None

    return callback


def _named(text: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals and (match := re.fullmatch(r"(.*):(\[.*\])", text)):
        return match[1], match[2]  # Polygraphy's x:[1,3,224,224]
    return name, value


def _shape(text: str) -> tuple[str, list[int]]:
    name, sizes = _named(text)
    return name, [int(size) for size in re.split(r"[,x\s]+", sizes.strip("[]() ")) if size]


def _range(text: str) -> tuple[str, tuple[float, float]]:
    name, ends = _named(text)
    low, high = map(float, re.split(r"[,:]|\.\.", ends.strip("[]() ")))
    if not -_WIDEST_RANGE <= low <= high <= _WIDEST_RANGE:
        raise ValueError
    return name, (low, high)


def _assignment(text: str) -> tuple[str, str]:
    name, value = _named(text)
    if not name or not value:
        raise ValueError
    return name, value


def _bytes(text: str) -> int:
    match = re.fullmatch(r"([\d.]+(?:e\d+)?)\s*([kmgt]?)(?:i?b)?", text.lower())
    if match is None:
        raise ValueError
    return int(float(match[1]) * _UNITS[match[2]])


def _shard(text: str) -> tuple[int, int]:
    index, count = map(int, text.split("/"))
    if not 1 <= index <= count:
        raise ValueError
    return index, count


def assignments(*names: str, **settings: Any) -> Callable[[F], F]:
    return click.option(*names, multiple=True, callback=_parsed_by(_assignment, "loss=seed"), **settings)


def reading(command: F) -> F:
    return _together(
        click.option(
            "--params",
            type=PATH,
            metavar="FILE",
            help="The weights: a .pdiparams, an .npz or a folder. Default: beside PROG.",
        ),
        click.option(
            "--ignore-attr",
            "ignore_attrs",
            multiple=True,
            metavar="NAME",
            help="Let an unknown attribute through.",
        ),
    )(command)


def writing(command: F) -> F:
    return _together(
        click.option(
            "-o",
            "--output",
            type=PATH,
            metavar="OUT",
            help="Write here; the suffix picks the format. Default: print PIR text.",
        ),
        click.option(
            "--to",
            "format",
            type=click.Choice(FORMATS, case_sensitive=False),
            help="The format, whatever the suffix.",
        ),
        click.option(
            "--target",
            metavar="3.N",
            help="Write a .json for this Paddle release. Default: one for all of 3.0 to 3.3.",
        ),
        click.option(
            "--force", is_flag=True, help="Allow overwriting an input, or another program's weights."
        ),
    )(command)


def feeding(command: F) -> F:
    return _together(
        click.option("--feed", type=PATH, metavar="IN.npz", help="The inputs, by name."),
        click.option(
            "--seed",
            type=click.IntRange(min=0),
            default=0,
            help="For random ops and generated inputs. Default: 0.",
        ),
    )(command)


def generating(command: F) -> F:
    return _together(
        click.option(
            "--shape",
            "shapes",
            multiple=True,
            metavar="NAME=D,D,...",
            callback=_parsed_by(_shape, "x=1,3,224,224"),
            help="The shape of a generated input.",
        ),
        click.option(
            "--range",
            "ranges",
            multiple=True,
            metavar="[NAME=]LOW,HIGH",
            callback=_parsed_by(_range, "x=0,1"),
            help="The values of one generated input, or of all.",
        ),
    )(command)


def running(command: F) -> F:
    return _together(
        click.option(
            "--steps",
            type=click.IntRange(min=1),
            default=1,
            metavar="N",
            help="Run N times, carrying updated parameters over.",
        ),
        click.option(
            "--max-iterations",
            type=click.IntRange(min=0),
            default=100_000,
            metavar="N",
            help="End a loop after N iterations. Default: 100000.",
        ),
        click.option(
            "--max-memory",
            default="16G",
            metavar="SIZE",
            callback=_parsed_by(_bytes, "512M"),
            help="The largest tensor allowed. Default: 16G.",
        ),
    )(command)


def folders(command: F) -> F:
    return _together(
        click.option("--all", "whole_folder", is_flag=True, help="Take every model under the folder."),
        click.option(
            "-j",
            "--jobs",
            type=click.IntRange(min=1),
            default=1,
            metavar="N",
            help="With --all: work on N models at once.",
        ),
        click.option(
            "--shard",
            metavar="I/N",
            callback=_parsed_by(_shard, "2/4, counting from 1"),
            help="With --all: only the I-th of N parts.",
        ),
    )(command)


def check_paths(outputs: Sequence[Path | None], inputs: Sequence[Path | None] = ()) -> None:
    """Before any work: the files to write are files, all different, and none of those to read."""
    taken = {path.resolve(): "inputs" for path in inputs if path}
    for path in filter(None, outputs):
        if str(path) == "-":
            raise InputError("this output cannot go to standard output; name a file")
        if path.is_dir():
            raise InputError(f"{path}: this is a folder; name a file in it")
        if path.resolve() in taken and (path.is_file() or not path.exists()):
            raise InputError(f"{path}: this is one of the {taken[path.resolve()]}; choose another name")
        taken[path.resolve()] = "other outputs"


def spare_models(outputs: Sequence[Path | None]) -> None:
    """A report or an array file that would replace a program or weights is a slip of the hand."""
    from pirtool.translator.formats.loading import is_program

    for path in filter(None, outputs):
        if is_program(path) or (path.is_file() and path.suffix.lower() in (".pdiparams", ".pdparams")):
            raise InputError(f"{path}: this file is part of a model; choose another name")


def unless_printed(path: Path | None) -> Path | None:
    return None if str(path) == "-" else path


def refuse_with(flag: str, **given: Any) -> None:
    """Complain of options that were given although they mean nothing here."""
    if used := [f"--{name.replace('_', '-')}" for name, value in given.items() if value]:
        raise click.UsageError(f"{', '.join(used)} cannot be used {flag}")
