"""For handlers that treat a side output of an op only where something reads it."""

from pirtool.ops.core.op_desc import OpDesc
from pirtool.translator.op_translator.legacy_op import LegacyOp


def readers(op: LegacyOp, slot: str) -> list[OpDesc]:
    """The ops that read an output slot's variables, and a `fetch` if one is fetched. It scans the program."""
    program, names = op.translator.legacy, set(op.outputs(slot))
    found = [desc for _, desc in program.all_ops() if not names.isdisjoint(desc.reads())]
    return found if names.isdisjoint(program.fetches) else [*found, OpDesc("fetch", {}, {}, {})]
