"""PIR has no `pad2d`, and the legacy `pad3d` holds its value as a float32."""

from typing import Any

from pirtool.ops.core.algebra import entries, ones_like, select
from pirtool.ops.core.errors import require
from pirtool.ops.core.shapes import expect_choice, expect_rank
from pirtool.ops.core.terms import pd
from pirtool.ops.core.types import fits_float32
from pirtool.translator.op_translator.handlers.narrow_dtypes import widened_if
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

_MODES = {"constant": "constant", "reflect": "reflect", "edge": "replicate"}
_WITH_DEPTH = {"NCHW": "NCDHW", "NHWC": "NDHWC"}


@forward("pad2d")
def pad2d(op: LegacyOp) -> None:
    x, mode, data_format = op.input("X"), op.attr("mode"), op.attr("data_format")
    expect_rank(x.tensor_type, 4)
    expect_choice(mode, _MODES, "mode")
    expect_choice(data_format, _WITH_DEPTH, "data_format")
    paddings = entries(op.first_given("Paddings", "paddings"))
    require(len(paddings) == 4, f"expected 4 paddings, found {len(paddings)}")
    depth = [_WITH_DEPTH[data_format].index("D")]
    padded = pd.pad3d(
        pd.unsqueeze(x, depth),
        [*paddings[2:], *paddings[:2], 0, 0],
        mode=_MODES[mode],
        pad_value=op.attr("pad_value"),
        data_format=_WITH_DEPTH[data_format],
    )
    op.bind("Out", pd.squeeze(padded, depth))


@reverse("pad3d")
def pad3d(op: PirOp) -> Any:
    x, value = op.operand("x"), op.attrs["pad_value"]
    if op.attrs["mode"] != "constant" or x.dtype in ("float16", "float32") or fits_float32(value):
        return op.by_table()
    inside = pd.pad3d(ones_like(x), op.operand("paddings"), data_format=op.attrs["data_format"])
    return select(pd.cast(inside, dtype="bool"), op.by_table(pad_value=0.0)[0], value)


@reverse("pad")
def pad(op: PirOp) -> Any:
    return widened_if(op, ("int16",))
