"""The legacy `cumprod` is neither exclusive nor reversed."""

from typing import Any

from pirtool.ops.core.terms import pd
from pirtool.ops.pir.scans import shifted
from pirtool.translator.op_translator.name_maps import reverse
from pirtool.translator.op_translator.pir_op import PirOp


@reverse("cumprod")
def cumprod_back(op: PirOp) -> Any:
    x, exclusive = op.operand("x"), op.attrs["exclusive"]
    if not x.rank:
        return op.by_table(exclusive=False, reverse=False)
    axis = op.attrs["dim"] % x.rank
    if op.attrs["reverse"]:
        return pd.flip(pd.cumprod(pd.flip(x, axis=[axis]), dim=axis, exclusive=exclusive), axis=[axis])
    return pd.cumprod(shifted(x, axis, 1, fill=1.0), dim=axis) if exclusive else op.by_table()
