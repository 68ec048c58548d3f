"""Finds a program's weights, and holds them against the parameters that it declares."""

import os
import re
from pathlib import Path, PureWindowsPath

from pirtool.ops.core.errors import InputError, suggestion, warn
from pirtool.ops.core.types import TensorType, compatible
from pirtool.translator.formats import pdiparams
from pirtool.translator.legacy.stored_types import declare_as_stored
from pirtool.translator.model import Model
from pirtool.translator.weights import StoredTensor, Weight, Weights, weight_type

# What Paddle 1.x users called the combined file beside `__model__`.
_COMBINED_NAMES = ("__params__", "params", "__params", "weights")

Declared = dict[str, TensorType | None]


class PointerError(InputError):
    """A file holds only a reference to its contents."""


def refuse_pointers(start: bytes, prefix: str = "") -> None:
    if start.startswith(b"version https://git-lfs"):
        raise PointerError(f"{prefix}this is a Git LFS pointer, not the file itself; run `git lfs pull`")
    if re.match(rb"/annex/objects/|[./]*\.git/annex/objects/", start):
        raise PointerError(f"{prefix}this is a git-annex pointer, not the file itself; run `git annex get`")


def refuse_broken_link(path: Path) -> None:
    """git-annex leaves one for each file that it has not fetched."""
    if path.is_symlink() and not path.exists():
        refuse_pointers(os.fsencode(os.readlink(path)), f"{path}: ")
        raise InputError(f"{path}: this is a link to {os.readlink(path)}, which leads to no file")


def refuse_stand_ins(start: bytes) -> None:
    """Explain the files that are often found where a model should be."""
    if not start.strip():
        raise InputError("the file is empty")
    refuse_pointers(start)
    if start[:1] == b"\x80" and start[1:2] in b"\x02\x03\x04\x05":
        raise InputError(
            "this is a pickle, such as a .pdparams of training weights, and pirtool never unpickles; "
            "export the model with paddle.jit.save, or save the arrays by variable name with numpy.savez"
        )


def find_weights(model: Model, params: Path | None) -> tuple[Weights, list[Path]]:
    """The weights named by `params` or found beside the program, and the files they are in."""
    declared = model.parameter_types()
    if params is None and (not model.files or not model.missing_weights()):
        return {}, []
    path = params or _beside(model.files[0], declared)
    if path is None:
        return {}, []
    refuse_broken_link(path)
    if path.is_dir():
        files = [_own_file(path, name) for name in declared]
        weights: Weights = dict(zip(declared, map(_only_record, files), strict=True))
    else:
        files, weights = [path], _read_file(path, declared, model)
    declare_as_stored(model.program, {name: weight_type(weight) for name, weight in weights.items()})
    _check_fit(weights, model.parameter_types(), path, model.source)
    return weights, files


def files_beside(model: Model) -> list[Path]:
    """The files in which the weights of a model are looked for, if nobody names others."""
    declared = model.parameter_types()
    path = _beside(model.files[0], declared)
    return [] if path is None else [_own_file(path, name) for name in declared] if path.is_dir() else [path]


def _beside(program: Path, declared: Declared) -> Path | None:
    folder = program.parent
    files = {file.name.lower(): file for file in folder.iterdir() if not file.is_dir()}
    exact = program.with_suffix(".pdiparams")
    if found := exact if exact.exists() else files.get(exact.name.lower()):
        return found
    if program.suffix.lower() in (".json", ".yaml", ".yml", ".pir"):
        return None
    if any(_own_file(folder, name).is_file() for name in declared):
        return folder
    if program.suffix:
        return None
    combined = [file for name, file in files.items() if name in _COMBINED_NAMES or name.endswith("params")]
    combined = [file for file in combined if file.suffix != ".pdparams"]
    combined = combined or [file for file in files.values() if starts_like_records(file)]
    return combined[0] if len(combined) == 1 else None


def starts_like_records(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        start = stream.read(21)
    return start.startswith(bytes(16)) and start[20:] == b"\x08"


def _own_file(folder: Path, name: str) -> Path:
    as_path = PureWindowsPath(name)  # which takes both kinds of slash for separators
    if as_path.anchor or ".." in as_path.parts or "\0" in name:
        raise InputError(f"{folder}: parameter name {name!r} points outside the model's folder")
    return folder / name


def _records(path: Path) -> list[StoredTensor]:
    with path.open("rb") as stream:
        start = stream.read(64)
    try:
        refuse_stand_ins(start)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    return pdiparams.read_records(path)


def _only_record(path: Path) -> Weight:
    refuse_broken_link(path)
    if not path.is_file():
        raise InputError(f"{path}: the file of this parameter is missing")
    if len(records := _records(path)) != 1:
        raise InputError(f"{path}: expected one tensor, found {len(records)}")
    return records[0]


def _read_file(path: Path, declared: Declared, model: Model) -> Weights:
    with path.open("rb") as stream:
        is_archive = stream.read(2) == b"PK"
    if is_archive:
        from pirtool.translator.formats.npz import read_npz

        arrays = read_npz(path)
        if missing := [name for name in model.missing_weights() if name not in arrays]:
            raise InputError(
                f"{path}: no array for {len(missing)} parameters of {model.source}: {', '.join(missing[:5])}"
            )
        if unused := [name for name in arrays if name not in declared]:
            reason = f"{path}: no parameter of {model.source} is called {', '.join(unused[:5])}"
            if len(unused) == len(arrays):
                raise InputError(reason + suggestion(unused[0], declared))
            warn(reason)
        return {name: arrays[name] for name in declared if name in arrays}
    records = _records(path)
    # A short form may give some values inline, and the file then holds either all or the rest.
    for names in (list(declared), model.missing_weights()):
        if len(records) == len(names):
            return dict(zip(names, records, strict=True))
    raise InputError(
        f"{path}: these weights do not fit {model.source}: the file holds {len(records)} tensors, "
        f"and the program has {len(declared)} parameters"
    )


def _check_fit(weights: Weights, declared: Declared, path: Path, source: str) -> None:
    misfits = [
        f"'{name}' is {found} in the file and {wanted} in the program"
        for name, weight in weights.items()
        if (wanted := declared[name]) and not _fits(found := weight_type(weight), wanted)
    ]
    if misfits:
        more = f"; and {len(misfits) - 3} more" if len(misfits) > 3 else ""
        raise InputError(f"{path}: these weights do not fit {source}: {'; '.join(misfits[:3])}{more}")


def _fits(found: TensorType, wanted: TensorType) -> bool:
    # A scalar was [1] before Paddle 2.5, and is [] since.
    return compatible(found, wanted) or (found.dtype == wanted.dtype and found.size == wanted.size == 1)
