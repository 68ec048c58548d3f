"""Slices, look-ups and constants whose sizes may be known only when the program runs."""

from collections.abc import Sequence

from pirtool.ops.core.algebra import constant, dims
from pirtool.ops.core.terms import Size, Term, pd


def part(x: Term, axis: int, start: Size, end: Size) -> Term:
    is_known = isinstance(start, int) and isinstance(end, int)
    return pd.slice(x, [start], [end], axes=[axis % x.rank], infer_flags=[1 if is_known else -1])


def filled(shape: Sequence[Size], value: float, dtype: str) -> Term:
    if not any(isinstance(size, Term) for size in shape):
        return pd.full(shape=list(shape), value=value, dtype=dtype)
    return pd.full_with_tensor(constant(value, dtype, [1]), shape, dtype=dtype)


def looked_up(table: Term, index: Term) -> Term:
    """`table[index]`, for an index of any rank."""
    return pd.reshape(pd.gather(table, pd.flatten(index), 0), [*dims(index), *dims(table)[1:]])
