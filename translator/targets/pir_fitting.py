"""Rewrites a PIR program into the ops that one runtime's table lists."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from pirtool.ops.core.errors import RULE_ERRORS
from pirtool.ops.core.registry import op_def
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import Rewriter
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets.lowering import Lowering, lowerings_of
from pirtool.translator.targets.table import Table
from pirtool.translator.targets.written import pir_op


class PirSite:
    def __init__(self, rewriter: Rewriter, op: Operation) -> None:
        self.op = op
        self.definition = op_def(op.name)
        self.attrs = op.attrs
        self.rewriter = rewriter

    def operands(self) -> list[Any]:
        return self.rewriter.rule_operands(self.op)


_History: TypeAlias = frozenset[tuple[str, Lowering]]
"""The lowerings that led to an op, each with the name of the op that it replaced."""


class _Round(Rewriter):
    def __init__(
        self, program: PirProgram, table: Table, offered: Sequence[Lowering], past: dict[Operation, _History]
    ) -> None:
        super().__init__(program)
        self.history: dict[Operation, _History] = {}
        self.has_lowered = False
        self._table, self._offered, self._past = table, offered, past

    def replacement(self, op: Operation) -> Sequence[Any]:
        history, ops = self._past.get(op, frozenset()), self.builder.block.ops
        first, results = len(ops), None
        for lowering in lowerings_of(op_def(op.name), self._offered) if refusal(self._table, op) else ():
            if (op.name, lowering) not in history:
                with suppress(*RULE_ERRORS):  # what it had emitted is dead code
                    results = lowering.results(PirSite(self, op))
                    history, self.has_lowered = history | {(op.name, lowering)}, True
                    break
        if results is None:
            results = self.copy(op)
        for new in ops[first:] if history else ():
            for each in [new, *(inner for block in new.blocks for inner in block.walk())]:
                self.history.setdefault(each, history)
        return results


def refusal(table: Table, op: Operation) -> str | None:
    written = pir_op(op)
    return table.obstacle(written) or table.doubt(written)


def fitting(table: Table, lowerings: Sequence[Lowering], respelling: Sequence[Pass]) -> Pass:
    """Lowers until nothing changes. The passes of `respelling` work in place, before each round."""

    def run(program: PirProgram) -> PirProgram:
        history: dict[Operation, _History] = {}
        while True:
            for each in respelling:
                program = each.run(program)
            current = _Round(program, table, lowerings, history)
            program, history = remove_dead_code(current.run()), current.history
            if not current.has_lowered:
                return program

    return Pass(f"fit to {table.title}", run, needs=(PURIFY,), mutates=True)
