"""Paddle 1.x wrote `AnyLayout` for channels first. Newer tools know only the plain name."""

from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("conv2d", "depthwise_conv2d", "conv3d")
@forward("conv2d_transpose", "depthwise_conv2d_transpose", "conv3d_transpose")
def with_plain_layout(op: LegacyOp) -> None:
    layout = op.attr("data_format")
    op.by_table(data_format=op.schema.attrs["data_format"].default if layout == "AnyLayout" else layout)
