"""Removes legacy ops whose results nothing uses: a runtime would refuse or run them all the same."""

from collections import defaultdict

from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.translator.legacy.program import LegacyProgram


def drop_dead_ops(program: LegacyProgram) -> None:
    """An op stays if it has a body, writes nothing, or writes a parameter or a variable that is needed."""
    writers: dict[str, list[OpDesc]] = defaultdict(list)
    pending = []
    for _, op in program.all_ops():
        for name in op.writes():
            writers[name].append(op)
        if op.sub_block is not None or not any(op.writes()):
            pending.append(op)
    for name in [*program.fetches, *program.parameters()]:
        pending += writers.pop(name, [])
    live: set[OpDesc] = set()
    while pending:
        op = pending.pop()
        live.add(op)
        for name in [*op.reads(), *(op.writes() if op.sub_block is not None else ())]:
            pending += writers.pop(name, [])
    for block in program.blocks:
        block.ops = [op for op in block.ops if op in live]
        for index, op in enumerate(block.ops):
            op.index = index
    named = {*program.feeds, *program.fetches}
    named.update(name for _, op in program.all_ops() for name in [*op.reads(), *op.writes()])
    for block in program.blocks:
        block.vars = {name: v for name, v in block.vars.items() if name in named or v.persistable}
