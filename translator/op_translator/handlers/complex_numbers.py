"""The angle of a real NaN is 0 in Paddle 2.6, and NaN in 3.3."""

import math
from typing import Any

from pirtool.ops.core.algebra import cast
from pirtool.ops.core.terms import Term, pd
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


def _half_turn_if_negative(x: Term) -> Term:
    return cast(pd.less_than(x, 0.0), x.dtype) * math.pi


@forward("angle")
def angle(op: LegacyOp) -> None:
    if (x := op.input("X")).is_float:
        op.bind("Out", _half_turn_if_negative(x))
    else:
        op.by_table()


@reverse("angle")
def angle_back(op: PirOp) -> Any:
    x = op.operand("x")
    return pd.where(pd.isnan(x), x, _half_turn_if_negative(x)) if x.is_float else op.by_table()
