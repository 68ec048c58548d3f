"""Holds the arrays that a person gives against the inputs that a program declares."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pirtool.ops.errors import InputError, UnsupportedError, suggestion, warn
from pirtool.ops.types import Array, TensorType, shapes_compatible, show_shape


def checked_feeds(
    given: Mapping[str, Any], inputs: Mapping[str, TensorType], source: str
) -> dict[str, Array]:
    """One array for each input, in its declared dtype. Every fault is listed at once."""
    extra = [name for name in given if name not in inputs]
    faults, feeds = [], {}
    for name, type in inputs.items():
        if type.dtype == "bfloat16":
            raise UnsupportedError(f"input '{name}' is bfloat16, which can be translated but not run")
        if name not in given:
            faults.append(f"input '{name}' ({type}) is missing{suggestion(name, extra)}")
        elif fault := _fault(array := np.asarray(given[name]), type):
            faults.append(f"input '{name}' {fault}")
        else:
            feeds[name] = _converted(name, array, type, source)
    if faults:
        others = f"; given but not inputs: {', '.join(extra)}" if extra else ""
        raise InputError(f"{source}: {'; '.join(faults)}{others}")
    if extra:
        warn(f"{source}: not an input of the program, so not used: {', '.join(extra)}")
    return feeds


def _fault(array: Array, type: TensorType) -> str | None:
    if not shapes_compatible(array.shape, type.shape) and not (
        array.size == type.size == 1 and array.ndim + type.rank == 1
    ):
        return f"has shape {list(array.shape)}, but the program declares {show_shape(type.shape)}"
    wanted = np.dtype(type.dtype)
    if array.dtype == wanted or (array.dtype.kind in "fiu" and wanted.kind in "fc"):
        return None
    if array.dtype.kind in "iu" and wanted.kind in "iu" and np.array_equal(array.astype(wanted), array):
        return None
    return f"is {array.dtype}, but the program declares {type.dtype}"


def _converted(name: str, array: Array, type: TensorType, source: str) -> Array:
    # NumPy makes float64 and int64 unless told otherwise, so that mistake is worth forgiving.
    if array.dtype.name != type.dtype:
        warn(f"{source}: input '{name}' is {array.dtype}, and is converted to the declared {type.dtype}")
    converted = array.astype(type.dtype, copy=False)
    return converted if array.ndim == type.rank else converted.reshape([1] * type.rank)
