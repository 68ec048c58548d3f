"""Custom ops that no plugin defines. They cannot be run, but they can be traced."""

from pirtool.ops.definitions import tables
from pirtool.ops.notation.custom import apply_opaque
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel


@legacy_kernel.for_the_rest(tables.OPAQUE)
def opaque(op: Call) -> Outputs:
    return apply_opaque(op.desc, op.inputs, op.executor.declaration)
