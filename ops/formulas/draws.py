"""Expressions on uniform random numbers, for composites and for translation."""

from pirtool.ops.core.errors import require
from pirtool.ops.notation.algebra import reshape_like, select, shape_of
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import expect_float

UPSCALE, DOWNGRADE = "upscale_in_train", "downgrade_in_infer"
"""The modes of dropout."""


def uniform_like(x: Term, low: float = 0.0, high: float = 1.0, seed: int = 0) -> Term:
    expect_float(x.tensor_type)
    return pd.uniform(shape_of(x), low, high, dtype=x.dtype, seed=seed)


def with_diagonal(drawn: Term, *, diag_num: int, diag_step: int, diag_val: float) -> Term:
    """Return `drawn` with `diag_num` elements, `diag_step` others apart, set to one value."""
    if diag_num <= 0:
        return drawn
    stride, size = diag_step + 1, drawn.tensor_type.size
    fits = stride > 0 and (size is None or (diag_num - 1) * stride < size)
    require(fits, f"the diagonal does not fit into {drawn.type}")
    index = reshape_like(pd.arange(0, pd.numel(drawn), 1, dtype="int64"), drawn)
    on_diagonal = pd.logical_and(
        pd.equal(pd.remainder(index, stride), 0), pd.less_than(index, diag_num * stride)
    )
    return select(on_diagonal, diag_val, drawn)


def exponential(x: Term, lam: float) -> Term:
    require(lam > 0, f"the rate must be positive, found {lam}")
    return pd.log1p(-uniform_like(x)) * (-1 / lam)


def draws_dropout(*, dropout_prob: float, is_test: bool, num_layers: int, **_: object) -> bool:
    """Return whether an `rnn` with these attributes drops values between its layers."""
    return bool(dropout_prob) and not is_test and num_layers > 1
