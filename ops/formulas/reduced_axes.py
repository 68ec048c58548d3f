"""Which axes a reduction covers, for rules of every kind. An empty list means all of them."""

from collections.abc import Sequence

from pirtool.ops.core.errors import require
from pirtool.ops.core.types import Dim, Shape
from pirtool.ops.notation.algebra import reshape_like
from pirtool.ops.notation.terms import Ints, Term, leaves, pd
from pirtool.ops.symbols.shapes import axis_index


def reduced_axes(axis: Sequence[int], rank: int) -> tuple[int, ...]:
    """The axes in ascending order. A 0-D tensor has none, though it accepts 0 and -1."""
    found = sorted(axis_index(one, rank) for one in axis)
    require(len(set(found)) == len(found), f"each axis must be named once, found {list(axis)}")
    return tuple(found if found and rank else range(rank))


def reduced_shape(shape: Shape, axis: Sequence[Dim], keepdim: bool) -> Shape:
    rank = len(shape)
    known = [one for one in axis if one is not None]
    if len(known) < len(axis) < rank:
        return (None,) * (rank if keepdim else rank - len(axis))
    require(len(axis) <= max(rank, 1), f"{len(axis)} axes are too many for rank {rank}")
    axes = reduced_axes(known if len(known) == len(axis) else [], rank)
    return tuple(1 if i in axes else size for i, size in enumerate(shape) if keepdim or i not in axes)


def static_axes(axis: Ints, rank: int) -> tuple[int, ...] | None:
    """The axes of a mutable operand, or None if only the run will tell."""
    count = axis.tensor_type.size if isinstance(axis, Term) else len(axis)
    if count in (0, rank) or not rank:
        return tuple(range(rank))
    if isinstance(axis, Term) or any(leaves(axis)):
        return None
    return reduced_axes([one for one in axis if isinstance(one, int)], rank)


def aligned(reduced: Term, x: Term, axis: Ints) -> Term:
    """A term shaped like the reduction of `x`, made to broadcast against `x`."""
    if reduced.rank in (0, x.rank):
        return reduced
    axes = static_axes(axis, x.rank)
    if axes is None:
        return reshape_like(reduced, pd.sum(x, axis, keepdim=True))
    return reduced if axes == tuple(range(len(axes))) else pd.unsqueeze(reduced, list(axes))
