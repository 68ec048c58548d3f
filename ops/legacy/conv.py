"""Convolutions and patches, as in `paddle.nn.functional.conv`."""

from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.ops.running.legacy_call import Call, legacy_kernel

_CONVOLUTION = "strides paddings padding_algorithm dilations groups data_format"
_WINDOW = "kernel_sizes strides paddings dilations"

# Convolutions and transposed convolutions.


@legacy_kernel("conv2d", "depthwise_conv2d")
def conv2d(op: Call) -> Term:
    return pd.conv2d(op.input("Input"), op.input("Filter"), **attrs_of(op, _CONVOLUTION))


@legacy_kernel("conv3d")
def conv3d(op: Call) -> Term:
    return pd.conv3d(op.input("Input"), op.input("Filter"), **attrs_of(op, _CONVOLUTION))


@legacy_kernel("conv2d_transpose", "depthwise_conv2d_transpose")
def conv2d_transpose(op: Call) -> Term:
    x, filter, size = op.input("Input"), op.input("Filter"), op.attr("output_size")
    return pd.conv2d_transpose(
        x, filter, size, output_padding=op.attr("output_padding"), **attrs_of(op, _CONVOLUTION)
    )


@legacy_kernel("conv3d_transpose")
def conv3d_transpose(op: Call) -> Term:
    sizing = attrs_of(op, "output_size output_padding")
    return pd.conv3d_transpose(op.input("Input"), op.input("Filter"), **sizing, **attrs_of(op, _CONVOLUTION))


# Deformable convolution. The first version has no mask.


@legacy_kernel("deformable_conv", "deformable_conv_v1")
def deformable_conv(op: Call) -> Term:
    mask = op.input("Mask") if op.type == "deformable_conv" else None
    attrs = attrs_of(op, "strides paddings dilations deformable_groups groups im2col_step")
    return pd.deformable_conv(op.input("Input"), op.input("Offset"), op.input("Filter"), mask, **attrs)


# The windows of an image as columns, and back.


@legacy_kernel("unfold")
def unfold(op: Call) -> Term:
    return pd.unfold(op.input("X"), **attrs_of(op, _WINDOW))


@legacy_kernel("fold")
def fold(op: Call) -> Term:
    return pd.fold(op.input("X"), output_sizes=op.attr("output_sizes"), **attrs_of(op, _WINDOW))
