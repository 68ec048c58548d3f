"""Slices, positions and constants whose sizes may be known only when the program runs."""

from collections.abc import Sequence

from pirtool.ops.notation.algebra import as_tensor, cast, constant, dim, dims, zeros_like
from pirtool.ops.notation.terms import Size, Term, pd

# Slices, look-ups and constants whose sizes may be known only when the program runs.


END = 2**31 - 1
"""As the end of a slice, it reaches the end of any axis."""


def part(x: Term, axis: int, start: Size, end: Size) -> Term:
    is_known = isinstance(start, int) and isinstance(end, int)
    return pd.slice(x, [start], [end], axes=[axis % x.rank], infer_flags=[1 if is_known else -1])


def filled(shape: Sequence[Size], value: float, dtype: str) -> Term:
    if len(known := [size for size in shape if not isinstance(size, Term)]) == len(shape):
        return pd.full(shape=known, value=value, dtype=dtype)
    return pd.full_with_tensor(constant(value, dtype, [1]), shape, dtype=dtype)


def looked_up(table: Term, index: Term) -> Term:
    """`table[index]`, for an index of any rank."""
    return pd.reshape(pd.gather(table, pd.flatten(index), 0), [*dims(index), *dims(table)[1:]])


# Padding and numbering along one axis, in ops that work with unknown dimensions.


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
