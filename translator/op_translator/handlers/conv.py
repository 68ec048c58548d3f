"""Convolutions and patches, as in `paddle.nn.functional.conv`."""

from pirtool.ops.notation.terms import Term
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

# Paddle 1.x wrote `AnyLayout` for channels first. Newer tools know only the plain name.


@forward("conv2d", "depthwise_conv2d", "conv3d")
@forward("conv2d_transpose", "depthwise_conv2d_transpose", "conv3d_transpose")
def with_plain_layout(op: LegacyOp) -> None:
    layout = op.attr("data_format")
    op.by_table(data_format=op.schema.attrs["data_format"].default if layout == "AnyLayout" else layout)


# Without a mask, deformable convolution is another legacy op.


@reverse("deformable_conv")
def deformable_conv(op: PirOp) -> tuple[Term, ...]:
    return op.by_table("deformable_conv_v1" if op.operand("mask") is None else "deformable_conv")
