"""Legacy counting ops that PIR lacks."""

import math
from functools import reduce

from pirtool.ops.core.errors import require
from pirtool.ops.notation.algebra import broadcast_like, cast, dims, reshape_like, select, zeros_like
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.pieces import positions, smaller
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running import loops
from pirtool.ops.symbols.shapes import expect_rank


@shared_formula("unique_with_counts")
def unique_with_counts(op: LegacyView) -> dict[str, Term]:
    """Return the distinct elements in the order in which they first appear. PIR's `unique` sorts them."""
    x, dtype = op.input("X"), op.attr("dtype")
    expect_rank(x.tensor_type, 1, "X")
    values, first, inverse, counts = emit(
        "unique", x, return_index=True, return_inverse=True, return_counts=True
    )
    order = emit("argsort", first)[1]
    values = pd.gather(values, order, 0)
    index = pd.gather(emit("argsort", order)[1], inverse, 0)
    counts = pd.gather(counts, order, 0)
    return {"Out": values, "Index": cast(index, dtype), "Count": cast(counts, dtype)}


@shared_formula("similarity_focus")
def similarity_focus(op: LegacyView) -> Term:
    """Mark, all along the axis, the places of the largest numbers in each of the slices at `indexes`."""
    x, axis, indexes = op.input("X"), op.attr("axis"), op.attr("indexes")
    expect_rank(x.tensor_type, 4, "X")
    require(
        axis in (1, 2, 3) and indexes, f"expected an axis from 1 to 3 and indexes, found {axis} and {indexes}"
    )
    marks = reduce(pd.maximum, (_greedy_marks(loops.item(x, index, axis)) for index in indexes))
    return broadcast_like(pd.unsqueeze(marks, [axis]), x)


def _greedy_marks(matrices: Term) -> Term:
    """Return 1 at each matrix's largest number, then at the largest in another row and column, and so on."""
    _, height, width = dims(matrices)

    def mark_one(_: Term, state: list[Term]) -> list[Term]:
        (marks,) = state
        taken = pd.sum(marks, [1], keepdim=True) + pd.sum(marks, [2], keepdim=True)
        left = pd.flatten(select(pd.greater_than(taken, 0), -math.inf, matrices), start_axis=1, stop_axis=2)
        best = pd.equal(pd.argmax(left, 1, keepdims=True, dtype="int64"), positions(height * width))
        return [marks + reshape_like(cast(best, marks.dtype), marks)]

    return loops.repeat(smaller(height, width), mark_one, [zeros_like(matrices)])[0]
