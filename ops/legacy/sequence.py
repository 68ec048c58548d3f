"""Ops on sequences with a LoD, as in `paddle.static.nn.sequence_*`."""

from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import attrs_of, in_slots, same_op
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel


@legacy_kernel("lod_reset")
def lod_reset(op: Call) -> Term:
    return pd.lod_reset(op.input("X"), op.optional("Y"), **attrs_of(op, "target_lod append"))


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
    return pd.im2sequence(
        op.input("X"), op.optional("Y"), **attrs_of(op, "kernels strides paddings out_stride")
    )


@legacy_kernel(
    "sequence_expand_as",
    "sequence_concat",
    "sequence_reverse",
    "sequence_reshape",
    "sequence_slice",
    "sequence_pad",
    "sequence_unpad",
    "sequence_scatter",
    "sequence_erase",
    "sequence_enumerate",
)
def dropped_by_paddle3(op: Call) -> Outputs:
    return in_slots(op, same_op(op, f"lod.{op.type}"))


@legacy_kernel("hash")
def hash_rows(op: Call) -> Term:
    return pd.hash(op.input("X"), **attrs_of(op, "num_hash mod_by"))


@legacy_kernel("box_clip")
def box_clip(op: Call) -> Term:
    return pd.box_clip(op.input("Input"), op.input("ImInfo"))


# Recurrent cells over ragged sequences.


@legacy_kernel("lstm")
def lstm(op: Call) -> Outputs:
    hidden, cell, *_ = same_op(op, "lstm")
    return {"Hidden": hidden, "Cell": cell}


@legacy_kernel("lstmp")
def lstmp(op: Call) -> Outputs:
    projection, cell = same_op(op, "lod.lstmp")
    return {"Projection": projection, "Cell": cell}


@legacy_kernel("gru")
def gru(op: Call) -> Term:
    hidden: Term = same_op(op, "gru")[-1]
    return hidden


# Scoring and decoding sequences of labels, and beam search.


@legacy_kernel("crf_decoding", "warpctc", "ctc_align", "beam_search", "beam_search_decode")
def as_in_pir(op: Call) -> Outputs:
    return in_slots(op, same_op(op, op.type))


@legacy_kernel("linear_chain_crf")
def linear_chain_crf(op: Call) -> Outputs:
    return {"LogLikelihood": same_op(op, "lod.linear_chain_crf")[0]}


@legacy_kernel("edit_distance")
def edit_distance(op: Call) -> Outputs:
    count, distances = same_op(op, op.type)
    return {"Out": distances, "SequenceNum": count}
