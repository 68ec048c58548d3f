"""Holding a detector's boxes against the true ones, to train it or to score it, in plain ops."""

import math
from typing import NamedTuple

from pirtool.ops.core.errors import require
from pirtool.ops.formulas import sequence_rows as seq
from pirtool.ops.formulas.sampling_terms import numbers
from pirtool.ops.lod.offsets import lengths_of, offsets_of, part, with_lod
from pirtool.ops.notation.algebra import as_tensor, cast, dim, ones_like, select
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_call import Outputs
from pirtool.ops.running.loops import item
from pirtool.ops.symbols.shapes import expect_choice, expect_rank, merge_shapes


def _count(holds: Term) -> Term:
    return pd.sum(cast(holds, "int64"), [1], keepdim=True)


@shared_formula("mine_hard_examples")
def mine_hard_examples(op: LegacyView) -> Outputs:
    """Choose the priors of each image with the largest loss, and return those that match no box."""
    loss, matches = with_lod(op.input("ClsLoss"), []), with_lod(op.input("MatchIndices"), [])
    expect_choice(op.attr("mining_type"), ("max_negative", "hard_example"), "mining_type")
    expect_rank(matches.tensor_type, 2, "MatchIndices")
    merge_shapes(loss.shape, matches.shape, "the shapes of ClsLoss and MatchIndices")
    is_negative, located = pd.less_than(matches, 0), op.optional("LocLoss")
    if op.attr("mining_type") == "hard_example":
        is_hard = pd.less_than(_ranks(loss + located if located else loss), op.attr("sample_size"))
        matches = select(is_hard, matches, -1)
    else:
        wanted = cast(
            cast(_count(pd.logical_not(is_negative)), "float32") * op.attr("neg_pos_ratio"), "int64"
        )
        is_far = pd.less_than(op.input("MatchDist"), op.attr("neg_dist_threshold"))
        is_negative = pd.logical_and(is_negative, is_far)
        is_hard = pd.less_than(_ranks(select(is_negative, loss, -math.inf)), wanted)
    chosen = pd.logical_and(is_hard, is_negative)
    priors = cast(part(pd.nonzero(chosen), 1, axis=1), "int32")
    lod = [offsets_of(seq.flat(_count(chosen)))]
    return {"NegIndices": with_lod(priors, lod), "UpdatedMatchIndices": pd.assign(matches)}


def _ranks(x: Term) -> Term:
    """Return each number's place in its row, the largest first."""
    ranks: Term = emit("argsort", emit("argsort", x, axis=1, descending=True)[1], axis=1)[1]
    return ranks


# The mean average precision.


class _Verdicts(NamedTuple):
    """One entry for each detection. `flags` has two columns: whether it is right, and whether it is wrong."""

    classes: Term
    scores: Term
    flags: Term
    is_counted: Term

    def at(self, index: Term) -> "_Verdicts":
        return _Verdicts(*(pd.gather(field, index, 0) for field in self))


def _in_order(*keys: Term) -> Term:
    """Return the order by each key in turn, and last by position. Later keys must be below the count."""
    count = dim(keys[0], 0)
    combined = keys[0]
    for key in (*keys[1:], positions(count)):
        combined = combined * count + key
    order: Term = emit("argsort", combined, axis=0)[1]
    return order


def _higher_scores(scores: Term) -> Term:
    return pd.searchsorted(pd.argsort(-scores, axis=0), -scores)


def _totals(classes: Term, x: Term, count: int) -> Term:
    return pd.scatter_nd_add(seq.filled([count], 0, x.dtype), seq.column(classes), x)


@shared_formula("detection_map")
def detection_map(op: LegacyView) -> Outputs:
    """A detection is its class, score and corners. A true box is its class, perhaps a flag, and corners."""
    count, truth = op.attr("class_num"), seq.one_level(op.input("Label"), "Label")[0]
    expect_choice(op.attr("ap_type"), ("integral", "11point"), "ap_type")
    expect_rank(truth.tensor_type, 2, "Label")
    require(truth.shape[1] in (5, 6, None), f"Label must have 5 or 6 columns, found {truth.type}")
    positives = _totals(cast(item(truth, 0, 1), "int64"), cast(_counts(op, truth, 1), "int32"), count)
    verdicts = _judged(op)
    has_state = op.optional("HasState")
    is_seen = pd.greater_than(positives, 0)
    if has_state is not None and (earlier := op.optional("PosCount")):
        positives = positives + seq.flat(earlier) * cast(flag := pd.not_equal(has_state, 0), "int32")
        is_seen = pd.logical_or(is_seen, flag)
        verdicts = _Verdicts(
            *(pd.concat(list(pair), 0) for pair in zip(_earlier(op, flag), verdicts, strict=True))
        )
    verdicts = verdicts.at(seq.nonzero(verdicts.is_counted))
    verdicts = verdicts.at(_in_order(verdicts.classes))
    offsets = offsets_of(_totals(verdicts.classes, ones_like(verdicts.classes), count))
    precisions = _average_precisions(op.attr("ap_type"), verdicts, offsets, positives)
    is_seen = pd.logical_and(is_seen, pd.not_equal(positives, op.attr("background_label")))
    weights = cast(is_seen, precisions.dtype)
    right, wrong = (pd.stack([verdicts.scores, item(verdicts.flags, column, 1)], axis=1) for column in (0, 1))
    return {
        "MAP": pd.sum(precisions * weights, [0], keepdim=True) / pd.maximum(pd.sum(weights, [0]), 1),
        "AccumPosCount": seq.column(positives),
        "AccumTruePos": with_lod(right, [offsets]),
        "AccumFalsePos": with_lod(wrong, [offsets]),
    }


