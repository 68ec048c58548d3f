"""Copies the values that Paddle 3's executor would otherwise overwrite while they are still needed.

- A loop stores each new condition in the variable of its first one.
- The result of an `if` or a `while` shares memory with what was yielded or carried in, and the
  executor, unaware of that, lets the result's last user work in place.
- A stack names its entries after the pushed variable, so two stacks that get one variable collide.
"""

from pirtool.ops.core.types import ArrayType, TensorType
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.passes.manager import Pass

_SHARING = ("pd_op.while", "cf.yield", "cf.tuple_push")


def _isolate(block: Block, is_loop: bool) -> None:
    for op in block.ops:
        for body in op.blocks:
            _isolate(body, op.name == "pd_op.while")
    if not any(op.name in _SHARING for op in block.ops):
        return
    given = ("pd_op.data", "builtin.parameter")
    own = {result for op in block.ops if op.name not in given for result in op.results}
    last_use = {value: op for op in block.ops if op.name != "cf.yield" for value in op.reads()}

    def is_at_risk(op: Operation, position: int, value: Value) -> bool:
        if op.name == "pd_op.while":
            return value not in own or len(value.uses) > 1
        if op.name == "cf.tuple_push":
            return last_use[value] is not op
        is_outer = value not in own and value.owner is not block
        return (position > 0 or not is_loop) and (is_outer or value in op.operands[:position])

    ops, block.ops = block.ops, []
    builder = Builder(block)
    for op in ops:
        builder.origin = op.origin
        for position, value in enumerate(op.operands if op.name in _SHARING else ()):
            if value and isinstance(value.type, TensorType | ArrayType) and is_at_risk(op, position, value):
                name = "pd_op.assign" if isinstance(value.type, TensorType) else "pd_op.assign_array"
                op.set_operand(position, builder.create(name, [value]).results[0])
        block.ops.append(op)


def _run(program: PirProgram) -> PirProgram:
    _isolate(program.block, is_loop=False)
    return program


def _shares(program: PirProgram) -> bool:
    return not program.op_names().isdisjoint(_SHARING)


COPY_SHARED_VALUES = Pass("copy shared values", _run, mutates=True, is_guard=True, applies=_shares)
