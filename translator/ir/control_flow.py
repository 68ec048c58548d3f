"""The types of `pd_op.if` and `pd_op.while`, whose values may have different shapes on different paths."""

from collections.abc import Sequence

from pirtool.ops.errors import Invalid
from pirtool.ops.types import ArrayType, Shape, TensorType, Type, without_values
from pirtool.translator.ir.core import Block


def join(a: Type | None, b: Type | None) -> Type | None:
    """The most precise type that covers both."""
    if isinstance(a, TensorType) and isinstance(b, TensorType) and a.dtype == b.dtype:
        if a.rank == b.rank:
            return TensorType(a.dtype, _join_shapes(a.shape, b.shape))
        if a.size == b.size == 1:
            # Programs from before 0-D tensors mix [] and [1] freely, and Paddle lets them.
            return without_values(max(a, b, key=lambda type: type.rank))
    elif isinstance(a, ArrayType) and isinstance(b, ArrayType) and a.dtype == b.dtype:
        if a.shape is None or b.shape is None:
            return b if a.shape is None else a
        if len(a.shape) == len(b.shape):
            return ArrayType(a.dtype, _join_shapes(a.shape, b.shape))
    elif a == b:
        return without_values(a)
    raise Invalid(f"one path gives {a} and the other {b}")


def _join_shapes(a: Shape, b: Shape) -> Shape:
    return tuple(m if m == n else None for m, n in zip(a, b, strict=True))


def yielded_types(block: Block) -> list[Type | None]:
    return [None if value is None else value.type for value in block.yielded]


def control_flow_result_types(
    name: str, operands: Sequence[Type | None], blocks: Sequence[Block]
) -> list[Type | None]:
    _check_condition(operands[0])
    if name == "pd_op.if":
        return list(map(join, *map(yielded_types, blocks)))
    condition, *carried = yielded_types(blocks[0])
    _check_condition(condition)
    return list(map(join, operands[1:], carried))


def _check_condition(type: Type | None) -> None:
    if not isinstance(type, TensorType) or type.dtype != "bool" or type.size not in (1, None):
        raise Invalid(f"the condition must be one bool, found {type}")
