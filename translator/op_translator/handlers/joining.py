"""The legacy `split` is two PIR ops, and a legacy op's outputs say how many parts there are."""

from typing import Any

from pirtool.ops.core.algebra import cast
from pirtool.ops.core.shapes import axis_index
from pirtool.ops.core.terms import Term, emit, pd, simplest
from pirtool.translator.op_translator.handlers.narrow_dtypes import widened_if
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@forward("split")
def split(op: LegacyOp) -> None:
    x, axis = op.input("X"), op.operand("axis")
    if op.attr("num") > 0 and not op.attr("sections"):
        op.bind("Out", emit("split_with_num", x, axis, num=op.attr("num"))[0])
    elif isinstance(known := simplest(axis, "i64"), int) and known < 0:
        # Along a negative axis, Paddle's split reads the wrong elements.
        op.by_table(axis=axis_index(known, x.rank))
    else:
        op.by_table(axis=axis)


@reverse("split_with_num")
def split_with_num(op: PirOp) -> Any:
    inputs, axis = {"X": op.operand("x")}, op.operand("axis")
    if isinstance(axis, Term):
        inputs["AxisTensor"], axis = cast(axis, "int32"), 0
    return op.write("split", inputs, {"Out": op.result_type()}, axis=axis, num=op.attrs["num"])


@forward("unbind")
def unbind(op: LegacyOp) -> None:
    x, axis = op.input("X"), op.attr("axis")
    if x.rank and x.shape[axis_index(axis, x.rank)] is None:
        parts = emit("split_with_num", x, axis % x.rank, num=len(op.outputs("Out")))[0]
        op.bind("Out", [pd.squeeze(part, [axis]) for part in parts])
    else:
        op.by_table()


@reverse("roll")
def roll(op: PirOp) -> Any:
    return widened_if(op, ("bool",))
