"""The fused layers of language models, whose slots are the operands of their PIR ops."""

from pirtool.ops.notation.terms import emit
from pirtool.ops.running.legacy_attrs import in_slots, same_op
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel


@legacy_kernel(
    "fused_rotary_position_embedding",
    "fused_bias_act",
    "fused_dropout_add",
    "fused_bias_residual_layernorm",
    "fused_bias_dropout_residual_layer_norm",
)
def as_in_pir(op: Call) -> Outputs:
    return in_slots(op, same_op(op, op.type))


@legacy_kernel("rms_norm")
def rms_norm(op: Call) -> Outputs:
    return in_slots(op, same_op(op, "fused_rms_norm_quant"))


@legacy_kernel("top_p_sampling")
def top_p_sampling(op: Call) -> Outputs:
    operands = op.input("x"), op.input("ps"), op.optional("threshold")
    return in_slots(op, emit(op.type, *operands, seed=op.attr("seed"), mode="truncated"))
