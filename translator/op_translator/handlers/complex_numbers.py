"""The angle of a real NaN is 0 in Paddle 2.6, and NaN in 3.3."""

from typing import Any

from pirtool.ops.numerics.special_values import angle_keeping_nan, half_turn_if_negative
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@forward("angle")
def angle(op: LegacyOp) -> None:
    if (x := op.input("X")).is_float:
        op.bind("Out", half_turn_if_negative(x))
    else:
        op.by_table()


@reverse("angle")
def angle_back(op: PirOp) -> Any:
    x = op.operand("x")
    return angle_keeping_nan(x) if x.is_float else op.by_table()
