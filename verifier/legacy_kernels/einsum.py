"""Einstein summation."""

from pirtool.ops.terms import pd
from pirtool.verifier.legacy_call import Call, Outputs, legacy_kernel


@legacy_kernel("einsum")
def einsum(op: Call) -> Outputs:
    operands = op.inputs("Operands")
    return {"Out": pd.einsum(operands, equation=op.attr("equation")), "XShape": [None] * len(operands)}
