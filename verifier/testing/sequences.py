"""Divides generated inputs into sequences. The size chosen for an open first axis counts the sequences."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from pirtool.ops.core.types import Array, Shape
from pirtool.ops.running.ragged import ragged, rows_name
from pirtool.translator.ir.core import PirProgram
from pirtool.verifier.testing.first_sizes import Shapes, with_sizes
from pirtool.verifier.testing.limits import SHORT_SEQUENCE
from pirtool.verifier.testing.values import Generator, generator

Lods: TypeAlias = dict[str, list[Array]]

_FEW = 3


class Lengths(NamedTuple):
    longest: int = SHORT_SEQUENCE
    has_empty: bool = False
    """Without this, one trial in four has an empty sequence."""


class Sequences:
    def __init__(self, program: PirProgram, declared: Mapping[str, Shape], seed: int) -> None:
        self._program, self._declared, self._seed = program, declared, seed
        inputs = program.inputs()
        self._levels = {n: v.tensor_type.lod_level for n, v in inputs.items() if v.tensor_type.lod_level}
        for name in inputs:  # a program for a runtime without LoD takes the offsets as inputs
            if (rows := rows_name(name)) in inputs:
                self._levels[rows] = max(self._levels.get(rows, 0), int(name[-1]) + 1)
        self._open = [n for n, s in declared.items() if s[:1] == (None,) and rows_name(n) not in inputs]

    def feeds(
        self, trial: int, shapes: Shapes, wanted: Lengths, draw: Callable[[Shapes], dict[str, Array]]
    ) -> dict[str, Array]:
        """What `draw` gives, for shapes with room for the sequences, and with their offsets."""
        if not self._levels:
            return draw(shapes)
        lods = self._lods(trial, shapes, wanted)
        feeds = draw(self._resized(shapes, lods, self._has_dense_rows))
        for name, lod in lods.items():
            feeds[name] = ragged(feeds[name], lod)
            feeds.update((key, level) for n, level in enumerate(lod) if (key := f"{name}.lod{n}") in feeds)
        return feeds

    def _lods(self, trial: int, shapes: Shapes, wanted: Lengths) -> Lods:
        """Inputs mostly share their lengths, as words and their tags must."""
        batches = [shapes[name][0] for name in self._open]
        count = next(iter(batches), min(_FEW, *(shapes[name][0] for name in self._levels)))
        longest, has_empty = wanted.longest, wanted.has_empty or (trial % 4 == 2 and wanted.longest > 1)
        lods = {}
        for name, levels in self._levels.items():
            rng = generator(self._seed, trial, name if trial % 4 == 3 else "")
            lod, size = [], count
            for level in range(levels):
                is_outer = level < levels - 1
                lengths = _lengths(
                    rng, size, min(longest, SHORT_SEQUENCE) if is_outer else longest, has_empty
                )
                if level == levels - 1 and name not in self._open:
                    lengths = _parts(rng, shapes[name][0], size, has_empty)
                lod.append(np.concatenate([[0], np.cumsum(lengths)]))
                size = int(lod[-1][-1])
            lods[name] = lod
        return lods

    def _resized(self, shapes: Shapes, lods: Lods, has_dense_rows: bool) -> Shapes:
        rows = {name: int(lod[-1][-1]) for name, lod in lods.items()}
        if has_dense_rows:
            rows = dict.fromkeys(self._open, next(iter(rows.values()))) | rows
        return shapes | {name: (count, *shapes[name][1:]) for name, count in rows.items()}

    @cached_property
    def _has_dense_rows(self) -> bool:
        """Whether the other inputs have a row for each row, and not for each sequence."""
        if self._levels.keys() >= set(self._open):
            return False
        shapes = {n: tuple(_FEW if size is None else size for size in s) for n, s in self._declared.items()}
        lods = self._lods(0, shapes, Lengths())
        accepted = [with_sizes(self._program, self._resized(shapes, lods, way)) for way in (False, True)]
        return accepted[0] is None and accepted[1] is not None


def _lengths(rng: Generator, count: int, longest: int, has_empty: bool) -> Array:
    """Not all alike, and not in order, which would hide a batch that is left sorted."""
    if longest == 1:
        return np.ones(count, np.int64)
    lengths = rng.integers(1, SHORT_SEQUENCE, count)
    lengths[count // 2] = longest
    if has_empty and count > 1:
        lengths[0] = 0
    return np.asarray(lengths)


def _parts(rng: Generator, total: int, count: int, has_empty: bool = False) -> Array:
    if has_empty and count > 1:
        return np.append(0, _parts(rng, total, count - 1))
    least = int(total >= count)
    return np.asarray(rng.multinomial(total - least * count, [1 / count] * count) + least)
