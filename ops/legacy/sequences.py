"""Ops on the sequences that a LoD divides a tensor into."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.legacy_attrs import attrs_of, same_op


@legacy_kernel("sequence_pool")
def sequence_pool(op: Call) -> Outputs:
    out, where = emit("sequence_pool", op.input("X"), **attrs_of(op, "is_test pooltype pad_value"))
    return {"Out": out, "MaxIndex": where}


@legacy_kernel("sequence_softmax")
def sequence_softmax(op: Call) -> Term:
    return pd.sequence_softmax(op.input("X"))


@legacy_kernel("sequence_conv")
def sequence_conv(op: Call) -> Term:
    attrs = attrs_of(
        op, context_length="contextLength", context_start="contextStart", padding_trainable="paddingTrainable"
    )
    return pd.sequence_conv(op.input("X"), op.optional("PaddingData"), op.input("Filter"), **attrs)


@legacy_kernel("row_conv")
def row_conv(op: Call) -> Term:
    return pd.row_conv(op.input("X"), op.input("Filter"))


@legacy_kernel("sequence_expand")
def sequence_expand(op: Call) -> Term:
    return pd.sequence_expand(op.input("X"), op.input("Y"), ref_level=op.attr("ref_level"))


@legacy_kernel("im2sequence")
def im2sequence(op: Call) -> Term:
    return pd.im2sequence(op.input("X"), **attrs_of(op, "kernels strides paddings out_stride"))


@legacy_kernel.for_the_rest("sequences")
def dropped_by_paddle3(op: Call) -> Outputs:
    return dict(zip(op.schema.outputs, same_op(op, f"lod.{op.type}"), strict=True))
