"""What an executor works out about a program once: where each value lives, and when it can go.

A plan also holds each op's recorded calls, so runs that share one get quicker. They must have the same
limit on memory and the same rounding, and the program must not change meanwhile.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, TypeAlias

from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.lod.legacy_lod import counted_slots
from pirtool.ops.running.replay import Repeatable
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.legacy import program as legacy
from pirtool.translator.legacy.scopes import empty_arrays, gradient_reads, local_names

_NOTHING = 0
"""The slot that always holds None."""


def _picker(slots: list[int]) -> Callable[[list[Any]], Sequence[Any]]:
    """`itemgetter` gives a sequence only for a slice, or for two positions and more."""
    if len(slots) > 1:
        return itemgetter(*slots)
    return itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))


class PirStep(Repeatable):
    __slots__ = ("frees", "only_result", "op", "operands", "parameters")

    def __init__(self, op: Operation, plan: "PirPlan", frees: list[Value]) -> None:
        super().__init__()
        self.op = op
        cells = [plan.cell(value) if value and value.type is not None else None for value in op.operands]
        self.operands = _picker([plan.slots[cell] if cell else _NOTHING for cell in cells])
        sources = enumerate(cell and cell.made_by("builtin.parameter") for cell in cells)
        self.parameters = tuple((position, source.attrs["name"]) for position, source in sources if source)
        """The position and the name of each operand that is one."""
        is_simple = (
            len(op.results) == 1 and op.name != "builtin.parameter" and not plan.is_shared(op.results[0])
        )
        self.only_result = plan.slots[op.results[0]] if is_simple else _NOTHING
        """The slot of the result, if there is just one and it overwrites nothing."""
        self.frees = tuple(plan.slots[value] for value in frees)


class PirPlan:
    """An in-place op's result shares its operand's cell, so later readers of either see the new data."""

    def __init__(self, program: PirProgram) -> None:
        self.program = program
        self.outputs = list(program.outputs())
        self.slots: dict[Value, int] = {}
        self.blocks: dict[Block, tuple[int, list[PirStep]]] = {}
        """The slot of each block's first argument, and its steps."""
        self._cell: dict[Value, Value] = {}
        blocks = [program.block]
        for op in program.walk():
            blocks += op.blocks
            for value in [*op.results, *(arg for block in op.blocks for arg in block.args)]:
                self.slots[value] = len(self.slots) + 1
            for result, operand in op_def(op.name).signature.in_place.items():
                if (overwritten := op.operands[operand]) is not None:
                    self._cell[op.results[result]] = self.cell(overwritten)
        self.slot_count = len(self.slots) + 1
        for block in blocks:
            self.blocks[block] = self.slots[block.args[0]] if block.args else _NOTHING, self._steps(block)

    def cell(self, value: Value) -> Value:
        return self._cell.get(value, value)

    def is_shared(self, value: Value) -> bool:
        return value in self._cell

    def _steps(self, block: Block) -> list[PirStep]:
        """Each frees the block's own values that nothing needs after it."""
        own = {*block.args, *(result for op in block.ops for result in op.results)}
        steps = []
        for op in reversed(block.ops):
            touched = own.intersection(map(self.cell, op.reads() + op.results))
            own -= touched
            steps.append(PirStep(op, self, list(touched)))
        return steps[::-1]


class LegacyStep(Repeatable):
    __slots__ = ("frees", "is_repeatable", "op", "reads", "writes")

    def __init__(self, op: OpDesc) -> None:
        super().__init__()
        self.op = op
        self.reads, self.writes = tuple(dict.fromkeys(op.reads())), tuple(dict.fromkeys(op.writes()))
        self.is_repeatable = op.sub_block is None and not counted_slots(op, "outputs")
        self.frees: tuple[str, ...] = ()


class LegacyPlan:
    def __init__(self, program: legacy.LegacyProgram) -> None:
        self.program = program
        self.gradient_reads = gradient_reads(program)
        self.local_names = [local_names(block) if block.index else [] for block in program.blocks]
        self.arrays = [empty_arrays(program, block) for block in program.blocks]
        self._alone: dict[OpDesc, LegacyStep] = {}

    def steps(self, block: legacy.Block) -> list[LegacyStep]:
        return self._steps[block.index]

    def step(self, op: OpDesc) -> LegacyStep:
        """For an op that is run by itself, and so frees nothing."""
        if op not in self._alone:
            self._alone[op] = LegacyStep(op)
        return self._alone[op]

    @cached_property
    def _steps(self) -> list[list[LegacyStep]]:
        """Each step of the main block frees the variables that nothing needs after it."""
        steps = [list(map(LegacyStep, block.ops)) for block in self.program.blocks]
        seen = set(self.program.fetches)
        for step in reversed(steps[0]):
            step.frees = tuple(set(self._touched(step, steps)) - seen)
            seen.update(step.frees)
        return steps

    def _touched(self, step: LegacyStep, steps: list[list[LegacyStep]]) -> Iterator[str]:
        yield from step.reads + step.writes
        for inner in () if step.op.sub_block is None else steps[step.op.sub_block]:
            yield from self._touched(inner, steps)


Plan: TypeAlias = LegacyPlan | PirPlan


def plan_for(program: legacy.LegacyProgram | PirProgram) -> Plan:
    return PirPlan(program) if isinstance(program, PirProgram) else LegacyPlan(program)
