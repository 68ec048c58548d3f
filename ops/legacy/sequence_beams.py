"""Beam search."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.numerics.legacy_attrs import same_op


@legacy_kernel("beam_search", "beam_search_decode")
def in_order(op: Call) -> Outputs:
    return dict(zip(op.schema.outputs, same_op(op, op.type), strict=True))
