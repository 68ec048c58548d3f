"""What decoders and dynamic-to-static code use besides branches, loops and plain arithmetic."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.legacy_attrs import attrs_of


@legacy_kernel("gather_tree")
def gather_tree(op: Call) -> Term:
    return pd.gather_tree(op.input("Ids"), op.input("Parents"))


@legacy_kernel("reverse")
def reverse(op: Call) -> Term:
    return pd.reverse(op.input("X"), op.attr("axis"))


@legacy_kernel("empty")
def empty(op: Call) -> Term:
    return pd.empty(op.ints("ShapeTensor", "ShapeTensorList", "shape"), dtype=op.attr("dtype"))


@legacy_kernel("is_empty")
def is_empty(op: Call) -> Term:
    return pd.is_empty(op.input("X"))


@legacy_kernel("assert")
def assert_(op: Call) -> Outputs:
    emit("assert", op.input("Cond"), op.inputs("Data") or None, summarize=op.attr("summarize"))
    return {}


@legacy_kernel("print")
def print_(op: Call) -> Term:
    return pd.print(op.input("In"), **attrs_of(op, " ".join(op.schema.attrs)))
