"""Parameters that are stored in another form than the one in which a program uses them."""

from collections.abc import Mapping

from pirtool.ops.core.types import TensorType
from pirtool.translator.legacy.program import LegacyProgram


def declare_as_stored(program: object, stored: Mapping[str, TensorType]) -> None:
    """Correct the declarations of what a `dequantize_linear` reads. Its scales may have gained an axis.

    Paddle's quantisation tools store int8 weights, and leave them declared as the floats that they were.
    """
    if not isinstance(program, LegacyProgram):
        return
    for block, op in program.all_ops():
        for slot, names in op.inputs.items() if op.type == "dequantize_linear" else ():
            variable = program.find_var(block, names[0])
            found, declared = stored.get(names[0]), variable and variable.tensor_type
            if not (variable and found and declared):
                continue
            if slot == "X" and found.dtype == "int8":
                variable.dtype = found.dtype
            elif slot != "X" and found.size == declared.size:
                variable.shape = found.shape


def declare_tables_dense(program: LegacyProgram) -> None:
    """Make a tensor of each embedding table that is declared as selected rows, and is only looked up."""
    tables = {n: v for n, v in program.blocks[0].vars.items() if v.persistable and v.kind == "selected_rows"}
    for _, op in program.all_ops() if tables else ():
        is_lookup = op.type in ("lookup_table", "lookup_table_v2")
        for name in (*op.writes(), *(() if is_lookup else op.reads())):
            tables.pop(name, None)
    for variable in tables.values():
        variable.kind, variable.is_stored_by_rows = "tensor", True
