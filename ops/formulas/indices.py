"""Checks indices, and resolves those that count from the end."""

from pirtool.ops.core.errors import Invalid
from pirtool.ops.core.types import Array
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims
from pirtool.ops.notation.pieces import END
from pirtool.ops.notation.terms import Size, Term, pd


def check_bounds(index: Array, size: int, *, from_end: bool = True) -> None:
    """Raise an error if an index is out of range.

    `from_end` allows negative indices, as most kernels of Paddle 3 do and none of Paddle 2.
    """
    low = -size if from_end else 0
    if index.size and not (low <= index.min() and index.max() < size):
        found = index[(index < low) | (index >= size)].flat[0]
        raise Invalid(f"index {found} is out of range: expected at least {low} and less than {size}")


def as_list(index: Term) -> Term:
    """Return an index of rank 0, 1 or 2 as one of rank 1."""
    if index.rank == 1:
        return index
    return pd.squeeze(index, [1]) if index.rank else pd.reshape(index, [1])


def index_from_start(index: Term, x: Term, axis: int) -> Term:
    """Return an index into one axis of `x`, with its negative entries resolved."""
    return _from_start(index, as_tensor(dim(x, axis), index.dtype))


def coordinates_from_start(index: Term, x: Term) -> Term:
    sizes = [as_tensor(size, index.dtype) for size in dims(x)[: index.shape[-1]]]
    return _from_start(index, pd.stack(sizes, axis=0)) if sizes else index


def _from_start(index: Term, sizes: Term) -> Term:
    return index + cast(pd.less_than(index, 0), index.dtype) * sizes


def end_of_pick(end: Size) -> Size:
    """Return the end on an axis that gives exactly one element, where 0 can only stand for the axis's end."""
    return end + cast(pd.equal(end, 0), "int64") * END if isinstance(end, Term) else end or END
