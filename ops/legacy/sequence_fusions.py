"""A projection and a sequence op in one."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term
from pirtool.ops.numerics import fused_sequences as fused
from pirtool.ops.numerics.legacy_attrs import attrs_of


@legacy_kernel("fusion_gru")
def gru(op: Call) -> Outputs:
    operands = op.input("X"), op.input("WeightX"), op.input("WeightH"), op.optional("Bias"), op.optional("H0")
    return {"Hidden": fused.gru(*operands, **attrs_of(op, fused.GRU))}


@legacy_kernel("fusion_lstm")
def lstm(op: Call) -> Outputs:
    operands = op.input("X"), op.input("WeightX"), op.input("WeightH"), op.input("Bias")
    hidden, cell = fused.lstm(*operands, op.optional("H0"), op.optional("C0"), **attrs_of(op, fused.LSTM))
    return {"Hidden": hidden, "Cell": cell}


@legacy_kernel("fusion_seqconv_eltadd_relu")
def convolution(op: Call) -> Term:
    window = op.attr("contextLength"), op.attr("contextStart")
    return fused.convolved(op.input("X"), op.input("Filter"), op.input("Bias"), *window)


@legacy_kernel("fusion_seqpool_concat")
def pools(op: Call) -> Term:
    return fused.pooled(op.inputs("X"), op.attr("pooltype"))
