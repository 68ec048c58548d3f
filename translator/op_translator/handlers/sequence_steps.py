"""DynamicRNN is a `while` already. The ops around it become ordinary ones."""

from pirtool.ops.numerics.rank_tables import OPS
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward(*OPS)
def by_rank(op: LegacyOp) -> None:
    op.bind("Out", OPS[op.type](*map(op.input, op.schema.inputs)))
