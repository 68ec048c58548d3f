"""Spellings that mean the same to Paddle 2.6, of which Paddle-Lite and FastDeploy read only one."""

from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.targets.rewrites.editing import Edit, convert_output, edit_ops

_AXES = {"transpose2": "axis", "flip": "axis", "concat": "axis", "split": "axis", "gather": "axis"}
_LONGEST_AXIS = 2**30
_TENSOR_BOUNDS = ("StartsTensor", "EndsTensor", "StartsTensorList", "EndsTensorList")


def canonicalize_ops(program: LegacyProgram) -> None:
    edit_ops(program, _canonicalize)
    used = program.used_names()
    for _, op in program.all_ops():
        is_frozen = op.type == "batch_norm" and op.attrs["use_global_stats"]
        if is_frozen and used.isdisjoint(op.outputs.get("ReserveSpace", ())):
            op.outputs.pop("ReserveSpace", None)  # Lite aborts on one
            op.attrs["is_test"] = True


def _canonicalize(edit: Edit) -> None:
    op = edit.op
    if _is_identity(op):
        edit.become("assign")  # they refuse the op, or remove it and with it the name of an input
    elif op.type == "slice" and not any(map(op.inputs.get, _TENSOR_BOUNDS)):
        _plain_bounds(edit)
    elif op.type == "fill_constant" and not op.attrs["shape"] and not any(op.reads()):
        # The first value of a loop's variable, which the loop gives another rank.
        op.attrs["shape"] = [1] * edit.tensor("Out").rank
    elif op.type == "deformable_conv":
        op.attrs["im2col_step"] = 1  # with more, Lite mixes up the images of a batch
    elif op.type == "fill_any_like":
        op.attrs["dtype"] = edit.tensor("Out").dtype
    elif (name := _AXES.get(op.type)) and edit.variable(op.inputs["X"][0]).kind == "tensor":
        axes, rank = op.attrs[name], edit.tensor("X").rank
        if isinstance(axes, int | list) and rank:
            op.attrs[name] = axes % rank if isinstance(axes, int) else [axis % rank for axis in axes]


def _is_identity(op: OpDesc) -> bool:
    if op.type == "scale":
        return not op.inputs.get("ScaleTensor") and (op.attrs["scale"], op.attrs["bias"]) == (1, 0)
    if op.type == "unsqueeze2":
        return not op.attrs["axes"] and len(list(op.reads())) == 1
    return op.type == "share_data"


def _plain_bounds(edit: Edit) -> None:
    attrs, x = edit.op.attrs, edit.variable(edit.op.inputs["Input"][0]).tensor_type
    attrs["infer_flags"] = [1] * len(attrs["axes"])
    # oneDNN fails on a start that lies before the first element.
    for at, axis in enumerate(attrs["axes"] if x else ()):
        if x and attrs["starts"][at] < -(x.shape[axis] or _LONGEST_AXIS):
            attrs["starts"] = [*attrs["starts"][:at], 0, *attrs["starts"][at + 1 :]]


def fetch_bools_as_integers(program: LegacyProgram) -> None:
    """FastDeploy refuses a bool output, and Lite's Python gives the wrong elements of one."""
    for name in dict.fromkeys(program.fetches):
        variable = program.blocks[0].vars[name]
        is_computed = not variable.persistable and name not in program.feeds
        if is_computed and (type := variable.tensor_type) and type.dtype == "bool":
            convert_output(
                program, name, type.with_dtype("int32"), "cast", in_dtype="bool", out_dtype="int32"
            )
