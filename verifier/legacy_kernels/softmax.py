"""Softmax and its logarithm."""

from pirtool.ops.terms import Term, pd
from pirtool.verifier.legacy_call import Call, legacy_kernel


@legacy_kernel("softmax")
def softmax(op: Call) -> Term:
    return pd.softmax(op.input("X"), axis=op.attr("axis"))


@legacy_kernel("log_softmax")
def log_softmax(op: Call) -> Term:
    return pd.log_softmax(op.input("X"), axis=op.attr("axis"))
