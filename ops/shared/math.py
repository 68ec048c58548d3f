"""Arithmetic that no PIR op stands for."""

from pirtool.ops.notation.algebra import as_tensor, dim
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import expect_rank, merge_shapes


@shared_formula("fsp")
def fsp(op: LegacyView) -> Term:
    """Return, for each channel of X and each of Y, the mean of their product over the pixels."""
    x, y = op.input("X"), op.input("Y")
    expect_rank(x.tensor_type, 4, "X")
    expect_rank(y.tensor_type, 4, "Y")
    merge_shapes((x.shape[0], *x.shape[2:]), (y.shape[0], *y.shape[2:]), "the batches and sizes of X and Y")
    rows, columns = (pd.flatten(side, start_axis=2, stop_axis=3) for side in (x, y))
    return pd.matmul(rows, columns, transpose_y=True) / as_tensor(dim(rows, 2), x.dtype)
