"""Softmax and its logarithm."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, pd


@legacy_kernel("softmax")
def softmax(op: Call) -> Term:
    return pd.softmax(op.input("X"), axis=op.attr("axis"))


@legacy_kernel("log_softmax")
def log_softmax(op: Call) -> Term:
    return pd.log_softmax(op.input("X"), axis=op.attr("axis"))
