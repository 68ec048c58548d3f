"""Precision, recall, and the order of pairs in a ranking. PIR lacks these metrics."""

from pirtool.ops.core.errors import require
from pirtool.ops.notation.algebra import cast, select
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_call import Outputs
from pirtool.ops.symbols.shapes import expect_rank


def _flat(x: Term) -> Term:
    return pd.reshape(x, [-1])


def _confusion(indices: Term, labels: Term, weights: Term | None, classes: int) -> Term:
    """Return each class's true and false positives and its true and false negatives."""
    said, meant = (pd.one_hot(_flat(side), classes) for side in (indices, labels))
    cases = [said * meant, said * (1.0 - meant), (1.0 - said) * (1.0 - meant), (1.0 - said) * meant]
    counts = pd.stack(cases, axis=2)
    return pd.sum(
        counts if weights is None else cast(counts, weights.dtype) * pd.reshape(weights, [-1, 1, 1]), [0]
    )


def _quotient(top: Term, bottom: Term, otherwise: float) -> Term:
    is_defined = pd.greater_than(bottom, 0.0)
    return select(is_defined, top / select(is_defined, bottom, 1.0), otherwise)


def _precision_and_recall(states: Term) -> Term:
    """Return precision, recall and F1: first averaged over the classes, then of their summed counts."""
    figures = []
    for counts in (states, pd.sum(states, [0], keepdim=True)):
        hits, alarms, _, misses = emit("unstack", counts, axis=1, num=4)[0]
        precision, recall = (pd.mean(_quotient(hits, hits + wrong, 1.0), []) for wrong in (alarms, misses))
        figures += [precision, recall, _quotient(precision * recall * 2.0, precision + recall, 0.0)]
    return cast(pd.stack(figures, axis=0), "float64")


@shared_formula("precision_recall")
def precision_recall(op: LegacyView) -> Outputs:
    indices, labels = op.input("Indices"), op.input("Labels")
    counts = _confusion(indices, labels, op.optional("Weights"), op.attr("class_number"))
    of_batch = _precision_and_recall(counts)
    if earlier := op.optional("StatesInfo"):
        counts = counts + earlier
    return {
        "BatchMetrics": of_batch,
        "AccumMetrics": _precision_and_recall(counts),
        "AccumStatesInfo": counts,
    }


def _ordered_pairs(score: Term, label: Term, query: Term, weight: Term | None, column: int) -> list[Term]:
    """Count the pairs in one query with unequal labels: those in order, the others, and the ties."""

    def gaps(x: Term) -> Term:
        return pd.reshape(x, [-1, 1]) - _flat(x)

    expect_rank(score.tensor_type, 2, "Score")
    width = score.shape[1]
    require(width is None or -width <= column < width, f"column {column} is out of range for {score.type}")
    lead = gaps(
        pd.slice(score, [column], [column + 1 or 2**31 - 1], axes=[1], infer_flags=[1], decrease_axis=[])
    )
    is_pair = pd.logical_and(pd.logical_not(gaps(query)), pd.greater_than(gaps(label), 0))
    worth = cast(is_pair, score.dtype)
    if weight is not None:
        worth = worth * ((pd.reshape(weight, [-1, 1]) + _flat(weight)) * 0.5)
    is_right = pd.greater_than(lead, 0.0)
    kinds = is_right, pd.logical_not(is_right), pd.logical_not(lead)
    return [pd.reshape(pd.sum(select(kind, worth, 0.0), []), [1]) for kind in kinds]


@shared_formula("positive_negative_pair")
def positive_negative_pair(op: LegacyView) -> Outputs:
    score, label, query = map(op.input, ("Score", "Label", "QueryID"))
    counts = _ordered_pairs(score, label, query, op.optional("Weight"), op.attr("column"))
    return {
        slot: count + earlier if (earlier := op.optional(f"Accumulate{slot}")) else count
        for slot, count in zip(op.schema.outputs, counts, strict=True)
    }
