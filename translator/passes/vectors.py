"""Gives vectors one form: a list operand is a `combine`, and a list result is read by one `split`."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.types import VectorType
from pirtool.translator.ir.core import Operation
from pirtool.translator.ir.rewriter import Rewriter


def unpack_vectors(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    if op.name in ("builtin.split", "builtin.slice"):
        members: list[Any] = rewriter.builder.unpack(rewriter.operands(op)[0])
        return members if op.name == "builtin.split" else [members[op.attrs["index"]]]
    if op.name != "builtin.combine" and any(isinstance(result.type, VectorType) for result in op.results):
        return [rewriter.builder.unpack(result) for result in rewriter.copy(op)]
    return None
