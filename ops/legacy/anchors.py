"""The fixed boxes that the detectors of Paddle 1.x lay over a feature map."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.numerics.legacy_attrs import same_op


@legacy_kernel("anchor_generator")
def anchor_generator(op: Call) -> Outputs:
    anchors, variances = same_op(op, op.type)
    return {"Anchors": anchors, "Variances": variances}
