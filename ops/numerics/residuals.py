"""The residuals of `lstsq`, which Paddle's releases leave out in different cases."""

from pirtool.ops.core.terms import Term, pd


def is_tall(x: Term) -> bool | None:
    """Whether there are more equations than unknowns, or None if only the run will tell."""
    rows, columns = x.shape[-2:]
    return None if rows is None or columns is None else rows > columns


def residuals_of(x: Term, y: Term, solution: Term) -> Term:
    return pd.sum(pd.square(pd.matmul(x, solution) - y), [y.rank - 2])
