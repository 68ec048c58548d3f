"""Paddle's quantisation tools store int8 weights, and leave them declared as the floats that they were."""

from collections.abc import Mapping

from pirtool.ops.core.types import TensorType
from pirtool.translator.legacy.program import LegacyProgram


def declare_as_stored(program: object, stored: Mapping[str, TensorType]) -> None:
    """Correct the declarations of what a `dequantize_linear` reads. Its scales may have gained an axis."""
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
