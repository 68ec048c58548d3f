"""The legacy `axis` broadcast, written as NumPy's.

The operand of lower rank lines up with the other from `axis` on. Trailing 1s make that so.
"""

from pirtool.ops.core.errors import require
from pirtool.ops.notation.algebra import dims
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import merge_shapes


def aligned(x: Term, y: Term, axis: int) -> tuple[Term, Term]:
    """Return the operands, with that of lower rank reshaped to start at `axis` of the other."""
    if axis == -1 or (axis == 0 and x.rank == y.rank):
        return x, y
    if x.rank == y.rank:
        merge_shapes(x.shape, y.shape, f"axis {axis} needs operands of different rank, but the shapes")
        return x, y
    return (x, _placed(y, x.rank, axis)) if x.rank > y.rank else (_placed(x, y.rank, axis), y)


def _placed(low: Term, rank: int, axis: int) -> Term:
    require(0 <= axis < rank, f"axis must be -1 or from 0 to {rank - 1}, found {axis}")
    wanted = rank - axis
    if low.rank in (0, wanted):
        return low
    if low.rank < wanted:
        return pd.unsqueeze(low, list(range(low.rank, wanted)))
    overhang = low.shape[wanted:]
    require(set(overhang) <= {1, None}, f"{low.type} does not fit into rank {rank} from axis {axis} on")
    return pd.reshape(low, dims(low)[:wanted])
