"""Legacy counting ops that PIR lacks."""

from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.terms import Term, emit, pd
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
