"""Metrics, as in `paddle.metric`."""

import itertools
from collections.abc import Iterator

from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.definitions.registry import infer, kernel, no_gradient
from pirtool.ops.lod.offsets import expect_lod
from pirtool.ops.symbols.shapes import (
    expect_choice,
    expect_float,
    expect_integer,
    expect_rank,
    merge_dims,
    merge_shapes,
)

# The area under the ROC curve, from histograms of the scores of each class.


@infer("auc")
def infer_auc(
    x: TensorType,
    label: TensorType,
    stat_pos: TensorType,
    stat_neg: TensorType,
    tag: TensorType | None,
    *,
    num_thresholds: int,
    slide_steps: int,
    **_: object,
) -> tuple[TensorType, ...]:
    expect_float(x)
    expect_rank(x, 2)
    expect_integer(label, "label")
    merge_dims(x.shape[0], label.size, "the numbers of scores and of labels")
    require(min(num_thresholds, slide_steps) >= 0, "num_thresholds and slide_steps must not be negative")
    needed = (slide_steps + 1) * (num_thresholds + 1) + (slide_steps > 0)
    for counts in (stat_pos, stat_neg):
        require(
            counts.dtype == "int64" and counts.size in (needed, None),
            f"expected {needed} int64 counts, found {counts}",
        )
    state = TensorType("int64", (needed,) if slide_steps else (1, needed))
    return TensorType("float64", ()), state, state


def _counted(state: Array, batch: Array, slot: int, slide_steps: int, is_real: bool) -> tuple[Array, Array]:
    """Return the new state and its histogram. A sliding state has one a step, their sum, and a counter."""
    flat = state.ravel().copy()
    if not slide_steps:
        flat += batch * is_real
        return flat[None], flat * is_real  # for a batch that is not real, Paddle gives no area
    flat[-1] += 1
    histograms = flat[:-1].reshape(slide_steps + 1, -1)
    histograms[-1] += batch * is_real - histograms[slot]
    histograms[slot] = batch
    return flat, histograms[-1]


@kernel("auc")
def auc(
    x: Array,
    label: Array,
    stat_pos: Array,
    stat_neg: Array,
    tag: Array | None,
    *,
    num_thresholds: int,
    slide_steps: int,
    **_: object,
) -> tuple[Array, ...]:
    scores, labels = x[:, -1], label.ravel()
    require(((scores >= 0) & (scores <= 1)).all(), "each score must be from 0 to 1")
    bins = (scores * scores.dtype.type(num_thresholds)).astype(np.int64)
    slot, is_real = int(stat_pos.flat[-1]) % max(slide_steps, 1), tag is None or bool(tag.flat[0])
    (new_pos, hits), (new_neg, misses) = (
        _counted(state, np.bincount(bins[chosen], minlength=num_thresholds + 1), slot, slide_steps, is_real)
        for state, chosen in ((stat_pos, labels > 0), (stat_neg, labels == 0))
    )
    area = np.abs(misses[::-1]) @ (np.cumsum(hits[::-1]) - hits[::-1] / 2)
    pairs = float(hits.sum()) * float(misses.sum())
    return np.array(area / pairs if min(hits.sum(), misses.sum()) > 0 else area), new_pos, new_neg


no_gradient("auc")


# Scores of the chunks, such as names, that a tagger finds in a sentence.


# A label is its chunk's type times the number of tags, plus its tag: Begin, Inside, End or Single.
_TAGS = {"IOB": "BI", "IOE": "IE", "IOBES": "BIES", "plain": "I"}


@infer("chunk_eval")
def infer_chunk_eval(
    inference: TensorType, label: TensorType, seq_length: TensorType | None, *, chunk_scheme: str, **_: object
) -> tuple[TensorType, ...]:
    if seq_length is None:
        expect_lod(label, "label")
    expect_choice(chunk_scheme, _TAGS, "chunk_scheme")
    expect_integer(label, "label")
    expect_rank(label, (2, 3) if seq_length else (1, 2), "label")
    merge_shapes(inference.shape, label.shape, "the shapes of inference and label")
    return (TensorType("float32", (1,)),) * 3 + (TensorType("int64", (1,)),) * 3


def _chunks(labels: list[int], tags: str, types: int) -> Iterator[tuple[int, int, int]]:
    """Yield each chunk's start, end and type. The type after the last one is that of the words outside."""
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
def chunk_eval(
    inference: Array,
    label: Array,
    seq_length: Array | None,
    *,
    chunk_scheme: str,
    num_chunk_types: int,
    excluded_chunk_types: list[int],
) -> tuple[Array, ...]:
    if seq_length is None:
        offsets = label.lod[-1]  # type: ignore[attr-defined]  # infermeta saw to it
        spans = list(itertools.pairwise(offsets.tolist()))
    else:
        require(seq_length.size == len(label), f"there must be {len(label)} lengths, found {seq_length.size}")
        steps = label[:1].size
        spans = [(at * steps, at * steps + min(n, steps)) for at, n in enumerate(seq_length.ravel().tolist())]
    found, wanted = (
        {
            (sentence, chunk)
            for sentence, (start, end) in enumerate(spans)
            for chunk in _chunks(side.ravel()[start:end].tolist(), _TAGS[chunk_scheme], num_chunk_types)
            if chunk[2] not in excluded_chunk_types
        }
        for side in (inference, label)
    )
    counts = len(found), len(wanted), len(found & wanted)
    shares = [counts[2] / (total or 1) for total in (counts[0], counts[1], (counts[0] + counts[1]) / 2)]
    return *np.array(shares, np.float32)[:, None], *np.array(counts, np.int64)[:, None]


no_gradient("chunk_eval")
