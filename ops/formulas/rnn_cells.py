"""One step of each kind of recurrent cell, written once for both arrays and terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from pirtool.ops.core.lazy import np, numpy_function
from pirtool.ops.core.types import Array
from pirtool.ops.notation.terms import emit, pd

Tensor: TypeAlias = Any
"""An array or a term."""


@dataclass(frozen=True)
class Arithmetic:
    """What a cell needs besides the operators that arrays and terms share."""

    sigmoid: Callable[[Tensor], Tensor]
    tanh: Callable[[Tensor], Tensor]
    relu: Callable[[Tensor], Tensor]
    split: Callable[[Tensor, int], Sequence[Tensor]]


def _split_columns(x: Array, count: int) -> list[Array]:
    width = x.shape[1] // count
    return [x[:, part * width : (part + 1) * width] for part in range(count)]


ON_ARRAYS = Arithmetic(
    lambda x: 1 / (1 + np.exp(-x)), numpy_function("tanh"), lambda x: np.maximum(x, 0), _split_columns
)
ON_TERMS = Arithmetic(
    pd.sigmoid, pd.tanh, pd.relu, lambda x, count: emit("split_with_num", x, 1, num=count)[0]
)


@dataclass(frozen=True)
class Cell:
    gates: int
    states: int
    step: Callable[[Arithmetic, Tensor, Tensor, Sequence[Tensor]], list[Tensor]]
    """From the projected input, the projected hidden state and the states, the next states."""


def _lstm(f: Arithmetic, from_input: Tensor, from_hidden: Tensor, states: Sequence[Tensor]) -> list[Tensor]:
    admit, forget, candidate, reveal = f.split(from_input + from_hidden, 4)
    memory = f.sigmoid(forget) * states[1] + f.sigmoid(admit) * f.tanh(candidate)
    return [f.sigmoid(reveal) * f.tanh(memory), memory]


def _gru(f: Arithmetic, from_input: Tensor, from_hidden: Tensor, states: Sequence[Tensor]) -> list[Tensor]:
    x_reset, x_update, x_candidate = f.split(from_input, 3)
    h_reset, h_update, h_candidate = f.split(from_hidden, 3)
    candidate = f.tanh(x_candidate + f.sigmoid(x_reset + h_reset) * h_candidate)
    return [candidate + f.sigmoid(x_update + h_update) * (states[0] - candidate)]


CELLS = {
    "LSTM": Cell(4, 2, _lstm),
    "GRU": Cell(3, 1, _gru),
    "RNN_TANH": Cell(1, 1, lambda f, from_input, from_hidden, _: [f.tanh(from_input + from_hidden)]),
    "RNN_RELU": Cell(1, 1, lambda f, from_input, from_hidden, _: [f.relu(from_input + from_hidden)]),
}
