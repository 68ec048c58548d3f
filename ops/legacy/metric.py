"""Metrics, as in `paddle.metric`."""

from pirtool.ops.running.legacy_attrs import in_slots, same_op
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel


@legacy_kernel("auc", "chunk_eval")
def as_in_pir(op: Call) -> Outputs:
    return in_slots(op, same_op(op, op.type))
