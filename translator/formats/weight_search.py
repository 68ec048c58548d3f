"""Finds the files that hold a program's weights, in each of the layouts that Paddle saves."""

from collections.abc import Collection
from pathlib import Path, PureWindowsPath

from pirtool.ops.core.errors import InputError
from pirtool.translator.formats.listings import Listing, listing
from pirtool.translator.model import Model

# What Paddle 1.x users called the combined file beside `__model__`.
_COMBINED_NAMES = ("__params__", "params", "__params", "weights")
_OWN_FORMATS = (".yaml", ".yml", ".pir")


def named_after(program: Path) -> Path | None:
    """Return the `.pdiparams` of the program's name, if there is one."""
    return _beside(program, ".pdiparams")


def _beside(file: Path, suffix: str) -> Path | None:
    exact = file.with_suffix(suffix)
    return exact if exact.exists() else listing(file.parent).named(exact.name)


def checkpoint_files(parameters: Path) -> list[Path]:
    """Return a `.pdparams`, and the `.pdopt` of its name if there is one."""
    state = _beside(parameters, ".pdopt")
    return [parameters, state] if state and state != parameters else [parameters]


def weights_place(model: Model) -> Path | None:
    """Return the file of a model's weights, or the folder that has a file for each."""
    program = model.files[0]
    exported, checkpoint = named_after(program), _beside(program, ".pdparams")
    # A training program fetches nothing, and an export of the same name is not its own.
    if found := (exported or checkpoint if model.output_names() else checkpoint or exported):
        return found
    if not model.is_exported or program.suffix.lower() in _OWN_FORMATS:
        return None
    if any(own_file(program.parent, name).is_file() for name in model.parameter_types()):
        return program.parent
    files = listing(program.parent)
    is_paddle1 = not program.suffix or program.stem == "__model__"
    candidates = (_combined_files(files) if is_paddle1 else []) or files.stray_weights
    # With a second program that lacks weights, nothing says whose they are.
    is_alone = is_paddle1 or len(files.bare_programs) == 1 or _are_one_model(files.bare_programs)
    return candidates[0] if len(candidates) == 1 and is_alone else None


def weights_files(model: Model) -> list[Path]:
    """Return the files that a model's weights are read from, if nobody names others."""
    place = weights_place(model) if model.missing_weights() else None
    if place is not None and place.is_dir():
        return [own_file(place, name) for name in model.parameter_types()]
    if place is not None and place.suffix.lower() == ".pdparams":
        return checkpoint_files(place)
    return [place] if place else []


def _combined_files(files: Listing) -> list[Path]:
    names = {file: file.name.lower() for file in files.files if file.suffix != ".pdparams"}
    return [file for file, name in names.items() if name in _COMBINED_NAMES or name.endswith("params")]


def _are_one_model(programs: Collection[Path]) -> bool:
    return len(programs) == 2 and len({program.stem for program in programs}) == 1


def own_file(folder: Path, name: str) -> Path:
    """Return the file that holds one parameter alone."""
    as_path = PureWindowsPath(name)  # which takes both kinds of slash for separators
    if as_path.anchor or ".." in as_path.parts or "\0" in name:
        raise InputError(f"{folder}: parameter name {name!r} points outside the model's folder")
    return folder / name
