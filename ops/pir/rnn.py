"""Recurrent layers and their cells, as in `paddle.nn.layer.rnn`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np, numpy_function
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel
from pirtool.ops.formulas.draws import draws_dropout
from pirtool.ops.lod.offsets import part
from pirtool.ops.notation.algebra import cast, dim, zeros_like
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.loops import item, scan
from pirtool.ops.symbols.shapes import (
    expect_choice,
    expect_float,
    expect_integer,
    expect_rank,
    merge_shapes,
    same_dtype,
)

# One step of each kind of cell of `rnn`, written once for both arrays and terms.

Tensor: TypeAlias = Any
"""An array or a term."""


@dataclass(frozen=True)
class Arithmetic:
    """What a cell needs besides the operators that arrays and terms share."""

    sigmoid: Callable[[Tensor], Tensor]
    tanh: Callable[[Tensor], Tensor]
    relu: Callable[[Tensor], Tensor]
    split: Callable[[Tensor, int], Sequence[Tensor]]


def pieces(x: Term, count: int) -> list[Term]:
    found: list[Term] = emit("split_with_num", x, 1, num=count)[0]
    return found


def _split_columns(x: Array, count: int) -> list[Array]:
    width = x.shape[1] // count
    return [x[:, at * width : (at + 1) * width] for at in range(count)]


_ON_ARRAYS = Arithmetic(
    lambda x: 1 / (1 + np.exp(-x)), numpy_function("tanh"), lambda x: np.maximum(x, 0), _split_columns
)
_ON_TERMS = Arithmetic(pd.sigmoid, pd.tanh, pd.relu, pieces)


@dataclass(frozen=True)
class Cell:
    gates: int
    states: int
    step: Callable[[Arithmetic, Tensor, Tensor, Sequence[Tensor]], list[Tensor]]
    """The next states, given the projected input, the projected hidden state and the states."""


def _lstm(f: Arithmetic, from_input: Tensor, from_hidden: Tensor, states: Sequence[Tensor]) -> list[Tensor]:
    admit, forget, candidate, reveal = f.split(from_input + from_hidden, 4)
    memory = f.sigmoid(forget) * states[1] + f.sigmoid(admit) * f.tanh(candidate)
    return [f.sigmoid(reveal) * f.tanh(memory), memory]


def _gru(f: Arithmetic, from_input: Tensor, from_hidden: Tensor, states: Sequence[Tensor]) -> list[Tensor]:
    x_reset, x_update, x_candidate = f.split(from_input, 3)
    h_reset, h_update, h_candidate = f.split(from_hidden, 3)
    candidate = f.tanh(x_candidate + f.sigmoid(x_reset + h_reset) * h_candidate)
    return [candidate + f.sigmoid(x_update + h_update) * (states[0] - candidate)]


_CELLS = {
    "LSTM": Cell(4, 2, _lstm),
    "GRU": Cell(3, 1, _gru),
    "RNN_TANH": Cell(1, 1, lambda f, from_input, from_hidden, _: [f.tanh(from_input + from_hidden)]),
    "RNN_RELU": Cell(1, 1, lambda f, from_input, from_hidden, _: [f.relu(from_input + from_hidden)]),
}


# Ops that step through time: stacked recurrent layers, and Viterbi decoding.
#
# A *pass* is one layer in one direction. `rnn` has a kernel for speed, and a composite for its gradient.


T = TypeVar("T")
Scan: TypeAlias = Callable[..., tuple[list[Term], list[Term]]]

# With `include_bos_eos_tag`, these rows of the transitions score the first tag and the last one.
_START_ROW, _STOP_ROW = -1, -2


def _weights_of(weights: Sequence[T], number: int) -> list[T]:
    """Return one pass's input matrix, hidden matrix and biases. The list has all matrices first."""
    matrices, biases = 2 * number, len(weights) // 2 + 2 * number
    return [*weights[matrices : matrices + 2], *weights[biases : biases + 2]]


