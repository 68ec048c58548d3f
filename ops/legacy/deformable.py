"""Deformable convolution. The first version has no mask."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics.legacy_attrs import attrs_of


@legacy_kernel("deformable_conv", "deformable_conv_v1")
def deformable_conv(op: Call) -> Term:
    mask = op.input("Mask") if op.type == "deformable_conv" else None
    attrs = attrs_of(op, "strides paddings dilations deformable_groups groups im2col_step")
    return pd.deformable_conv(op.input("Input"), op.input("Offset"), op.input("Filter"), mask, **attrs)
