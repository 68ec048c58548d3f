"""A program cut short after one of its ops, to see how far a runtime gets."""

from dataclasses import replace

from pirtool.ops.core.types import TensorType
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.legacy.program import Block, LegacyProgram


def prefix(program: LegacyProgram | PirProgram, last: int) -> LegacyProgram | PirProgram:
    """The main block up to the op of that index. It fetches each tensor that the rest would read.

    So a wrong value is seen in every longer prefix until it is used up, and no op is dead.
    """
    if isinstance(program, LegacyProgram):
        return _legacy_prefix(program, last)
    return _pir_prefix(program, last)


def _legacy_prefix(program: LegacyProgram, last: int) -> LegacyProgram:
    main = program.blocks[0]
    kept = [op for op in main.ops if op.index <= last]
    later = {*program.fetches, *(name for op in main.ops[len(kept) :] for name in op.reads())}
    written = dict.fromkeys(name for op in kept for name in op.writes() if name in later)
    others = {name for name, v in main.vars.items() if v.kind != "tensor" or v.persistable}
    # A block is named by its position, and a body comes after the block that holds its op.
    numbers = {0: 0}
    blocks: list[Block] = []
    for block in [replace(main, ops=kept), *program.blocks[1:]]:
        if block.index in numbers:
            bodies = (op.sub_block for op in block.ops if op.sub_block is not None)
            numbers.update(dict.fromkeys(bodies, 0))
            numbers[block.index] = len(blocks)
            blocks.append(block)
    blocks = [_renumbered(block, numbers) for block in blocks]
    return replace(program, blocks=blocks, fetches=[name for name in written if name not in others])


def _renumbered(block: Block, numbers: dict[int, int]) -> Block:
    ops = [
        op if op.sub_block is None else replace(op, attrs=op.attrs | {"sub_block": numbers[op.sub_block]})
        for op in block.ops
    ]
    parent, forward = (n if n is None else numbers.get(n) for n in (block.parent, block.forward_block))
    return replace(block, index=numbers[block.index], parent=parent, forward_block=forward, ops=ops)


def _pir_prefix(program: PirProgram, last: int) -> PirProgram:
    copy = rewrite(program)
    head, rest = copy.block.ops[: last + 1], copy.block.ops[last + 1 :]
    stated = ("pd_op.data", "builtin.parameter")
    readers = [*rest, *(op for op in head if op.name == "pd_op.fetch")]
    read = [value for op in readers for value in op.reads()]
    later = set(read)
    for value in read:
        if combine := value.made_by("builtin.combine"):
            later.update(combine.reads())
    copy.block.ops = [op for op in head if op.name != "pd_op.fetch"] + [o for o in rest if o.name in stated]
    results = (result for op in head if op.name not in stated for result in op.results)
    fetched = [result for result in results if result in later and isinstance(result.type, TensorType)]
    for column, value in enumerate(fetched):
        Builder(copy.block).fetch(value, f"result_{column}", column)
    return copy
