"""Proves that each row of an output depends on one number of a variable alone, as in a network u(x, t)."""

from pirtool.ops.definitions.signatures import traits_of
from pirtool.ops.notation.terms import simplest
from pirtool.translator.backward.activity import active_nodes
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.dataflow import Node


def is_rowwise(program: PirProgram, target: str, source: str) -> bool:
    """False also where it cannot tell."""
    x, ops = (program.parameters() | program.inputs())[source], program.block.ops
    if x.rank != 2 or x.shape[1] != 1:
        return False
    active = active_nodes(ops, [x], [program.outputs()[target]])
    return x in active and all(_keeps_rows(op, active) for op in ops if op in active)


def _keeps_rows(op: Operation, active: set[Node]) -> bool:
    """Given that the operands that vary are matrices with the variable's rows, whether the result is too."""
    if op.name == "builtin.combine":
        return True
    if op.name == "pd_op.concat":
        return simplest(op.operands[1], "i64") in (1, -1)
    if op.name == "pd_op.scale":
        return op.operands[1] not in active
    if op.name == "pd_op.matmul":
        weight = op.operands[1]
        return (
            weight is not None and weight not in active and weight.rank == 2 and not op.attrs["transpose_x"]
        )
    return traits_of(op.name).pointwise and op.results[0].rank == 2
