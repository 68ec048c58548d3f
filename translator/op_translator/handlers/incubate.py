"""Fused layers, attention and recommendation ops, as in `paddle.incubate`."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.errors import warn
from pirtool.ops.notation.terms import Term
from pirtool.ops.pir.incubate import (
    ADD,
    all_gradients,
    forward_functors,
    fused_elemwise_add_activation,
    gradient_fault,
    may_stay_fused,
    paddle_fault,
    reads_freed_data,
    warn_of_fault,
)
from pirtool.ops.running.legacy_call import Slot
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


def _paddle_runs_gradient(
    x: Term | None, y: Term, out: Term | None, saved: Term | None, g: Term, attrs: dict[str, Any]
) -> bool:
    if out is None or reads_freed_data([x, y], [out, saved, g]):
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
def fused_back(op: PirOp) -> Sequence[Slot]:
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
    elif _paddle_runs_gradient(x, y, out, saved, g, attrs) and not op.outputs("IntermediateOut@GRAD"):
        op.by_table(intermediate_out=saved)
        return
    else:
        dx, dy, between = all_gradients(x, y, out, saved, g, **attrs)
    for slot, gradient in zip(_GRADIENTS, (dx, dy, between), strict=True):
        op.bind(slot, gradient)


@reverse("fused_elemwise_add_activation_grad")
def fused_grad_back(op: PirOp) -> Sequence[Slot]:
    x, y, out, saved, g = op.operands()
    if not _paddle_runs_gradient(x, y, out, saved, g, op.attrs):
        return op.decomposed()
    return op.by_table(functor_list=[f"{name}_grad" for name in forward_functors(op.attrs["functor_list"])])


# Paddle runs most fused layers and attention ops only on some devices. Plain ops run everywhere.
forward(
    "fusion_repeated_fc_relu",
    "fusion_squared_mat_sub",
    "fusion_transpose_flatten_concat",
    "skip_layernorm",
    "fused_embedding_eltwise_layernorm",
    "fused_fc_elementwise_layernorm",
    "fused_elemwise_activation",
    "flash_attn",
    "memory_efficient_attention",
    "multihead_matmul",
    "self_dp_attention",
    "fused_softmax_mask",
    "fused_softmax_mask_upper_triangle",
)(decomposed)
