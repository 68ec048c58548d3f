"""Ops that look values up or count them."""

import numpy as np

from pirtool.ops.core.eager import unwrap, wrap
from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.shapes import expect_rank
from pirtool.ops.core.terms import Term, emit, pd


@legacy_kernel("unique")
def unique(op: Call) -> Outputs:
    if not op.attr("is_sorted"):
        return _unique_by_appearance(op.input("X"), op.attr("dtype"))
    settings = ("return_index", "return_inverse", "return_counts", "axis", "dtype")
    out, first, inverse, counts = emit("unique", op.input("X"), **{name: op.attr(name) for name in settings})
    return {"Out": out, "Indices": first, "Index": inverse, "Counts": counts}


def _unique_by_appearance(x: Term, dtype: str) -> Outputs:
    expect_rank(x.tensor_type, (0, 1), "X, when is_sorted is false,")
    _, first, group = np.unique(unwrap(x).ravel(), return_index=True, return_inverse=True)
    places = np.sort(first)
    index = np.searchsorted(places, first[group]).astype(dtype)
    return {"Out": pd.gather(pd.flatten(x), wrap(places), 0), "Index": wrap(index)}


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
