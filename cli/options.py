"""Options that several commands share, and the small notations that they take."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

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
            if parameter.multiple:
                return _by_name(map(parse, given))
            return None if given is None else parse(given)
        except (ValueError, KeyError, OverflowError):
            raise click.BadParameter(f"expected something like {example}") from None

    return callback


def _by_name(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in pairs:
        if values.setdefault(name, value) != value:
            raise click.BadParameter(f"two different values are given{f' for {name}' if name else ''}")
    return values


def _named(text: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals and (match := re.fullmatch(r"(.*):(\[.*\])", text)):
        return match[1], match[2]  # Polygraphy's x:[1,3,224,224]
    return name, value


def _shape(text: str) -> tuple[str, list[int]]:
    name, sizes = _named(text)
    return name, [int(size) for size in re.split(r"[,x\s]+", sizes.strip("[]() ").replace("?", "-1")) if size]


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
            help="The weights: a .pdiparams, a .pdparams, an .npz or a folder. Default: beside PROG.",
        ),
        click.option(
            "--ignore-attr",
            "ignore_attrs",
            multiple=True,
            metavar="NAME",
            help="Let an unknown attribute through.",
        ),
        click.option(
            "--written-by",
            metavar="RELEASE",
            help="Give a legacy PROG the meaning of this Paddle, such as 1.8. Default: as its file says.",
        ),
        click.option(
            "--slots",
            multiple=True,
            metavar="OP=IN,...:OUT,...",
            callback=_parsed_by(_assignment, "my_op=X,Weight:Out"),
            help="The slots of a custom op that no plugin defines, in their order.",
        ),
        plugins,
    )(command)


def how_to_read(given: dict[str, Any]) -> dict[str, Any]:
    """Takes the values of `reading` out of `given`, as keywords for `pirtool.load`."""
    return {name: given.pop(name) for name in ("params", "ignore_attrs", "written_by", "slots")}


def _load_plugins(context: click.Context, parameter: click.Parameter, paths: Iterable[Path]) -> None:
    import pirtool

    for path in () if context.resilient_parsing else paths:
        pirtool.load_plugin(path)


def plugins(command: F) -> F:
    return click.option(
        "--plugin",
        type=PATH,
        multiple=True,
        expose_value=False,
        callback=_load_plugins,
        metavar="FILE.py",
        help="Load the ops that this Python file defines.",
    )(command)


def writing(command: F) -> F:
    return writing_to("-o", "--output")(command)


def writing_to(*flags: str) -> Callable[[F], F]:
    return _together(
        click.option(
            *flags,
            "output",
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
            metavar="NAME",
            help="Write for this runtime: 3.0 to 3.3 or paddle2onnx (.json); 2.6, openvino, lite or "
            "fastdeploy (.pdmodel). Default: any Paddle that reads the format.",
        ),
        forcing,
    )


def forcing(command: F) -> F:
    explanation = "Allow overwriting an input, or a file that pirtool did not write."
    return click.option("--force", is_flag=True, help=explanation)(command)


def feeding(command: F) -> F:
    return _together(
        click.option("--feed", type=PATH, metavar="IN.npz", help="The inputs, by name."),
        seeding,
    )(command)


def seeding(command: F) -> F:
    explanation = "For random ops and generated inputs. Default: 0."
    return click.option("--seed", type=click.IntRange(min=0), default=0, help=explanation)(command)


def _shaping(keyword: str, explanation: str) -> Callable[[F], F]:
    parse = _parsed_by(_shape, "x=1,3,224,224")
    return click.option(
        "--shape", keyword, multiple=True, metavar="NAME=D,D,...", callback=parse, help=explanation
    )


def declaring(command: F) -> F:
    return _shaping("declared", "Declare this shape for an input, with -1 for an unknown size.")(command)


def _ranging(command: F) -> F:
    return click.option(
        "--range",
        "ranges",
        multiple=True,
        metavar="[NAME=]LOW,HIGH",
        callback=_parsed_by(_range, "x=0,1"),
        help="The values of one generated input, or of all.",
    )(command)


def generating(command: F) -> F:
    return _together(_shaping("shapes", "The shape of a generated input."), _ranging)(command)


def _each_npz(
    context: click.Context, parameter: click.Parameter, paths: tuple[Path, ...]
) -> tuple[Path, ...]:
    """A folder stands for its files from the start, so that no output can take the place of one."""
    if not paths:
        return ()
    from pirtool.translator.formats.npz import npz_files

    return tuple(file for path in paths for file in npz_files(path))


def comparing(command: F) -> F:
    return _comparing(generating)(command)


def _comparing(generated: Callable[[F], F]) -> Callable[[F], F]:
    tolerance, share = click.FloatRange(min=0), click.FloatRange(0, 1)
    return _together(
        click.option(
            "--feed",
            "feeds",
            type=PATH,
            multiple=True,
            metavar="IN.npz",
            callback=_each_npz,
            help="The inputs, by name. Repeat it, or name a folder, to try several. Default: generated.",
        ),
        generated,
        click.option("--rtol", type=tolerance, metavar="X", help="Relative tolerance. Default: by dtype."),
        click.option(
            "--atol",
            type=tolerance,
            metavar="X",
            help="Absolute tolerance. Default: by dtype, and smaller for small outputs.",
        ),
        click.option(
            "--min-cosine",
            type=share,
            metavar="X",
            help="In place of tolerances: each float output needs this cosine similarity on every input.",
        ),
        click.option(
            "--min-top1",
            type=share,
            metavar="X",
            help="In place of tolerances: this share of rows must have the same largest element.",
        ),
        click.option(
            "--runtime",
            metavar="NAME[=PYTHON]",
            help="Run the written side in the real paddle (its predictor), openvino, lite, fastdeploy or "
            "paddle2onnx, in this Python or in PYTHON.",
        ),
        click.option(
            "--paddle", metavar="PYTHON", help="Run the written side in this Python's Paddle executor."
        ),
    )


def verifying(command: F, generated: Callable[[F], F] = generating) -> F:
    explanation = "Diff the result against its source, and write it only if they agree."
    return _together(
        click.option("--verify", is_flag=True, help=explanation),
        _comparing(generated),
        click.option(
            "--random-params",
            is_flag=True,
            help="With --verify: give parameters that have no weights seeded random ones, as is the default.",
        ),
    )(command)


def verifying_as_declared(command: F) -> F:
    """For a command whose `--shape` is that of `declaring`."""
    return verifying(command, _ranging)


def how_to_verify(given: dict[str, Any]) -> dict[str, Any] | None:
    """Takes the values of `verifying` out of `given`, as keywords for `pirtool.diff`, or None."""
    names = ("feeds", "shapes", "ranges", "rtol", "atol", "min_cosine", "min_top1", "runtime", "paddle")
    chosen = chosen_only({name: given.pop(name, None) for name in names})
    random_params = given.pop("random_params")
    if given.pop("verify"):
        return chosen
    refuse_with(
        "without --verify", random_params=random_params, **{name.removesuffix("s"): True for name in chosen}
    )
    return None


def chosen_only(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, (), {})}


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
            "--fetch",
            multiple=True,
            metavar="NAME",
            help="Also follow this value, at each step. `loss` is the one that training minimises.",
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
        click.option("--json", type=PATH, metavar="FILE", help="Write the report as JSON; - prints it."),
        click.option(
            "--junit", type=PATH, metavar="FILE", help="Write the report as JUnit XML; - prints it."
        ),
        click.option(
            "--html",
            type=PATH,
            metavar="FILE",
            help="Write the report in HTML. With --all: an index, and a page for each model.",
        ),
        click.option("--all", is_flag=True, help="Take every model under the folder."),
        click.option("--settings", type=PATH, metavar="FILE", help="With --all: settings by path pattern."),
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
        click.option(
            "--cache",
            type=PATH,
            metavar="DIR",
            help="With --all: remember here what went well, and redo only what changed.",
        ),
        click.option("--redo", is_flag=True, help="With --all: reuse nothing from an earlier run."),
    )(command)


def folder_choices(given: dict[str, Any], reports_alone: bool = False) -> dict[str, Any]:
    """Takes the values of `folders` out of `given`. `reports_alone` allows reports on a single model."""
    reports = {name: given.pop(name) for name in ("json", "junit", "html")}
    others = {name: given.pop(name) for name in ("settings", "shard", "cache", "redo")}
    if not given["all"]:
        refuse_with("without --all", **others, **({} if reports_alone else reports))
    return reports | others | {"force": given["force"]} | {name: given.pop(name) for name in ("all", "jobs")}


def refuse_with(flag: str, **given: Any) -> None:
    """Complain of options that were given although they mean nothing here."""
    if used := [f"--{name.replace('_', '-')}" for name, value in given.items() if value]:
        raise click.UsageError(f"{', '.join(used)} cannot be used {flag}")
