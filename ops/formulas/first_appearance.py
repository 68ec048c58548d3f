"""Distinct elements in the order in which they first appear. PIR's `unique` always sorts them."""

from pirtool.ops.notation.terms import Term, emit, pd


def distinct_by_appearance(x: Term) -> tuple[Term, Term, Term]:
    """The distinct elements, the place of each element among them, and how often each occurs."""
    values, first, inverse, counts = emit(
        "unique", x, return_index=True, return_inverse=True, return_counts=True
    )
    order = emit("argsort", first)[1]
    return (
        pd.gather(values, order, 0),
        pd.gather(emit("argsort", order)[1], inverse, 0),
        pd.gather(counts, order, 0),
    )
