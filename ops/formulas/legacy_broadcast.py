"""The legacy `axis` broadcast, on the actual sizes."""

from pirtool.ops.core.errors import require
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running.legacy_call import Call


def lined_up(x: Term, y: Term, axis: int) -> tuple[Term, Term]:
    """The operands, with that of lower rank reshaped to start at `axis` of the other."""
    if axis == -1 or x.sizes == y.sizes:
        return x, y
    if x.rank == y.rank:
        require(axis == 0, f"axis {axis} needs operands of different rank, found {x.type} and {y.type}")
        return x, y
    low, rank = (y, x.rank) if y.rank < x.rank else (x, y.rank)
    require(0 <= axis < rank, f"axis must be -1 or from 0 to {rank - 1}, found {axis}")
    overhang = low.sizes[rank - axis :]
    require(set(overhang) <= {1}, f"{low.type} does not fit into rank {rank} from axis {axis} on")
    # Adding and dropping axes, since a 0 among the sizes would mean something else to `reshape`.
    placed = pd.unsqueeze(low, [*range(axis), *range(axis + low.rank, rank)])
    if placed.rank > rank:
        placed = pd.squeeze(placed, list(range(rank, placed.rank)))
    return (x, placed) if y.rank < x.rank else (placed, y)


def operands(op: Call) -> tuple[Term, Term]:
    return lined_up(op.input("X"), op.input("Y"), op.attr("axis"))
