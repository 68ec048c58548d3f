"""Common subexpression elimination."""

from collections.abc import Hashable, Sequence
from typing import Any

from pirtool.ops.core.registry import op_def
from pirtool.ops.core.types import TensorType, VectorType
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.effects import has_effect
from pirtool.translator.ir.rewriter import Rewriter, rewrite


def is_plain(rewriter: Rewriter, op: Operation) -> bool:
    """Whether the op's results follow from its operands alone, and stay what they are."""
    if op.regions or has_effect(op) or op_def(op.name).signature.random:
        return False
    values = [value for value in [*op.operands, *op.results] if value is not None and value.type is not None]
    return all(isinstance(v.type, TensorType | VectorType) and v not in rewriter.overwritten for v in values)


def identity(block: Block, name: str, operands: Sequence[Value | None], attrs: dict[str, Any]) -> Hashable:
    """Equal for pure ops that give the same. `repr` tells 0.0 from -0.0, and makes NaN equal to itself."""
    return (
        block,
        name,
        frozenset(operands) if op_def(name).signature.commutative else tuple(operands),
        repr(attrs),
    )


def merge_common_subexpressions(program: PirProgram) -> PirProgram:
    seen: dict[Hashable, list[Value]] = {}

    def merge(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        if not is_plain(rewriter, op):
            return None
        # Merging a value with a twin whose gradient is stopped would change the gradient.
        stops = tuple(result.stop_gradient for result in op.results)
        key = identity(rewriter.builder.block, op.name, rewriter.operands(op), op.attrs), stops
        if key not in seen:
            seen[key] = rewriter.copy(op)
        return seen[key]

    return rewrite(program, merge)
