"""Legacy ops that only Paddle 3 has. It runs them with the kernels of its PIR ops."""

from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel


@legacy_kernel.for_the_rest("paddle3")
def in_order(op: Call) -> Outputs:
    operands = [op.optional(slot) for slot in op.schema.inputs if slot not in op.schema.refused]
    results = emit(op.type, *operands, **{name.lower(): op.attr(name) for name in op.schema.attrs})
    return dict(zip(op.schema.outputs, results, strict=True))


@legacy_kernel("range_v2")
def range_v2(op: Call) -> Term:
    return pd.range_v2(*map(op.input, op.schema.inputs), dtype=op.input("Start").dtype)
