"""Legacy ops that only Paddle 3 has."""

from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("range_v2")
def range_v2(op: LegacyOp) -> None:
    op.by_table(dtype=op.input("Start").dtype)
