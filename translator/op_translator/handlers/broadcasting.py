"""In `expand_as`, Paddle 2.6 reads `Y` only if `target_shape` holds a -1, and Paddle 3.3 always does."""

from typing import Any

from pirtool.ops.core.types import to_paddle_dims
from pirtool.translator.op_translator.handlers.narrow_dtypes import widened_if
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@forward("expand_as_v2")
def expand_as(op: LegacyOp) -> None:
    y, target = op.optional("Y"), op.attr("target_shape")
    if y is not None and (-1 in target or target in ([], list(y.shape))):
        op.by_table(target_shape=to_paddle_dims(y.shape))
    else:
        op.by_table(y=None)


@reverse("expand_as")
def expand_as_back(op: PirOp) -> Any:
    y = op.operand("y")
    return op.by_table() if y is None else op.by_table(target_shape=to_paddle_dims(y.shape))


@reverse("tile")
def tile(op: PirOp) -> Any:
    return widened_if(op, ("uint8", "int8", "int16", "float16"))
