"""`.pdiparams.info`, where `paddle.jit.save` says which parameters of a `.pdmodel` are frozen.

It is a pickle of plain dicts: variable name to `stop_gradient`, `trainable` and `structured_name`.
"""

from pathlib import Path
from typing import Any, TypeAlias

from pirtool.ops.core.errors import InputError
from pirtool.translator.formats.pickles import read_plain_data
from pirtool.translator.formats.recognition import refuse_pointers
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model

Entries: TypeAlias = dict[str, dict[str, Any]]

_MAX_BYTES = 64 * 2**20


def flags_path(program: Path) -> Path:
    if program.name == "__model__":
        return program.with_name("__variables.info__")
    return program.with_suffix(".pdiparams.info")


def apply_flags(model: Model) -> list[Path]:
    """Mark the frozen parameters of a model that was just read. Returns the file that said so, if any."""
    if not (model.files and model.is_exported and isinstance(model.program, LegacyProgram)):
        return []
    path = flags_path(model.files[0])
    if not path.exists():
        return []
    entries = read_entries(path)
    for block in model.program.blocks:
        for name in block.vars.keys() & entries.keys():
            block.vars[name].stop_gradient = _is_frozen(entries[name])
    return [path]


def _is_frozen(entry: dict[str, Any]) -> bool:
    return bool(entry.get("stop_gradient")) or entry.get("trainable") is False


def read_entries(path: Path) -> Entries:
    with path.open("rb") as stream:
        data = stream.read(_MAX_BYTES)
    refuse_pointers(data, f"{path}: ")
    try:
        entries = read_plain_data(data)
        if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
            raise InputError("it is not a dict of dicts")
    except InputError as error:
        raise InputError(
            f"{path}: cannot read which parameters are frozen: {error}; remove the file to go on without"
        ) from None
    return entries


def flags_content(model: Model, program_path: Path) -> bytes | None:
    """What a new `.pdmodel` needs beside it. None if it needs nothing, or the file there says the same."""
    import pickle

    path, frozen = flags_path(program_path), _frozen(model)
    beside_source = [file for file in map(flags_path, model.files[:1]) if file.is_file()]
    if not (any(frozen.values()) or beside_source or path.exists()):
        return None
    if path.exists() and _agree(read_entries(path), frozen):
        return None
    # The source's entries also have the names by which `paddle.load` keys a state dict.
    known = read_entries(beside_source[0]) if beside_source else {}
    entries = {
        name: known[name]
        if name in known and _is_frozen(known[name]) == is_frozen
        else {"structured_name": name}
        | known.get(name, {})
        | {"stop_gradient": is_frozen, "trainable": not is_frozen}
        for name, is_frozen in frozen.items()
    }
    return pickle.dumps(entries, protocol=2)


def _agree(entries: Entries, frozen: dict[str, bool]) -> bool:
    return all(name in entries and _is_frozen(entries[name]) == value for name, value in frozen.items())


def _frozen(model: Model) -> dict[str, bool]:
    if isinstance(model.program, PirProgram):
        return {name: value.stop_gradient for name, value in model.program.parameters().items()}
    return {name: variable.stop_gradient for name, variable in model.program.parameters().items()}
