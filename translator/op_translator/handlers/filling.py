"""`fill_zeros_like2` has no attribute for its value."""

from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("fill_zeros_like2")
def fill_zeros_like2(op: LegacyOp) -> None:
    op.by_table(value=0.0)
