"""Recurrent cells over ragged sequences."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term
from pirtool.ops.numerics.legacy_attrs import same_op


@legacy_kernel("lstm")
def lstm(op: Call) -> Outputs:
    hidden, cell, *_ = same_op(op, "lstm")
    return {"Hidden": hidden, "Cell": cell}


@legacy_kernel("lstmp")
def lstmp(op: Call) -> Outputs:
    projection, cell = same_op(op, "lod.lstmp")
    return {"Projection": projection, "Cell": cell}


@legacy_kernel("gru")
def gru(op: Call) -> Term:
    hidden: Term = same_op(op, "gru")[-1]
    return hidden
