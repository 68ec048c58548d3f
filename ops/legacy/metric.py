"""Metrics, as in `paddle.metric`."""

from pirtool.ops.formulas.scoring import confusion, ordered_pairs, precision_and_recall
from pirtool.ops.running.legacy_attrs import same_op
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel

# Scores of a classifier or a ranking, which gather their counts over many batches.


@legacy_kernel("auc")
def auc(op: Call) -> Outputs:
    return dict(zip(op.schema.outputs, same_op(op, "auc"), strict=True))


@legacy_kernel("precision_recall")
def precision_recall(op: Call) -> Outputs:
    batch = confusion(
        op.input("Indices"), op.input("Labels"), op.optional("Weights"), op.attr("class_number")
    )
    total = batch + earlier if (earlier := op.optional("StatesInfo")) else batch
    return {
        "BatchMetrics": precision_and_recall(batch),
        "AccumMetrics": precision_and_recall(total),
        "AccumStatesInfo": total,
    }


@legacy_kernel("positive_negative_pair")
def positive_negative_pair(op: Call) -> Outputs:
    score, label, query = map(op.input, ("Score", "Label", "QueryID"))
    counts = ordered_pairs(score, label, query, op.optional("Weight"), op.attr("column"))
    return {
        slot: count + earlier if (earlier := op.optional(f"Accumulate{slot}")) else count
        for slot, count in zip(op.schema.outputs, counts, strict=True)
    }


# Scores of the chunks, such as names, that a tagger finds in a sentence.


@legacy_kernel("chunk_eval")
def chunk_eval(op: Call) -> Outputs:
    return dict(zip(op.schema.outputs, same_op(op, op.type), strict=True))
