"""Ops on sequences with a LoD, as in `paddle.static.nn.sequence_*`."""

from pirtool.ops.formulas import fused_sequences as fused
from pirtool.ops.formulas.rank_tables import OPS
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward
from pirtool.translator.op_translator.plain_ops import bind_all

# DynamicRNN is a `while` already. The ops around it become ordinary ones.


@forward(*OPS)
def by_rank(op: LegacyOp) -> None:
    op.bind("Out", OPS[op.type](*map(op.input, op.schema.inputs)))


# The fused sequence ops are taken apart, so that each target gets the parts in the form that it runs.


@forward("fusion_gru")
def gru(op: LegacyOp) -> None:
    x, x_weight, h_weight = map(op.input, ("X", "WeightX", "WeightH"))
    op.bind(
        "Hidden",
        fused.gru(x, x_weight, h_weight, op.optional("Bias"), op.optional("H0"), **attrs_of(op, fused.GRU)),
    )


@forward("fusion_lstm")
def lstm(op: LegacyOp) -> None:
    x, x_weight, h_weight, bias = map(op.input, ("X", "WeightX", "WeightH", "Bias"))
    starts = map(op.optional, ("H0", "C0"))
    bind_all(op, "Hidden Cell", fused.lstm(x, x_weight, h_weight, bias, *starts, **attrs_of(op, fused.LSTM)))


@forward("fusion_seqconv_eltadd_relu")
def convolution(op: LegacyOp) -> None:
    x, filter, bias = map(op.input, ("X", "Filter", "Bias"))
    op.bind("Out", fused.convolved(x, filter, bias, op.attr("contextLength"), op.attr("contextStart")))


@forward("fusion_seqpool_concat")
def pools(op: LegacyOp) -> None:
    op.bind("Out", fused.pooled(op.inputs("X"), op.attr("pooltype")))
