"""For the kernel of a legacy op whose slots and attributes are a PIR op's operands and attributes."""

from typing import Any

from pirtool.ops.core.legacy_call import Call
from pirtool.ops.core.terms import emit


def same_op(op: Call, name: str) -> list[Any]:
    """The results of that op, on the input slots in their order."""
    operands = [
        op.inputs(slot) if port.is_list else op.optional(slot) for slot, port in op.schema.inputs.items()
    ]
    return emit(
        name, *operands, **{attr: op.attr(attr) for attr in op.schema.attrs if attr not in op.schema.ignored}
    )
