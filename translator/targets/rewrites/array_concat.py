"""Paddle 3 concatenates an array only if its elements have one shape. Paddle 2.6 and pirtool ask less."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.autodiff.array_gradients import element_sizes
from pirtool.ops.core.types import ArrayType
from pirtool.ops.notation.terms import pd
from pirtool.ops.running import loops
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation
from pirtool.translator.ir.rewriter import Rewriter


def may_be_uneven(op: Operation) -> bool:
    if op.name != "pd_op.array_to_tensor" or op.attrs["use_stack"]:
        return False
    type = as_value(op.operands[0]).type
    shape = type.shape if isinstance(type, ArrayType) else None
    return shape is not None and shape[op.attrs["axis"] :][:1] == (None,)


def concatenate_in_a_loop(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    if not may_be_uneven(op):
        return None
    array, axis = as_value(rewriter.operands(op)[0]), op.attrs["axis"]
    (out,) = loops.repeat(
        pd.array_length(array) - 1,
        lambda position, state: [pd.concat([state[0], pd.array_read(array, position + 1)], axis)],
        [pd.array_read(array, loops.index(0))],
    )
    return out, element_sizes(array, axis)
