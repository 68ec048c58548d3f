"""The legacy op needs a kind of pooling, which it never reads."""

from typing import Any

from pirtool.translator.op_translator.name_maps import reverse
from pirtool.translator.op_translator.pir_op import PirOp


@reverse("unpool")
def unpool(op: PirOp) -> Any:
    return op.by_table(unpooling_type="max")
