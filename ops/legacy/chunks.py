"""Scores of the chunks, such as names, that a tagger finds in a sentence."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.numerics.legacy_attrs import same_op


@legacy_kernel("chunk_eval")
def chunk_eval(op: Call) -> Outputs:
    return dict(zip(op.schema.outputs, same_op(op, op.type), strict=True))
