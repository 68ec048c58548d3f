"""Holds the arrays that a person gives against the inputs that a program declares."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from pirtool.ops.core.errors import CheckError, InputError, suggestion, warn
from pirtool.ops.core.types import Array, TensorType, shapes_compatible, show_shape
from pirtool.ops.lod.offsets import NoLod
from pirtool.ops.running import bfloat16
from pirtool.ops.running.ragged import divides, flattened, ragged, rows_name
from pirtool.translator.model import Model


@contextmanager
def checked_feeds(given: Mapping[str, Any], model: Model, source: str) -> Iterator[dict[str, Array]]:
    """One array for each input, in its declared dtype. Every fault is listed at once.

    Sizes that the program only suggests may differ. If the run then fails, the feed is blamed.
    """
    inputs = model.input_types()
    given = flattened({name: np.asanyarray(array) for name, array in given.items()})
    extra = [name for name in given if name not in inputs and rows_name(name) not in inputs]
    stored = model.parameter_types() if extra else {}
    faults = [f"'{name}' is a parameter, so give it with --params" for name in extra if name in stored]
    feeds = {}
    for name, type in inputs.items():
        if name not in given:
            faults.append(f"input '{name}' ({type}) is missing{suggestion(name, extra)}")
            continue
        array, lod = bfloat16.from_outside(given[name], type.dtype), _levels(name, given)
        if fault := _fault(name, array, type, model.has_loose_sizes(name)) or _lod_fault(
            name, array, lod, type
        ):
            faults.append(fault)
        else:
            feeds[name] = ragged(_converted(name, array, type, source), list(lod.values()))
    if faults:
        others = f"; given but not inputs: {', '.join(extra)}" if extra else ""
        raise InputError(f"{source}: {'; '.join(faults)}{others}")
    if extra:
        warn(f"{source}: not an input of the program, so not used: {', '.join(extra)}")
    resized = "; ".join(filter(None, (_fault(name, feeds[name], inputs[name], False) for name in feeds)))
    try:
        yield feeds
    except CheckError as error:
        bare = [name for name, type in inputs.items() if type.lod_level and f"{name}.lod0" not in given]
        if bare and NoLod.SIGN in str(error):
            keys = ", ".join(f"{name}.lod{n}" for name in bare[:3] for n in range(inputs[name].lod_level))
            raise InputError(
                f"{source}: the offsets of ragged inputs are missing ({keys}): {error}"
            ) from None
        raise (
            InputError(f"{source}: {resized}, and it cannot take that: {error}") if resized else error
        ) from None
    if resized:
        warn(f"{source}: {resized}; Paddle does not enforce that, and neither does pirtool")


def _fault(name: str, array: Array, type: TensorType, is_loose: bool) -> str | None:
    is_scalar = array.size == type.size == 1 and array.ndim + type.rank == 1  # [] for [1], or the reverse
    if not (
        is_scalar or (array.ndim == type.rank if is_loose else shapes_compatible(array.shape, type.shape))
    ):
        return (
            f"input '{name}' has shape {list(array.shape)}, but the program declares {show_shape(type.shape)}"
        )
    wanted = bfloat16.numpy_dtype(type.dtype)
    if array.dtype == wanted:
        return None
    if array.dtype.kind in "fiu" and wanted.kind in "fcV":
        with np.errstate(over="ignore"):
            lost = array[np.isfinite(array) & ~np.isfinite(array.astype(wanted))]
        return f"input '{name}' holds {lost[0]:g}, too large for its {type.dtype}" if lost.size else None
    if array.dtype.kind in "iu" and wanted.kind in "iu" and np.array_equal(array.astype(wanted), array):
        return None
    return f"input '{name}' is {array.dtype}, but the program declares {type.dtype}"


def _levels(name: str, given: Mapping[str, Array]) -> dict[str, Array]:
    return {key: given[key] for n in range(10) if (key := f"{name}.lod{n}") in given}


def _lod_fault(name: str, rows: Array, lod: dict[str, Array], type: TensorType) -> str | None:
    """A ragged input may come without offsets, as in Paddle, until an op reads them."""
    if lod and list(lod) != (keys := [f"{name}.lod{n}" for n in range(max(len(lod), type.lod_level))]):
        return f"input '{name}' takes the offsets {', '.join(keys)}; found {', '.join(lod)}"
    count, what = len(rows) if rows.ndim else 0, f"the number of rows of '{name}'"
    for key, offsets in reversed(lod.items()):
        if offsets.dtype.kind not in "iu" or not divides(offsets, count):
            are_lengths = offsets.dtype.kind in "iu" and offsets.sum() == count
            return (
                f"'{key}' must be a vector of integer offsets that rise from 0 to {count}, {what}; found "
                f"{offsets.tolist()!s:.80}{', which look like lengths' if are_lengths else ''}"
            )
        count, what = len(offsets) - 1, f"the number of sequences in '{key}'"
    return None


def _converted(name: str, array: Array, type: TensorType, source: str) -> Array:
    # NumPy makes float64 and int64 unless told otherwise, so that mistake is worth forgiving.
    if array.dtype.name != type.dtype:
        warn(f"{source}: input '{name}' is {array.dtype}, and is converted to the declared {type.dtype}")
    converted = array.astype(bfloat16.numpy_dtype(type.dtype), copy=False)
    return converted if array.ndim == type.rank else converted.reshape([1] * type.rank)
