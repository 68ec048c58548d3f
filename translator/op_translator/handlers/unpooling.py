"""Paddle 2.6 takes only int32 indices, and needs a kind of pooling that it never reads."""

from typing import Any

from pirtool.ops.core.algebra import cast
from pirtool.translator.op_translator.name_maps import reverse
from pirtool.translator.op_translator.pir_op import PirOp


@reverse("unpool")
def unpool(op: PirOp) -> Any:
    return op.by_table(indices=cast(op.operand("indices"), "int32"), unpooling_type="max")


@reverse("unpool3d")
def unpool3d(op: PirOp) -> Any:
    return op.by_table(indices=cast(op.operand("indices"), "int32"))
