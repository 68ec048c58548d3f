"""Common subexpression elimination."""

from collections.abc import Hashable, Sequence
from typing import Any

from pirtool.ops.core.registry import op_def
from pirtool.ops.core.types import TensorType, VectorType
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.effects import has_effect
from pirtool.translator.ir.rewriter import Rewriter, rewrite


def is_plain(rewriter: Rewriter, op: Operation) -> bool:
    """Whether the op's results follow from its operands alone, and stay what they are."""
    if op.regions or has_effect(op) or op_def(op.name).signature.random:
        return False
    values = [value for value in [*op.operands, *op.results] if value is not None and value.type is not None]
    return all(isinstance(v.type, TensorType | VectorType) and v not in rewriter.overwritten for v in values)


class Merger:
    """The pattern: an op that repeats an earlier one in its block takes that one's results."""

    def __init__(self, keep_stops: bool = True) -> None:
        self._keep_stops = keep_stops
        """Merging a value with a twin whose gradient is stopped would change the gradient."""
        self._seen: dict[Hashable, list[Value]] = {}

    def __call__(self, rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        if not is_plain(rewriter, op):
            return None
        operands = rewriter.operands(op)
        key = (
            rewriter.builder.block,
            op.name,
            frozenset(operands) if op_def(op.name).signature.commutative else tuple(operands),
            repr(op.attrs),  # which tells 0.0 from -0.0, and makes NaN equal to itself
            tuple(self._keep_stops and result.stop_gradient for result in op.results),
        )
        if key not in self._seen:
            self._seen[key] = rewriter.copy(op)
        return self._seen[key]


def merge_common_subexpressions(program: PirProgram) -> PirProgram:
    return rewrite(program, Merger())
