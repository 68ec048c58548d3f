"""Ops that look values up or count them."""

from pirtool.ops.terms import Term, emit, pd
from pirtool.verifier.legacy_call import Call, Outputs, legacy_kernel


@legacy_kernel("unique")
def unique(op: Call) -> Outputs:
    settings = ("return_index", "return_inverse", "return_counts", "axis", "dtype", "is_sorted")
    out, first, inverse, counts = emit("unique", op.input("X"), **{name: op.attr(name) for name in settings})
    return {"Out": out, "Indices": first, "Index": inverse, "Counts": counts}


@legacy_kernel("searchsorted")
def searchsorted(op: Call) -> Term:
    return pd.searchsorted(
        op.input("SortedSequence"), op.input("Values"), out_int32=op.attr("out_int32"), right=op.attr("right")
    )


@legacy_kernel("bincount")
def bincount(op: Call) -> Term:
    return pd.bincount(op.input("X"), op.optional("Weights"), op.attr("minlength"))


@legacy_kernel("accuracy")
def accuracy(op: Call) -> Outputs:
    share, correct, total = emit("accuracy", op.input("Out"), op.input("Indices"), op.input("Label"))
    return {"Accuracy": share, "Correct": correct, "Total": total}
