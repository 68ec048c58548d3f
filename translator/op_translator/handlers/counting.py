"""Unless `is_sorted` is set, the legacy `unique` keeps the order of first appearance. PIR's always sorts."""

from typing import Any

from pirtool.ops.core.algebra import cast
from pirtool.ops.core.shapes import axis_index, expect_rank
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


def _from_start(axes: list[int], x: Term) -> list[int]:
    """Both releases of Paddle can crash on a negative axis."""
    return [axis_index(axis, x.rank) for axis in axes]


@forward("unique")
def unique(op: LegacyOp) -> None:
    x = op.input("X")
    if op.attr("is_sorted"):
        op.by_table(axis=_from_start(op.attr("axis"), x))
        return
    expect_rank(x.tensor_type, (0, 1), "X, when is_sorted is false,")
    values, first, inverse, _ = emit("unique", x, return_index=True, return_inverse=True)
    by_appearance = emit("argsort", first)[1]
    op.bind("Out", pd.gather(values, by_appearance, 0))
    op.bind("Index", cast(pd.gather(emit("argsort", by_appearance)[1], inverse, 0), op.attr("dtype")))


@reverse("unique")
def unique_back(op: PirOp) -> Any:
    return op.by_table(is_sorted=True, axis=_from_start(op.attrs["axis"], op.operand("x")))
