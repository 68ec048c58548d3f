"""Lets a file be verified whose runtime has no 0-D tensors, so that its scalar outputs have the shape [1]."""

from dataclasses import replace

from pirtool.ops.core.op_desc import OpDesc
from pirtool.ops.core.types import TensorType
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.names import Names

_WITHOUT_SCALARS = ("lite", "fastdeploy")


def with_scalars_restored(source: Model, written: Model, target: str | None) -> tuple[Model, list[str]]:
    """`written` with those outputs reshaped to 0-D again, and the note that says so."""
    program = written.program
    if str(target).lower() not in _WITHOUT_SCALARS or not isinstance(program, LegacyProgram):
        return written, []
    main = replace(program.blocks[0], vars=dict(program.blocks[0].vars), ops=list(program.blocks[0].ops))
    types = (value.type for value in source.as_pir().outputs().values())
    names = Names(name for block in program.blocks for name in block.vars)
    restored = {}
    for name, type in zip(program.fetches, types, strict=False):
        if isinstance(type, TensorType) and not type.rank and main.vars[name].shape == (1,):
            restored[name] = scalar = names.fresh(f"{name}.scalar")
            main.vars[scalar] = replace(main.vars[name], name=scalar, shape=(), persistable=False)
            index = main.ops[-1].index + 1 if main.ops else 0
            main.ops.append(OpDesc("reshape2", {"X": [name]}, {"Out": [scalar]}, {"shape": []}, index))
    if not restored:
        return written, []
    fetches = [restored.get(name, name) for name in program.fetches]
    note = f"{target} has no 0-D tensors, so these scalar outputs have the shape [1]: {', '.join(restored)}"
    return written.holding(replace(program, blocks=[main, *program.blocks[1:]], fetches=fetches)), [note]
