"""A program cut short after one of its ops, to see how far a runtime gets."""

from dataclasses import replace

from pirtool.ops.core.types import TensorType
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.rewriter import rewrite
from pirtool.translator.legacy.program import LegacyProgram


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
    tensors = {name for name, v in main.vars.items() if v.kind == "tensor" and not v.persistable}
    # A block is named by its position, so the bodies that are cut off stay, with nothing in them.
    reached = {0}
    blocks = []
    for block in [replace(main, ops=kept), *program.blocks[1:]]:
        blocks.append(block if block.index in reached else replace(block, ops=[]))
        reached.update(op.sub_block for op in blocks[-1].ops if op.sub_block is not None)
    return replace(program, blocks=blocks, fetches=[name for name in written if name in tensors])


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
