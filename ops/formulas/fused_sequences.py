"""The fused sequence ops in the ops that they were made from."""

from typing import Any

from pirtool.ops.lod.offsets import lod_of, with_lod
from pirtool.ops.notation.terms import Term, emit, pd

GRU = "activation gate_activation is_reverse origin_mode use_mkldnn"
LSTM = "use_peepholes is_reverse gate_activation cell_activation candidate_activation"


def _projected(x: Term, weight: Term) -> Term:
    return with_lod(pd.matmul(x, weight), lod_of(x))


def gru(x: Term, x_weight: Term, h_weight: Term, bias: Term | None, h0: Term | None, **attrs: Any) -> Term:
    attrs["origin_mode"] &= attrs.pop("use_mkldnn")
    hidden: Term = emit("gru", _projected(x, x_weight), h0, h_weight, bias, **attrs)[-1]
    return hidden


def lstm(
    x: Term, x_weight: Term, h_weight: Term, bias: Term, *starts: Term | None, **attrs: Any
) -> list[Term]:
    return emit("lstm", _projected(x, x_weight), *starts, h_weight, bias, **attrs)[:2]


def convolved(x: Term, filter: Term, bias: Term, length: int, start: int) -> Term:
    out = pd.sequence_conv(x, None, filter, context_length=length, context_start=start)
    return with_lod(pd.relu(out + pd.flatten(bias)), lod_of(x))


def pooled(xs: list[Term], pooltype: str) -> Term:
    return pd.concat([pd.sequence_pool(x, pooltype=pooltype, is_test=True) for x in xs], 1)
