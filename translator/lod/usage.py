"""Whether a program reads any LoD. One that does not is translated as if there were no such thing."""

from pirtool.ops.core.legacy_lod import counted_slots
from pirtool.ops.core.lod_sharing import reads_lod
from pirtool.ops.core.op_desc import OpDesc
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.legacy.program import LegacyProgram


def uses_lod(program: LegacyProgram | PirProgram) -> bool:
    if isinstance(program, PirProgram):
        return any(map(reads_lod, program.op_names()))
    types = program.op_types()
    counting = {type for type in types if counted_slots(OpDesc(type), "inputs")}
    return any(map(reads_lod, types)) or any(
        op.type in counting and _counts_by_lod(program, op)
        for _, op in (program.all_ops() if counting else ())
    )


def _counts_by_lod(program: LegacyProgram, op: OpDesc) -> bool:
    if all(map(op.inputs.get, counted_slots(op, "inputs").values())):
        return False
    if "nms" not in op.type:
        return True
    # Scores of rank 3 have an axis for the images.
    declared = [
        b.vars[name] for b in program.blocks for name in op.inputs.get("Scores", ()) if name in b.vars
    ]
    return not any(len(variable.shape or ()) == 3 for variable in declared)
