"""Translates the ops that computed something else before Paddle 2.6."""

from typing import Any

from pirtool.ops.numerics.axis_broadcast import aligned
from pirtool.ops.numerics.truncation import truncated_quotient, truncated_remainder
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward.older("elementwise_floordiv", "elementwise_mod")
def truncating(op: LegacyOp, _: Any) -> None:
    divide = truncated_remainder if op.type == "elementwise_mod" else truncated_quotient
    op.bind("Out", divide(*aligned(op.input("X"), op.input("Y"), op.attr("axis"))))
