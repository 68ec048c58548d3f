"""Reads a program's weights, and holds them against the parameters that it declares."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pirtool.ops.core.errors import InputError, UnsupportedError, suggestion, warn
from pirtool.ops.core.types import TensorType, compatible
from pirtool.translator.formats import pdiparams
from pirtool.translator.formats.listings import listing
from pirtool.translator.formats.recognition import is_pickle, refuse_broken_link, refuse_stand_ins
from pirtool.translator.formats.weight_search import own_file, weights_place
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.legacy.stored_types import declare_as_stored
from pirtool.translator.model import Model
from pirtool.translator.weights import StoredTensor, Weight, Weights, weight_type

Declared = dict[str, TensorType | None]
NameLists = Callable[[Model], Iterable[list[str]]]


def find_weights(model: Model, params: Path | None, shared_names: NameLists) -> tuple[Weights, list[Path]]:
    """Return the weights named by `params` or found beside the program, and the files they are in.

    `shared_names` gives the names that a file may hold if several programs share it.
    """
    if model.is_startup and params is not None:
        raise InputError(f"{params}: {model.source} is a startup program, which reads no weights")
    if params is None and (not model.files or not model.missing_weights()):
        return {}, []
    if (path := params or weights_place(model)) is None:
        return {}, []
    refuse_broken_link(path)
    if path.is_dir():
        files = [own_file(path, name) for name in model.parameter_types()]
        weights: Weights = {
            name: _own_weight(model, name, file)
            for name, file in zip(model.parameter_types(), files, strict=True)
        }
    elif is_pickle(path):
        from pirtool.translator.formats.checkpoints import read_checkpoint

        weights, files = read_checkpoint(path, model)
    else:
        files, weights = [path], _read_file(path, model, shared_names)
    declare_as_stored(model.program, {name: weight_type(weight) for name, weight in weights.items()})
    _check_fit(weights, model.parameter_types(), path, model.source)
    return weights, files


def refuse_to_leave_weights(model: Model) -> None:
    """Refuse to write a model without weights if a file beside it may hold them."""
    for file in _likely_weights(model) if model.files else ():
        raise UnsupportedError(
            f"{model.source}: its weights may be in {file}, and would be lost; "
            "name that file with --params, or move it away"
        )


def _likely_weights(model: Model) -> Iterator[Path]:
    files = listing(model.files[0].parent)
    yield from files.stray_checkpoints
    for file in files.stray_weights:
        with suppress(InputError):
            if len(_records(file)) != len(model.missing_weights()):
                continue
        yield file


def _records(path: Path) -> list[StoredTensor]:
    with path.open("rb") as stream:
        start = stream.read(64)
    try:
        refuse_stand_ins(start)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    return pdiparams.read_records(path)


def _own_weight(model: Model, name: str, path: Path) -> Weight:
    refuse_broken_link(path)
    if not path.is_file():
        raise InputError(f"{path}: the file of this parameter is missing")
    variable = model.program.blocks[0].vars.get(name) if isinstance(model.program, LegacyProgram) else None
    if variable and variable.is_stored_by_rows:
        table = pdiparams.read_selected_rows(path, variable.tensor_type)
        variable.shape = table.shape[:1] + (variable.shape or table.shape)[1:]
        return table
    if len(records := _records(path)) != 1:
        raise InputError(f"{path}: expected one tensor, found {len(records)}")
    return records[0]


def _read_file(path: Path, model: Model, shared_names: NameLists) -> Weights:
    with path.open("rb") as stream:
        if stream.read(2) == b"PK":
            return _read_archive(path, model)
    records, declared = _records(path), model.parameter_types()

    def name_lists() -> Iterator[list[str]]:
        yield list(declared)
        yield model.missing_weights()  # a short form may give the others inline
        yield from (names for names in shared_names(model) if declared.keys() <= set(names))

    for names in name_lists():
        if len(records) == len(names):
            return {name: record for name, record in zip(names, records, strict=True) if name in declared}
    raise InputError(
        f"{path}: these weights do not fit {model.source}: the file holds {len(records)} tensors, "
        f"and the program has {len(declared)} parameters"
    )


def _read_archive(path: Path, model: Model) -> Weights:
    from pirtool.translator.formats.npz import read_npz

    arrays, declared = read_npz(path), model.parameter_types()
    if missing := [name for name in model.missing_weights() if name not in arrays]:
        raise InputError(
            f"{path}: no array for {len(missing)} parameters of {model.source}: {', '.join(missing[:5])}"
        )
    if unused := [name for name in arrays if name not in declared]:
        reason = f"{path}: no parameter of {model.source} is called {', '.join(unused[:5])}"
        # Then the array was most likely meant for a parameter that would keep its inline value.
        if not declared or declared.keys() - arrays.keys():
            raise InputError(reason + suggestion(unused[0], declared))
        warn(reason)
    return {name: arrays[name] for name in declared if name in arrays}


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
