"""Writes a PIR program as legacy ops that one runtime runs.

Only the finished legacy program shows what a runtime would meet, since handlers write ops of their own. So
the program is translated and held to the table, and then translated again with the next lowering in place
of each step that wrote a refused op. A step that has none left hands the matter to the step that emitted it.
"""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

from pirtool.ops.core.errors import RULE_ERRORS, Problems, Unsupported
from pirtool.ops.core.op_desc import OpDesc
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.to_legacy import ToLegacy
from pirtool.translator.targets.lowering import Lowering, lowerings_of
from pirtool.translator.targets.rewrites.dead_ops import drop_dead_ops
from pirtool.translator.targets.target import Target
from pirtool.translator.targets.written import legacy_interface, legacy_ops

_MOST_ROUNDS = 40


@dataclass(eq=False)
class _Step:
    """The translation of one op. It is the same object in every round."""

    parent: "_Step | None"
    op: Operation | None
    untried: list[Lowering]
    lowering: Lowering | None = None
    """The one in use. With none, the op is translated as usual."""
    children: list["_Step"] = field(default_factory=list)
    position: int = 0

    def advance(self) -> None:
        """After the last lowering comes the usual translation, whose refusal is the one to report."""
        self.lowering, self.children = self.untried.pop(0) if self.untried else None, []

    def ancestry(self) -> list["_Step"]:
        return [self, *(self.parent.ancestry() if self.parent else ())]


class _Fitter(ToLegacy):
    def __init__(self, program: PirProgram, target: Target, root: _Step) -> None:
        super().__init__(program)
        self.steps: list[tuple[OpDesc, _Step]] = []
        self._target = target
        self._step, root.position = root, 0

    def results_of(self, op: PirOp) -> list[Any]:
        outer, self._step = self._step, self._next_step(op)
        try:
            return self._attempted(op, self._step)
        finally:
            self._step = outer

    def append(self, *arguments: Any, **named: Any) -> OpDesc:
        desc = super().append(*arguments, **named)
        self.steps.append((desc, self._step))
        return desc

    def _next_step(self, op: PirOp) -> _Step:
        outer = self._step
        if outer.position == len(outer.children):
            # A lowering may emit the op that it replaces, and must not then be applied to that.
            used = [s.lowering for s in outer.ancestry() if s.op and s.op.name == op.op.name]
            offered = lowerings_of(op.definition, self._target.lowerings)
            outer.children.append(_Step(outer, op.op, [each for each in offered if each not in used]))
        outer.position += 1
        return outer.children[outer.position - 1]

    def _attempted(self, op: PirOp, step: _Step) -> list[Any]:
        while True:
            step.position, ops, blocks = 0, len(self.block.ops), len(self.legacy.blocks)
            try:
                return step.lowering.results(op) if step.lowering else super().results_of(op)
            except RULE_ERRORS:
                if not (step.lowering or step.untried):
                    raise
                del self.block.ops[ops:], self.legacy.blocks[blocks:]
                step.advance()


_Refusal: TypeAlias = tuple[str, list[_Step], str]
"""A legacy op's place, the steps that wrote it from the innermost out, and the reason."""


def fitted_legacy(program: PirProgram, target: Target) -> tuple[LegacyProgram, Problems]:
    """Takes a program that the target has prepared. The problems name every op that cannot run."""
    root = _Step(None, None, [])
    for _ in range(_MOST_ROUNDS):
        fitter = _Fitter(program, target, root)
        legacy = fitter.run()
        refused = _finish(legacy, fitter, target)
        still_open = {next((s for s in steps if s.lowering or s.untried), None) for _, steps, _ in refused}
        if still_open <= {None}:
            break
        for step in filter(None, still_open):
            step.advance()
    _report(refused, program, fitter.problems)
    return legacy, fitter.problems


def _finish(legacy: LegacyProgram, fitter: _Fitter, target: Target) -> list[_Refusal]:
    if target.table is None:
        return []
    by_op = {id(op): step for op, step in fitter.steps}
    by_output = {name: step for op, step in fitter.steps for name in op.writes()}
    drop_dead_ops(legacy)
    for touch in target.touches:
        touch(legacy)
    faults = target.table.interface_faults(*legacy_interface(legacy))
    refused: list[_Refusal] = [(place, [], reason) for place, reason in faults]
    for block, op, written in legacy_ops(legacy):
        if reason := target.table.obstacle(written) or target.table.doubt(written):
            # An op that a touch made belongs to the step whose variable it writes.
            step = by_op.get(id(op)) or next(filter(None, map(by_output.get, op.writes())), None)
            refused.append((block.place(op), step.ancestry() if step else [], reason))
    return refused


def _report(refused: list[_Refusal], program: PirProgram, problems: Problems) -> None:
    places = program.places() if refused else {}
    found: dict[str, str] = {}
    for place, steps, reason in refused:
        found.setdefault(next((places[s.op] for s in steps if s.op in places), place), reason)
    for place, reason in found.items():
        problems.add(place, Unsupported(reason))
