"""What Paddle's passes for oneDNN write."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics import onednn_steps as steps
from pirtool.ops.numerics.legacy_attrs import attrs_of
from pirtool.ops.numerics.legacy_broadcast import operands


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