def _refuse_dropout(**attrs: Any) -> None:
    if draws_dropout(**attrs):
        raise Unsupported(f"dropout_prob must be 0 unless is_test is set, found {attrs['dropout_prob']:g}")


def _check_lengths(lengths: Array, steps: int) -> None:
    outside = lengths[(lengths < 0) | (lengths > steps)]
    require(not outside.size, f"each length must be from 0 to {steps}, found {outside[:1].sum()}")


@infer("rnn")
def infer_rnn(
    x: TensorType,
    pre_state: list[TensorType],
    weights: list[TensorType],
    lengths: TensorType | None,
    dropout_state: TensorType | None,
    *,
    is_bidirec: bool,
    hidden_size: int,
    num_layers: int,
    mode: str,
    **_: object,
) -> tuple[TensorType, TensorType, list[TensorType], TensorType]:
    expect_choice(mode, _CELLS, "mode")
    expect_rank(x, 3)
    expect_float(x)
    same_dtype(x, *pre_state, *weights)
    require(x.shape[0] != 0, f"x must have at least one time step, found {x}")
    require(num_layers > 0, f"num_layers must be positive, found {num_layers}")
    cell, directions = _CELLS[mode], 1 + is_bidirec
    passes, rows = num_layers * directions, cell.gates * hidden_size
    require(len(pre_state) == cell.states, f"{mode} takes {cell.states} states, found {len(pre_state)}")
    require(len(weights) == 4 * passes, f"expected {4 * passes} weights, found {len(weights)}")
    for number in range(passes):
        width = x.shape[2] if number < directions else directions * hidden_size
        expected = [(rows, width), (rows, hidden_size), (rows,), (rows,)]
        for shape, weight in zip(expected, _weights_of(weights, number), strict=True):
            merge_shapes(shape, weight.shape, "the expected and found shapes of a weight")
    shape = (passes, x.shape[1], hidden_size)
    for state in pre_state:
        merge_shapes(shape, state.shape, "the expected and found shapes of a state")
    if lengths is not None:
        expect_integer(lengths, "sequence_length")
        merge_shapes(x.shape[1:2], lengths.shape, "the batch and the shape of sequence_length")
    scratch = TensorType("float32", ())  # as Paddle declares them
    out = x.with_shape((*x.shape[:2], directions * hidden_size))
    return out, scratch, [x.with_shape(shape)] * cell.states, scratch


@kernel("rnn")
def rnn(
    x: Array, pre_state: list[Array], weights: list[Array], lengths: Array | None, _: object, **attrs: Any
) -> tuple[Array, Array, list[Array], Array]:
    _refuse_dropout(**attrs)
    cell, directions = _CELLS[attrs["mode"]], 1 + attrs["is_bidirec"]
    is_live = None
    if lengths is not None:
        _check_lengths(lengths, len(x))
        is_live = (np.arange(len(x))[:, None] < lengths)[..., None]
    last = []
    for layer in range(attrs["num_layers"]):
        outputs = []
        for direction in range(directions):
            number = layer * directions + direction
            first = [state[number] for state in pre_state]
            states, output = _run_pass(cell, x, first, _weights_of(weights, number), is_live, bool(direction))
            last.append(states)
            outputs.append(output)
        x = np.concatenate(outputs, 2)
    scratch = np.zeros((), np.float32)
    return x, scratch, [np.stack(states) for states in zip(*last, strict=True)], scratch


def _run_pass(
    cell: Cell, x: Array, states: list[Array], weights: list[Array], is_live: Array | None, reverse: bool
) -> tuple[list[Array], Array]:
    input_matrix, hidden_matrix, input_bias, hidden_bias = weights
    from_input = np.tensordot(x, input_matrix, (2, 1)) + input_bias
    output = np.empty((len(x), *states[0].shape), x.dtype)
    for time in range(len(x))[:: -1 if reverse else 1]:
        following = cell.step(_ON_ARRAYS, from_input[time], states[0] @ hidden_matrix.T + hidden_bias, states)
        output[time] = following[0]
        if is_live is not None:
            following = [np.where(is_live[time], *pair) for pair in zip(following, states, strict=True)]
        states = following
    return states, output if is_live is None else np.where(is_live, output, 0)


