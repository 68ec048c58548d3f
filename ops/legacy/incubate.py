"""Fused layers, attention and recommendation ops, as in `paddle.incubate`."""

from pirtool.ops.core.errors import require
from pirtool.ops.definitions.registry import Rule
from pirtool.ops.formulas import onednn_steps as steps
from pirtool.ops.formulas.running_sums import batch_sums, normalized_by_sums, with_counts
from pirtool.ops.legacy.math import lined_up, operands
from pirtool.ops.notation.algebra import select
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.numerics.fused_faults import ADD, gradient_fault, paddle_fault, warn_of_fault
from pirtool.ops.pir import incubate as attention
from pirtool.ops.pir.incubate import check_functors, forward_functors, pulled_back
from pirtool.ops.running.legacy_attrs import attrs_of, same_op
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel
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


# Several layers in one op, as Paddle's inference passes write them.


@legacy_kernel(
    "fusion_repeated_fc_relu",
    "fusion_squared_mat_sub",
    "fusion_transpose_flatten_concat",
    "skip_layernorm",
    "fused_embedding_eltwise_layernorm",
    "fused_fc_elementwise_layernorm",
    "fused_elemwise_activation",
)
def layers(op: Call) -> Outputs:
    return dict(zip(op.schema.outputs, same_op(op, op.type), strict=True))


# What Paddle's passes for oneDNN write.


def _finished(op: Call, x: Term) -> Term:
    scale = op.attr("fused_output_scale") if "fused_output_scale" in op.schema.attrs else 1.0
    return steps.activated(x, **attrs_of(op, steps.ACTIVATION), fused_output_scale=scale)


@legacy_kernel("fused_conv2d", "fused_conv3d")
def convolution(op: Call) -> Term:
    added = op.optional("Bias"), op.input("ResidualData") if op.attr("fuse_residual_connection") else None
    return _finished(
        op, steps.convolved(op.input("Input"), op.input("Filter"), *added, **attrs_of(op, steps.WINDOW))
    )


@legacy_kernel(*(f"fused_elementwise_{name}" for name in steps.ARITHMETIC))
def arithmetic(op: Call) -> Term:
    (out,) = emit(steps.ARITHMETIC[op.type.rpartition("_")[2]], *operands(op))
    return steps.unsqueezed(_finished(op, out), op.attr("fused_unsqueeze2_axes"))


@legacy_kernel("fused_matmul")
def matmul(op: Call) -> Term:
    x, y = (
        steps.transposed(
            steps.reshaped(op.input(s), op.attr(f"fused_reshape_{s}")), op.attr(f"fused_transpose_{s}")
        )
        for s in "XY"
    )
    out = pd.matmul(x, y, transpose_x=op.attr("trans_x"), transpose_y=op.attr("trans_y")) * op.attr(
        "matmul_alpha"
    )
    out = _finished(op, sum(op.inputs("ResidualData"), out))
    return steps.reshaped(steps.transposed(out, op.attr("fused_transpose_Out")), op.attr("fused_reshape_Out"))


@legacy_kernel("fused_softplus")
def softplus(op: Call) -> Term:
    return _finished(op, steps.softplus(op.input("X"), op.attr("beta")))


@legacy_kernel("fused_transpose")
def transpose(op: Call) -> Term:
    x, dropped, added = op.input("X"), op.attr("fused_squeeze2_axes"), op.attr("fused_unsqueeze2_axes")
    out = pd.transpose(pd.squeeze(x, dropped) if dropped else x, perm=op.attr("axis"))
    return steps.unsqueezed(out, added) if added else steps.reshaped(out, op.attr("fused_reshape2_shape"))


# Attention in one op.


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


# The layers of click-through and tree-based recommendation models.


@legacy_kernel("partial_concat", "partial_sum", "cvm", "tdm_child")
def same_name(op: Call) -> Outputs:
    return dict(zip(op.schema.outputs, same_op(op, op.type), strict=True))


@legacy_kernel("cvm_grad")
def cvm_grad(op: Call) -> Outputs:
    return {"X@GRAD": with_counts(op.input("CVM"), op.input("Y@GRAD"), op.attr("use_cvm"))}


@legacy_kernel("data_norm")
def data_norm(op: Call) -> Outputs:
    x, size, total, squares = map(op.input, ("X", "BatchSize", "BatchSum", "BatchSquareSum"))
    affine = (op.input("scale_w"), op.input("bias")) if op.attr("enable_scale_and_shift") else None
    return normalized_by_sums(x, size, total, squares, affine, op.attr("slot_dim"))


@legacy_kernel("data_norm_grad")
def data_norm_grad(op: Call) -> Outputs:
    x, g, means, scales = map(op.input, ("X", "Y@GRAD", "Means", "Scales"))
    gain = op.input("scale_w") if op.attr("enable_scale_and_shift") else None
    return batch_sums(x, g, means, scales, gain, op.attr("epsilon"))
