"""What linear algebra on stacks of matrices shares: checks, a loop for LAPACK, and small expressions."""

from collections.abc import Callable, Sequence
from typing import Any

from pirtool.ops.autodiff.complex_rules import conjugated
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, Shape, TensorType, real_dtype
from pirtool.ops.notation.algebra import cast, dim
from pirtool.ops.notation.pieces import smaller
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.ops.symbols.shapes import expect_inexact, merge_dims


def matrix_sizes(x: TensorType, name: str = "x") -> tuple[Shape, Dim, Dim, Dim]:
    """The batch, the rows, the columns, and the smaller of those two."""
    expect_inexact(x, name)
    require(x.rank >= 2, f"{name} must have rank 2 or more, found {x}")
    rows, columns = x.shape[-2:]
    return x.shape[:-2], rows, columns, None if rows is None or columns is None else min(rows, columns)


def square_size(x: TensorType, name: str = "x") -> Dim:
    _, rows, columns, _ = matrix_sizes(x, name)
    return merge_dims(rows, columns, "the numbers of rows and columns")


def each_matrix(
    routine: Callable[..., Sequence[Any]], arrays: Sequence[Array], results: Sequence[TensorType]
) -> tuple[Array, ...]:
    """Apply a routine to one matrix of each array at a time, to fill results of the inferred types.

    NumPy has such loops, but computes in float64, where the signs of singular vectors may not be Paddle's.
    """
    batch = np.broadcast_shapes(*(array.shape[:-2] for array in arrays))
    wide = np.promote_types(arrays[0].dtype, np.float32)
    stacks = [np.broadcast_to(a.astype(wide, copy=False), batch + a.shape[-2:]) for a in arrays]
    outs = tuple(np.zeros([size or 0 for size in result.shape], result.dtype) for result in results)
    for index in np.ndindex(batch) if all(array.size for array in arrays) else ():
        try:
            found = routine(*(stack[index] for stack in stacks))
        except (np.linalg.LinAlgError, ValueError) as error:  # such as no convergence, or a NaN
            raise Invalid(f"LAPACK failed on a matrix: {error}") from None
        for out, one in zip(outs, found, strict=True):
            out[index] = one
    return outs


def type_of_array(x: Array) -> TensorType:
    return TensorType(x.dtype.name, x.shape)


def transposed(x: Term) -> Term:
    return pd.transpose(x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])


def adjoint(x: Term) -> Term:
    return transposed(conjugated(x))


def identity(rows: Size, columns: Size, dtype: str) -> Term:
    """A product with a rectangular one cuts a matrix, or pads it with zeros."""
    return cast(pd.eye(rows, columns, dtype=real_dtype(dtype)), dtype)


def shorter_side(x: Term) -> Size:
    return smaller(dim(x, -2), dim(x, -1))


def as_row(x: Term) -> Term:
    return pd.unsqueeze(x, [x.rank - 1])


def as_column(x: Term) -> Term:
    return pd.unsqueeze(x, [x.rank])


def half_lower(x: Term) -> Term:
    """The lower triangle, with half of the diagonal."""
    return (pd.tril(x) + pd.tril(x, diagonal=-1)) * 0.5
