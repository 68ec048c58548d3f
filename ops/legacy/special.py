"""Bessel functions, and the next float."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, emit


@legacy_kernel("i0", "i0e", "i1", "i1e", "nextafter")
def same_name(op: Call) -> list[Term]:
    return emit(op.type, *map(op.input, op.schema.inputs))
