"""Keeps Paddle 3's executor from reordering the uses of a tensor array.

It orders ops by what they write, but looks only one body deep for writes. An op that writes further
in passes for a reader, and readers run in any order. A barrier between two of them restores the order:
an `if` that is never taken, with a write to the array directly inside.
"""

from pirtool.ops.core import loops
from pirtool.ops.core.algebra import constant
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import ArrayType
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.effects import overwritten_operands
from pirtool.translator.ir.guards import barrier_ops
from pirtool.translator.passes.manager import Pass


def _add_barriers(block: Block) -> None:
    for op in block.ops:
        for body in op.blocks:
            _add_barriers(body)
    if not any(_written_arrays(op, depth=None) for op in block.ops if op.regions):
        return
    ops, block.ops = block.ops, []
    builder = Builder(block)
    # For each array used since the last write that Paddle sees, whether one of those uses wrote to it.
    unordered: dict[Value, bool] = {}
    measures = {found[0] for op in ops if (found := barrier_ops(op))}
    for op in ops:
        seen, written = _written_arrays(op, depth=1), _written_arrays(op, depth=None)
        for array in dict.fromkeys(value for value in op.reads() if isinstance(value.type, ArrayType)):
            if array in seen or op in measures:
                unordered.pop(array, None)
                continue
            if unordered.get(array) or (array in unordered and array in written):
                with builder.at(block):
                    _barrier(array)
            unordered[array] = array in written
        block.ops.append(op)


def _barrier(array: Value) -> None:
    type = array.type
    assert isinstance(type, ArrayType)

    def write() -> list[Term]:
        shape = [1 if size is None else size for size in type.shape or ()]
        pd.array_write_(array, constant(0, type.dtype, shape), loops.index(0))
        return []

    length = pd.array_length(array)
    loops.branch(pd.less_than(length, length), write, list)


def _written_arrays(op: Operation, depth: int | None) -> set[Value]:
    """The arrays that an op writes to, looking `depth` bodies deep, or all the way."""
    found = {value for value in overwritten_operands(op) if isinstance(value.type, ArrayType)}
    for inner in (inner for body in op.blocks for inner in body.ops) if depth != 0 else ():
        found |= _written_arrays(inner, depth and depth - 1)
    return found


def _run(program: PirProgram) -> PirProgram:
    _add_barriers(program.block)
    return program


ORDER_ARRAY_USES = Pass("order array uses", _run, mutates=True, is_guard=True, applies=PirProgram.has_bodies)
