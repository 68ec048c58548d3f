"""Without a mask, deformable convolution is another legacy op."""

from typing import Any

from pirtool.translator.op_translator.name_maps import reverse
from pirtool.translator.op_translator.pir_op import PirOp


@reverse("deformable_conv")
def deformable_conv(op: PirOp) -> Any:
    return op.by_table("deformable_conv_v1" if op.operand("mask") is None else "deformable_conv")
