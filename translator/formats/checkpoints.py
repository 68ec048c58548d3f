"""Checkpoints: a `.pdparams` of parameters with a `.pdopt` of state, or the state dict of a layer."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pirtool.ops.core.errors import InputError, suggestion, warn
from pirtool.ops.core.lazy import np
from pirtool.translator.formats import pickled_arrays
from pirtool.translator.formats.frozen_flags import flags_path, read_entries
from pirtool.translator.formats.pickled_arrays import Pickled
from pirtool.translator.formats.recognition import refuse_broken_link
from pirtool.translator.formats.weight_search import checkpoint_files
from pirtool.translator.legacy.state import declare_state
from pirtool.translator.model import Model
from pirtool.translator.weights import Weights, same_values, weight_type

# `paddle.jit.save` exports a copy of the layer.
_COPY_SUFFIX = re.compile(r"(_deepcopy_\d+)+$")


def read_checkpoint(path: Path, model: Model) -> tuple[Weights, list[Path]]:
    """Return the values that the program stores, and the files that they are in."""
    files, declared = checkpoint_files(path), model.parameter_types()
    structured = _structured_names(model)
    found: list[Weights] = []
    for file in files:
        refuse_broken_link(file)
        found.append(_matched(pickled_arrays.read_arrays(file), declared, structured, file, model.source))
    if len(found) > 1:
        declare_state(model.program, found[1].keys() - found[0].keys())
    weights = {name: weight for each in reversed(found) for name, weight in each.items()}
    for name, type in declared.items():
        if name not in weights and type and type.size == 0:  # such as the scratch space of an RNN
            weights[name] = np.zeros([size or 0 for size in type.shape], type.dtype)
    if missing := [name for name in model.missing_weights() if name not in weights]:
        raise InputError(_missing(path, model, missing, has_state=len(files) > 1))
    return {name: weights[name] for name in declared if name in weights}, files


def _structured_names(model: Model) -> dict[str, str]:
    """Return each variable's key in a state dict, if `paddle.jit.save` has left that beside the program."""
    paths = [path for path in map(flags_path, model.files[:1]) if path.is_file()]
    entries = read_entries(paths[0]) if paths else {}
    return {
        name: str(entry["structured_name"]) for name, entry in entries.items() if "structured_name" in entry
    }


def _matched(
    pickled: Pickled, names: Collection[str], structured: Mapping[str, str], path: Path, source: str
) -> Weights:
    """Find each variable's array. Structured names come first: variables are numbered as they are made."""
    keys = {name: key for key, name in pickled.variable_names.items()}

    def candidates(name: str) -> Iterable[str | None]:
        original = _COPY_SUFFIX.sub("", name)
        return structured.get(name), keys.get(name), name, keys.get(original), original

    chosen = {name: next((key for key in candidates(name) if key in pickled.arrays), None) for name in names}
    used = {pickled.variable_names.get(key, key) for key in chosen.values() if key}
    unused = [key for key in pickled.arrays if pickled.variable_names.get(key, key) not in used]
    if unused and used:
        more = ", ..." * (len(unused) > 3)
        warn(f"{path}: {source} has no use for {', '.join(unused[:3])}{more}{suggestion(unused[0], names)}")
    return {name: pickled.arrays[key] for name, key in chosen.items() if key}


def _missing(path: Path, model: Model, names: list[str], has_state: bool) -> str:
    shown = ", ".join(names[:5]) + ", ..." * (len(names) > 5)
    reason = f"{path}: no array for {len(names)} values that {model.source} stores: {shown}"
    if has_state or not model.state_names() >= set(names):
        return reason
    return f"{reason}; they are state, and belong in {path.with_suffix('.pdopt').name}, which is not there"


def checkpoint_contents(model: Model, path: Path) -> dict[Path, Weights]:
    """Return what each of the two files that `paddle.static.load` looks for beside a program must hold."""
    weights = {name: model.weights[name] for name in model.parameter_types() if name in model.weights}
    state = model.state_names()
    return {
        path.with_suffix(".pdparams"): {name: each for name, each in weights.items() if name not in state},
        path.with_suffix(".pdopt"): {name: each for name, each in weights.items() if name in state},
    }


def holds(path: Path, weights: Weights) -> bool:
    """Return whether a file has just these arrays."""
    with suppress(InputError):
        arrays = pickled_arrays.read_arrays(path).arrays if path.is_file() else None
        return arrays is not None and arrays.keys() == weights.keys() and all(_equal(arrays, weights))
    return False


def _equal(ours: Weights, theirs: Weights) -> Iterator[bool]:
    for name, weight in ours.items():
        yield weight_type(weight) == weight_type(theirs[name]) and same_values(weight, theirs[name])
