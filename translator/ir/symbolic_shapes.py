"""Tells when two values have the same shape although some of its sizes are unknown.

Each unknown size is a formula over symbols, and a size that no rule gives is a symbol of its own.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pirtool.ops.core.types import TensorType, Type, VectorType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.inference.elements import with_elements
from pirtool.ops.inference.with_symbols import frozen, infer_symbolic
from pirtool.ops.symbols.paths import explore
from pirtool.ops.symbols.symbolic import LARGEST_SIZE, Sym, Untraceable, symbol
from pirtool.translator.ir.core import Operation, Value

# A rule with many paths gives no size that was there before. Nothing here asks what an op would refuse.
_EXPLORER = partial(explore, most=8, trusts_broadcasts=True)


@dataclass(slots=True, eq=False)
class _Kind:
    """A type with symbols. Equal ones are one object, and equal shapes have one number."""

    type: Type | None
    shape: int


class SymbolicShapes:
    """It works out a value's shape when first asked, so it serves a program that is still being built."""

    def __init__(self) -> None:
        self._of_values: dict[Value | None, _Kind] = {None: _Kind(None, -1)}
        self._kinds: dict[Hashable, _Kind] = {}
        self._shapes: dict[Hashable, int] = {}
        self._inferred: dict[Hashable, list[Type | None]] = {}
        self._by_declared: dict[Hashable, _Kind] = {}

    def of(self, value: Value) -> int:
        """For a tensor, a number that is equal only for shapes that always are."""
        return (self._of_values.get(value) or self._worked_out(value)).shape

    def sizes(self, value: Value) -> tuple[Hashable, ...]:
        """The same for each axis."""
        type = (self._of_values.get(value) or self._worked_out(value)).type
        assert isinstance(type, TensorType)
        return tuple(map(frozen, type.shape))

    def same(self, a: Value, b: Value) -> bool:
        return isinstance(a.type, TensorType) and isinstance(b.type, TensorType) and self.of(a) == self.of(b)

    def _worked_out(self, value: Value) -> _Kind:
        known, pending = self._of_values, [value]  # no recursion, since a chain of ops may be long
        while pending:
            last = pending[-1]
            op = last.op if _may_gain(last.type) else None
            if op and (waiting := [source for source in op.operands if source and source not in known]):
                pending += waiting
            elif pending.pop() not in known:
                known[last] = self._kind_of(last, op if op and op.operands else None)
        return known[value]

    def _kind_of(self, value: Value, op: Operation | None) -> _Kind:
        """`op` is the one that made the value, if its operands can tell more than the value's own type."""
        question = op and (op.name, op.attrs, *map(self._of_values.__getitem__, op.operands))
        position = op.results.index(value) if op else 0
        declared = value.type.exact_key if isinstance(value.type, TensorType) else frozen(value.type)
        if remembered := self._by_declared.get(key := (question, position, declared)):
            return remembered
        if op and question not in self._inferred:
            self._inferred[question] = _result_types(op, [self._of_values[x].type for x in op.operands])
        results = self._inferred[question] if op else []
        new_symbols: list[Sym] = []
        type = _settled(
            value.type, results[position] if position < len(results) else None, value, new_symbols
        )
        shape = self._shapes.setdefault(frozen(getattr(type, "shape", None)), len(self._shapes))
        kind = self._kinds.setdefault(frozen(type), _Kind(type, shape))
        if not new_symbols:
            self._by_declared[key] = kind
        return kind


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
        alternatives = infer_symbolic(definition, operands, op.attrs, _EXPLORER).alternatives
    except Untraceable:
        return []
    if len(alternatives) != 1:
        return []
    first, *others = alternatives[0]
    return [with_elements(definition, operands, op.attrs, first), *others]


def _settled(plain: Type | None, found: Type | None, label: Hashable, new: list[Sym]) -> Type | None:
    """The plain type, with what was found where it knows nothing, and new symbols where neither does."""
    if isinstance(plain, VectorType):
        members: Sequence[Any] = found.members if isinstance(found, VectorType) else ()
        members = members if len(members) == len(plain.members) else [None] * len(plain.members)
        pairs = enumerate(zip(plain.members, members, strict=True))
        return VectorType(tuple(_settled(member, other, (label, at), new) for at, (member, other) in pairs))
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
            new.append(shape[axis])
    return replace(
        plain, shape=tuple(shape), known=plain.known if plain.is_constant else found.known or plain.known
    )
