"""What legacy ops computed before Paddle 2.6."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term
from pirtool.ops.numerics.legacy_broadcast import operands
from pirtool.ops.numerics.truncation import truncated_quotient, truncated_remainder


@legacy_kernel.older("elementwise_floordiv", "elementwise_mod")
def truncating(op: Call, _: Any) -> Term:
    divide = truncated_remainder if op.type == "elementwise_mod" else truncated_quotient
    return divide(*operands(op))
