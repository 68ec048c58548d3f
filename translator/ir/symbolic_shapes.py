"""Tells when two values have the same shape although some of its dimensions are unknown.

Each unknown dimension is given a large number of its own, and infermeta is run on those. A result
dimension that equals one of the operands' is that dimension; any other gets a new number.
"""

import random
from collections.abc import Iterator
from typing import Any

from pirtool.ops.core.errors import RULE_ERRORS
from pirtool.ops.core.inference import infer_results
from pirtool.ops.core.registry import op_def
from pirtool.ops.core.types import TensorType, Type, VectorType
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value

# Above any real size, and within an int32.
_LOW, _HIGH = 10**9, 2 * 10**9


class SymbolicShapes:
    def __init__(self, program: PirProgram) -> None:
        self._types: dict[Value, Type | None] = {}
        self._random = random.Random(0)
        self._taken: set[int] = set()
        self._visit(program.block)

    def of(self, value: Value) -> tuple[int | None, ...] | None:
        type = self._types.get(value, value.type)
        return type.shape if isinstance(type, TensorType) else None

    def same(self, a: Value, b: Value) -> bool:
        return (shape := self.of(a)) is not None and None not in shape and shape == self.of(b)

    def _visit(self, block: Block) -> None:
        self._types.update((arg, self._settled(arg.type, None, set())) for arg in block.args)
        for op in block.ops:
            for body in op.blocks:
                self._visit(body)
            operands = [
                None if value is None else self._types.get(value, value.type) for value in op.operands
            ]
            symbols: set[object] = {n for type in operands for n in _numbers(type) if n in self._taken}
            if symbols or any(None in _numbers(result.type) for result in op.results):
                probed = _probed_twice(op, operands) if symbols else []
                for position, result in enumerate(op.results):
                    guess = probed[position] if position < len(probed) else None
                    self._types[result] = self._settled(result.type, guess, symbols)

    def _settled(self, real: Type | None, probed: Type | None, symbols: set[object]) -> Type | None:
        if isinstance(real, VectorType):
            guesses = probed.members if isinstance(probed, VectorType) else ()
            guesses = guesses if len(guesses) == len(real.members) else (None,) * len(real.members)
            return VectorType(
                tuple(self._settled(m, g, symbols) for m, g in zip(real.members, guesses, strict=True))
            )
        if not isinstance(real, TensorType):
            return real
        if not isinstance(probed, TensorType) or probed.rank != real.rank:
            probed = real
        shape = tuple(
            size if size is not None else guess if guess in symbols else self._new_symbol()
            for size, guess in zip(real.shape, probed.shape, strict=True)
        )
        known = real.known
        if probed.known and None not in real.shape:
            sure = real.known or [None] * len(probed.known)
            known = tuple(
                guess if guess in symbols else value for value, guess in zip(sure, probed.known, strict=True)
            )
        return TensorType(real.dtype, shape, known)

    def _new_symbol(self) -> int:
        while (symbol := self._random.randrange(_LOW + 1, _HIGH, 2)) in self._taken:
            continue
        self._taken.add(symbol)
        return symbol


def _numbers(type: Type | None) -> Iterator[object]:
    if isinstance(type, VectorType):
        for member in type.members:
            yield from _numbers(member)
    elif isinstance(type, TensorType):
        yield from type.shape
        yield from (number for number in type.known or () if number is not None)


def _probed_twice(op: Operation, operands: list[Type | None]) -> list[Type | None]:
    """The second time the numbers are in reverse order, or the smaller of two unknowns would pass for one."""
    first, second = _probed(op, operands), _probed(op, list(map(_mirrored, operands)))
    return [_agreed(a, _mirrored(b)) for a, b in zip(first, second, strict=False)]


def _mirrored(type: Type | None) -> Type | None:
    def mirror(number: Any) -> Any:
        return _LOW + _HIGH + 1 - number if isinstance(number, int) and _LOW < number <= _HIGH else number

    if isinstance(type, VectorType):
        return VectorType(tuple(map(_mirrored, type.members)))
    if not isinstance(type, TensorType):
        return type
    return TensorType(
        type.dtype, tuple(map(mirror, type.shape)), type.known and tuple(map(mirror, type.known))
    )


def _agreed(a: Type | None, b: Type | None) -> Type | None:
    def common(left: Any, right: Any) -> tuple[Any, ...]:
        return tuple(m if m == n else None for m, n in zip(left, right, strict=True))

    if isinstance(a, VectorType) and isinstance(b, VectorType):
        return VectorType(tuple(map(_agreed, a.members, b.members)))
    if not isinstance(a, TensorType) or not isinstance(b, TensorType) or a.rank != b.rank:
        return None
    has_both = a.known and b.known and len(a.known) == len(b.known)
    return TensorType(a.dtype, common(a.shape, b.shape), common(a.known, b.known) if has_both else None)


def _is_constant(type: Type | None) -> bool:
    if isinstance(type, VectorType):
        return all(map(_is_constant, type.members))
    return isinstance(type, TensorType) and type.is_constant


def _probed(op: Operation, operands: list[Type | None]) -> list[Type | None]:
    if op.name == "builtin.combine":
        return [VectorType(tuple(operands))]
    if op.name == "builtin.split" and isinstance(operands[0], VectorType):
        return list(operands[0].members)
    if op.name == "pd_op.expand" and not _is_constant(operands[1]):
        return []  # infermeta takes a size above 1 to stay, and a symbol may stand for a 1
    definition = op_def(op.name)
    if definition.infer is None:
        return []  # a composite may unroll a loop over a dimension
    try:
        return infer_results(definition, operands, op.attrs)
    except RULE_ERRORS:
        return []  # two different unknowns met
