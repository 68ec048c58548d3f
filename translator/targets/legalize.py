"""Writes a PIR program as legacy ops that one target runs.

Handlers write ops of their own, so only the legacy ops show what a target would meet. Those that one PIR
op becomes are held to a runtime's table, or to Paddle's kernels, as soon as they are written.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from pirtool.ops.core.errors import Problems, Unsupported
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc
from pirtool.ops.notation.terms import leaves
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.op_translator.legacy_names import list_body_variables
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.to_legacy import ToLegacy
from pirtool.translator.passes.lowering import Legalizer
from pirtool.translator.targets import kernels
from pirtool.translator.targets.rewrites.dead_ops import drop_dead_ops
from pirtool.translator.targets.table import Table
from pirtool.translator.targets.target import Target
from pirtool.translator.targets.written import legacy_interface, legacy_ops


class _Mark(NamedTuple):
    """How many of each there were."""

    ops: int
    variables: int
    blocks: int
    failures: int


class _LegalizingWriter(ToLegacy, Legalizer[PirOp, _Mark]):
    def __init__(self, program: PirProgram, target: Target) -> None:
        ToLegacy.__init__(self, program)
        Legalizer.__init__(self, target.lowerings)
        self.sources: dict[OpDesc, Operation] = {}
        """For each legacy op, the op of the program that it was written for."""
        self._target = target
        self._originals = set(program.walk())
        self._exempt = kernels.exempt_dtypes(program)

    def results_of(self, op: PirOp) -> list[Any]:
        ops, blocks = len(self.block.ops), len(self.legacy.blocks)
        results = self.legalize(op)
        for desc in self._ops_since(ops, blocks) if op.op in self._originals else ():
            self.sources.setdefault(desc, op.op)
        return results

    def write_as_it_is(self, site: PirOp) -> list[Any]:
        return super().results_of(site)

    def mark(self) -> _Mark:
        return _Mark(len(self.block.ops), len(self.block.vars), len(self.legacy.blocks), len(self.failed))

    def roll_back(self, mark: _Mark) -> None:
        del self.block.ops[mark.ops :], self.legacy.blocks[mark.blocks :], self.failed[mark.failures :]
        while len(self.block.vars) > mark.variables:
            self.block.vars.popitem()

    def is_legal_since(self, mark: _Mark, used: Sequence[Any]) -> bool:
        if len(self.failed) > mark.failures:
            return False
        if (table := self._target.table) is None:
            return not any(self.missing_kernels(mark.ops, mark.blocks, self.block))
        fragment = self._fragment(mark, [self.variables[t].name for t in leaves(used) if t in self.variables])
        drop_dead_ops(fragment)
        for fixup in self._target.op_fixups:
            fixup(fragment)
        return not any(table.refusal(written) for _, _, written in legacy_ops(fragment))

    def missing_kernels(self, ops: int, blocks: int, current: Block) -> Iterator[tuple[OpDesc, str]]:
        """Yield each op for whose dtype Paddle has no kernel, but for the first `ops` and `blocks`."""
        for block, first in ((current, ops), *((body, 0) for body in self.legacy.blocks[blocks:])):
            declaration = partial(self.legacy.find_var, block)
            for op in block.ops[first:]:
                if (dtype := kernels.lacked_legacy_dtype(op, declaration)) and dtype not in self._exempt:
                    yield op, kernels.missing_kernel(kernels.PADDLE2, dtype, f"'{op.type}'")

    def _ops_since(self, ops: int, blocks: int) -> list[OpDesc]:
        return [*self.block.ops[ops:], *(op for block in self.legacy.blocks[blocks:] for op in block.ops)]

    def _fragment(self, mark: _Mark, results: list[str]) -> LegacyProgram:
        """Return a copy of the new ops as a program of their own, which fixups are free to change."""
        bodies = self.legacy.blocks[mark.blocks :]
        numbers: dict[int | None, int] = {block.index: at for at, block in enumerate([self.block, *bodies])}

        def copied(op: OpDesc) -> OpDesc:
            inputs, outputs = (
                {s: list(names) for s, names in side.items()} for side in (op.inputs, op.outputs)
            )
            body = {} if op.sub_block is None else {"sub_block": numbers[op.sub_block]}
            return OpDesc(op.type, inputs, outputs, op.attrs | body)

        main = Block(ops=list(map(copied, self.block.ops[mark.ops :])))
        blocks = [main]
        for body in bodies:
            variables = {name: replace(variable) for name, variable in body.vars.items()}
            blocks.append(
                Block(len(blocks), numbers[body.parent], vars=variables, ops=list(map(copied, body.ops)))
            )
        named = (name for block in blocks for op in block.ops for name in (*op.reads(), *op.writes()))
        for name in {*named, *results} - {EMPTY}:
            if variable := self.legacy.find_var(self.block, name):
                main.vars[name] = replace(variable)
        fragment = LegacyProgram(blocks, [name for name in self.legacy.feeds if name in main.vars], results)
        list_body_variables(fragment)
        return fragment


def legalized(program: PirProgram, target: Target) -> tuple[LegacyProgram, Problems]:
    """Translate a program that the target has prepared. The problems name every op that cannot run."""
    writer = _LegalizingWriter(program, target)
    legacy, problems = writer.run(), writer.problems
    refused = _without_kernel(writer) if target.table is None else _fixed_up(writer, target, target.table)
    places = program.places() if refused else {}
    for where, reason in refused.items():
        problems.add(where if isinstance(where, str) else places[where], Unsupported(reason))
    return legacy, problems


def _without_kernel(writer: _LegalizingWriter) -> dict[Operation | str, str]:
    """Return the reason for each op that Paddle ran in the source, and cannot run as it is written."""
    missing = writer.missing_kernels(0, 1, writer.legacy.blocks[0])
    reasons = ((writer.sources.get(op), reason) for op, reason in missing)
    return {source: reason for source, reason in reasons if source and not kernels.never_ran(source)}


def _fixed_up(writer: _LegalizingWriter, target: Target, table: Table) -> dict[Operation | str, str]:
    """Apply a runtime's fixups, and return the reason for each op that it still refuses."""
    legacy = writer.legacy
    # An op that a fixup makes belongs to the op whose variable it writes.
    by_output = {name: source for op, source in writer.sources.items() for name in op.writes()}
    drop_dead_ops(legacy)
    for fixup in (*target.op_fixups, *target.program_fixups):
        fixup(legacy)
    refused: dict[Operation | str, str] = dict(table.interface_faults(*legacy_interface(legacy)))
    for block, op, written in legacy_ops(legacy):
        if reason := table.refusal(written):
            source = writer.sources.get(op) or next(filter(None, map(by_output.get, op.writes())), None)
            refused.setdefault(source or block.place(op), reason)
    return refused
