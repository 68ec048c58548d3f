"""Whether a program reads a LoD, or makes one for an output. Others are translated without any."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.lod_sharing import reads_lod
from pirtool.ops.definitions.op_desc import BASELINE, OpDesc
from pirtool.ops.definitions.tables import table
from pirtool.ops.lod.legacy_lod import counted_slots, lod_ways
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.dataflow import Node, reachable
from pirtool.translator.legacy.program import Block, LegacyProgram


def uses_lod(program: LegacyProgram | PirProgram) -> bool:
    if isinstance(program, PirProgram):
        return any(map(reads_lod, program.op_names()))
    types = program.op_types()
    counting = {type for type in types if counted_slots(OpDesc(type), "inputs")}
    return (
        any(map(reads_lod, types))
        or _gives_lod(program, types)
        or any(
            op.type in counting and _counts_by_lod(program, op)
            for _, op in (program.all_ops() if counting else ())
        )
    )


def _gives_lod(program: LegacyProgram, types: Collection[str]) -> bool:
    """Whether the LoD that a detection op gives its boxes can reach an output."""
    if not (making := {type for type in types if counted_slots(OpDesc(type), "outputs")}):
        return False
    return not lod_carriers(program).isdisjoint(
        name
        for _, op in program.all_ops()
        if op.type in making and not (op.release >= BASELINE and op.type in table("lod")["bare_in_2.6"])
        for slot in counted_slots(op, "outputs")
        for name in op.outputs.get(slot, ())
    )


def lod_carriers(program: LegacyProgram) -> set[Node]:
    """The names of the variables whose LoD, if they have one, can become that of an output."""
    sources: dict[Node, list[Node]] = defaultdict(list)
    for block, op in program.all_ops():
        for source, target in lod_ways(op, partial(_declared, program, block)):
            sources[target].append(source)
    return reachable(program.fetches, sources)


def _declared(program: LegacyProgram, block: Block, name: str) -> TensorType | None:
    variable = program.find_var(block, name)
    return variable.tensor_type if variable and variable.shape else None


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
