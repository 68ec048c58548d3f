"""Some gradient ops of sequences work from their parent's scratch space, which pirtool does not compute.

A gradient is derived from the parent's inputs, so these ops are given the ones that they lack.
"""

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.translator.legacy.program import LegacyProgram

_LACKING = {
    "lstmp_grad": ("Input",),
    "sequence_pad_grad": ("PadValue",),
    "sequence_unpad_grad": ("Length",),
    "warpctc_grad": ("Label", "LogitsLength", "LabelLength"),
}


def settle_sequence_gradient(program: LegacyProgram, op: OpDesc) -> list[Unsupported]:
    """Changes the op itself, and returns why it cannot be supported."""
    if op.type == "recurrent_grad":
        return [Unsupported("the gradient op of StaticRNN is not supported; `pirtool grad` makes one")]
    if op.type == "warpctc_grad" and op.attrs.get("norm_by_times"):
        return [Unsupported("attribute 'norm_by_times' is supported only as False in a gradient op")]
    lacking = _LACKING.get(op.type)
    if not lacking or op.inputs.get(lacking[0]):
        return []
    if (parent := _parent(program, op)) is None:
        return [Unsupported(f"it needs the {lacking[0]} of its forward op, which cannot be identified")]
    op.inputs |= {slot: parent.inputs[slot] for slot in lacking if slot in parent.inputs}
    return []


def _parent(program: LegacyProgram, op: OpDesc) -> OpDesc | None:
    """Find the forward op by the name of the cotangent or, as a user may name that, by the inputs."""
    candidates = [each for _, each in program.all_ops() if f"{each.type}_grad" == op.type]
    results = {name.partition("@GRAD")[0] for name in op.reads() if "@GRAD" in name}
    if named := [each for each in candidates if not results.isdisjoint(each.writes())]:
        return named[-1]
    alike = [
        each
        for each in candidates
        if all(op.inputs.get(slot, names) == names for slot, names in (each.inputs | each.outputs).items())
    ]
    return alike[0] if len(alike) == 1 else None
