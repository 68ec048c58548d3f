"""On the way back a stack becomes one tensor array for each member of its tuples, and one for its depth."""

from dataclasses import dataclass
from typing import Any

from pirtool.ops.core import loops
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import TensorType
from pirtool.translator.op_translator.name_maps import reverse
from pirtool.translator.op_translator.pir_op import PirOp


@dataclass(frozen=True)
class _Arrays:
    depth: Term
    """An array of one number, since a body can change an array where it could not change a tensor."""
    members: list[Term]


@reverse("cf.stack_create")
def stack_create(op: PirOp) -> tuple[()]:
    pushes = [user for user, _ in op.op.results[1].uses if user.name == "cf.tuple_push"]
    pushed = [value and value.type for value in pushes[0].operands[1:]] if pushes else []
    dtypes = [type.dtype for type in pushed if isinstance(type, TensorType)]
    if len(dtypes) != len(pushed) or any(len(push.operands) != len(pushed) + 1 for push in pushes):
        raise Unsupported("a stack has a legacy form only if each tuple holds the same number of tensors")
    arrays = _Arrays(pd.create_array(dtype="int64"), [pd.create_array(dtype=dtype) for dtype in dtypes])
    zero = loops.index(0)
    loops.write(arrays.depth, zero, zero)
    op.writer.stacks.update(dict.fromkeys(op.op.results, arrays))
    return ()


def _arrays(op: PirOp) -> _Arrays:
    if (handle := op.op.operands[0]) is None or handle not in op.writer.stacks:
        raise Unsupported("a stack that is passed around as a value has no legacy form")
    arrays: _Arrays = op.writer.stacks[handle]
    return arrays


@reverse("cf.tuple_push")
def tuple_push(op: PirOp) -> tuple[()]:
    arrays, zero = _arrays(op), loops.index(0)
    depth = pd.array_read(arrays.depth, zero)
    for array, value in zip(arrays.members, op.op.operands[1:], strict=True):
        loops.write(array, depth, op.writer.unpack(value))
    loops.write(arrays.depth, zero, pd.increment(depth))
    return ()


@reverse("cf.tuple_pop")
def tuple_pop(op: PirOp) -> tuple[Any, ...]:
    arrays, zero = _arrays(op), loops.index(0)
    depth = pd.increment(pd.array_read(arrays.depth, zero), value=-1.0)
    loops.write(arrays.depth, zero, depth)
    return tuple(
        op.write("read_from_array", {"X": array, "I": depth}, {"Out": result.type})[0]
        for array, result in zip(arrays.members, op.op.results, strict=True)
    )


@reverse("cf.has_elements")
def has_elements(op: PirOp) -> Term:
    zero = loops.index(0)
    return pd.greater_than(pd.array_read(_arrays(op).depth, zero), zero)
