"""Which variables a block owns. They start afresh on each pass over it, and hide outer ones."""

from pirtool.translator.legacy.program import Block, LegacyProgram


def local_names(block: Block) -> list[str]:
    """A variable that no block declares belongs to the main block."""
    return [name for name, variable in block.vars.items() if not variable.persistable]


def empty_arrays(program: LegacyProgram, block: Block) -> dict[str, str]:
    """The dtype of each tensor array that is empty when the block starts. No op makes these."""
    arrays = {name: v.dtype or "float32" for name, v in block.vars.items() if v.kind == "array"}
    has_writes = block.parent is None and "write_to_array" in program.op_types()
    for inner, op in program.all_ops() if has_writes else ():
        if op.type == "write_to_array":
            arrays.update((name, "float32") for name in op.writes() if not program.find_var(inner, name))
    return arrays
