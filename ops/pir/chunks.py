"""Scores of the chunks, such as names, that a tagger finds in a sentence."""

from collections.abc import Iterator
from typing import Any

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import infer, kernel, no_gradient
from pirtool.ops.core.shapes import expect_choice, expect_integer, expect_rank, merge_shapes
from pirtool.ops.core.types import Array, TensorType

# A label is its chunk's type times the number of tags, plus its tag: Begin, Inside, End or Single.
_TAGS = {"IOB": "BI", "IOE": "IE", "IOBES": "BIES", "plain": "I"}


@infer("chunk_eval")
def infer_chunk_eval(
    inference: TensorType, label: TensorType, seq_length: TensorType | None, *, chunk_scheme: str, **_: Any
) -> tuple[TensorType, ...]:
    if seq_length is None:
        raise Unsupported("the sentences must be padded, and their lengths given")
    expect_choice(chunk_scheme, _TAGS, "chunk_scheme")
    expect_integer(label, "label")
    expect_rank(label, (2, 3), "label")
    merge_shapes(inference.shape, label.shape, "the shapes of inference and label")
    return (TensorType("float32", (1,)),) * 3 + (TensorType("int64", (1,)),) * 3


def _chunks(labels: list[int], tags: str, types: int) -> Iterator[tuple[int, int, int]]:
    """The start, the end and the type of each. The type after the last one is that of the words outside."""
    start, before, tag_before = 0, types, "E"
    for place, label in enumerate([*labels, types * len(tags)]):
        require(
            0 <= label <= types * len(tags), f"a label must be from 0 to {types * len(tags)}, found {label}"
        )
        type, tag = label // len(tags), tags[label % len(tags)]
        if type != before or tag in "BS" or tag_before in "ES":
            if before != types:
                yield start, place, before
            start = place
        before, tag_before = type, tag


@kernel("chunk_eval")
def chunk_eval(inference: Array, label: Array, seq_length: Array, **attrs: Any) -> tuple[Array, ...]:
    require(seq_length.size == len(label), f"there must be {len(label)} lengths, found {seq_length.size}")
    found, wanted = (
        {
            (sentence, chunk)
            for sentence, (row, length) in enumerate(zip(side, seq_length.ravel(), strict=True))
            for chunk in _chunks(
                row.ravel()[:length].tolist(), _TAGS[attrs["chunk_scheme"]], attrs["num_chunk_types"]
            )
            if chunk[2] not in attrs["excluded_chunk_types"]
        }
        for side in (inference, label)
    )
    counts = len(found), len(wanted), len(found & wanted)
    shares = [counts[2] / (total or 1) for total in (counts[0], counts[1], (counts[0] + counts[1]) / 2)]
    return *np.array(shares, np.float32)[:, None], *np.array(counts, np.int64)[:, None]


no_gradient("chunk_eval")
