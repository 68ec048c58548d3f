"""The sequence ops that PIR lacks, in the ops that it has."""

from typing import Any

from pirtool.ops.core.errors import require
from pirtool.ops.core.types import ArrayType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.formulas import sequence_rows as seq
from pirtool.ops.lod.offsets import lengths_of, lod_of, offsets_of, with_lod
from pirtool.ops.notation.algebra import as_tensor, cast, dim
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Term, emit, expand, pd
from pirtool.ops.pir.rnn import named_activation
from pirtool.ops.pir.sequence.fused import projected
from pirtool.ops.running import loops
from pirtool.ops.running.legacy_attrs import attrs_of, in_slots
from pirtool.ops.running.legacy_call import Outputs
from pirtool.ops.symbols.shapes import merge_shapes

# The ops of DynamicRNN, which steps through all sequences at once, the longest first.
#
# A rank table is an int64 [sequences, 2]: in that order, each sequence's number and its length.


def _columns(table: Term) -> tuple[Term, Term]:
    merge_shapes(table.shape, (None, 2), "the shapes of the variable and of a rank table")
    return loops.item(table, 0, axis=1), loops.item(table, 1, axis=1)


def _ascending(keys: Term) -> Term:
    order: Term = emit("argsort", keys, axis=0)[1]
    return order


def _running(lengths: Term, step: Term) -> Term:
    """Return how many sequences have that step."""
    return pd.sum(cast(pd.greater_than(lengths, as_tensor(step, "int64")), "int64"), [0])


@shared_formula("lod_rank_table")
def lod_rank_table(op: LegacyView) -> Term:
    lengths = lengths_of(seq.apart(op.input("X"))[1][0])
    count = dim(lengths, 0)
    order = _ascending(positions(count) - lengths * count)  # equal lengths keep their order
    return pd.stack([order, pd.gather(lengths, order, 0)], axis=1)


def _longest(table: Term) -> Term:
    return pd.max(_columns(table)[1], [0], keepdim=True)


@shared_formula("max_sequence_len")
def max_sequence_len(op: LegacyView) -> Term:
    return _longest(op.input("RankTable"))


@shared_formula("lod_tensor_to_array")
def lod_tensor_to_array(op: LegacyView) -> Term:
    x, table = op.input("X"), op.input("RankTable")
    rows, (offsets, *inner) = seq.apart(x)
    order, lengths = _columns(table)
    starts, steps = pd.gather(offsets, order, 0), pd.create_array(dtype=x.dtype)

    def one_step(step: Term, _: list[Term]) -> None:
        chosen = pd.gather(starts, positions(_running(lengths, step)), 0) + step
        loops.write(steps, step, with_lod(*seq.taken(rows, inner, chosen)))

    loops.repeat(_longest(table), one_step)
    return steps


@shared_formula("array_to_lod_tensor")
def array_to_lod_tensor(op: LegacyView) -> Term:
    steps, table = op.input("X"), op.input("RankTable")
    require(isinstance(steps.type, ArrayType), f"expected a tensor array, found {steps.type}")
    order, lengths = _columns(table)
    ranks = _ascending(order)
    offsets = offsets_of(pd.gather(lengths, ranks, 0))
    starts = offsets_of(pd.sum(cast(seq.within(lengths, seq.longest(lengths)), "int64"), [0]))
    sequence, step = seq.places(offsets, seq.last(offsets))
    chosen = pd.gather(starts, step, 0) + pd.gather(ranks, sequence, 0)
    rows, inner = seq.taken(pd.array_to_tensor(steps, axis=0), _joined_lod(steps), chosen)
    return with_lod(rows, [offsets, *inner])


def _joined_lod(array: Term) -> list[Term]:
    """Return the LoD of an array's elements, put end to end."""
    first = pd.array_read(array, loops.index(0))
    require(first, "nothing is written to the array")
    levels = first.tensor_type.lod_level
    lengths = [pd.create_array(dtype="int64") for _ in range(levels)]

    def note(position: Term, _: list[Term]) -> None:
        for found, offsets in zip(lengths, lod_of(pd.array_read(array, position)), strict=True):
            loops.write(found, position, lengths_of(offsets))

    if levels:
        loops.repeat(pd.array_length(array), note)
    return [offsets_of(pd.array_to_tensor(found, axis=0)) for found in lengths]


def _sequences_of(x: Term, chosen: Term) -> Term:
    return with_lod(*seq.taken(with_lod(x, []), lod_of(x), chosen))


@shared_formula("shrink_rnn_memory")
def shrink_rnn_memory(op: LegacyView) -> Term:
    x, table, step = map(op.input, ("X", "RankTable", "I"))
    return _sequences_of(x, positions(_running(_columns(table)[1], step)))


