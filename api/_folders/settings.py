"""Reads the file of per-model settings. See docs/migrating.md."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from pirtool.ops.core.errors import InputError, suggestion
from pirtool.translator.formats import documents
from pirtool.translator.targets import target_named

VERSION = 1
FOLDER = "{folder}"
"""In a file name, stands for the model's own folder."""
TOLERANCES, MEASURES = {"rtol", "atol"}, {"min_cosine", "min_top1"}
"""The two ways to judge floats."""


@dataclass(frozen=True)
class Section:
    """Values for the models that a pattern matches, under the names of `pirtool.diff`'s keywords."""

    values: dict[str, Any]
    pattern: str = "*"
    file: Path | None = None
    """None for the command line."""

    def matches(self, place: str) -> bool:
        """The pattern may name a model, with or without its suffix, or any folder above it."""
        path = PurePosixPath(place)
        names = [place, place.removesuffix(path.suffix), *map(str, path.parents)]
        return any(name == self.pattern or fnmatchcase(name, self.pattern) for name in names)

    def path(self, name: str | Path, model: Path) -> Path:
        if isinstance(name, Path) or self.file is None:
            return Path(name)
        return (
            Path(name.replace(FOLDER, str(model.parent), 1))
            if name.startswith(FOLDER)
            else self.file.parent / name
        )


def read_settings(file: Path, places: Iterable[str]) -> list[Section]:
    """The sections in order. One that matches none of the places is a slip, and would go unnoticed."""
    try:
        text = documents.decode(file.read_bytes())
        if text is None:
            raise InputError("this is not a text file")
        with documents.naming_paste_slips(text):
            sections = [_section(file, *entry) for entry in _entries(documents.parse_yaml(text))]
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    places = list(places)
    for section in sections:
        if not any(map(section.matches, places)):
            known = {*places, *(str(folder) for place in places for folder in PurePosixPath(place).parents)}
            raise InputError(
                f"{file}: '{section.pattern}' matches no model{suggestion(section.pattern, known)}"
            )
    return sections


def _entries(document: Any) -> Iterable[tuple[str, Any]]:
    if not isinstance(document, dict) or not isinstance(document.get("models"), dict):
        raise InputError("expected `models:`, and under it the settings for each path pattern")
    for key in document.keys() - {"version", "models"}:
        raise InputError(f"unknown key '{key}'; expected version or models")
    if document.get("version", VERSION) != VERSION:
        raise InputError(
            f"settings version {document['version']!r} is not known; a newer pirtool may read it"
        )
    return list(document["models"].items())


def _section(file: Path, pattern: str, entry: Any) -> Section:
    if not isinstance(entry, dict):
        raise InputError(f"'{pattern}': expected settings such as `rtol: 1e-4` under it")
    values = {}
    for key, value in entry.items():
        if key not in _SETTINGS:
            known = suggestion(key, _SETTINGS) or f"; expected one of {', '.join(_SETTINGS)}"
            raise InputError(f"'{pattern}': unknown setting '{key}'{known}")
        convert, example = _SETTINGS[key]
        try:
            values["feeds" if key == "inputs" else key] = convert(value)
        except (TypeError, ValueError, AttributeError, OverflowError):
            raise InputError(f"'{pattern}': expected something like `{key}: {example}`") from None
    if "feeds" in values and values.keys() & {"shapes", "ranges", "trials"}:
        raise InputError(
            f"'{pattern}': shapes, ranges and trials are for generated inputs, so not with inputs"
        )
    if values.keys() & MEASURES and values.keys() & TOLERANCES:
        raise InputError(
            f"'{pattern}': min_cosine and min_top1 take the place of rtol and atol, so not with them"
        )
    return Section(values, str(PurePosixPath(pattern.replace("\\", "/"))), file)


def _checked(value: Any, is_valid: bool) -> Any:
    if not is_valid:
        raise ValueError
    return value


def _text(value: Any) -> Any:
    return _checked(value, isinstance(value, str) and bool(value.strip()))


def _texts(value: Any) -> list[str]:
    return list(map(_text, value if isinstance(value, list) and value else [value]))


def _whole(least: int) -> Callable[[Any], Any]:
    return lambda value: _checked(value, type(value) is int and value >= least)


def _number(value: Any) -> float:
    return float(_checked(value, type(value) in (int, float) and math.isfinite(value)))


def _tolerance(value: Any) -> Any:
    number = _number(float(value) if isinstance(value, str) else value)  # people quote 1e-4 for YAML 1.1
    return _checked(number, number >= 0)


def _share(value: Any) -> Any:
    return _checked(number := _tolerance(value), number <= 1)


def _shapes(value: Any) -> dict[str, list[int]]:
    return {
        name: list(map(_whole(-1), _checked(dims, isinstance(dims, list)))) for name, dims in value.items()
    }


def _ranges(value: Any) -> dict[str, tuple[float, float]]:
    named = value if isinstance(value, dict) else {"": value}
    return {name: _checked((_number(low), _number(high)), low <= high) for name, (low, high) in named.items()}


def _slots(value: Any) -> dict[str, str]:
    return {_text(op): _text(text) for op, text in value.items()}


def _target(value: Any) -> str:
    target_named(name := str(value))  # YAML reads 3.0 as a number
    return name


_SETTINGS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "inputs": (_texts, '"{folder}/inputs.npz"'),
    "shapes": (_shapes, "{x: [1, 3, 224, 224]}"),
    "ranges": (_ranges, "{x: [0, 1]}"),
    "rtol": (_tolerance, "1e-4"),
    "atol": (_tolerance, "1e-4"),
    "min_cosine": (_share, "0.99"),
    "min_top1": (_share, "0.98"),
    "trials": (_whole(1), "3"),
    "seed": (_whole(0), "1"),
    "params": (_text, '"{folder}/best.pdiparams"'),
    "ignore_attrs": (_texts, "[my_attribute]"),
    "written_by": (str, "1.8"),
    "slots": (_slots, '{my_op: "X,Weight:Out"}'),
    "target": (_target, "3.0"),
    "skip": (_text, "the reason"),
}
