"""Paddle dropped `lstm_unit` before 2.6."""

from pirtool.ops.numerics import gated_cells
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("lstm_unit")
def lstm_unit(op: LegacyOp) -> None:
    hidden, cell = gated_cells.lstm_unit(op.input("X"), op.input("C_prev"), op.attr("forget_bias"))
    op.bind("H", hidden)
    op.bind("C", cell)
