"""Checks that a legacy program's blocks form a tree, so that nothing else has to guard against cycles."""

from pirtool.ops.core.errors import InputError
from pirtool.translator.legacy.program import LegacyProgram

MAX_BLOCK_DEPTH = 64


def check_nesting(program: LegacyProgram) -> None:
    if not program.blocks:
        raise InputError("the program has no blocks")
    count = len(program.blocks)
    for block in program.blocks[1:]:
        if block.parent is None or not 0 <= block.parent < count:
            raise InputError(f"block {block.index} has no valid parent: found {block.parent}")
    for block in program.blocks:
        if block.forward_block is not None and not 0 <= block.forward_block < count:
            raise InputError(
                f"block {block.index} names forward block {block.forward_block}, which does not exist"
            )
        _check_ancestors(program, block.index)
    _check_sub_blocks(program)


def _check_ancestors(program: LegacyProgram, start: int) -> None:
    parent = program.blocks[start].parent
    for _ in range(MAX_BLOCK_DEPTH):
        if parent is None:
            return
        if parent == start:
            raise InputError(f"block {start} contains itself")
        parent = program.blocks[parent].parent
    raise InputError(f"block {start} is nested more than {MAX_BLOCK_DEPTH} deep")


def _check_sub_blocks(program: LegacyProgram) -> None:
    seen = {0}
    pending = [(0, 0)]
    while pending:
        index, depth = pending.pop()
        block = program.blocks[index]
        for op in block.ops:
            if (body := op.sub_block) is None:
                continue
            if not 0 <= body < len(program.blocks):
                raise InputError(f"{block.place(op)}: sub_block {body} does not exist")
            if body in seen:
                raise InputError(
                    f"{block.place(op)}: block {body} contains itself, or is the body of two ops"
                )
            if depth >= MAX_BLOCK_DEPTH:
                raise InputError(f"block {body} is nested more than {MAX_BLOCK_DEPTH} deep")
            seen.add(body)
            pending.append((body, depth + 1))
