"""Ops that move the elements of an image between its channels, its pixels and its frames."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, pd


@legacy_kernel("channel_shuffle")
def channel_shuffle(op: Call) -> Term:
    return pd.channel_shuffle(op.input("X"), groups=op.attr("groups"), data_format=op.attr("data_format"))


@legacy_kernel("shuffle_channel")
def shuffle_channel(op: Call) -> Term:
    return pd.channel_shuffle(op.input("X"), groups=op.attr("group"), data_format="NCHW")


@legacy_kernel("pixel_shuffle")
def pixel_shuffle(op: Call) -> Term:
    factor = op.attr("upscale_factor")
    return pd.pixel_shuffle(op.input("X"), upscale_factor=factor, data_format=op.attr("data_format"))


@legacy_kernel("pixel_unshuffle")
def pixel_unshuffle(op: Call) -> Term:
    factor = op.attr("downscale_factor")
    return pd.pixel_unshuffle(op.input("X"), downscale_factor=factor, data_format=op.attr("data_format"))


@legacy_kernel("temporal_shift")
def temporal_shift(op: Call) -> Term:
    attrs = {name: op.attr(name) for name in ("seg_num", "shift_ratio", "data_format")}
    return pd.temporal_shift(op.input("X"), **attrs)
