"""A projection or a look-up and a sequence op in one, as Paddle's inference passes write them."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.definitions.registry import composite
from pirtool.ops.formulas import sequence_rows as seq
from pirtool.ops.lod.offsets import lengths_of, lod_of, offsets_of, part, with_lod
from pirtool.ops.notation.algebra import dim, select, zeros_like
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.pir.rnn import named_activation, pieces
from pirtool.ops.pir.sequence.cells import unrolled
from pirtool.ops.symbols.shapes import expect_choice, expect_rank, merge_dims, merge_shapes

_LSTM = ("use_peepholes", "is_reverse", "gate_activation", "cell_activation", "candidate_activation")


def projected(x: Term, weight: Term) -> Term:
    rows, lod = seq.apart(x)
    return with_lod(pd.matmul(rows, weight), lod)


@composite("fusion_gru")
def fusion_gru(
    x: Term, h0: Term | None, weight_x: Term, weight_h: Term, bias: Term | None, **attrs: Any
) -> tuple[Term | None, ...]:
    settings = {name: attrs[name] for name in ("activation", "gate_activation", "is_reverse")}
    return None, None, None, None, emit("gru", projected(x, weight_x), h0, weight_h, bias, **settings)[-1]


def _lstm(x: Term, weight: Term, bias: Term, first: Sequence[Term | None], attrs: dict[str, Any]) -> Any:
    return tuple(emit("lstm", x, *first, weight, bias, **{name: attrs[name] for name in _LSTM})[:2])


@composite("fusion_lstm")
def fusion_lstm(
    x: Term, weight_x: Term, weight_h: Term, bias: Term, *first: Term | None, **attrs: Any
) -> Any:
    return _lstm(projected(x, weight_x), weight_h, bias, first, attrs)


@composite("fused_embedding_fc_lstm")
def embedding_lstm(
    ids: Term, table: Term, weight: Term, bias: Term, *first: Term | None, **attrs: Any
) -> Any:
    """The table already holds the projection and the gates' bias, so of `bias` only the peepholes count."""
    rows, lod = seq.apart(ids, "ids")
    expect_rank(weight.tensor_type, 2, "the weight")
    gates = weight.sizes[1]
    parts = [zeros_like(part(bias, 0, gates, axis=1))]
    parts += [part(bias, gates, axis=1)] if attrs["use_peepholes"] else []
    return _lstm(
        with_lod(pd.gather(table, seq.flat(rows), 0), lod), weight, pd.concat(parts, 1), first, attrs
    )


@composite("attention_lstm")
def attention_lstm(
    x: Term,
    c0: Term,
    h0: Term | None,
    attention_weight: Term,
    attention_bias: Term | None,
    scalar: Term | None,
    scalar_bias: Term | None,
    weight: Term,
    bias: Term,
    **attrs: str,
) -> tuple[Term, ...]:
    """At each step the input is a mean of the whole sequence, weighted by attention to the last cell."""
    rows, offsets = seq.one_level(x)
    expect_rank(weight.tensor_type, 2, "lstm_weight")
    size, lengths = weight.sizes[1] // 4, lengths_of(offsets)
    width, steps = weight.sizes[0] - size, seq.longest(lengths)
    merge_shapes(rows.shape[1:], (width,), "the width of x and the one that lstm_weight has room for")
    inputs, is_inside = seq.padded(rows, offsets, steps), seq.within(lengths, steps)
    base = pd.squeeze(pd.matmul(inputs, part(attention_weight, 0, width)), [2])
    base = base + attention_bias if attention_bias else base
    gate, squash, propose = (
        named_activation(attrs[f"{name}_activation"]) for name in ("gate", "cell", "candidate")
    )

    def cell(_: Term, states: list[Term]) -> list[Term]:
        hidden, memory = states
        scores = pd.relu(base + pd.matmul(memory, part(attention_weight, width)))
        if scalar is not None:
            scores = pd.relu(scores * scalar + scalar_bias if scalar_bias else scores * scalar)
        shares = pd.softmax(select(is_inside, scores, -1e30), axis=1)
        attended = pd.sum(inputs * seq.column(shares, 3), [1])
        forget, admit, reveal, candidate = pieces(
            pd.matmul(pd.concat([hidden, attended], 1), weight) + bias, 4
        )
        memory = gate(forget) * memory + gate(admit) * propose(candidate)
        return [gate(reveal) * squash(memory), memory]

    return tuple(unrolled(cell, x, None, [(h0, size), (c0, size)], is_reverse=False))


@composite("fusion_seqconv_eltadd_relu")
def sequence_conv_relu(x: Term, filter: Term, bias: Term, **window: Any) -> Term:
    return with_lod(pd.relu(pd.sequence_conv(x, None, filter, **window) + pd.flatten(bias)), lod_of(x))


def _pooled(x: Sequence[Term], pooltype: str, axis: int) -> list[Term]:
    expect_choice(pooltype, ("SUM", "AVERAGE", "SQRT"), "pooltype")
    require(axis == 1, f"axis must be 1, found {axis}")
    return [pd.sequence_pool(member, pooltype=pooltype, is_test=True) for member in x]


@composite("fusion_seqpool_concat")
def pool_concat(x: list[Term], *, pooltype: str, axis: int) -> Term:
    return pd.concat(_pooled(x, pooltype, axis), 1)


@composite("fusion_seqpool_cvm_concat")
def pool_cvm_concat(x: list[Term], counts: Term, *, pooltype: str, use_cvm: bool, axis: int) -> Term:
    if not use_cvm:
        raise Unsupported("attribute 'use_cvm' is supported only as True")
    return pd.concat([pd.cvm(member, counts, use_cvm=True) for member in _pooled(x, pooltype, axis)], 1)


@composite("match_matrix_tensor")
def match_matrix_tensor(x: Term, y: Term, w: Term, *, dim_t: int) -> tuple[Term, Term]:
    """For each pair of sequences, return `x[i] @ w[:, t] @ y[j]` by t, then i, then j, as one column."""
    (left, x_offsets), (right, y_offsets) = seq.one_level(x), seq.one_level(y, "y")
    expect_rank(w.tensor_type, 3, "w")
    merge_dims(w.shape[1], dim_t, "the second dimension of w and dim_t")
    turned = pd.reshape(pd.matmul(left, pd.flatten(w, start_axis=1, stop_axis=2)), [-1, dim(w, 2)])
    offsets = offsets_of(lengths_of(x_offsets) * lengths_of(y_offsets) * dim_t)
    pair, position = seq.places(offsets, seq.last(offsets))
    height, width = (pd.gather(lengths_of(each), pair, 0) for each in (x_offsets, y_offsets))
    rows = pd.gather(x_offsets, pair, 0) + pd.remainder(position // width, height)
    columns = pd.gather(y_offsets, pair, 0) + pd.remainder(position, width)
    products = pd.gather(turned, rows * dim_t + position // (height * width), 0) * pd.gather(
        right, columns, 0
    )
    return with_lod(pd.sum(products, [1], keepdim=True), [offsets]), pd.reshape(turned, [-1, 1])
