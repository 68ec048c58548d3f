"""Broadcasts the operands of an `einsum` beforehand, for a runtime whose matrix product does not.

A batch size that is unknown on both sides may turn out to be 1 on only one of them.
"""

from typing import Any

from pirtool.ops.notation.terms import emit
from pirtool.ops.pir.linalg.einsum import Labelled, parse_equation
from pirtool.translator.ir.core import Operation
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.manager import PURIFY, Pass


def _unknown(side: Labelled) -> set[str]:
    return {label for label, size in zip(side.labels, side.term.shape, strict=True) if size is None}


def _with_equal_batches(rewriter: Rewriter, op: Operation) -> list[Any] | None:
    if op.name != "pd_op.einsum":
        return None
    (operands,) = rewriter.rule_operands(op)
    if len(operands) != 2:
        return None
    parsed = parse_equation(op.attrs["equation"], [operand.rank for operand in operands])
    left, right = (Labelled(*pair).without_repeats() for pair in zip(operands, parsed.inputs, strict=True))
    batch = "".join(sorted(set(parsed.output) & _unknown(left) & _unknown(right)))
    stretched = [left.stretched_to(right, batch).term, right.stretched_to(left, batch).term]
    out, caches, _ = emit("einsum", stretched, equation=f"{left.labels},{right.labels}->{parsed.output}")
    return [out, caches, operands]


EINSUM_BATCHES = Pass(
    "broadcast einsum's batches",
    lambda program: rewrite(program, _with_equal_batches),
    needs=(PURIFY,),
    applies=lambda program: "pd_op.einsum" in program.op_names(),
)
