"""Rewrites a PIR program into the ops that one runtime's table lists."""

from typing import Any

from pirtool.ops.core.registry import op_def
from pirtool.translator.ir.core import Operation
from pirtool.translator.ir.rewriter import Rewriter


class PirSite:
    def __init__(self, rewriter: Rewriter, op: Operation) -> None:
        self.op = op
        self.definition = op_def(op.name)
        self.attrs = op.attrs
        self.rewriter = rewriter

    def operands(self) -> list[Any]:
        return self.rewriter.rule_operands(self.op)
