"""An array with its LoD, at run time and in an `.npz`. This module imports NumPy, so translation must not."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pirtool.ops.core.types import Array

_OFFSETS_NAME = re.compile(r"(.+)\.lod(\d)")


class Ragged(np.ndarray):
    """Rows, and the offsets that divide them into sequences: one array a level, the outermost first.

    What NumPy derives from it keeps the LoD while the number of rows stays, so a cast or a nudged
    feed is still ragged. Kernels get the plain rows, since each op has its own rule.
    """

    lod: tuple[Array, ...]

    def __array_finalize__(self, source: Any) -> None:
        is_alike = isinstance(source, Ragged) and source.shape[:1] == self.shape[:1]
        self.lod = source.lod if is_alike else ()

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        if plain.ndim == 0:
            return plain[()]
        return ragged(plain, self.lod) if plain.shape[:1] == self.shape[:1] else plain


def ragged(rows: Array, lod: Sequence[Any]) -> Array:
    """The same memory with this LoD, which may have no level."""
    if not lod:
        return np.asarray(rows)
    result = np.asarray(rows).view(Ragged)
    result.lod = tuple(np.asarray(level, np.int64) for level in lod)
    return result


def divides(offsets: Array, count: int) -> bool:
    is_vector = offsets.ndim == 1 and offsets.size > 1
    return bool(
        is_vector and offsets[0] == 0 and offsets[-1] == count and (offsets[:-1] <= offsets[1:]).all()
    )


def plain(data: Any) -> Any:
    """An array, or each in a nested list, without its LoD."""
    if isinstance(data, list | tuple):
        return list(map(plain, data))
    return np.asarray(data) if isinstance(data, Ragged) else data


def flattened(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """As an `.npz` holds them: the rows under NAME, and each level's offsets under NAME.lod0, NAME.lod1."""
    flat: dict[str, Array] = {}
    for name, array in arrays.items():
        flat[name] = np.asarray(array)
        flat.update((f"{name}.lod{n}", level) for n, level in enumerate(getattr(array, "lod", ())))
    return flat


def joined(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The inverse of `flattened`."""
    found = {}
    for name, array in arrays.items():
        if rows_name(name) not in arrays:
            lod: list[Array] = []
            while (key := f"{name}.lod{len(lod)}") in arrays:
                lod.append(arrays[key])
            found[name] = ragged(array, lod) if lod else array
    return found


def fed(feeds: Mapping[str, Array]) -> dict[str, Array]:
    """Feeds as a program takes them. It may have NAME.lod0 as an input of its own, or a ragged NAME."""
    return flattened(feeds) | joined(feeds)


def rows_name(name: str) -> str | None:
    """NAME, for NAME.lod0."""
    return match[1] if (match := _OFFSETS_NAME.fullmatch(name)) else None
