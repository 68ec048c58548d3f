"""Spellings that mean the same to Paddle 2.6, of which Paddle-Lite and FastDeploy read only one."""

from dataclasses import replace

from pirtool.ops.core.op_desc import OpDesc
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.names import Names
from pirtool.translator.targets.rewrites.editing import Edit, edit_ops

_AXES = {"transpose2": "axis", "flip": "axis", "concat": "axis", "split": "axis", "gather": "axis"}
_TENSOR_BOUNDS = ("StartsTensor", "EndsTensor", "StartsTensorList", "EndsTensorList")


def respell_ops(program: LegacyProgram) -> None:
    edit_ops(program, _respell)


def _respell(edit: Edit) -> None:
    op = edit.op
    if op.type == "share_data" or _is_identity_scale(op):
        edit.become("assign")  # they would remove the op, and with it the name of an input or an output
    elif op.type == "slice" and not any(map(op.inputs.get, _TENSOR_BOUNDS)):
        op.attrs["infer_flags"] = [1] * len(op.attrs["axes"])
    elif (name := _AXES.get(op.type)) and edit.variable(op.inputs["X"][0]).kind == "tensor":
        axes, rank = op.attrs[name], edit.tensor("X").rank
        if isinstance(axes, int | list) and rank:
            op.attrs[name] = axes % rank if isinstance(axes, int) else [axis % rank for axis in axes]


def _is_identity_scale(op: OpDesc) -> bool:
    if op.type != "scale" or op.inputs.get("ScaleTensor"):
        return False
    return bool(op.attrs["scale"] == 1 and op.attrs["bias"] == 0)


def fetch_bools_as_integers(program: LegacyProgram) -> None:
    """FastDeploy refuses a bool output, and Lite's Python gives the wrong elements of one."""
    main = program.blocks[0]
    names = Names(name for block in program.blocks for name in block.vars)
    for name in dict.fromkeys(program.fetches):
        variable = main.vars[name]
        if variable.dtype != "bool" or variable.kind != "tensor" or variable.persistable or name in program.feeds:
            continue
        inner = names.fresh(f"{name}.bool")
        for _, op in program.all_ops():
            for slots in (op.inputs, op.outputs):
                slots.update({s: [inner if n == name else n for n in listed] for s, listed in slots.items()})
        main.vars[inner], main.vars[name] = replace(variable, name=inner), replace(variable, dtype="int32")
        dtypes = {"in_dtype": "bool", "out_dtype": "int32"}
        main.ops.append(OpDesc("cast", {"X": [inner]}, {"Out": [name]}, dtypes, len(main.ops)))
