"""Padding and numbering along one axis, in ops that work with unknown dimensions."""

from pirtool.ops.core.algebra import as_tensor, cast, dim, zeros_like
from pirtool.ops.core.terms import Size, Term, pd
from pirtool.ops.numerics.pieces import part


def padded_like(x: Term, like: Term, axis: int) -> Term:
    """`x` with zeros after it, as long along the axis as `like`, which has its other dimensions."""
    if x.shape[axis] is not None and x.shape[axis] == like.shape[axis]:
        return x
    # Too many zeros and a cut, since Paddle's kernels are unreliable on an empty piece.
    return part(pd.concat([x, cast(zeros_like(like), x.dtype)], axis % x.rank), axis, 0, dim(like, axis))


def positions(count: Size, dtype: str = "int64") -> Term:
    return pd.arange(0, count, 1, dtype=dtype)


def along(vector: Term, axis: int, rank: int) -> Term:
    """A vector, made to broadcast along one axis of a tensor of that rank."""
    trailing = rank - 1 - axis % rank
    return pd.unsqueeze(vector, list(range(1, trailing + 1))) if trailing else vector


def smaller(a: Size, b: Size) -> Size:
    if isinstance(a, int) and isinstance(b, int):
        return min(a, b)
    return pd.minimum(as_tensor(a, "int64"), as_tensor(b, "int64"))
