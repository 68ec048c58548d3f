"""Copies the values that Paddle 3's executor would otherwise overwrite while they are still needed."""

from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Block, Operation, PirProgram


def isolate_values(program: PirProgram) -> PirProgram:
    """Changes the program itself. It must come after any pass that merges ops or removes copies."""
    for block in [program.block, *(block for op in program.walk() for block in op.blocks)]:
        if any(op.name == "pd_op.while" for op in block.ops):
            _isolate_in(block)
    return program


def _isolate_in(block: Block) -> None:
    ops, block.ops = block.ops, []
    local = set(ops)
    builder = Builder(block)
    for op in ops:
        builder.origin = op.origin
        for position in _at_risk(op, local):
            op.set_operand(position, builder.create("pd_op.assign", [op.operands[position]]).results[0])
        block.ops.append(op)


def _at_risk(op: Operation, local: set[Operation]) -> list[int]:
    # A loop stores each new condition in the variable of its first one.
    if op.name == "pd_op.while" and (condition := op.operands[0]) is not None:
        is_own = len(condition.uses) == 1 and condition.op in local
        return [] if is_own and not condition.made_by("builtin.parameter") else [0]
    return []
