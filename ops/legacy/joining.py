"""Ops that join tensors, take one apart, or reorder one along its axes."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd


@legacy_kernel("concat")
def concat(op: Call) -> Term:
    return pd.concat(op.inputs("X"), op.scalar("AxisTensor", "axis"))


@legacy_kernel("stack")
def stack(op: Call) -> Term:
    return pd.stack(op.inputs("X"), axis=op.attr("axis"))


@legacy_kernel("split")
def split(op: Call) -> Any:
    x, axis = op.input("X"), op.scalar("AxisTensor", "axis")
    if op.attr("num") > 0 and not op.attr("sections"):
        return emit("split_with_num", x, axis, num=op.attr("num"))[0]
    return emit("split", x, op.ints("SectionsTensorList", "sections"), axis)[0]


@legacy_kernel("unbind")
def unbind(op: Call) -> Any:
    return emit("unbind", op.input("X"), axis=op.attr("axis"))[0]


@legacy_kernel("unstack")
def unstack(op: Call) -> Any:
    return emit("unstack", op.input("X"), axis=op.attr("axis"), num=op.attr("num"))[0]


@legacy_kernel("flip")
def flip(op: Call) -> Term:
    return pd.flip(op.input("X"), axis=op.attr("axis"))


@legacy_kernel("roll")
def roll(op: Call) -> Term:
    return pd.roll(op.input("X"), op.ints("ShiftsTensor", "shifts"), axis=op.attr("axis"))
