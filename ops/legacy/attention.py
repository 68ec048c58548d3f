"""Attention in one op."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.registry import Rule
from pirtool.ops.core.terms import Term
from pirtool.ops.numerics.legacy_attrs import attrs_of
from pirtool.ops.pir import attention

_USES: dict[str, tuple[Rule, str, str]] = {
    "flash_attn": (attention.flash_attn, "q k v fixed_seed_offset attn_mask", "dropout causal is_test"),
    "memory_efficient_attention": (
        attention.memory_efficient_attention,
        "query key value bias",
        "causal dropout_p scale is_test",
    ),
    "multihead_matmul": (attention.multihead_matmul, "Input W Bias BiasQK", "alpha head_number"),
    "self_dp_attention": (attention.self_attention, "X", "alpha head_number"),
    "fused_softmax_mask": (attention.masked_softmax, "X Mask", ""),
    "fused_softmax_mask_upper_triangle": (attention.causal_softmax, "X", ""),
}


@legacy_kernel(*_USES)
def attend(op: Call) -> Term:
    formula, slots, attrs = _USES[op.type]
    operands = [
        op.optional(slot) if op.schema.inputs[slot].optional else op.input(slot) for slot in slots.split()
    ]
    out: Term = formula(*operands, **attrs_of(op, attrs))
    return out
