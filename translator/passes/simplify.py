"""Trivial algebra on generated gradients: ones, zeros, chains of scales, and shapes that do not change.

It may change the last digit of a result, and takes 0 * x for 0, so it is not offered as a pass.
"""

from collections.abc import Callable
from typing import Any

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.signatures import traits_of
from pirtool.ops.definitions.traits import Traits
from pirtool.ops.notation.terms import Term, pd, simplest
from pirtool.translator.ir.core import Block, Operation, Value
from pirtool.translator.ir.symbolic_shapes import SymbolicShapes


class Simplifier:
    def __init__(self) -> None:
        self._shapes = SymbolicShapes()
        self._first_of_shape: dict[tuple[Block, int], Value] = {}
        self._block: Block
        self._rules: dict[str, Callable[[Operation, Any], Term | None]] = {
            "add": self._add,
            "subtract": self._subtract,
            "multiply": self._multiply,
            "divide": self._divide,
            "scale": self._scale,
            "matmul": self._matmul,
            "full_like": self._full_like,
        }

    def simpler(self, op: Operation, block: Block) -> Term | None:
        """What can stand for the result of a pure op that is about to be appended to `block`."""
        self._block = block
        self._note_shapes(op)
        name = op.name.removeprefix("pd_op.")
        traits = traits_of(op.name)
        if (
            not (name in self._rules or traits.reshapes or traits.moves_elements)
            or not op.results[0].is_float
        ):
            return None
        return (
            self._rules[name](op, op.operands)
            if name in self._rules
            else self._moved(traits, op, op.operands[0])
        )

    def is_idle(self, name: str, operands: Any) -> bool:
        """Every gradient of a broadcast asks for a `reduce_as`, and most need not even be made."""
        if name != "pd_op.reduce_as" or not operands[0].is_float:
            return False
        return self._shapes.same(*operands)

    def _note_shapes(self, op: Operation) -> None:
        for value in op.operands:
            if value is not None and isinstance(value.type, TensorType) and None in value.type.shape:
                self._first_of_shape.setdefault((self._block, self._shapes.of(value)), value)

    def _keeps(self, op: Operation, position: int) -> bool:
        """Whether an operand has the result's shape and dtype, so that it could stand for it."""
        x, result = op.operands[position], op.results[0]
        return x is not None and self._shapes.same(x, result) and x.dtype == result.dtype

    def _filled(self, op: Operation, number: float) -> Term | None:
        """The op's result as one number throughout, if its shape can be had without computing it."""
        result = op.results[0]
        if None not in result.shape:
            return pd.full(shape=list(result.sizes), value=number, dtype=result.dtype)
        like = self._first_of_shape.get((self._block, self._shapes.of(result)))
        return like and pd.full_like(like, number, dtype=result.dtype)

    def _moved(self, traits: Traits, op: Operation, x: Any) -> Term | None:
        if traits.reshapes and self._keeps(op, 0):
            kept: Term = x
            return kept
        number = _uniform(x) if traits.moves_elements and not (traits.pointwise or traits.reads_lod) else None
        return None if number is None else self._filled(op, number)

    def _full_like(self, op: Operation, operands: Any) -> Term | None:
        like = self._first_of_shape.get((self._block, self._shapes.of(op.results[0])))
        number = _number(operands[1])
        return None if number is None or like is operands[0] else self._filled(op, number)

    def _scale(self, op: Operation, operands: Any) -> Term | None:
        x, factor = operands[0], _number(operands[1])
        if factor is None or op.attrs["bias"]:
            return None
        if (number := _uniform(x)) is not None:
            return self._filled(op, number * factor)
        base, inner = _scaled(x)
        return _times(base, inner * factor) if base is not x or factor == 1 else None

    def _multiply(self, op: Operation, operands: Any) -> Term | None:
        for position, other in ((0, 1), (1, 0)):
            number = _uniform(operands[other])
            if number == 0 and (zeros := self._filled(op, 0.0)):
                return zeros
            if number is not None and self._keeps(op, position):
                base, inner = _scaled(operands[position])
                return _times(base, inner * number)
        return None

    def _divide(self, op: Operation, operands: Any) -> Term | None:
        if _uniform(operands[0]) == 0:
            return self._filled(op, 0.0)
        return operands[0] if _uniform(operands[1]) == 1 and self._keeps(op, 0) else None

    def _add(self, op: Operation, operands: Any, sign: float = 1.0) -> Term | None:
        x, y = operands
        if _uniform(y) == 0 and self._keeps(op, 0):
            return _times(x, 1.0)
        if _uniform(x) == 0 and self._keeps(op, 1):
            return _times(y, sign)
        (left, a), (right, b) = _scaled(x), _scaled(y)
        return _times(left, a + sign * b) if left is right else None

    def _subtract(self, op: Operation, operands: Any) -> Term | None:
        return self._add(op, operands, -1.0)

    def _matmul(self, op: Operation, operands: Any) -> Term | None:
        return self._filled(op, 0.0) if 0 in map(_uniform, operands) else None


def _number(value: Value | None) -> float | None:
    number = simplest(value, "f64")
    return None if number is None or isinstance(number, Term) else float(number)


def _uniform(value: Value) -> float | None:
    """The number in every element of a constant."""
    fill = value.made_by("pd_op.full", "pd_op.full_like")
    if fill is None or not value.is_float:
        return None
    return _number(fill.operands[1]) if fill.operands else float(fill.attrs["value"])


def _scaled(value: Value) -> tuple[Value, float]:
    """The value as another times a constant."""
    scale = value.made_by("pd_op.scale")
    if scale is None or scale.attrs["bias"] or (factor := _number(scale.operands[1])) is None:
        return value, 1.0
    return scale.operands[0] or value, factor


def _times(value: Value, factor: float) -> Term:
    return value if factor == 1 else pd.scale(value, factor)