@composite("rnn")
def rnn_from_steps(
    x: Term,
    pre_state: list[Term],
    weights: list[Term],
    lengths: Term | None,
    _: object,
    scan: Scan = scan,
    **attrs: Any,
) -> tuple[Term, None, list[Term], None]:
    _refuse_dropout(**attrs)
    cell, directions = _CELLS[attrs["mode"]], 1 + attrs["is_bidirec"]
    live = None
    if lengths is not None:
        times = pd.unsqueeze(pd.arange(0, dim(x, 0), 1, dtype="int64"), [1, 2])
        live = cast(pd.less_than(times, pd.unsqueeze(cast(lengths, "int64"), [1])), x.dtype)
    last = []
    for layer in range(attrs["num_layers"]):
        outputs = []
        for direction in range(directions):
            number = layer * directions + direction
            first = [item(state, number) for state in pre_state]
            states, output = _emit_pass(
                scan, cell, x, first, _weights_of(weights, number), live, bool(direction)
            )
            last.append(states)
            outputs.append(output)
        x = pd.concat(outputs, 2) if directions > 1 else outputs[0]
    return x, None, [pd.stack(list(states), axis=0) for states in zip(*last, strict=True)], None


def _emit_pass(
    scan: Scan, cell: Cell, x: Term, first: list[Term], weights: list[Term], live: Term | None, reverse: bool
) -> tuple[list[Term], Term]:
    """Return one pass's last states and its output. Where `live` is 0, the state stands still."""
    input_matrix, hidden_matrix, input_bias, hidden_bias = weights

    def step(states: list[Term], items: list[Term]) -> tuple[list[Term], list[Term]]:
        from_hidden = pd.matmul(states[0], hidden_matrix, transpose_y=True) + hidden_bias
        following = cell.step(_ON_TERMS, items[0], from_hidden, states)
        if live is None:
            return following, following[:1]
        ended = 1.0 - items[1]
        taken = [new * items[1] for new in following]
        return [new + old * ended for new, old in zip(taken, states, strict=True)], taken[:1]

    from_input = pd.matmul(x, input_matrix, transpose_y=True) + input_bias
    last, (output,) = scan(step, first, [from_input] if live is None else [from_input, live], reverse)
    return last, output


@infer("viterbi_decode")
def infer_viterbi_decode(
    potentials: TensorType, transitions: TensorType, lengths: TensorType, *, include_bos_eos_tag: bool
) -> tuple[TensorType, TensorType]:
    expect_rank(potentials, 3, "potentials")
    expect_float(potentials, "potentials")
    expect_integer(lengths, "lengths")
    same_dtype(potentials, transitions)
    batch, steps, tags = potentials.shape
    require(steps != 0, f"potentials must have at least one time step, found {potentials}")
    require(tags is None or tags > include_bos_eos_tag, f"there are too few tags in {potentials}")
    merge_shapes((tags, tags), transitions.shape, "the expected and found shapes of the transitions")
    (batch,) = merge_shapes([batch], lengths.shape, "the batch and the shape of lengths")
    return potentials.with_shape([batch]), TensorType("int64", (batch, None))


@kernel("viterbi_decode")
def viterbi_decode(
    potentials: Array, transitions: Array, lengths: Array, *, include_bos_eos_tag: bool
) -> tuple[Array, Array]:
    _check_lengths(lengths, potentials.shape[1])
    steps, column = int(lengths.max(initial=0)), lengths[:, None]
    best = potentials[:, 0] + transitions[_START_ROW] if include_bos_eos_tag else potentials[:, 0]
    came_from = []
    for time in range(1, steps):
        moves = best[:, :, None] + transitions
        came_from.append(moves.argmax(1))
        best = np.where(time < column, moves.max(1) + potentials[:, time], best)
    if include_bos_eos_tag:
        best = np.where(column > 0, best + transitions[_STOP_ROW], best)
    path, tag = np.zeros((len(lengths), steps), np.int64), best.argmax(1)
    for time in reversed(range(steps)):
        path[:, time] = np.where(time < lengths, tag, 0)
        if time:
            tag = np.where(time < lengths, came_from[time - 1][np.arange(len(tag)), tag], tag)
    return best.max(1), path


