"""Scoring and decoding sequences of labels."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.numerics.legacy_attrs import same_op


@legacy_kernel("crf_decoding", "warpctc", "ctc_align")
def in_order(op: Call) -> Outputs:
    return dict(zip(op.schema.outputs, same_op(op, op.type), strict=True))


@legacy_kernel("linear_chain_crf")
def linear_chain_crf(op: Call) -> Outputs:
    return {"LogLikelihood": same_op(op, "lod.linear_chain_crf")[0]}


@legacy_kernel("edit_distance")
def edit_distance(op: Call) -> Outputs:
    count, distances = same_op(op, op.type)
    return {"Out": distances, "SequenceNum": count}
