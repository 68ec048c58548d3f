"""Follows the cosine similarity of two programs from layer to layer, on one input."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.definitions.signatures import quantises
from pirtool.verifier.diff.divergence import Spilling
from pirtool.verifier.diff.pairing import Definition, Pair, pair_values, root_name
from pirtool.verifier.diff.result import LayerSimilarity, OpPlace
from pirtool.verifier.executors.listing import Entry
from pirtool.verifier.executors.observer import Observer
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.similarity.measures import cosine, is_measured
from pirtool.verifier.testing.maker import Feeds


class _Layers:
    """The ops of one side that the inputs flow through, without those that only quantise."""

    def __init__(self, side: OwnSide) -> None:
        self.entries: list[Entry] = []
        self._readers: dict[Any, list[Entry]] = defaultdict(list)
        inputs, stored, flowing = side.model.input_types(), side.model.parameter_types(), set[Any]()
        for whole in side.entries:
            entry = replace(
                whole, results={k: name for k, name in whole.results.items() if name not in stored}
            )
            reads = entry.op.reads()
            for read in reads:
                self._readers[read].append(entry)
            if entry.block or any(read in flowing or root_name(read) in inputs for read in reads):
                flowing.update(entry.results)
                self.entries += [entry] * (not quantises(entry.type))

    def _next(self, key: Any) -> Definition | None:
        readers = self._readers.get(key, [])
        if len(readers) != 1 or not readers[0].results:
            return None
        return Definition(readers[0], *next(iter(readers[0].results.items())))

    def in_its_unit(self, value: Definition) -> Definition:
        """A product of whole numbers is compared once its dequantiser has scaled it."""
        following = self._next(value.key)
        is_scaled = (
            following and "dequantize" in following.entry.type and "_quantize" not in following.entry.type
        )
        return replace(following, name=value.name) if following and is_scaled else value

    def is_before_a_norm(self, value: Definition) -> bool:
        following = self._next(self.in_its_unit(value).key)
        if following and following.entry.type in ("elementwise_add", "pd_op.add"):
            following = self._next(following.key)
        return following is not None and "batch_norm" in following.entry.type


def _pairs(a: _Layers, b: _Layers) -> Iterator[tuple[Pair, Pair]]:
    """Yield each pair of layers, with the values that stand for them."""
    for ours, theirs in pair_values(a.entries, b.entries):
        # A convolution that has a batch norm folded into it is not meant to match one that has not.
        if a.is_before_a_norm(ours) == b.is_before_a_norm(theirs):
            yield (ours, theirs), (a.in_its_unit(ours), b.in_its_unit(theirs))


class _Measuring(Observer):
    def __init__(self, pairs: list[Pair], reference: Spilling) -> None:
        self.cosines: dict[Pair, float] = {}
        self._pairs = {(pair[1].entry.op, pair[1].key): pair for pair in pairs}
        self._reference = reference

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        for key, data in results.items():
            pair = self._pairs.pop((op, key), None)  # in a loop, the first trip speaks for all
            ours = self._reference.load(pair, 0) if pair and isinstance(data, np.ndarray) else None
            is_alike = (
                ours is not None and ours.shape == data.shape and is_measured(ours) and is_measured(data)
            )
            if pair and ours is not None and is_alike and (found := cosine(ours, data)) is not None:
                self.cosines[pair] = found


def layer_similarities(a: OwnSide, b: OwnSide, feeds: Feeds) -> list[LayerSimilarity]:
    """Return the layers that both have, in A's order. A's values wait in a temporary file."""
    layers = dict(_pairs(_Layers(a), _Layers(b)))
    with tempfile.TemporaryFile() as file:
        reference = Spilling(list(layers.values()), file, float("inf"))
        measuring = _Measuring(list(layers.values()), reference)
        a.run(feeds, reference)
        with suppress(PirtoolError):  # the layers before it stopped still tell something
            b.run(feeds, measuring)
    found = {
        (ours.entry.op, ours.key): (ours, theirs, measuring.cosines.get(values))
        for (ours, theirs), values in layers.items()
    }
    return list(_with_falls(a, found))


def _with_falls(
    a: OwnSide, found: dict[tuple[Any, Any], tuple[Definition, Definition, float | None]]
) -> Iterator[LayerSimilarity]:
    """A layer's fall is against the worst of what it reads, so that parallel branches do not mix."""
    reached: dict[Any, float] = {}
    for entry in a.entries:
        before = min((reached.get(read, 1.0) for read in entry.op.reads()), default=1.0)
        for key in entry.results:
            ours, theirs, similarity = found.get((entry.op, key), (None, None, None))
            reached[key] = before if similarity is None else similarity
            if ours and theirs and similarity is not None:
                yield LayerSimilarity(_place(ours), _place(theirs), similarity, before - similarity)


def _place(definition: Definition) -> OpPlace:
    return OpPlace(definition.entry.type, definition.entry.block, definition.entry.index, definition.name)
