"""Keeps Paddle 3's predictor from removing an `if` that only writes to an array or a stack.

It removes every `if` whose results are unused, and no `while`. So such an `if` gets one more result,
false on both paths, as the condition of an empty loop.
"""

from pirtool.ops.core.types import TensorType
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Block, PirProgram, Value
from pirtool.translator.ir.dataflow import set_operands
from pirtool.translator.ir.effects import has_effect
from pirtool.translator.ir.guards import FALSE
from pirtool.translator.passes.manager import Pass


def _add_loops(block: Block) -> None:
    ops, block.ops = block.ops, []
    for op in ops:
        block.ops.append(op)
        for body in op.blocks:
            _add_loops(body)
        if op.name == "pd_op.if" and not any(result.uses for result in op.results) and has_effect(op):
            for arm in op.blocks:
                _yield_false(arm)
            op.results.append(Value(TensorType("bool", (1,)), op))
            Builder(empty := Block()).finish_block([])
            _yield_false(empty)
            Builder(block).create("pd_op.while", op.results[-1:], blocks=[empty])


def _yield_false(body: Block) -> None:
    end = body.ops.pop()
    set_operands(end, [*end.operands, *Builder(body).create("pd_op.full", [], dict(FALSE)).results])
    body.ops.append(end)


def _run(program: PirProgram) -> PirProgram:
    _add_loops(program.block)
    return program


KEEP_BRANCHES_ALIVE = Pass(
    "keep branches alive", _run, mutates=True, is_guard=True, applies=PirProgram.has_bodies
)
