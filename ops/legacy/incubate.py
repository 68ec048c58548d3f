"""Fused layers, attention and recommendation ops, as in `paddle.incubate`."""

from pirtool.ops.core.errors import require
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.legacy.math import lined_up
from pirtool.ops.notation.algebra import select
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import attrs_of, in_slots, same_op
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.shared.incubate import (
    ADD,
    check_functors,
    forward_functors,
    gradient_fault,
    paddle_fault,
    pulled_back,
    warn_of_fault,
)
from pirtool.ops.symbols.shapes import merge_shapes

# An addition and an activation in one op, and its gradient op.


@legacy_kernel("fused_elemwise_add_activation")
def fused_elemwise_add_activation(op: Call) -> Outputs:
    x, y, functors, axis = op.input("X"), op.input("Y"), op.attr("functor_list"), op.attr("axis")
    check_functors(functors)
    if functors[1] == ADD:
        first = _sum(x, y, axis)
        second = _activated(op, functors[0], first)
    else:
        first = _activated(op, functors[1], y)
        second = _sum(x, first, axis)
    warn_of_fault(paddle_fault(x.shape, y.shape, functors, axis))
    return {"Out": second, "IntermediateOut": first if op.attr("save_intermediate_out") else None}


@legacy_kernel("fused_elemwise_add_activation_grad")
def fused_elemwise_add_activation_grad(op: Call) -> Outputs:
    x, y, out, g = op.optional("X"), op.input("Y"), op.optional("Out"), op.input("Out@GRAD")
    functors, axis = forward_functors(op.attr("functor_list")), op.attr("axis")
    saved = op.input("IntermediateOut") if op.attr("save_intermediate_out") else None
    has = {"has_out": out is not None, "is_saved": saved is not None}
    warn_of_fault(gradient_fault((x or g).shape, y.shape, functors, axis, **has), "_grad")

    if functors[0] != ADD:
        argument = saved or (x and _sum(x, y, axis))
        between = _before_activation(op, functors[0], g, argument, out)
        dx, dy = _before_sum(between, x or g, y, axis)
    elif functors[1] == "relu" and not (x or out or saved) and op.desc.inputs.get("IntermediateOut"):
        # Paddle's fusion pass writes y + relu(b) so, and means X@GRAD for b.
        activated = op.input("IntermediateOut")
        between, dy = _before_sum(g, activated, y, axis)
        dx = _before_activation(op, "relu", between, None, activated)
    else:
        dx, between = _before_sum(g, x or g, y, axis)
        dy = _before_activation(op, functors[1], between, y, saved)
    return {"X@GRAD": dx, "Y@GRAD": dy, "IntermediateOut@GRAD": between}


def _activated(op: Call, name: str, x: Term) -> Term:
    if name == "scale":
        return x * float(op.attr("scale"))
    result: Term = pd.gelu(x, approximate=True) if name == "gelu" else emit(name, x)[0]
    return result


def _before_activation(op: Call, name: str, g: Term, x: Term | None, out: Term | None) -> Term:
    if name == "scale":
        return _activated(op, name, g)
    if out is None or name == "gelu":
        require(x, f"the gradient of {name} needs X, or a saved IntermediateOut")
        assert x is not None
        return pulled_back(g, lambda term: _activated(op, name, term), x)
    if name == "relu":
        return select(pd.greater_than(out, 0), g, 0)
    return g * (1 - out) * (1 + out if name == "tanh" else out)


def _sum(x: Term, y: Term, axis: int) -> Term:
    # Unlike elementwise_add, this op drops trailing 1s from a Y of X's rank too.
    while axis > 0 and x.sizes != y.sizes and x.rank >= y.rank > max(x.rank - axis, 0) and y.sizes[-1] == 1:
        y = pd.squeeze(y, [-1])
    return pd.add(*lined_up(x, y, axis))


def _before_sum(g: Term, x: Term, y: Term, axis: int) -> tuple[Term, Term]:
    merge_shapes(_sum(x, y, axis).shape, g.shape, "the shapes of the sum and of its gradient")
    return pulled_back(g, lambda t: _sum(t, y, axis), x), pulled_back(g, lambda t: _sum(x, t, axis), y)


# Fused layers and recommendation ops, whose slots are the operands of their PIR ops.


@legacy_kernel(
    "fusion_repeated_fc_relu",
    "fusion_squared_mat_sub",
    "fusion_transpose_flatten_concat",
    "skip_layernorm",
    "fused_embedding_eltwise_layernorm",
    "fused_fc_elementwise_layernorm",
    "fused_elemwise_activation",
    "partial_concat",
    "partial_sum",
    "cvm",
    "tdm_child",
)
def as_in_pir(op: Call) -> Outputs:
    return in_slots(op, same_op(op, op.type))


# Attention in one op.


# The slots and the attributes that the composite of each PIR op takes.
_ATTENTION = {
    "flash_attn": ("q k v fixed_seed_offset attn_mask", "dropout causal is_test"),
    "memory_efficient_attention": ("query key value bias", "causal dropout_p scale is_test"),
    "multihead_matmul": ("Input W Bias BiasQK", "alpha head_number"),
    "self_dp_attention": ("X", "alpha head_number"),
    "fused_softmax_mask": ("X Mask", ""),
    "fused_softmax_mask_upper_triangle": ("X", ""),
}


@legacy_kernel(*_ATTENTION)
def attend(op: Call) -> Term:
    slots, attrs = _ATTENTION[op.type]
    formula = op_def(f"pd_op.{op.type}").composite
    assert formula is not None
    operands = [
        op.optional(slot) if op.schema.inputs[slot].optional else op.input(slot) for slot in slots.split()
    ]
    out: Term = formula(*operands, **attrs_of(op, attrs))
    return out
