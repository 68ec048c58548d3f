"""Recurrent cells over ragged sequences. All sequences take their steps together, padded to the longest."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.registry import composite, infer
from pirtool.ops.formulas import sequence_rows as seq
from pirtool.ops.lod.offsets import expect_lod, lengths_of, part, with_lod
from pirtool.ops.notation.algebra import cast, dim
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.pir.rnn import gru_matrices, gru_step, named_activation, pieces
from pirtool.ops.running.loops import scan
from pirtool.ops.symbols.shapes import expect_float, expect_rank, merge_shapes, same_dtype

Cell: TypeAlias = Callable[[Term, list[Term]], list[Term]]
"""A function from one step's input and the states to the next states."""


def unrolled(
    cell: Cell, x: Term, bias: Term | None, first: Sequence[tuple[Term | None, int]], is_reverse: bool
) -> list[Term]:
    """Return each state after each row. `first` has each state's starting value, if any, and its width."""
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
    x: TensorType, h0: object, c0: object, weight: TensorType, bias: TensorType, use_peepholes: bool
) -> int:
    require((h0 is None) == (c0 is None), "the first hidden state and the first cell must be given together")
    return _cell_size(x, weight, bias, 4, 7 if use_peepholes else 4)


def _lstm(
    x: Term,
    h0: Term | None,
    c0: Term | None,
    weight: Term,
    bias: Term,
    project: Callable[[Term], Term],
    attrs: dict[str, Any],
) -> tuple[Term, ...]:
    size = _lstm_size(x.tensor_type, h0, c0, weight.tensor_type, bias.tensor_type, attrs["use_peepholes"])
    gate, squash, propose = (
        named_activation(attrs[f"{name}_activation"]) for name in ("gate", "cell", "candidate")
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
    return tuple(unrolled(cell, x, part(bias, 0, 4 * size, axis=1), first, attrs["is_reverse"]))


def _clipped(x: Term, limit: float) -> Term:
    return pd.clip(x, -limit, limit) if limit > 0 else x


@infer("lstm")
def infer_lstm(
    x: TensorType,
    h0: TensorType | None,
    c0: TensorType | None,
    weight: TensorType,
    bias: TensorType,
    *,
    use_peepholes: bool,
    **_: object,
) -> tuple[TensorType, ...]:
    size = _lstm_size(x, h0, c0, weight, bias, use_peepholes)
    require(weight.shape[0] == size, f"the weight must be [size, 4 * size], found {weight}")
    return _rows_like(x, size, size, 4 * size, size)


@composite("lstm")
def lstm(
    x: Term, h0: Term | None, c0: Term | None, weight: Term, bias: Term, **attrs: Any
) -> tuple[Term, ...]:
    return _lstm(x, h0, c0, weight, bias, lambda hidden: hidden, attrs)


@composite("lod.lstmp")
def lstmp(
    x: Term, h0: Term | None, c0: Term | None, weight: Term, projection: Term, bias: Term, **attrs: Any
) -> tuple[Term, ...]:
    is_linear = named_activation(attrs["proj_activation"]) is named_activation("identity")
    act = named_activation("identity" if is_linear else attrs["cell_activation"])
    return _lstm(
        x, h0, c0, weight, bias, lambda h: _clipped(act(pd.matmul(h, projection)), attrs["proj_clip"]), attrs
    )


@infer("gru")
def infer_gru(
    x: TensorType, h0: TensorType | None, weight: TensorType, bias: TensorType | None, **_: object
) -> tuple[TensorType, ...]:
    size = _cell_size(x, weight, bias, 3, 3)
    require(weight.shape[0] == size, f"the weight must be [size, 3 * size], found {weight}")
    return _rows_like(x, 3 * size, size, size, size)


@composite("gru")
def gru(
    x: Term,
    h0: Term | None,
    weight: Term,
    bias: Term | None,
    *,
    activation: str,
    gate_activation: str,
    origin_mode: bool,
    is_reverse: bool,
    **_: object,
) -> tuple[Term | None, ...]:
    matrices = gru_matrices(weight)
    acts = named_activation(gate_activation), named_activation(activation)

    def cell(item: Term, states: list[Term]) -> list[Term]:
        return [gru_step(item, states[0], matrices, *acts, origin_mode)[2]]

    return None, None, None, *unrolled(cell, x, bias, [(h0, weight.sizes[0])], is_reverse)
