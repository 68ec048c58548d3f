"""Tells when two values have the same shape although some of its sizes are unknown.

Each unknown size is a formula over symbols, and a size that no rule gives is a symbol of its own.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from pirtool.ops.core.registry import op_def
from pirtool.ops.core.symbolic import LARGEST_SIZE, Untraceable, symbol
from pirtool.ops.core.symbolic_inference import frozen, infer_symbolic, with_elements
from pirtool.ops.core.types import TensorType, Type, VectorType
from pirtool.translator.ir.core import Operation, Value

# Each pair of sizes that may be broadcast multiplies the paths, and then gives no size that was there before.
_MOST_PATHS = 8


class SymbolicShapes:
    """It works out a value's shape when first asked, so it serves a program that is still being built."""

    def __init__(self) -> None:
        self._types: dict[Value, Type | None] = {}
        self._inferred: dict[Hashable, list[Type | None]] = {}

    def of(self, value: Value) -> tuple[Hashable, ...]:
        """For each axis of a tensor, something that is equal only for sizes that always are."""
        type = self._type(value)
        assert isinstance(type, TensorType)
        return tuple(map(frozen, type.shape))

    def same(self, a: Value, b: Value) -> bool:
        return isinstance(a.type, TensorType) and isinstance(b.type, TensorType) and self.of(a) == self.of(b)

    def _type(self, value: Value) -> Type | None:
        pending = [value]  # no recursion, since a chain of ops may be long
        while pending:
            last = pending[-1]
            sources = last.op.operands if last.op and _may_gain(last.type) else ()
            if waiting := [source for source in sources if source is not None and source not in self._types]:
                pending += waiting
            elif pending.pop() not in self._types:
                self._types[last] = _settled(last.type, self._from_operands(last) if sources else None, last)
        return self._types[value]

    def _from_operands(self, value: Value) -> Type | None:
        op = value.op
        assert op is not None
        operands = [None if operand is None else self._types[operand] for operand in op.operands]
        key = op.name, frozen(operands), frozen(op.attrs)
        if key not in self._inferred:
            self._inferred[key] = _result_types(op, operands)
        results, position = self._inferred[key], op.results.index(value)
        return results[position] if position < len(results) else None


def _may_gain(type: Type | None) -> bool:
    """Whether symbols could say more than the type does."""
    if isinstance(type, VectorType):
        return any(map(_may_gain, type.members))
    if not isinstance(type, TensorType):
        return False
    return None in type.shape or (type.dtype in ("int32", "int64") and not type.is_constant)


def _result_types(op: Operation, operands: list[Type | None]) -> list[Type | None]:
    if op.name == "builtin.combine":
        return [VectorType(tuple(operands))]
    if op.name == "builtin.split" and isinstance(operands[0], VectorType):
        return list(operands[0].members)
    definition = op_def(op.name)
    if definition.infer is None:
        return []
    try:
        alternatives = infer_symbolic(definition, operands, op.attrs, _MOST_PATHS).alternatives
    except Untraceable:
        return []
    if len(alternatives) != 1:
        return []
    first, *others = alternatives[0]
    return [with_elements(definition, operands, op.attrs, first), *others]


def _settled(plain: Type | None, found: Type | None, label: Hashable) -> Type | None:
    """The plain type, with what was found where it knows nothing, and new symbols where neither does."""
    if isinstance(plain, VectorType):
        members: Sequence[Any] = found.members if isinstance(found, VectorType) else ()
        members = members if len(members) == len(plain.members) else [None] * len(plain.members)
        pairs = enumerate(zip(plain.members, members, strict=True))
        return VectorType(tuple(_settled(member, other, (label, at)) for at, (member, other) in pairs))
    if not isinstance(plain, TensorType):
        return plain
    if not isinstance(found, TensorType) or found.rank != plain.rank:
        found = plain
    # An input is taken not to be empty, or no `reshape` would have one formula.
    is_input = isinstance(label, Value) and label.made_by("pd_op.data")
    shape: list[Any] = [b if a is None else a for a, b in zip(plain.shape, found.shape, strict=True)]
    for axis, size in enumerate(shape):
        if size is None:
            shape[axis] = symbol((label, axis), (1 if is_input else 0, LARGEST_SIZE))
    return replace(
        plain, shape=tuple(shape), known=plain.known if plain.is_constant else found.known or plain.known
    )
