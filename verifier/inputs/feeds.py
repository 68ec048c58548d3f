"""Holds the arrays that a person gives against the inputs that a program declares."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from pirtool.ops.core.errors import CheckError, InputError, UnsupportedError, suggestion, warn
from pirtool.ops.core.types import Array, TensorType, shapes_compatible, show_shape
from pirtool.translator.model import Model


@contextmanager
def checked_feeds(given: Mapping[str, Any], model: Model, source: str) -> Iterator[dict[str, Array]]:
    """One array for each input, in its declared dtype. Every fault is listed at once.

    Sizes that the program only suggests may differ. If the run then fails, the feed is blamed.
    """
    inputs = model.input_types()
    extra = [name for name in given if name not in inputs]
    faults, feeds = [], {}
    for name, type in inputs.items():
        if name not in given:
            faults.append(f"input '{name}' ({type}) is missing{suggestion(name, extra)}")
        elif fault := _fault(name, array := np.asarray(given[name]), type, model.has_loose_sizes(name)):
            faults.append(fault)
        else:
            feeds[name] = _converted(name, array, type, source)
    if faults:
        others = f"; given but not inputs: {', '.join(extra)}" if extra else ""
        raise InputError(f"{source}: {'; '.join(faults)}{others}")
    if extra:
        warn(f"{source}: not an input of the program, so not used: {', '.join(extra)}")
    resized = "; ".join(filter(None, (_fault(name, feeds[name], inputs[name], False) for name in feeds)))
    try:
        yield feeds
    except CheckError as error:
        raise (
            InputError(f"{source}: {resized}, and it cannot take that: {error}") if resized else error
        ) from None
    if resized:
        warn(f"{source}: {resized}; Paddle does not enforce that, and neither does pirtool")


def _fault(name: str, array: Array, type: TensorType, is_loose: bool) -> str | None:
    if type.dtype == "bfloat16":
        raise UnsupportedError(f"input '{name}' is bfloat16, which can be translated but not run")
    is_scalar = array.size == type.size == 1 and array.ndim + type.rank == 1  # [] for [1], or the reverse
    if not (
        is_scalar or (array.ndim == type.rank if is_loose else shapes_compatible(array.shape, type.shape))
    ):
        return (
            f"input '{name}' has shape {list(array.shape)}, but the program declares {show_shape(type.shape)}"
        )
    wanted = np.dtype(type.dtype)
    if array.dtype == wanted or (array.dtype.kind in "fiu" and wanted.kind in "fc"):
        return None
    if array.dtype.kind in "iu" and wanted.kind in "iu" and np.array_equal(array.astype(wanted), array):
        return None
    return f"input '{name}' is {array.dtype}, but the program declares {type.dtype}"


def _converted(name: str, array: Array, type: TensorType, source: str) -> Array:
    # NumPy makes float64 and int64 unless told otherwise, so that mistake is worth forgiving.
    if array.dtype.name != type.dtype:
        warn(f"{source}: input '{name}' is {array.dtype}, and is converted to the declared {type.dtype}")
    converted = array.astype(type.dtype, copy=False)
    return converted if array.ndim == type.rank else converted.reshape([1] * type.rank)
