"""Einstein summation."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import pd


@legacy_kernel("einsum")
def einsum(op: Call) -> Outputs:
    operands = op.inputs("Operands")
    # Paddle gives XShape only the operands' shapes. With their data too, einsum_grad needs no InnerCache.
    return {"Out": pd.einsum(operands, equation=op.attr("equation")), "XShape": operands}
