"""oneDNN's fused ops are taken apart. Paddle 3 fuses them again when it loads the model."""

from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics import onednn_steps as steps
from pirtool.ops.numerics.axis_broadcast import aligned
from pirtool.ops.numerics.legacy_attrs import attrs_of
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward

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
