"""Several layers in one op, as Paddle's inference passes write them."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.numerics.legacy_attrs import same_op


@legacy_kernel.for_the_rest("layer_fusions")
def layers(op: Call) -> Outputs:
    return dict(zip(op.schema.outputs, same_op(op, op.type), strict=True))
