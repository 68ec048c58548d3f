"""One step of the cells of Paddle 1.x, whose weights are laid out otherwise than those of `rnn`."""

from collections.abc import Callable
from typing import TypeAlias

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.lod.offsets import part
from pirtool.ops.notation.algebra import dim
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.symbols.shapes import expect_choice, expect_rank, merge_shapes

Activation: TypeAlias = Callable[[Term], Term]

ACTIVATIONS: dict[str, Activation] = {
    "identity": lambda x: x,
    "sigmoid": pd.sigmoid,
    "tanh": pd.tanh,
    "relu": pd.relu,
}
"""In the order by which `gru_unit` numbers them."""


def activation(name: str) -> Activation:
    expect_choice(name or "identity", ACTIVATIONS, "an activation")
    return ACTIVATIONS[name or "identity"]


def pieces(x: Term, count: int) -> list[Term]:
    found: list[Term] = emit("split_with_num", x, 1, num=count)[0]
    return found


def gru_matrices(weight: Term) -> tuple[Term, Term]:
    """Though declared [size, 3 * size], the weight holds the gates' matrix, then the candidate's."""
    expect_rank(weight.tensor_type, 2, "the weight")
    if not isinstance(size := dim(weight, 0), int):
        raise Unsupported(
            f"the shape of the weight must be known before the program runs, found {weight.type}"
        )
    merge_shapes(weight.shape, (size, 3 * size), "the found and expected shapes of the weight")
    blocks = pd.reshape(weight, [3 * size, size])
    return pd.reshape(part(blocks, 0, 2 * size), [size, 2 * size]), part(blocks, 2 * size)


def gru_step(
    x: Term, hidden: Term, matrices: tuple[Term, Term], gate: Activation, act: Activation, origin_mode: bool
) -> tuple[list[Term], Term, Term]:
    """The gates with the candidate, the hidden state after the reset gate, and the next one."""
    to_update, to_reset, to_candidate = pieces(x, 3)
    by_update, by_reset = pieces(pd.matmul(hidden, matrices[0]), 2)
    update, reset = gate(to_update + by_update), gate(to_reset + by_reset)
    kept = reset * hidden
    candidate = act(to_candidate + pd.matmul(kept, matrices[1]))
    start, end = (candidate, hidden) if origin_mode else (hidden, candidate)
    return [update, reset, candidate], kept, start + update * (end - start)


def lstm_unit(x: Term, cell: Term, forget_bias: float) -> tuple[Term, Term]:
    """The hidden state and the cell."""
    expect_rank(x.tensor_type, 2)
    admit, forget, reveal, candidate = pieces(x, 4)
    merge_shapes(admit.shape, cell.shape, "the shapes of one gate and of the cell")
    cell = pd.sigmoid(forget + forget_bias) * cell + pd.sigmoid(admit) * pd.tanh(candidate)
    return pd.sigmoid(reveal) * pd.tanh(cell), cell
