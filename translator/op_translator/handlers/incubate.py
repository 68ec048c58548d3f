"""Fused layers, attention and recommendation ops, as in `paddle.incubate`."""

from typing import Any

from pirtool.ops.core.errors import warn
from pirtool.ops.formulas import onednn_steps as steps
from pirtool.ops.formulas.axis_broadcast import aligned
from pirtool.ops.formulas.running_sums import batch_sums, normalized_by_sums, with_counts
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.numerics.fused_faults import (
    ADD,
    gradient_fault,
    may_stay_fused,
    paddle_fault,
    reads_freed_data,
    warn_of_fault,
)
from pirtool.ops.pir.incubate import all_gradients, forward_functors, fused_elemwise_add_activation
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.plain_ops import decomposed

# The ops stay fused where Paddle's kernels are right, and are taken apart where they are not.


_GRADIENTS = ("X@GRAD", "Y@GRAD", "IntermediateOut@GRAD")


def _settings(op: LegacyOp) -> dict[str, Any]:
    if bias := op.attr("bias"):
        warn(f"{op.type}: Paddle ignores the bias of {bias:g}, and so does pirtool")
    return {name: op.attr(name) for name in ("functor_list", "axis", "scale", "save_intermediate_out")}


def _paddle_runs(x: Term, y: Term, attrs: dict[str, Any]) -> bool:
    fault = paddle_fault(x.shape, y.shape, attrs["functor_list"], attrs["axis"])
    return fault is None and may_stay_fused(x.shape, y.shape, attrs["axis"])


def _paddle_runs_gradient(operands: list[Any], attrs: dict[str, Any]) -> bool:
    x, y, out, _, g = operands
    if out is None or reads_freed_data(operands[:2], operands[2:]):
        return False
    functors, is_saved = forward_functors(attrs["functor_list"]), attrs["save_intermediate_out"]
    fault = gradient_fault((x or g).shape, y.shape, functors, attrs["axis"], has_out=True, is_saved=is_saved)
    return fault is None and may_stay_fused((x or g).shape, y.shape, attrs["axis"], is_gradient=True)


@forward("fused_elemwise_add_activation")
def fused(op: LegacyOp) -> None:
    x, y, attrs = op.input("X"), op.input("Y"), _settings(op)
    if _paddle_runs(x, y, attrs):
        op.by_table()
        return
    out, intermediate = fused_elemwise_add_activation(x, y, **attrs)
    op.bind("Out", out)
    op.bind("IntermediateOut", intermediate)


@reverse("fused_elemwise_add_activation")
def fused_back(op: PirOp) -> Any:
    return op.by_table() if _paddle_runs(op.operand("x"), op.operand("y"), op.attrs) else op.decomposed()


@forward("fused_elemwise_add_activation_grad")
def fused_grad(op: LegacyOp) -> None:
    x, y, out, g = op.optional("X"), op.input("Y"), op.optional("Out"), op.input("Out@GRAD")
    attrs = _settings(op)
    # The forward op leaves the variable unwritten unless it is told to save it.
    saved = op.input("IntermediateOut") if attrs["save_intermediate_out"] else None
    is_relu_inside = forward_functors(attrs["functor_list"]) == [ADD, "relu"]
    if is_relu_inside and not (x or out or saved) and (activated := op.optional("IntermediateOut")):
        # Paddle's fusion pass writes y + relu(b) so, and means X@GRAD for b.
        warn_of_fault("mixes up X and Y in the op that its fusion pass makes of y + relu(x)", "_grad")
        attrs["save_intermediate_out"] = True
        dy, dx, between = all_gradients(y, activated, g, activated, g, **attrs)
    elif _paddle_runs_gradient([x, y, out, saved, g], attrs) and not op.outputs("IntermediateOut@GRAD"):
        op.by_table(intermediate_out=saved)
        return
    else:
        dx, dy, between = all_gradients(x, y, out, saved, g, **attrs)
    for slot, gradient in zip(_GRADIENTS, (dx, dy, between), strict=True):
        op.bind(slot, gradient)


@reverse("fused_elemwise_add_activation_grad")
def fused_grad_back(op: PirOp) -> Any:
    if not _paddle_runs_gradient(op.operands(), op.attrs):
        return op.decomposed()
    return op.by_table(functor_list=[f"{name}_grad" for name in forward_functors(op.attrs["functor_list"])])


# Fused layers become plain ops, which run on every device and in every runtime.


