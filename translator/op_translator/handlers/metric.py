"""Metrics that PIR lacks."""

from pirtool.ops.formulas.scoring import confusion, ordered_pairs, precision_and_recall
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("precision_recall")
def precision_recall(op: LegacyOp) -> None:
    counts = confusion(
        op.input("Indices"), op.input("Labels"), op.optional("Weights"), op.attr("class_number")
    )
    op.bind("BatchMetrics", precision_and_recall(counts))
    if earlier := op.optional("StatesInfo"):
        counts = counts + earlier
    op.bind("AccumMetrics", precision_and_recall(counts))
    op.bind("AccumStatesInfo", counts)


@forward("positive_negative_pair")
def positive_negative_pair(op: LegacyOp) -> None:
    ranking = op.input("Score"), op.input("Label"), op.input("QueryID")
    counts = ordered_pairs(*ranking, op.optional("Weight"), op.attr("column"))
    for slot, count in zip(("PositivePair", "NegativePair", "NeutralPair"), counts, strict=True):
        earlier = op.optional(f"Accumulate{slot}")
        op.bind(slot, count if earlier is None else count + earlier)
