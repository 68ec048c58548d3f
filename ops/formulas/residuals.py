"""The residuals of `lstsq`, which Paddle's releases leave out in different cases."""

from pirtool.ops.notation.algebra import as_tensor, cast, dim
from pirtool.ops.notation.pieces import part
from pirtool.ops.notation.terms import Term, pd


def is_tall(x: Term) -> bool | None:
    """Whether there are more equations than unknowns, or None if only the run will tell."""
    rows, columns = x.shape[-2:]
    return None if rows is None or columns is None else rows > columns


def residuals_of(x: Term, y: Term, solution: Term) -> Term:
    return pd.sum(pd.square(pd.matmul(x, solution) - y), [y.rank - 2])


def residuals_differ(x: Term, driver: str) -> bool:
    """Whether the releases can disagree on them."""
    return driver != "gels" and is_tall(x) is not False


def residuals_if_tall(x: Term, y: Term, solution: Term, rank: Term | None) -> Term:
    """Those of a single matrix are cut to nothing unless it is tall, and has full rank if that is given."""
    residuals = residuals_of(x, y, solution)
    if x.rank > 2 or (is_tall(x) and rank is None):
        return residuals
    rows, columns = (as_tensor(dim(x, axis), "int64") for axis in (0, 1))
    are_given = pd.greater_than(rows, columns)
    if rank is not None:
        are_given = pd.logical_and(are_given, pd.equal(cast(rank, "int64"), columns))
    return part(residuals, 0, 0, cast(are_given, "int64") * dim(y, 1))


def newest_residuals(x: Term, y: Term, solution: Term, rank: Term, driver: str) -> Term:
    """As Paddle gives them from 3.2 on."""
    if driver == "gelsy":
        return pd.full(shape=[0], value=0, dtype=x.dtype)
    return residuals_if_tall(x, y, solution, rank)
