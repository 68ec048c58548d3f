"""Expressions on stacks of matrices."""

from pirtool.ops.autodiff.complex_rules import conjugated
from pirtool.ops.core.types import real_dtype
from pirtool.ops.notation.algebra import as_tensor, cast, dim
from pirtool.ops.notation.pieces import part, smaller
from pirtool.ops.notation.terms import Size, Term, pd


def transposed(x: Term) -> Term:
    return pd.transpose(x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])


def adjoint(x: Term) -> Term:
    return transposed(conjugated(x))


def identity(rows: Size, columns: Size, dtype: str) -> Term:
    """Return an identity matrix. A product with a rectangular one cuts a matrix, or pads it with zeros."""
    return cast(pd.eye(rows, columns, dtype=real_dtype(dtype)), dtype)


def shorter_side(x: Term) -> Size:
    return smaller(dim(x, -2), dim(x, -1))


def as_row(x: Term) -> Term:
    return pd.unsqueeze(x, [x.rank - 1])


def as_column(x: Term) -> Term:
    return pd.unsqueeze(x, [x.rank])


def half_lower(x: Term) -> Term:
    """Return the lower triangle, with half of the diagonal."""
    return (pd.tril(x) + pd.tril(x, diagonal=-1)) * 0.5


# The residuals of `lstsq`, which Paddle's releases leave out in different cases.


def is_tall(x: Term) -> bool | None:
    """Return whether there are more equations than unknowns, or None if only the run will tell."""
    rows, columns = x.shape[-2:]
    return None if rows is None or columns is None else rows > columns


def residuals_differ(x: Term, driver: str) -> bool:
    """Return whether the releases can disagree on the residuals."""
    return driver != "gels" and is_tall(x) is not False


def residuals_if_tall(x: Term, y: Term, solution: Term, rank: Term | None) -> Term:
    """Return the residuals of a solution.

    Those of a single matrix are cut to nothing unless it is tall, and has full rank if that is given.
    """
    residuals = pd.sum(pd.square(pd.matmul(x, solution) - y), [y.rank - 2])
    if x.rank > 2 or (is_tall(x) and rank is None):
        return residuals
    rows, columns = (as_tensor(dim(x, axis), "int64") for axis in (0, 1))
    are_given = pd.greater_than(rows, columns)
    if rank is not None:
        are_given = pd.logical_and(are_given, pd.equal(cast(rank, "int64"), columns))
    return part(residuals, 0, 0, cast(are_given, "int64") * dim(y, 1))


def newest_residuals(x: Term, y: Term, solution: Term, rank: Term, driver: str) -> Term:
    """Return the residuals as Paddle gives them from 3.2 on."""
    if driver == "gelsy":
        return pd.full(shape=[0], value=0, dtype=x.dtype)
    return residuals_if_tall(x, y, solution, rank)
