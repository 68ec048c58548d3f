"""Functions of one tensor, element by element."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.shapes import expect_float
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.special_values import without_zeros


@legacy_kernel("abs", "ceil", "floor", "sign", "trunc", "reciprocal", "rsqrt", "sqrt", "square")
@legacy_kernel("exp", "expm1", "log", "log10", "log1p", "log2", "erf", "erfinv", "lgamma")
@legacy_kernel("acos", "asin", "atan", "cos", "sin", "tan", "acosh", "asinh", "atanh", "cosh", "sinh", "tanh")
def same_name(op: Call) -> Term:
    out: Term = emit(op.type, op.input("X"))[0]
    return out


@legacy_kernel("digamma")
def digamma(op: Call) -> Term:
    return pd.digamma(without_zeros(op.input("X")))


@legacy_kernel("logit")
def logit(op: Call) -> Term:
    return pd.logit(op.input("X"), eps=op.attr("eps"))


@legacy_kernel("polygamma")
def polygamma(op: Call) -> Term:
    return pd.polygamma(op.input("x"), n=op.attr("n"))


@legacy_kernel("pow")
def power(op: Call) -> Term:
    return pd.pow(op.input("X"), y=op.scalar("FactorTensor", "factor"))


@legacy_kernel("round")
def round_halves_away(op: Call) -> Term:
    x = op.input("X")
    expect_float(x.tensor_type)
    whole = pd.trunc(x)
    return pd.where(pd.isinf(x), x, whole + pd.trunc((x - whole) * 2))
