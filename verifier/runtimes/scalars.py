"""Lets a file be verified whose runtime gives no 0-D or bool output, but one of shape [1] or of int32."""

from copy import deepcopy

from pirtool.ops.core.types import TensorType
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.targets.rewrites.editing import convert_output
from pirtool.translator.translation import as_pir

_WITHOUT_SCALARS = ("lite", "fastdeploy")


def with_scalars_restored(source: Model, written: Model, target: str | None) -> tuple[Model, list[str]]:
    """`written` with its outputs turned back into the source's types, and the notes that say so."""
    program = written.program
    if str(target).lower() not in _WITHOUT_SCALARS or not isinstance(program, LegacyProgram):
        return written, []
    program, scalars, bools = deepcopy(program), [], []
    for name, value in zip(program.fetches, as_pir(source).outputs().values(), strict=False):
        wanted, given = value.type, program.blocks[0].vars[name].tensor_type
        if not isinstance(wanted, TensorType) or given is None or name in program.feeds:
            continue
        if (wanted.dtype, given.dtype) == ("bool", "int32"):
            convert_output(
                program, name, given.with_dtype("bool"), "cast", in_dtype="int32", out_dtype="bool"
            )
            bools.append(name)
        if (wanted.shape, given.shape) == ((), (1,)):
            convert_output(program, name, wanted, "reshape2", shape=[])
            scalars.append(name)
    changes = {"a scalar output has the shape [1]": scalars, "a bool output is int32": bools}
    notes = [f"for {target}, {change}: {', '.join(listed)}" for change, listed in changes.items() if listed]
    return (written.holding(program), notes) if notes else (written, [])
