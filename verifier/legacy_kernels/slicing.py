"""Ops that read or overwrite a rectangular part of a tensor."""

from pirtool.ops.terms import Term, pd
from pirtool.verifier.legacy_call import Call, legacy_kernel


@legacy_kernel("slice")
def slice_kernel(op: Call) -> Term:
    starts = op.ints("StartsTensor", "StartsTensorList", "starts")
    ends = op.ints("EndsTensor", "EndsTensorList", "ends")
    attrs = {name: op.attr(name) for name in ("axes", "infer_flags", "decrease_axis")}
    return pd.slice(op.input("Input"), starts, ends, **attrs)
