"""A list of sizes or bounds with tensors in it, spelt as each Paddle exports one.

Paddle 3 stacks the members into one tensor, and Paddle 2 hands them over one by one. Both Paddles read
either form, but other runtimes know only the usual one.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from pirtool.ops.definitions.signatures import find_signature
from pirtool.ops.notation.algebra import as_tensor
from pirtool.ops.notation.terms import pd, simplest
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.passes.manager import PURIFY, Pass

_SPELLING = frozenset(
    ["builtin.combine", *(f"pd_op.{name}" for name in ("stack", "cast", "reshape", "full", "full_int_array"))]
)


def _lists(op: Operation, maker: str) -> Iterator[tuple[int, Operation]]:
    """The positions of the op's integer lists that `maker` made, each with that op."""
    signature = find_signature(op.name)
    for position, (port, operand) in enumerate(
        zip(signature.operands if signature else (), op.operands, strict=False)
    ):
        if port.mutable == "ints" and operand and operand.type and (made := operand.made_by(maker)):
            yield position, made


def has_loose_list(op: Operation) -> bool:
    return any(_lists(op, "builtin.combine"))


def stacked(members: Sequence[Any]) -> Value:
    return as_value(pd.stack([as_tensor(simplest(member, "i64"), "int64") for member in members], axis=0))


def _stacked(builder: Builder, combine: Operation) -> Value | None:
    return stacked(combine.operands) if combine.operands else None


def _unstacked(builder: Builder, stack: Operation) -> Value | None:
    combine = as_value(stack.operands[0]).made_by("builtin.combine")
    if combine is None or stack.results[0].rank != 1:
        return None
    return builder.combine([_before_conversion(as_value(member)) for member in combine.operands])


def _before_conversion(member: Value) -> Value:
    """The number as it was before it was made a 0-D int64."""
    while maker := member.made_by("pd_op.cast", "pd_op.reshape"):
        source = as_value(maker.operands[0])
        if source.shape not in ((), (1,)) or source.dtype not in ("int32", member.dtype):
            break
        member = source
    return member


def _conversion(name: str, maker: str, needs: tuple[Pass, ...] = ()) -> Pass:
    converted = _unstacked if maker == "pd_op.stack" else _stacked

    def run(program: PirProgram) -> PirProgram:
        blocks = [program.block, *(block for op in program.walk() for block in op.blocks)]
        replaced = []
        for block in blocks:
            ops, block.ops = block.ops, []
            builder = Builder(block)
            with builder.at(block):
                for op in ops:
                    builder.origin = op.origin
                    for position, old in list(_lists(op, maker)):
                        if new := converted(builder, old):
                            op.set_operand(position, new)
                            replaced.append(old)
                    block.ops.append(op)
        gone = _left_unused(replaced)
        for block in blocks:
            block.ops = [op for op in block.ops if op not in gone]
        return program

    def applies(program: PirProgram) -> bool:
        return maker in program.op_names() and any(any(_lists(op, maker)) for op in program.walk())

    return Pass(name, run, needs, mutates=True, applies=applies)


def _left_unused(pending: list[Operation]) -> set[Operation]:
    gone = set()
    while pending:
        op = pending.pop()
        if op.name in _SPELLING and op not in gone and not op.results[0].uses:
            pending += [operand.op for operand in op.operands if operand and operand.op]
            op.drop_uses()
            gone.add(op)
    return gone


STACK_LISTS = _conversion("stack integer lists", "builtin.combine")
# A member is then read later than it was stacked, so nothing may overwrite it in between.
UNSTACK_LISTS = _conversion("unstack integer lists", "pd_op.stack", (PURIFY,))
