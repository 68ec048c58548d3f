"""Attention and gated activations in one op. Queries, keys and values are [batch, length, heads, depth]."""

import math
from typing import Any

from pirtool.ops.core.algebra import as_tensor, cast, dim, dims, select
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.loops import item
from pirtool.ops.core.registry import composite
from pirtool.ops.core.shapes import expect_rank
from pirtool.ops.core.terms import Size, Term, emit, pd
from pirtool.ops.numerics.sampling_terms import count_to

_HEADS_FIRST = [0, 2, 1, 3]


@composite("swiglu")
def swiglu(x: Term, y: Term | None) -> Term:
    gate, value = (x, y) if y else emit("split_with_num", x, x.rank - 1, num=2)[0]
    return pd.silu(gate) * value


def _causal(scores: Term, lead: Size = 0) -> Term:
    """Row i sees the columns up to i + lead."""
    rows, columns = (count_to(dim(scores, axis), "int64") for axis in (-2, -1))
    is_seen = pd.less_equal(columns, pd.unsqueeze(rows + lead, [1]))
    return scores + select(is_seen, pd.full_like(is_seen, 0.0, dtype=scores.dtype), -math.inf)


def _by_head(x: Term, heads: Size) -> Term:
    """With the heads first. Where there are too few, each serves a group of neighbours."""
    expect_rank(x.tensor_type, 4, "the queries, keys and values")
    x = pd.transpose(x, perm=_HEADS_FIRST)
    if isinstance(heads, int) and x.shape[1] == heads:
        return x
    return pd.gather(x, count_to(heads, "int64") // (heads // dim(x, 1)), 1)


def _attend(
    q: Term,
    k: Term,
    v: Term,
    scale: float | None,
    mask: Term | None = None,
    lead: Size | None = None,
    dropout: float = 0.0,
) -> Term:
    """Without a scale, it is the usual one. With a lead, attention is causal."""
    expect_rank(q.tensor_type, 4, "the queries")
    dtype, heads = q.dtype, dim(q, 2)
    wide = "float64" if dtype == "float64" else "float32"  # as the fused kernels add up
    q, k, v = (
        pd.transpose(cast(q, wide), perm=_HEADS_FIRST),
        *(_by_head(cast(x, wide), heads) for x in (k, v)),
    )
    scores = pd.matmul(q, k, transpose_y=True) * (
        pd.rsqrt(as_tensor(dim(q, 3), wide)) if scale is None else scale
    )
    scores = scores if mask is None else scores + cast(mask, wide)
    weights = pd.softmax(scores if lead is None else _causal(scores, lead))
    if dropout:
        weights = pd.dropout(weights, None, dropout, mode="upscale_in_train")
    return cast(pd.transpose(pd.matmul(weights, v), perm=_HEADS_FIRST), dtype)


@composite("flash_attn")
def flash_attn(
    q: Term, k: Term, v: Term, seed: Term | None, mask: Term | None, *, causal: bool, **attrs: Any
) -> Term:
    """Causal attention lines the last query up with the last key."""
    lead = dim(k, 1) - dim(q, 1) if causal else None
    return _attend(q, k, v, None, mask, lead, 0.0 if attrs["is_test"] else attrs["dropout"])


@composite("memory_efficient_attention")
def memory_efficient_attention(
    q: Term, k: Term, v: Term, bias: Term | None, *packing: Any, scale: float, **attrs: Any
) -> Term:
    """Causal attention lines the first query up with the first key."""
    if any(packing[:4]):
        raise Unsupported(
            "operands 'cu_seqlens_q', 'cu_seqlens_k', 'causal_diagonal' and 'seqlen_k' are refused"
        )
    dropout = 0.0 if attrs["is_test"] else attrs["dropout_p"]
    return _attend(q, k, v, None if scale < 0 else scale, bias, 0 if attrs["causal"] else None, dropout)


@composite("self_dp_attention")
def self_attention(x: Term, mask: Term | None = None, *, alpha: float, head_number: int) -> Term:
    expect_rank(x.tensor_type, 5)
    fits = x.shape[2] in (3, None) and x.shape[3] in (head_number, None)
    require(fits, f"x must be [batch, length, 3, {head_number}, depth], found {x.type}")
    return _attend(item(x, 0, 2), item(x, 1, 2), item(x, 2, 2), alpha, mask)


@composite("multihead_matmul")
def multihead_matmul(
    x: Term, w: Term, bias: Term, mask: Term | None, *, alpha: float, head_number: int, **_: Any
) -> Term:
    expect_rank(x.tensor_type, 3, "the input")
    batch, length, width = dims(x)
    projected = pd.matmul(x, pd.reshape(w, [width, -1])) + pd.flatten(bias)
    stacked = pd.reshape(projected, [batch, length, 3, head_number, -1])
    return pd.flatten(
        self_attention(stacked, mask, alpha=alpha, head_number=head_number), start_axis=2, stop_axis=3
    )


@composite("fused_softmax_mask")
def masked_softmax(x: Term, mask: Term) -> Term:
    return pd.softmax(x + cast(mask, x.dtype))


@composite("fused_softmax_mask_upper_triangle")
def causal_softmax(x: Term) -> Term:
    expect_rank(x.tensor_type, 4)
    return pd.softmax(_causal(x))
