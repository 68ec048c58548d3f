"""A program of either IR as one flat list of ops, which coverage, pairing and reports work on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pirtool.ops.definitions.op_desc import EMPTY
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.schemas import find_schema
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.legacy.program import Block, LegacyProgram

_PLUMBING = ("builtin.parameter", "pd_op.data", "pd_op.fetch", "cf.yield")


@dataclass(frozen=True, eq=False)
class Entry:
    op: Any
    type: str
    block: int
    index: int
    bodies: int
    """How many sub-blocks it has."""
    results: dict[Any, str | None]
    """The key that an observer sees for each result that is used, with its variable name if it has one."""

    @property
    def place(self) -> str:
        return f"block {self.block}, op {self.index} ({self.type})"


def listing(program: LegacyProgram | PirProgram) -> list[Entry]:
    """The ops that compute, in the order in which they finish: a body comes before its op."""
    if isinstance(program, PirProgram):
        numbers = {
            b: n for n, b in enumerate([program.block, *(b for op in program.walk() for b in op.blocks)])
        }
        return list(_pir_entries(program.block, numbers))
    read = {
        *program.fetches,
        *program.parameters(),
        *(name for _, op in program.all_ops() for name in op.reads()),
    }
    return list(_legacy_entries(program, program.blocks[0], read))


def _pir_entries(block: Any, numbers: dict[Any, int]) -> Iterator[Entry]:
    for index, op in enumerate(block.ops):
        for body in op.blocks:
            yield from _pir_entries(body, numbers)
        if op.name not in _PLUMBING:
            updates = op_def(op.name).signature.in_place
            results = {value: value.name for value in op.results if value.uses}
            for result, operand in updates.items():
                if (overwritten := op.operands[operand]) is not None:
                    results[op.results[result]] = op.results[result].name or overwritten.name
            yield Entry(op, op.name, numbers[block], index, len(op.regions), results)


def _legacy_entries(program: LegacyProgram, block: Block, read: set[str]) -> Iterator[Entry]:
    for op in block.ops:
        if op.sub_block is not None:
            yield from _legacy_entries(program, program.blocks[op.sub_block], read)
        slots = schema.outputs if len(op.outputs) > 1 and (schema := find_schema(op.type)) else ()
        ordered = [*(name for slot in slots for name in op.outputs.get(slot, ())), *op.writes()]
        results: dict[Any, str | None] = {name: name for name in ordered if name in read and name != EMPTY}
        yield Entry(op, op.type, block.index, op.index, int(op.sub_block is not None), results)
