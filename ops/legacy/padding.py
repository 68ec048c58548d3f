"""Ops that add a border around a tensor."""

from pirtool.ops.core.errors import require
from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.shapes import expect_choice, expect_rank
from pirtool.ops.core.terms import Term, pd


@legacy_kernel("pad")
def pad(op: Call) -> Term:
    return pd.pad(op.input("X"), op.attr("pad_value"), paddings=op.attr("paddings"))


@legacy_kernel("pad3d")
def pad3d(op: Call) -> Term:
    settings = {"mode": op.attr("mode"), "pad_value": op.attr("value"), "data_format": op.attr("data_format")}
    return pd.pad3d(op.input("X"), op.ints("Paddings", "paddings"), **settings)


@legacy_kernel("pad2d")
def pad2d(op: Call) -> Term:
    x, mode, paddings = op.input("X"), op.attr("mode"), op.ints("Paddings", "paddings")
    expect_rank(x.tensor_type, 4)
    expect_choice(mode, ["constant", "reflect", "edge"], "mode")
    expect_choice(op.attr("data_format"), ["NCHW", "NHWC"], "data_format")
    require(len(paddings) == 4, f"expected 4 paddings, found {len(paddings)}")
    top, bottom, left, right = paddings
    # With one more leading axis, the last three axes are the ones that pad3d pads.
    margins = (
        [left, right, top, bottom, 0, 0]
        if op.attr("data_format") == "NCHW"
        else [0, 0, left, right, top, bottom]
    )
    mode = "replicate" if mode == "edge" else mode
    return pd.squeeze(pd.pad3d(pd.unsqueeze(x, [0]), margins, mode=mode, pad_value=op.attr("pad_value")), [0])