@shared_formula("reorder_lod_tensor_by_rank")
def reorder_lod_tensor_by_rank(op: LegacyView) -> Term:
    x, table = op.input("X"), op.input("RankTable")
    return _sequences_of(x, _columns(table)[0])


# The fused sequence ops are taken apart, so that each target gets the parts in the form that it runs.


def _in_parts(op: LegacyView, **attrs: Any) -> Outputs:
    """Apply the composite of the PIR op of the same name, whose operands are the slots in their order."""
    definition = op_def(f"pd_op.{op.type}")
    operands = [
        op.inputs(slot) if port.is_list else op.optional(slot) for slot, port in op.schema.inputs.items()
    ]
    attrs |= {name: op.attr(name) for name in op.schema.attrs if name in definition.signature.attrs}
    return in_slots(op, expand(definition, operands, definition.signature.complete(attrs)))


shared_formula(
    "fusion_lstm",
    "fused_embedding_fc_lstm",
    "attention_lstm",
    "fusion_seqpool_concat",
    "fusion_seqpool_cvm_concat",
    "match_matrix_tensor",
)(_in_parts)


@shared_formula("fusion_seqconv_eltadd_relu")
def fusion_seqconv_eltadd_relu(op: LegacyView) -> Outputs:
    return _in_parts(op, **attrs_of(op, context_length="contextLength", context_start="contextStart"))


@shared_formula("fusion_gru")
def fusion_gru(op: LegacyView) -> Outputs:
    attrs = attrs_of(op, "activation gate_activation is_reverse origin_mode")
    attrs["origin_mode"] &= op.attr("use_mkldnn")
    operands = op.optional("H0"), op.input("WeightH"), op.optional("Bias")
    return {"Hidden": emit("gru", projected(op.input("X"), op.input("WeightX")), *operands, **attrs)[-1]}


@shared_formula("fusion_seqexpand_concat_fc")
def fusion_seqexpand_concat_fc(op: LegacyView) -> Term:
    """The first input is ragged, and each other has one row for each of its sequences."""
    (first, *others), bias = op.inputs("X"), op.optional("FCBias")
    rows, offsets = seq.one_level(first)
    owners = seq.owners(offsets, dim(rows, 0))
    joined = pd.concat([rows, *(pd.gather(with_lod(x, []), owners, 0) for x in others)], 1)
    out = pd.matmul(joined, op.input("FCWeight"))
    return with_lod(named_activation(op.attr("fc_activation"))(out + bias if bias else out), [offsets])


@shared_formula("fused_embedding_seq_pool")
def fused_embedding_seq_pool(op: LegacyView) -> Term:
    ids, offsets = seq.one_level(op.input("Ids"), "Ids")
    found = pd.embedding(ids, op.input("W"), padding_idx=op.attr("padding_idx"))
    return seq.totals(pd.flatten(found, start_axis=1, stop_axis=found.rank - 1), offsets)


# A convolution over images that each have their own size.


@shared_formula("var_conv_2d")
def var_conv_2d(op: LegacyView) -> Outputs:
    """X holds the images end to end as one column. The LoDs of ROW and COLUMN give their sizes."""
    sides = [lengths_of(seq.apart(op.input(slot), slot)[1][0]) for slot in ("ROW", "COLUMN")]
    strides = op.attr("StrideH"), op.attr("StrideW")
    down, across = ((side + (stride - 1)) // stride for side, stride in zip(sides, strides, strict=True))
    offsets = offsets_of(down * across)
    image, position = seq.places(offsets, seq.last(offsets))
    wide = pd.gather(across, image, 0)
    window = list(map(op.attr, ("InputChannel", "KernelH", "KernelW")))
    centres = position // wide * strides[0], pd.remainder(position, wide) * strides[1]
    corners = [centre - size // 2 for centre, size in zip(centres, window[1:], strict=True)]
    pixels, (starts, *_) = seq.apart(op.input("X"), "X")
    starts, *sides = (pd.gather(each, image, 0) for each in (starts, *sides))
    patches = seq.patches(seq.flat(pixels), starts, corners, sides, window)
    filters = op.attr("OutputChannel")
    out = pd.matmul(patches, pd.reshape(op.input("W"), [filters, -1]), transpose_y=True)
    return {"Out": _channels_first(out, offsets), "Col": _channels_first(patches, offsets)}


def _channels_first(x: Term, offsets: Term) -> Term:
    """Return [pixels, channels] as one column, in which each image has its channels one after the other."""
    channels = dim(x, 1)
    spread = offsets * channels
    image, position = seq.places(spread, dim(x, 0) * channels)
    count = pd.gather(lengths_of(offsets), image, 0)
    index = (pd.gather(offsets, image, 0) + pd.remainder(position, count)) * channels + position // count
    return with_lod(seq.column(pd.gather(pd.flatten(x), index, 0)), [spread])
