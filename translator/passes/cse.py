"""Common subexpression elimination."""

from collections.abc import Hashable, Sequence
from typing import Any

from pirtool.ops.core.attributes import as_attrs
from pirtool.ops.core.types import ArrayType, StackType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.formulas.draws import draws_dropout
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite

CHANGING = (ArrayType, StackType)
"""The types whose values change as the program runs."""


def is_plain(rewriter: Rewriter, op: Operation) -> bool:
    """Whether the op's results follow from its operands alone, and stay what they are."""
    signature = op_def(op.name).signature
    if op.regions or signature.traits.effect or signature.in_place or signature.traits.random:
        return False
    if signature.pure_name == "pd_op.rnn" and draws_dropout(**op.attrs):
        return False
    if op.is_in_pylayer:  # even an idle one stands for a backward function
        return False
    for value in op.operands + op.results:
        if value and (isinstance(value.type, CHANGING) or (value in rewriter.overwritten and value.type)):
            return False
    return True


def identity(block: Block, name: str, operands: Sequence[Value | None], attrs: dict[str, Any]) -> Hashable:
    """Return a key that is equal for pure ops that give the same."""
    return (
        block,
        name,
        frozenset(operands) if op_def(name).signature.traits.commutative else tuple(operands),
        as_attrs(attrs),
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
