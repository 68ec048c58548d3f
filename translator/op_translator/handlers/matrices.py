"""One legacy op stands for both triangles, and the legacy `trace` ignores the order of its axes."""

from typing import Any

from pirtool.ops.core.shapes import axis_index
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@forward("tril_triu")
def tril_triu(op: LegacyOp) -> None:
    op.by_table("tril" if op.attr("lower") else "triu")


@reverse("tril", "triu")
def triangle_back(op: PirOp) -> Any:
    return op.by_table("tril_triu", lower=op.definition.signature.pure_name == "pd_op.tril")


def _descend(first: int, second: int, rank: int) -> bool:
    return axis_index(first, rank) > axis_index(second, rank)


@forward("trace")
def trace(op: LegacyOp) -> None:
    first, second = op.attr("axis1"), op.attr("axis2")
    if _descend(first, second, op.input("Input").rank):
        first, second = second, first
    op.by_table(axis1=first, axis2=second)


@reverse("trace")
def trace_back(op: PirOp) -> Any:
    first, second = op.attrs["axis1"], op.attrs["axis2"]
    if _descend(first, second, op.operand("x").rank):
        return op.by_table(axis1=second, axis2=first, offset=-op.attrs["offset"])
    return op.by_table()
