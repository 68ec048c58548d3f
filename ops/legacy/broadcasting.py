"""Ops that repeat a tensor's elements."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd


@legacy_kernel("expand_v2")
def expand_v2(op: Call) -> Term:
    return pd.expand(op.input("X"), op.ints("Shape", "expand_shapes_tensor", "shape"))


@legacy_kernel("expand_as_v2")
def expand_as_v2(op: Call) -> Term:
    y, shape = op.optional("Y"), op.attr("target_shape")
    if y is not None and (not shape or -1 in shape):
        shape = list(y.sizes)
    return pd.expand(op.input("X"), shape)


@legacy_kernel("tile")
def tile(op: Call) -> Term:
    return pd.tile(op.input("X"), op.ints("RepeatTimes", "repeat_times_tensor", "repeat_times"))


@legacy_kernel("expand")
def expand(op: Call) -> Term:
    return pd.tile(op.input("X"), op.ints("ExpandTimes", "expand_times_tensor", "expand_times"))


@legacy_kernel("broadcast_tensors")
def broadcast_tensors(op: Call) -> Any:
    return emit("broadcast_tensors", op.inputs("X"))[0]


@legacy_kernel("meshgrid")
def meshgrid(op: Call) -> Any:
    return emit("meshgrid", op.inputs("X"))[0]
