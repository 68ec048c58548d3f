"""The flow of solution procedure, which distillation compares between a teacher and a student."""

from pirtool.ops.notation.algebra import as_tensor, dim
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import expect_rank, merge_shapes


def channel_products(x: Term, y: Term) -> Term:
    """For each channel of x and each of y, the mean of their product over the pixels."""
    expect_rank(x.tensor_type, 4, "X")
    expect_rank(y.tensor_type, 4, "Y")
    merge_shapes((x.shape[0], *x.shape[2:]), (y.shape[0], *y.shape[2:]), "the batches and sizes of X and Y")
    rows, columns = (pd.flatten(side, start_axis=2, stop_axis=3) for side in (x, y))
    return pd.matmul(rows, columns, transpose_y=True) / as_tensor(dim(rows, 2), x.dtype)
