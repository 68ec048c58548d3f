"""Keeps Paddle 3's predictor from removing an `if` that only writes to an array or a stack.

It removes every `if` whose results are unused, and no `while`. So such an `if` gets one more result,
false on both paths, as the condition of an empty loop: its anchor.
"""

from pirtool.ops.core.types import TensorType
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Block, Operation, Value
from pirtool.translator.ir.dataflow import set_operands
from pirtool.translator.ir.effects import has_effect

_FALSE = {"shape": [1], "value": 0, "dtype": "bool", "place": "any"}


def add_anchors(block: Block) -> None:
    ops, block.ops = block.ops, []
    for op in ops:
        block.ops.append(op)
        for body in op.blocks:
            add_anchors(body)
        if op.name == "pd_op.if" and not any(result.uses for result in op.results) and has_effect(op):
            for arm in op.blocks:
                _yield_false(arm)
            op.results.append(Value(TensorType("bool", (1,)), op))
            Builder(empty := Block()).finish_block([])
            _yield_false(empty)
            Builder(block).create("pd_op.while", op.results[-1:], blocks=[empty])


def anchor_of(op: Operation) -> Operation | None:
    if op.name != "pd_op.if" or not op.results or len(op.results[-1].uses) != 1:
        return None
    ((loop, _),) = op.results[-1].uses
    if loop.name != "pd_op.while" or loop.results or len(loop.blocks[0].ops) != 2:
        return None
    return loop if all(map(_ends_with_false, [*op.blocks, *loop.blocks])) else None


def drop_anchor_result(op: Operation) -> None:
    """Take the added result out of an `if` whose anchor is gone."""
    op.results.pop()
    for arm in op.blocks:
        set_operands(arm.ops[-1], arm.yielded[:-1])
        del arm.ops[-2]


def _yield_false(body: Block) -> None:
    end = body.ops.pop()
    set_operands(end, [*end.operands, *Builder(body).create("pd_op.full", [], dict(_FALSE)).results])
    body.ops.append(end)


def _ends_with_false(body: Block) -> bool:
    last = body.yielded[-1]
    full = last.made_by("pd_op.full") if last and len(last.uses) == 1 else None
    return full is not None and full.attrs == _FALSE and body.ops[-2:-1] == [full]