@gradient("viterbi_decode")
def viterbi_decode_grad(
    g: Term, out: list[Term], potentials: Term, transitions: Term, lengths: Term, *, include_bos_eos_tag: bool
) -> Gradients:
    """Send each score's gradient to the potentials and transitions on its path, which must not be empty."""
    path, tags = out[1], dim(potentials, 2)
    times = pd.arange(0, dim(path, 1), 1, dtype="int64")
    left = pd.unsqueeze(cast(lengths, "int64"), [1]) - times

    def where(condition: Term) -> Term:
        return pd.unsqueeze(g, [1]) * cast(condition, g.dtype)

    def add_moves(total: Term, sources: Term, targets: Term, amounts: Term) -> Term:
        return pd.scatter_nd_add(total, pd.stack([sources, targets], axis=2), amounts)

    visits = pd.unsqueeze(where(pd.greater_than(left, 0)), [2])
    by_potentials = pd.put_along_axis(zeros_like(potentials), pd.unsqueeze(path, [2]), visits, axis=2)
    following = pd.roll(path, [-1], axis=[1])
    by_transitions = add_moves(zeros_like(transitions), path, following, where(pd.greater_than(left, 1)))
    if include_bos_eos_tag:
        for row, at in ((_START_ROW, pd.equal(times, 0)), (_STOP_ROW, pd.equal(left, 1))):
            by_transitions = add_moves(by_transitions, zeros_like(path) + (tags + row), path, where(at))
    return by_potentials, by_transitions, None


# One step of the cells of Paddle 1.x, whose weights are laid out otherwise than those of `rnn`.

Activation: TypeAlias = Callable[[Term], Term]

_ACTIVATIONS: dict[str, Activation] = {
    "identity": lambda x: x,
    "sigmoid": pd.sigmoid,
    "tanh": pd.tanh,
    "relu": pd.relu,
}
"""The activations, in the order by which `gru_unit` numbers them."""


def named_activation(name: str) -> Activation:
    expect_choice(name or "identity", _ACTIVATIONS, "an activation")
    return _ACTIVATIONS[name or "identity"]


def gru_matrices(weight: Term) -> tuple[Term, Term]:
    """Return the gates' matrix and the candidate's, which lie end to end in the [size, 3 * size] weight."""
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
    """Return the gates with the candidate, the hidden state after the reset gate, and the next one."""
    to_update, to_reset, to_candidate = pieces(x, 3)
    by_update, by_reset = pieces(pd.matmul(hidden, matrices[0]), 2)
    update, reset = gate(to_update + by_update), gate(to_reset + by_reset)
    kept = reset * hidden
    candidate = act(to_candidate + pd.matmul(kept, matrices[1]))
    start, end = (candidate, hidden) if origin_mode else (hidden, candidate)
    return [update, reset, candidate], kept, start + update * (end - start)


@composite("gru_unit")
def gru_unit(
    x: Term,
    hidden: Term,
    weight: Term,
    bias: Term | None,
    *,
    activation: int,
    gate_activation: int,
    origin_mode: bool,
) -> tuple[Term, Term, Term]:
    expect_rank(x.tensor_type, 2, "the input")
    numbered = list(_ACTIVATIONS.values())
    for number in (activation, gate_activation):
        require(0 <= number < len(numbered), f"an activation's number must be from 0 to 3, found {number}")
    acts = numbered[gate_activation], numbered[activation]
    gates, kept, hidden = gru_step(
        x if bias is None else x + bias, hidden, gru_matrices(weight), *acts, origin_mode
    )
    return pd.concat(gates, 1), kept, hidden
