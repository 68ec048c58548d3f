"""Keeps `rnn` native in runtimes that compute its output rightly, but not all of its final states."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from pirtool.ops.notation.algebra import dim
from pirtool.ops.notation.pieces import part
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.manager import PURIFY, Pass

_States: TypeAlias = Callable[[Term, list[Term], int], list[Term]]
"""Gives one layer's final states, from its output, its own states and its number of directions."""


def _has_rnn(program: PirProgram) -> bool:
    return "pd_op.rnn" in program.op_names()


DROP_UNUSED_STATES = Pass(
    "drop unused states", remove_dead_code, needs=(PURIFY,), mutates=True, applies=_has_rnn
)
"""Unpacking the list of states counts as a use, even where nothing reads them."""


def _can_split(op: Operation) -> bool:
    if op.name != "pd_op.rnn" or op.attrs["mode"] not in ("LSTM", "GRU"):
        return False
    _, dropout_state, states, reserve = op.results
    drops_out = op.attrs["dropout_prob"] and not op.attrs["is_test"]
    has_lengths = op.operands[3] is not None and op.operands[3].type is not None
    return bool(states.uses) and not (dropout_state.uses or reserve.uses or drops_out or has_lengths)


def _layer_by_layer(rewriter: Rewriter, op: Operation, states_of: _States) -> list[Any]:
    x, first, weights, _, scratch = rewriter.rule_operands(op)
    directions, half = 1 + op.attrs["is_bidirec"], len(weights) // 2
    attrs, last = op.attrs | {"num_layers": 1}, []
    for start in range(0, op.attrs["num_layers"] * directions, directions):
        end = start + directions
        own_weights = [*weights[2 * start : 2 * end], *weights[half + 2 * start : half + 2 * end]]
        own_first = [part(state, 0, start, end) for state in first]
        x, _, states, _ = emit("rnn", x, own_first, own_weights, None, scratch, **attrs)
        last.append(states_of(x, states, directions))
        attrs |= {"input_size": directions * attrs["hidden_size"]}
    return [x, None, [pd.concat(list(layers), 0) for layers in zip(*last, strict=True)], None]


def _split_layers(rewriter: Rewriter, op: Operation) -> list[Any] | None:
    if not _can_split(op) or op.attrs["num_layers"] == 1:
        return None
    return _layer_by_layer(rewriter, op, lambda _, states, directions: states)


def _last_hidden(out: Term, states: list[Term], directions: int) -> list[Term]:
    """The forward pass ends at the last step, and the backward one at the first."""
    width, steps = states[0].shape[2], dim(out, 0)
    assert width is not None
    ends = [part(out, 0, steps - 1, steps), part(out, 0, 0, 1)][:directions]
    hidden = pd.concat([part(end, 2, at * width, (at + 1) * width) for at, end in enumerate(ends)], 0)
    return [hidden] * len(states)  # nothing reads an LSTM's second state


def _read_states_off_outputs(rewriter: Rewriter, op: Operation) -> list[Any] | None:
    if not _can_split(op):
        return None
    for user, _ in op.results[2].uses:
        if user.name != "builtin.split" or any(cell.uses for cell in user.results[1:]):
            return None
    return _layer_by_layer(rewriter, op, _last_hidden)


def _rewritten(pattern: Callable[[Rewriter, Operation], list[Any] | None], program: PirProgram) -> PirProgram:
    return remove_dead_code(rewrite(program, pattern))


SINGLE_LAYERS = Pass(
    "split recurrent layers",
    partial(_rewritten, _split_layers),
    needs=(DROP_UNUSED_STATES,),
    applies=_has_rnn,
)
"""For a runtime that gives the states of the last layer only."""

STATES_FROM_OUTPUTS = Pass(
    "read hidden states off outputs",
    partial(_rewritten, _read_states_off_outputs),
    needs=(DROP_UNUSED_STATES,),
    applies=_has_rnn,
)
"""For a runtime that gives no states. The cell state of an LSTM cannot be had in this way."""
