"""The numbers that are written into a region, and inputs that are aimed at one of them at a time."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from pirtool.ops.core.types import Array
from pirtool.ops.definitions.signatures import find_signature
from pirtool.ops.lod.offsets import OFFSETS
from pirtool.ops.symbols.paths import Range
from pirtool.ops.symbols.symbolic import LARGEST_SIZE, Atom, Sym, is_data
from pirtool.verifier.proof.graph import Node, cone
from pirtool.verifier.regions.cutting import Pair, Span
from pirtool.verifier.testing.constants import constants_among, limits_of

_MOST_AIMED_AT, _MOST_INPUTS = 8, 3
_FEW_ELEMENTS = 2**12  # among more, the styles of the other trials hit each number
_LARGEST_TOLERANCE = 0.1


class Numbers:
    """The constants of a region."""

    def __init__(self, span: Span) -> None:
        self.constants = constants_among(_written(span.a), _written(span.b))
        self.own = self.constants.own[:_MOST_AIMED_AT]
        self.whole = [int(n) for n in self.constants.numbers if n.is_integer() and n < LARGEST_SIZE]

    def aims(self, usual: Mapping[Pair, Any]) -> Iterator[tuple[Pair, Array]]:
        """Each is another value for one of these inputs."""
        arrays = {cut: data for cut, data in usual.items() if isinstance(data, np.ndarray) and data.size}
        integers, floats = (
            {c: x for c, x in arrays.items() if x.dtype.kind in kinds} for kinds in ("iu", "f")
        )
        # One id or label may be treated apart. Among several, another would have the trial refused.
        whole = self.whole[:_MOST_AIMED_AT]
        singles = [0, 1, *whole, -1, *(near for n in whole for near in (n - 1, n + 1, -n))]
        yield from _holding_each(integers, singles)
        few = {cut: data for cut, data in floats.items() if data.size <= _FEW_ELEMENTS}
        yield from _holding_each(few, [signed for number in self.own for signed in (number, -number)])
        yield from self._nearly_equal(floats)

    def _nearly_equal(self, floats: Mapping[Pair, Array]) -> Iterator[tuple[Pair, Array]]:
        """A tolerance shows only between two inputs that are about that far apart."""
        pairs = itertools.combinations(list(floats.items())[:3], 2)
        gaps = [0.9 * number for number in self.own if number <= _LARGEST_TOLERANCE]
        for (_, x), (cut, y) in pairs:
            if x.shape == y.shape:
                nearby = [x, *(near for gap in gaps[:2] for near in (x * (1 + gap), x + gap))]
                yield from ((cut, np.asarray(near, y.dtype)) for near in nearby)


def is_unbounded(node: Node) -> bool:
    """Return whether a value may be as large as an input can, which no position, count or truth may."""

    def is_bounded(each: Node) -> bool:
        signature = find_signature(each.op)
        is_position = signature is not None and each.place[0] in signature.positions
        return (
            is_position
            or each.op in (OFFSETS, "legacy", "argument")
            or getattr(each.type, "dtype", None) == "bool"
        )

    return any(each.op == "input" for each in cone([node], is_bounded)[0])


def holding_limits(usual: Mapping[Pair, Any], largest: float) -> Iterator[tuple[Pair, Array]]:
    """Yield other values for these inputs, each with one integer that a narrower dtype would not hold."""
    for cut, data in usual.items():
        if isinstance(data, np.ndarray) and data.size and data.dtype.kind in "iu":
            yield from _holding_each({cut: data}, limits_of(data.dtype.name, largest))


def _holding_each(arrays: Mapping[Pair, Array], numbers: list[Any]) -> Iterator[tuple[Pair, Array]]:
    for number, cut in itertools.product(dict.fromkeys(numbers), list(arrays)[:_MOST_INPUTS]):
        changed = np.array(arrays[cut])
        with np.errstate(over="ignore"):
            changed.flat[::2] = np.array(number).astype(changed.dtype)
        yield cut, changed


def _written(nodes: list[Node]) -> set[float]:
    nodes = [node for node in nodes if node.op != "argument"]  # whose attributes only tell them apart
    settings = [n.numbers if n.op == "constant" else [n.formula.operands, n.formula.attrs] for n in nodes]
    plain = list(leaves(settings))
    numbers = [*plain, *_in_formulas(filter(is_data, plain))]
    found = (abs(float(n)) for n in numbers if isinstance(n, int | float) and not isinstance(n, bool))
    return {number for number in found if number != LARGEST_SIZE}


def _in_formulas(formulas: Iterable[Sym]) -> Iterator[Any]:
    """Arithmetic on a few integers is no op in the graph, so its constants are only in the formulas."""
    pending: list[Any] = [formula.terms for formula in formulas]
    seen = set[Atom]()
    while pending:
        part = pending.pop()
        if isinstance(part, tuple | frozenset):
            pending += part
        elif isinstance(part, Range):
            pending += part.terms, part.low, part.high, part.excluded
        elif not isinstance(part, Atom):
            yield part
        elif part.compute and part not in seen:
            seen.add(part)
            pending.append(part.label)


def leaves(tree: Any) -> Iterator[Any]:
    if isinstance(tree, list | tuple | dict):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from leaves(branch)
    else:
        yield tree
