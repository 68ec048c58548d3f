"""Protects integers that an op reads as a list, such as tensor-valued bounds, from Paddle 3's executor.

It does not order a read through `builtin.combine` before a later op that works in place on the
same value, and it makes a value's last user work in place. A copy for the list is safe from both.
"""

from pirtool.ops.core.types import INTEGERS, TensorType
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Block, Operation, PirProgram
from pirtool.translator.passes.manager import Pass


def _protect(program: PirProgram) -> PirProgram:
    for block in _blocks(program):
        exposed = _exposed(block)
        ops, block.ops = block.ops, []
        builder = Builder(block)
        for op in ops:
            builder.origin = op.origin
            for position in exposed.get(op, ()):
                op.set_operand(position, builder.create("pd_op.assign", [op.operands[position]]).results[0])
            block.ops.append(op)
    return program


def _blocks(program: PirProgram) -> list[Block]:
    return [program.block, *(block for op in program.walk() for block in op.blocks)]


def _exposed(block: Block) -> dict[Operation, list[int]]:
    combines = [op for op in block.ops if op.name == "builtin.combine"]
    last_user = {value: op for op in block.ops for value in op.operands} if combines else {}
    exposed: dict[Operation, list[int]] = {}
    for op in combines:
        for position, value in enumerate(op.operands):
            is_integer = value is not None and isinstance(value.type, TensorType) and value.dtype in INTEGERS
            if is_integer and last_user[value].name not in ("builtin.combine", "pd_op.fetch", "cf.yield"):
                exposed.setdefault(op, []).append(position)
    return exposed


def _has_exposed(program: PirProgram) -> bool:
    return "builtin.combine" in program.op_names() and any(map(_exposed, _blocks(program)))


PROTECT_LISTS = Pass("protect lists", _protect, mutates=True, is_guard=True, applies=_has_exposed)
