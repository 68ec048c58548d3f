"""Paddle 2.6's `nextafter` does not broadcast."""

from typing import Any

from pirtool.ops.core.algebra import broadcast_like
from pirtool.ops.core.terms import pd
from pirtool.translator.op_translator.name_maps import reverse
from pirtool.translator.op_translator.pir_op import PirOp


@reverse("nextafter")
def nextafter(op: PirOp) -> Any:
    x, y = op.operands()
    if op.op.is_from_legacy or (x.shape == y.shape and None not in x.shape):
        return op.by_table()  # what came from the legacy IR has equal shapes
    whole = pd.less_than(x, y)
    return op.by_table(x=broadcast_like(x, whole), y=broadcast_like(y, whole))
