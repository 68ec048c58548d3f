"""Convolutions and transposed convolutions."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, pd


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
