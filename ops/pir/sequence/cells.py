"""Recurrent cells over ragged sequences. All sequences take their steps together, padded to the longest."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.registry import composite, infer
from pirtool.ops.formulas import sequence_rows as seq
from pirtool.ops.formulas.gated_cells import activation, gru_matrices, gru_step, pieces
from pirtool.ops.lod.offsets import expect_lod, lengths_of, part, with_lod
from pirtool.ops.notation.algebra import cast, dim
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running.loops import scan
from pirtool.ops.symbols.shapes import expect_float, expect_rank, merge_shapes, same_dtype

Cell: TypeAlias = Callable[[Term, list[Term]], list[Term]]
"""From one step's input and the states, the next states."""


def _unrolled(
    cell: Cell, x: Term, bias: Term | None, first: Sequence[tuple[Term | None, int]], is_reverse: bool
) -> list[Term]:
    """Each state after each row. `first` has each state's starting value, if it is given, and its width."""
    rows, offsets = seq.one_level(x, "the input")
    lengths = lengths_of(offsets)
    steps, count = seq.longest(lengths), dim(lengths, 0)
    rows = rows if bias is None else rows + bias
    inputs = seq.swapped(seq.padded(seq.mirrored(rows, offsets) if is_reverse else rows, offsets, steps))
    live = seq.column(cast(seq.swapped(seq.within(lengths, steps)), x.dtype), 3)
    for given, width in first:
        if given is not None:
            merge_shapes(
                given.shape, (lengths.shape[0], width), "the found and expected shapes of a first state"
            )

    def step(states: list[Term], items: list[Term]) -> tuple[list[Term], list[Term]]:
        # Past its end a state is zeroed, or it might overflow, and spoil the gradient.
        following = [state * items[1] for state in cell(items[0], states)]
        return following, following

    start = [
        seq.filled([count, width], 0, x.dtype) if given is None else with_lod(given, [])
        for given, width in first
    ]
    found = [seq.unpadded(seq.swapped(h), offsets, dim(x, 0)) for h in scan(step, start, [inputs, live])[1]]
    return [with_lod(seq.mirrored(state, offsets) if is_reverse else state, [offsets]) for state in found]


def _cell_size(x: TensorType, weight: TensorType, bias: TensorType | None, gates: int, biases: int) -> int:
    expect_rank(x, 2, "the input")
    expect_rank(weight, 2, "the weight")
    expect_float(x, "the input")
    same_dtype(x, weight, bias)
    expect_lod(x, "the input")
    if None in weight.shape or (width := weight.shape[1]) is None:
        raise Unsupported(f"the shape of the weight must be known before the program runs, found {weight}")
    require(width % gates == 0, f"the weight must hold {gates} gates side by side, found {weight}")
    merge_shapes(x.shape[1:], (width,), "the widths of the input and the weight")
    if bias is not None:
        merge_shapes(bias.shape, (1, width // gates * biases), "the found and expected shapes of the bias")
    return width // gates


def _rows_like(x: TensorType, *widths: int) -> tuple[TensorType, ...]:
    return tuple(x.with_shape((x.shape[0], width)).with_lod(x.lod_level) for width in widths)


def _lstm_size(
    x: TensorType, h0: Any, c0: Any, weight: TensorType, bias: TensorType, attrs: dict[str, Any]
) -> int:
    require((h0 is None) == (c0 is None), "the first hidden state and the first cell must be given together")
    return _cell_size(x, weight, bias, 4, 7 if attrs["use_peepholes"] else 4)


def _lstm(
    x: Term,
    h0: Term | None,
    c0: Term | None,
    weight: Term,
    bias: Term,
    project: Callable[[Term], Term],
    attrs: dict[str, Any],
) -> tuple[Term, ...]:
    size = _lstm_size(x.tensor_type, h0, c0, weight.tensor_type, bias.tensor_type, attrs)
    gate, squash, propose = (
        activation(attrs[f"{name}_activation"]) for name in ("gate", "cell", "candidate")
    )
    peepholes = pieces(part(bias, 4 * size, axis=1), 3) if attrs["use_peepholes"] else []

    def cell(item: Term, states: list[Term]) -> list[Term]:
        hidden, memory = states
        candidate, admit, forget, reveal = pieces(item + pd.matmul(hidden, weight), 4)
        if peepholes:
            admit, forget = admit + memory * peepholes[0], forget + memory * peepholes[1]
        memory = _clipped(propose(candidate) * gate(admit) + memory * gate(forget), attrs.get("cell_clip", 0))
        return [
            project(gate(reveal + memory * peepholes[2] if peepholes else reveal) * squash(memory)),
            memory,
        ]

    first = [(h0, weight.sizes[0]), (c0, size)]
    return tuple(_unrolled(cell, x, part(bias, 0, 4 * size, axis=1), first, attrs["is_reverse"]))


def _clipped(x: Term, limit: float) -> Term:
    return pd.clip(x, -limit, limit) if limit > 0 else x


@infer("lstm")
def infer_lstm(x: TensorType, h0: Any, c0: Any, weight: TensorType, bias: TensorType, **attrs: Any) -> Any:
    size = _lstm_size(x, h0, c0, weight, bias, attrs)
    require(weight.shape[0] == size, f"the weight must be [size, 4 * size], found {weight}")
    return _rows_like(x, size, size, 4 * size, size)


@composite("lstm")
def lstm(x: Term, h0: Term | None, c0: Term | None, weight: Term, bias: Term, **attrs: Any) -> Any:
    return _lstm(x, h0, c0, weight, bias, lambda hidden: hidden, attrs)


@composite("lod.lstmp")
def lstmp(
    x: Term, h0: Term | None, c0: Term | None, weight: Term, projection: Term, bias: Term, **attrs: Any
) -> Any:
    is_linear = activation(attrs["proj_activation"]) is activation("identity")
    act = activation("identity" if is_linear else attrs["cell_activation"])
    return _lstm(
        x, h0, c0, weight, bias, lambda h: _clipped(act(pd.matmul(h, projection)), attrs["proj_clip"]), attrs
    )


@infer("gru")
def infer_gru(x: TensorType, h0: Any, weight: TensorType, bias: TensorType | None, **_: Any) -> Any:
    size = _cell_size(x, weight, bias, 3, 3)
    require(weight.shape[0] == size, f"the weight must be [size, 3 * size], found {weight}")
    return _rows_like(x, 3 * size, size, size, size)


@composite("gru")
def gru(x: Term, h0: Term | None, weight: Term, bias: Term | None, **attrs: Any) -> Any:
    matrices, acts = (
        gru_matrices(weight),
        (activation(attrs["gate_activation"]), activation(attrs["activation"])),
    )

    def cell(item: Term, states: list[Term]) -> list[Term]:
        return [gru_step(item, states[0], matrices, *acts, attrs["origin_mode"])[2]]

    return None, None, None, *_unrolled(cell, x, bias, [(h0, weight.sizes[0])], attrs["is_reverse"])
