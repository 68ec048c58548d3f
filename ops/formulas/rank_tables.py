"""The ops of DynamicRNN, which steps through all sequences at once, the longest first.

A rank table is an int64 [sequences, 2]: in that order, each sequence's number and its length.
"""

from collections.abc import Callable

from pirtool.ops.core.errors import require
from pirtool.ops.core.types import ArrayType
from pirtool.ops.formulas import sequence_rows as seq
from pirtool.ops.lod.offsets import lengths_of, lod_of, offsets_of, with_lod
from pirtool.ops.notation.algebra import as_tensor, cast, dim
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running import loops
from pirtool.ops.symbols.shapes import merge_shapes


def _columns(table: Term) -> tuple[Term, Term]:
    merge_shapes(table.shape, (None, 2), "the shapes of the variable and of a rank table")
    return loops.item(table, 0, axis=1), loops.item(table, 1, axis=1)


def _ascending(keys: Term) -> Term:
    order: Term = emit("argsort", keys, axis=0)[1]
    return order


def _running(lengths: Term, step: Term) -> Term:
    """How many sequences have that step."""
    return pd.sum(cast(pd.greater_than(lengths, as_tensor(step, "int64")), "int64"), [0])


def lod_rank_table(x: Term) -> Term:
    lengths = lengths_of(seq.apart(x)[1][0])
    count = dim(lengths, 0)
    order = _ascending(seq.counting(count) - lengths * count)  # equal lengths keep their order
    return pd.stack([order, pd.gather(lengths, order, 0)], axis=1)


def max_sequence_len(table: Term) -> Term:
    return pd.max(_columns(table)[1], [0], keepdim=True)


def lod_tensor_to_array(x: Term, table: Term) -> Term:
    rows, (offsets, *inner) = seq.apart(x)
    order, lengths = _columns(table)
    starts, steps = pd.gather(offsets, order, 0), pd.create_array(dtype=x.dtype)

    def one_step(step: Term, _: list[Term]) -> None:
        chosen = pd.gather(starts, seq.counting(_running(lengths, step)), 0) + step
        loops.write(steps, step, with_lod(*seq.taken(rows, inner, chosen)))

    loops.repeat(max_sequence_len(table), one_step)
    return steps


def array_to_lod_tensor(steps: Term, table: Term) -> Term:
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
    """The LoD of an array's elements, put end to end."""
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


def shrink_rnn_memory(x: Term, table: Term, step: Term) -> Term:
    return _sequences_of(x, seq.counting(_running(_columns(table)[1], step)))


def reorder_lod_tensor_by_rank(x: Term, table: Term) -> Term:
    return _sequences_of(x, _columns(table)[0])


OPS: dict[str, Callable[..., Term]] = {
    rule.__name__: rule
    for rule in (
        lod_rank_table,
        max_sequence_len,
        lod_tensor_to_array,
        array_to_lod_tensor,
        shrink_rnn_memory,
        reorder_lod_tensor_by_rank,
    )
}
"""Each takes the legacy op's input slots, in their order."""
