"""Gives each place in a loop or a branch a value of its own.

Paddle2ONNX renames what a body hands on and what a loop starts with, and so loses a value with two roles.
"""

from pirtool.ops.notation.terms import pd
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.manager import Pass


def shared_positions(op: Operation) -> list[int]:
    """The operands of a `while` or a `cf.yield` that stand in it twice, or that its body also reads."""
    captured = {value for block in op.blocks for value in block.captures()}
    return [
        at
        for at, value in enumerate(op.operands)
        if value and (value in op.operands[:at] or value in captured)
    ]


def _read_past_copies(program: PirProgram) -> None:
    """ONNX Runtime removes a copy without regard to the bodies that read it."""
    for op in program.walk():
        for user, position in list(op.results[0].uses) if op.name == "pd_op.assign" else ():
            if user.name != "pd_op.fetch":
                user.set_operand(position, op.operands[0])
    remove_dead_code(program)


def _with_own_values(program: PirProgram) -> PirProgram:
    _read_past_copies(program)
    for block in program.blocks():
        ops, block.ops = block.ops, []
        inside = {result for op in ops for result in op.results}
        with Builder(block).at(block):
            for op in ops:
                positions = shared_positions(op) if op.name in ("pd_op.while", "cf.yield") else []
                if op.name == "cf.yield":
                    positions += [at for at, value in enumerate(op.operands) if value and value not in inside]
                for position in sorted(set(positions)):
                    value = as_value(op.operands[position])
                    op.set_operand(
                        position, as_value(pd.assign(value) if value.rank else pd.reshape(value, []))
                    )
                block.ops.append(op)
    return program


OWN_VALUES = Pass(
    "copy shared values", _with_own_values, mutates=True, is_guard=True, applies=PirProgram.has_bodies
)
