"""Some gradient ops of sequences work from their parent's scratch space, which pirtool does not compute.

A gradient is derived from the parent's inputs, so these ops are given the ones that they lack.
"""

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.translator.legacy.program import Block

_LACKING = {
    "lstmp_grad": ("Input",),
    "sequence_pad_grad": ("PadValue",),
    "sequence_unpad_grad": ("Length",),
    "warpctc_grad": ("Label", "LogitsLength", "LabelLength"),
}


def settle_sequence_gradient(block: Block, op: OpDesc) -> list[Unsupported]:
    """Changes the op itself, and returns why it cannot be supported."""
    if op.type == "recurrent_grad":
        return [Unsupported("the gradient op of StaticRNN is not supported; `pirtool grad` makes one")]
    if op.type == "warpctc_grad" and op.attrs.get("norm_by_times"):
        return [Unsupported("attribute 'norm_by_times' is supported only as False in a gradient op")]
    if op.type in _LACKING:
        results = {name.partition("@GRAD")[0] for name in op.reads() if "@GRAD" in name}
        for parent in block.ops:
            if f"{parent.type}_grad" == op.type and not results.isdisjoint(parent.writes()):
                op.inputs |= {
                    slot: parent.inputs[slot] for slot in _LACKING[op.type] if slot in parent.inputs
                }
    return []