forward(
    "fusion_repeated_fc_relu",
    "fusion_squared_mat_sub",
    "fusion_transpose_flatten_concat",
    "skip_layernorm",
    "fused_embedding_eltwise_layernorm",
    "fused_fc_elementwise_layernorm",
    "fused_elemwise_activation",
)(decomposed)


# oneDNN's fused ops are taken apart. Paddle 3 fuses them again when it loads the model.


_SCALED = f"{steps.ACTIVATION} fused_output_scale"


@forward("fused_conv2d", "fused_conv3d")
def convolution(op: LegacyOp) -> None:
    residual = op.input("ResidualData") if op.attr("fuse_residual_connection") else None
    out = steps.convolved(
        op.input("Input"), op.input("Filter"), op.optional("Bias"), residual, **attrs_of(op, steps.WINDOW)
    )
    op.bind("Output", steps.activated(out, **attrs_of(op, steps.ACTIVATION)))


@forward(*(f"fused_elementwise_{name}" for name in steps.ARITHMETIC))
def arithmetic(op: LegacyOp) -> None:
    (out,) = emit(steps.ARITHMETIC[op.type[-3:]], *aligned(op.input("X"), op.input("Y"), op.attr("axis")))
    op.bind(
        "Out",
        steps.unsqueezed(steps.activated(out, **attrs_of(op, _SCALED)), op.attr("fused_unsqueeze2_axes")),
    )


def _factor(op: LegacyOp, slot: str) -> Term:
    shaped = steps.reshaped(op.input(slot), op.attr(f"fused_reshape_{slot}"))
    return steps.transposed(shaped, op.attr(f"fused_transpose_{slot}"))


@forward("fused_matmul")
def matmul(op: LegacyOp) -> None:
    out = pd.matmul(
        _factor(op, "X"), _factor(op, "Y"), **attrs_of(op, transpose_x="trans_x", transpose_y="trans_y")
    )
    out = out * op.attr("matmul_alpha")
    if residual := op.optional("ResidualData"):
        out = out + residual
    out = steps.transposed(steps.activated(out, **attrs_of(op, _SCALED)), op.attr("fused_transpose_Out"))
    op.bind("Out", steps.reshaped(out, op.attr("fused_reshape_Out")))


@forward("fused_softplus")
def softplus(op: LegacyOp) -> None:
    op.bind(
        "Out",
        steps.activated(steps.softplus(op.input("X"), op.attr("beta")), **attrs_of(op, steps.ACTIVATION)),
    )


@forward("fused_transpose")
def transpose(op: LegacyOp) -> None:
    x, shape = op.input("X"), op.attr("fused_reshape2_shape")
    if dropped := op.attr("fused_squeeze2_axes"):
        x = pd.squeeze(x, dropped)
    out, added = pd.transpose(x, perm=op.attr("axis")), op.attr("fused_unsqueeze2_axes")
    op.bind("Out", steps.unsqueezed(out, added) if added else steps.reshaped(out, shape))


# Paddle runs most of these ops only on a GPU, or on some processors, so all become plain ops.


forward(
    "flash_attn",
    "memory_efficient_attention",
    "multihead_matmul",
    "self_dp_attention",
    "fused_softmax_mask",
    "fused_softmax_mask_upper_triangle",
)(decomposed)


# `data_norm` has no PIR op. Its gradient op and that of `cvm` carry statistics, so no rule derives them.


@forward("cvm_grad")
def cvm_grad(op: LegacyOp) -> None:
    op.bind("X@GRAD", with_counts(op.input("CVM"), op.input("Y@GRAD"), op.attr("use_cvm")))


@forward("data_norm")
def data_norm(op: LegacyOp) -> None:
    sums = op.input("BatchSize"), op.input("BatchSum"), op.input("BatchSquareSum")
    affine = (op.input("scale_w"), op.input("bias")) if op.attr("enable_scale_and_shift") else None
    for slot, result in normalized_by_sums(op.input("X"), *sums, affine, op.attr("slot_dim")).items():
        op.bind(slot, result)


@forward("data_norm_grad")
def data_norm_grad(op: LegacyOp) -> None:
    saved = op.input("Means"), op.input("Scales")
    gain = op.input("scale_w") if op.attr("enable_scale_and_shift") else None
    for slot, result in batch_sums(
        op.input("X"), op.input("Y@GRAD"), *saved, gain, op.attr("epsilon")
    ).items():
        op.bind(slot, result)
