"""Convolutions and patches, as in `paddle.nn.functional.conv`."""

from typing import Any

from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.ops.running.legacy_call import Call, legacy_kernel

# Convolutions and transposed convolutions.


def _settings(op: Call) -> dict[str, Any]:
    names = ("strides", "paddings", "padding_algorithm", "dilations", "groups", "data_format")
    return {name: op.attr(name) for name in names}


@legacy_kernel("conv2d", "depthwise_conv2d")
def conv2d(op: Call) -> Term:
    return pd.conv2d(op.input("Input"), op.input("Filter"), **_settings(op))


@legacy_kernel("conv3d")
def conv3d(op: Call) -> Term:
    return pd.conv3d(op.input("Input"), op.input("Filter"), **_settings(op))


@legacy_kernel("conv2d_transpose", "depthwise_conv2d_transpose")
def conv2d_transpose(op: Call) -> Term:
    x, filter, size = op.input("Input"), op.input("Filter"), op.attr("output_size")
    return pd.conv2d_transpose(x, filter, size, output_padding=op.attr("output_padding"), **_settings(op))


@legacy_kernel("conv3d_transpose")
def conv3d_transpose(op: Call) -> Term:
    sizing = {name: op.attr(name) for name in ("output_size", "output_padding")}
    return pd.conv3d_transpose(op.input("Input"), op.input("Filter"), **sizing, **_settings(op))


# Deformable convolution. The first version has no mask.


@legacy_kernel("deformable_conv", "deformable_conv_v1")
def deformable_conv(op: Call) -> Term:
    mask = op.input("Mask") if op.type == "deformable_conv" else None
    attrs = attrs_of(op, "strides paddings dilations deformable_groups groups im2col_step")
    return pd.deformable_conv(op.input("Input"), op.input("Offset"), op.input("Filter"), mask, **attrs)


# The windows of an image as columns, and back.


def _window(op: Call) -> dict[str, Any]:
    return {name: op.attr(name) for name in ("kernel_sizes", "strides", "paddings", "dilations")}


@legacy_kernel("unfold")
def unfold(op: Call) -> Term:
    return pd.unfold(op.input("X"), **_window(op))


@legacy_kernel("fold")
def fold(op: Call) -> Term:
    return pd.fold(op.input("X"), output_sizes=op.attr("output_sizes"), **_window(op))