def _counts(op: LegacyView, boxes: Term, axis: int) -> Term:
    """Return whether each true box counts, which a difficult one may not."""
    is_easy = pd.less_than(pd.abs(item(boxes, 1, axis)), 1e-6)
    is_unflagged = pd.equal(as_tensor(dim(boxes, axis), "int64"), 5)
    return pd.logical_or(is_easy, pd.logical_or(is_unflagged, op.attr("evaluate_difficult")))


def _earlier(op: LegacyView, has_state: Term) -> _Verdicts:
    """Return the verdicts of earlier batches, which a LoD divides by class."""
    right, offsets = seq.one_level(op.input("TruePos"), "TruePos")
    flags = pd.stack([item(right, 1, 1), item(with_lod(op.input("FalsePos"), []), 1, 1)], axis=1)
    return _Verdicts(
        seq.owners(offsets, dim(right, 0)), item(right, 0, 1), flags, pd.expand(has_state, [dim(right, 0)])
    )


def _judged(op: LegacyView) -> _Verdicts:
    """A detection is right if it has the best score of those whose closest true box is the same."""
    (found, offsets), (truth, truth_offsets) = (seq.one_level(op.input(s), s) for s in ("DetectRes", "Label"))
    merge_shapes(found.shape, (None, 6), "the found and expected shapes of DetectRes")
    images, scores = seq.owners(offsets, dim(found, 0)), item(found, 1, 1)
    rivals = pd.gather(
        seq.padded(truth, truth_offsets, seq.longest(lengths_of(truth_offsets)), -1), images, 0
    )
    is_rival = pd.equal(item(rivals, 0, 2), part(found, 0, 1, axis=1))
    corners = pd.clip(pd.unsqueeze(part(found, 2, axis=1), [1]), 0.0, 1.0)
    overlaps = select(is_rival, _overlaps(corners, part(rivals, -4, axis=2)), -1.0)
    closest = pd.argmax(overlaps, 1, keepdims=True, dtype="int64")
    is_hit = pd.greater_than(pd.max(overlaps, [1]), op.attr("overlap_threshold"))
    counts = seq.flat(pd.index_sample(cast(_counts(op, rivals, 2), "int32"), closest))
    is_counted = pd.logical_or(pd.logical_not(is_hit), pd.not_equal(counts, 0))
    ranks = _higher_scores(scores) * cast(pd.any(is_rival, axis=[1]), "int64")  # only contenders are sorted
    targets = select(is_hit, pd.gather(truth_offsets, images, 0) + seq.flat(closest), -1)
    is_right = pd.logical_and(is_hit, _is_first(targets, ranks))
    flags = pd.stack([cast(each, found.dtype) for each in (is_right, pd.logical_not(is_right))], axis=1)
    return _Verdicts(cast(item(found, 0, 1), "int64"), scores, flags, is_counted).at(_in_order(images, ranks))


def _overlaps(a: Term, b: Term) -> Term:
    def area(sides: Term) -> Term:
        return item(sides, 0, 2) * item(sides, 1, 2)

    (low, high), (other_low, other_high) = ((part(x, 0, 2, axis=2), part(x, 2, axis=2)) for x in (a, b))
    shared = area(pd.relu(pd.minimum(high, other_high) - pd.maximum(low, other_low)))
    return shared / pd.maximum(area(high - low) + area(other_high - other_low) - shared, 1e-30)


def _is_first(groups: Term, ranks: Term) -> Term:
    """Return whether each member comes first in its group, by rank and then by position."""
    order = _in_order(groups, ranks)
    leaders = pd.gather(order, pd.searchsorted(pd.gather(groups, order, 0), groups), 0)
    return pd.equal(leaders, positions(dim(groups, 0)))


def _average_precisions(kind: str, verdicts: _Verdicts, offsets: Term, positives: Term) -> Term:
    """Return one for each class, by which the offsets divide the verdicts."""
    flags = pd.gather(verdicts.flags, _in_order(verdicts.classes, _higher_scores(verdicts.scores)), 0)
    by_class = seq.padded(flags, offsets, seq.longest(lengths_of(offsets)))
    so_far, positives = pd.cumsum(by_class, 1), cast(pd.maximum(seq.column(positives), 1), flags.dtype)
    precisions = item(so_far, 0, 2) / pd.maximum(pd.sum(so_far, [2]), 1)
    if kind == "integral":
        return pd.sum(precisions * item(by_class, 0, 2) / positives, [1])
    recalls = cast(seq.column(item(so_far, 0, 2) / positives, 3), "float64")
    is_reached = pd.greater_equal(recalls, numbers([step / 10 for step in range(11)], "float64"))
    return pd.mean(pd.max(seq.column(precisions, 3) * cast(is_reached, flags.dtype), [1]), [1])
