"""Lets a file be verified whose runtime gives no 0-D or bool output, but one of shape [1] or of int32."""

from dataclasses import replace

from pirtool.ops.core.op_desc import OpDesc
from pirtool.ops.core.types import TensorType
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.names import Names

_WITHOUT_SCALARS = ("lite", "fastdeploy")


def with_scalars_restored(source: Model, written: Model, target: str | None) -> tuple[Model, list[str]]:
    """`written` with its outputs turned back into the source's types, and the notes that say so."""
    program = written.program
    if str(target).lower() not in _WITHOUT_SCALARS or not isinstance(program, LegacyProgram):
        return written, []
    main = replace(program.blocks[0], vars=dict(program.blocks[0].vars), ops=list(program.blocks[0].ops))
    names = Names(name for block in program.blocks for name in block.vars)
    fetches, scalars, bools = list(program.fetches), [], []

    def append(column: int, type: str, attrs: dict[str, object], result: TensorType) -> None:
        old, new = fetches[column], names.fresh(f"{fetches[column]}.restored")
        main.vars[new] = replace(
            main.vars[old], name=new, dtype=result.dtype, shape=result.shape, persistable=False
        )
        main.ops.append(
            OpDesc(type, {"X": [old]}, {"Out": [new]}, attrs, main.ops[-1].index + 1 if main.ops else 0)
        )
        fetches[column] = new

    for column, (name, value) in enumerate(
        zip(program.fetches, source.as_pir().outputs().values(), strict=False)
    ):
        if not isinstance(wanted := value.type, TensorType) or not (given := main.vars[name].tensor_type):
            continue
        if (wanted.dtype, given.dtype) == ("bool", "int32"):
            append(column, "cast", {"in_dtype": "int32", "out_dtype": "bool"}, given.with_dtype("bool"))
            bools.append(name)
        if (wanted.shape, given.shape) == ((), (1,)):
            append(column, "reshape2", {"shape": []}, wanted)
            scalars.append(name)
    changes = {"a scalar output has the shape [1]": scalars, "a bool output is int32": bools}
    notes = [f"for {target}, {change}: {', '.join(listed)}" for change, listed in changes.items() if listed]
    if not notes:
        return written, []
    return written.holding(replace(program, blocks=[main, *program.blocks[1:]], fetches=fetches)), notes
