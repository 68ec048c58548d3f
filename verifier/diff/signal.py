"""Tells which outputs follow the inputs. A constant or saturated one agrees whatever comes before it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.types import Array
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.running.ragged import rows_name
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.lod.pinning import pinned_keeping
from pirtool.translator.lod.usage import uses_lod
from pirtool.verifier.diff.comparison import Tolerance, compare
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.testing.maker import Feeds
from pirtool.verifier.testing.values import generator

_CLEARLY = Tolerance(outside=True)
# How far the floats of given inputs are moved, against their own size, and what is added to the integers.
# With None those stay as they are, since offsets and the like are refused once they are touched.
_NUDGES = ((0.3, 0), (3.0, 0), (1.0, 1), (1.0, -1), (30.0, 0), (0.3, None))
_MOST_SIZES = 16


class Signal:
    def __init__(self) -> None:
        self.moving: set[str] = set()
        """The outputs that have been seen to change with the values of the inputs."""
        self._earlier: dict[tuple[tuple[int, ...], ...], dict[str, Array]] = {}

    def note(self, feeds: Feeds, outputs: Mapping[str, Array]) -> None:
        earlier = self._earlier.setdefault(_sizes(feeds), {})
        if len(self._earlier) > _MOST_SIZES:  # a folder of images may have as many sizes as files
            del self._earlier[list(self._earlier)[-2]]
        for name in outputs.keys() - self.moving:
            if name in earlier and _has_moved(earlier[name], outputs[name]):
                self.moving.add(name)
                del earlier[name]
            elif name not in earlier or not np.isfinite(earlier[name]).any():
                earlier[name] = outputs[name]

    def probe(self, side: OwnSide, feeds: Feeds, names: set[str]) -> None:
        """Run on inputs ever further from given ones, which have been noted, until these outputs move."""
        outputs = self._earlier.get(_sizes(feeds), {})
        saturated: set[str] = set()
        for other in _nudged(feeds, side.settings.seed):
            if not (waiting := names - self.moving - saturated):
                return
            with suppress(PirtoolError):
                moved = side.run(other).outputs
                self.moving.update(name for name in waiting if _has_moved(outputs[name], moved[name]))
            # An output that is one number throughout, near these inputs too, shows nothing on them.
            saturated.update(name for name in waiting if _is_flat(outputs[name]))


def _sizes(feeds: Feeds) -> tuple[tuple[int, ...], ...]:
    return tuple(array.shape for array in feeds.values())


def _has_moved(before: Array, after: Array) -> bool:
    before, after = np.asarray(before), np.asarray(after)
    if before.shape != after.shape:
        return True
    finite = np.isfinite(before) & np.isfinite(after)
    if (np.isinf(before) != np.isinf(after)).any() and finite.any():
        return True  # as a mask does
    return compare("", before[finite], after[finite], _CLEARLY).verdict == "different"


def _is_flat(array: Array) -> bool:
    return array.dtype.kind == "f" and array.size > 1 and bool((array == array.flat[0]).all())


def _nudged(feeds: Feeds, seed: int) -> Iterator[Feeds]:
    for number, (spread, step) in enumerate(_NUDGES):
        nudged = {name: array.copy() for name, array in feeds.items()}
        for name, array in nudged.items():
            if rows_name(name) in feeds:
                continue
            rng, values = generator(seed, number, name), np.asarray(array)
            if array.dtype.kind in "fcV":
                size = float(np.abs(values[np.isfinite(values)]).mean()) if np.isfinite(values).any() else 0.0
                with np.errstate(all="ignore"):
                    noise = spread * (size or 1.0) * rng.standard_normal(array.shape)
                    # At first each element keeps its sign, which an op such as log may need.
                    values[...] = (
                        np.roll(values, number) + noise if number else values * np.exp(noise / (size or 1))
                    )
            elif step:
                values[...] = step > 0 if array.dtype.kind == "b" else values.astype(np.int64) + step
            elif step is not None:
                values[...] = rng.permutation(values.ravel()).reshape(array.shape)
        yield nudged


def fixed_outputs(program: PirProgram) -> set[str]:
    """The outputs that no element of an input can reach. To run such a one is to know it."""
    if uses_lod(program):  # in ordinary ops it shows which results follow from the offsets alone
        program = pinned_keeping(program, lambda op: False)
    reached = set(program.inputs().values())
    for op in program.block.ops:
        signature = op_def(op.name).signature
        inner = [value for block in op.blocks for value in block.captures()]
        read = [
            v for at, v in enumerate(op.operands) if v is not None and signature.domain(at).kind != "shape"
        ]
        if not reached.isdisjoint([*read, *inner]):
            reached.update(op.results)
            if op.regions or signature.state or signature.in_place:
                reached.update(op.reads())  # it may write to them
    return {name for name, value in program.outputs().items() if value not in reached}
