"""Paddle 2.6 broadcasts only under an ellipsis. Paddle 3 has no ellipsis, and broadcasts any label.

Both fail on some repeated labels, so diagonals are taken beforehand.
"""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics.equations import Equation, parse_equation
from pirtool.ops.pir.einsum import Labelled
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@forward("einsum")
def einsum(op: LegacyOp) -> None:
    operands = op.inputs("Operands")
    equation = parse_equation(op.attr("equation"), [operand.rank for operand in operands])
    plain = [Labelled(*pair).without_repeats() for pair in zip(operands, equation.inputs, strict=True)]
    equation = Equation(tuple(operand.labels for operand in plain), equation.output)
    op.bind("Out", pd.einsum([operand.term for operand in plain], equation=str(equation)))
    op.bind("XShape", operands)  # for einsum_grad


@reverse("einsum")
def einsum_back(op: PirOp) -> Any:
    operands = op.operand("x")
    equation = parse_equation(op.attrs["equation"], [operand.rank for operand in operands])
    has_repeats = any(len(set(labels)) < len(labels) for labels in equation.inputs)
    if has_repeats or _may_broadcast(equation, operands):
        return op.decomposed()
    return op.by_table(equation=str(equation))


def _may_broadcast(equation: Equation, operands: Sequence[Term]) -> bool:
    if len(operands) == 1:
        return False
    left, right = (
        dict(zip(labels, operand.shape, strict=True))
        for labels, operand in zip(equation.inputs, operands, strict=True)
    )
    return any(left[label] is None or left[label] != right[label] for label in left.keys() & right.keys())
