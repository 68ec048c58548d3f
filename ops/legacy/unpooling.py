"""Putting pooled maxima back in their places."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics.legacy_attrs import attrs_of


@legacy_kernel("unpool")
def unpool(op: Call) -> Term:
    attrs = attrs_of(op, "ksize strides data_format", padding="paddings")
    return pd.unpool(op.input("X"), op.input("Indices"), op.attr("output_size"), **attrs)


@legacy_kernel("unpool3d")
def unpool3d(op: Call) -> Term:
    attrs = attrs_of(op, "ksize strides paddings output_size data_format")
    return pd.unpool3d(op.input("X"), op.input("Indices"), **attrs)
