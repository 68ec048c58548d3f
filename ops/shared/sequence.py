"""The sequence ops that PIR lacks, in the ops that it has."""

from pirtool.ops.core.errors import require
from pirtool.ops.core.types import ArrayType
from pirtool.ops.formulas import sequence_rows as seq
from pirtool.ops.lod.offsets import lengths_of, lod_of, offsets_of, with_lod
from pirtool.ops.notation.algebra import as_tensor, cast, dim
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running import loops
from pirtool.ops.running.legacy_attrs import attrs_of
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
    levels = pd.array_read(array, loops.index(0)).tensor_type.lod_level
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


def _projected(op: LegacyView) -> Term:
    x = op.input("X")
    return with_lod(pd.matmul(x, op.input("WeightX")), lod_of(x))


@shared_formula("fusion_gru")
def fusion_gru(op: LegacyView) -> Outputs:
    attrs = attrs_of(op, "activation gate_activation is_reverse origin_mode")
    attrs["origin_mode"] &= op.attr("use_mkldnn")
    operands = op.optional("H0"), op.input("WeightH"), op.optional("Bias")
    return {"Hidden": emit("gru", _projected(op), *operands, **attrs)[-1]}


@shared_formula("fusion_lstm")
def fusion_lstm(op: LegacyView) -> Outputs:
    attrs = attrs_of(op, "use_peepholes is_reverse gate_activation cell_activation candidate_activation")
    operands = op.optional("H0"), op.optional("C0"), op.input("WeightH"), op.input("Bias")
    hidden, cell, *_ = emit("lstm", _projected(op), *operands, **attrs)
    return {"Hidden": hidden, "Cell": cell}


@shared_formula("fusion_seqconv_eltadd_relu")
def fusion_seqconv_eltadd_relu(op: LegacyView) -> Term:
    x, filter, bias = map(op.input, ("X", "Filter", "Bias"))
    window = attrs_of(op, context_length="contextLength", context_start="contextStart")
    return with_lod(pd.relu(pd.sequence_conv(x, None, filter, **window) + pd.flatten(bias)), lod_of(x))


@shared_formula("fusion_seqpool_concat")
def fusion_seqpool_concat(op: LegacyView) -> Term:
    pooltype = op.attr("pooltype")
    return pd.concat([pd.sequence_pool(x, pooltype=pooltype, is_test=True) for x in op.inputs("X")], 1)
