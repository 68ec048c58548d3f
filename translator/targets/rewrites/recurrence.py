"""A recurrent layer as a loop that needs no tensor array."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.notation.algebra import as_tensor, dim
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.pir.rnn import rnn_from_steps
from pirtool.ops.running import loops
from pirtool.translator.passes.lowering import Lowerings

RECURRENCE = Lowerings()


def _scan(
    step: loops.ScanBody, state: Sequence[Term], sequences: Sequence[Term], reverse: bool
) -> tuple[list[Term], list[Term]]:
    """As `loops.scan`. The first step comes before the loop, so that no output starts out empty."""
    count = dim(sequences[0], 0)
    if isinstance(count, int) and count <= loops.MAX_UNROLLED:
        return loops.scan(step, state, sequences, reverse)

    def advance(done: Term, states: Sequence[Term]) -> tuple[list[Term], list[Term]]:
        position = -done + (count - 1) if reverse else done
        following, row = step(list(states), [pd.squeeze(pd.gather(x, position, 0), [0]) for x in sequences])
        return list(following), [pd.unsqueeze(output, [0]) for output in row]

    def body(carried: list[Term]) -> tuple[Term, list[Term]]:
        states, row = advance(carried[0], carried[1 : 1 + len(state)])
        pairs = zip(carried[1 + len(state) :], row, strict=True)
        outputs = [pd.concat([new, old] if reverse else [old, new], 0) for old, new in pairs]
        done = carried[0] + 1
        return pd.less_than(done, limit), [done, *states, *outputs]

    limit, one = pd.reshape(as_tensor(count, "int64"), [1]), loops.index(1)
    states, row = advance(loops.index(0), state)
    last = loops.while_loop(pd.less_than(one, limit), [one, *states, *row], body)[1:]
    outputs = last[len(state) :]
    if isinstance(count, int):  # a loop forgets it, and later ops may need it
        outputs = [pd.reshape(x, [count, *(dim(x, axis) for axis in range(1, x.rank))]) for x in outputs]
    return last[: len(state)], outputs


@RECURRENCE.of("rnn")
def rnn_in_a_loop(*operands: Any, **attrs: Any) -> Any:
    attrs["scan"] = _scan
    return rnn_from_steps(*operands, **attrs)
