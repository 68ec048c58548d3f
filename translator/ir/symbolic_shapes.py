"""Tells when two values have the same shape although some of its dimensions are unknown.

Each unknown dimension is given a large number of its own, and infermeta is run on those. A result
dimension that equals one of the operands' is that dimension; any other gets a new number.
"""

import random
from collections.abc import Iterator

from pirtool.ops.errors import RULE_ERRORS
from pirtool.ops.inference import infer_results
from pirtool.ops.registry import op_def
from pirtool.ops.types import TensorType, Type, VectorType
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
            symbols = {number for type in operands for number in _numbers(type) if number in self._taken}
            if symbols or any(None in _numbers(result.type) for result in op.results):
                probed = _probed(op, operands) if symbols else []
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


def _probed(op: Operation, operands: list[Type | None]) -> list[Type | None]:
    if op.name == "builtin.combine":
        return [VectorType(tuple(operands))]
    if op.name == "builtin.split" and isinstance(operands[0], VectorType):
        return list(operands[0].members)
    definition = op_def(op.name)
    if definition.infer is None:
        return []  # a composite may unroll a loop over a dimension
    try:
        return infer_results(definition, operands, op.attrs)
    except RULE_ERRORS:
        return []  # two different unknowns met
