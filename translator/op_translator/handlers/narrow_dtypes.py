"""The way back for an op that only moves elements, where Paddle 2.6 has no kernel for their dtype."""

from collections.abc import Collection
from typing import Any

from pirtool.ops.core.terms import emit, pd
from pirtool.translator.op_translator.pir_op import PirOp


def widened_if(op: PirOp, lacking: Collection[str]) -> Any:
    x, *settings = op.operands()
    if x.dtype not in lacking:
        return op.by_table()
    wide = pd.cast(x, dtype="float32" if x.is_float else "int32")
    return pd.cast(emit(op.op.name, wide, *settings, **op.attrs)[0], dtype=x.dtype)
