"""The cell that Paddle dropped before 2.6, in plain ops."""

from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.terms import pd
from pirtool.ops.pir.rnn import pieces
from pirtool.ops.running.legacy_call import Outputs
from pirtool.ops.symbols.shapes import expect_rank, merge_shapes


@shared_formula("lstm_unit")
def lstm_unit(op: LegacyView) -> Outputs:
    x, cell, forget_bias = op.input("X"), op.input("C_prev"), op.attr("forget_bias")
    expect_rank(x.tensor_type, 2)
    admit, forget, reveal, candidate = pieces(x, 4)
    merge_shapes(admit.shape, cell.shape, "the shapes of one gate and of the cell")
    cell = pd.sigmoid(forget + forget_bias) * cell + pd.sigmoid(admit) * pd.tanh(candidate)
    return {"H": pd.sigmoid(reveal) * pd.tanh(cell), "C": cell}
