"""Recognises the ops that were added to a `.json` only to hold Paddle 3's executor back.

A *keep-alive loop* is an empty `while` on an added result of an `if`, false on both paths. A *barrier*
is an `if` that is never taken, with a write to an array inside. targets/rewrites says why each is needed.
"""

from pirtool.translator.ir.core import Block, Operation
from pirtool.translator.ir.dataflow import set_operands

FALSE = {"shape": [1], "value": 0, "dtype": "bool", "place": "any"}


def keep_alive_loop(op: Operation) -> Operation | None:
    if op.name != "pd_op.if" or not op.results or len(op.results[-1].uses) != 1:
        return None
    ((loop, _),) = op.results[-1].uses
    if loop.name != "pd_op.while" or loop.results or len(loop.blocks[0].ops) != 2:
        return None
    return loop if all(map(_ends_with_false, [*op.blocks, *loop.blocks])) else None


def drop_keep_alive_result(op: Operation) -> None:
    """Take the added result out of an `if` whose keep-alive loop is gone."""
    op.results.pop()
    for arm in op.blocks:
        set_operands(arm.ops[-1], arm.yielded[:-1])
        del arm.ops[-2]


def _ends_with_false(body: Block) -> bool:
    last = body.yielded[-1]
    full = last.made_by("pd_op.full") if last and len(last.uses) == 1 else None
    return full is not None and full.attrs == FALSE and body.ops[-2:-1] == [full]


def barrier_ops(op: Operation) -> list[Operation]:
    """The three ops of a barrier, given its `if`; nothing for any other op."""
    kept_alive = keep_alive_loop(op) is not None
    if op.name != "pd_op.if" or len(op.results) > kept_alive or len(op.blocks[1].ops) > 1 + kept_alive:
        return []
    test = op.operands[0].made_by("pd_op.less_than") if op.operands[0] else None
    if test is None or (length := test.operands[0]) is None or length is not test.operands[1]:
        return []
    measure = length.made_by("pd_op.array_length")
    return [measure, test, op] if measure and (len(length.uses), len(test.results[0].uses)) == (2, 1) else []
