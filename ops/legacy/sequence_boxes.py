"""Boxes that a LoD divides among images."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, pd


@legacy_kernel("box_clip")
def box_clip(op: Call) -> Term:
    return pd.box_clip(op.input("Input"), op.input("ImInfo"))
