"""Sorting, searching, counting and statistics, as in `paddle.tensor.search` and `stat`."""

import numpy as np

from pirtool.ops.core.errors import require
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.numerics.tie_order import HEAP_RATIO, arranged
from pirtool.ops.running.eager import unwrap, wrap
from pirtool.ops.running.legacy_attrs import in_slots, settings
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.symbols.shapes import expect_rank

# Ops that order the elements along an axis, or pick by that order.


@legacy_kernel("arg_max", "arg_min")
def arg_extreme(op: Call) -> Term:
    find = pd.argmax if op.type == "arg_max" else pd.argmin
    return find(
        op.input("X"),
        op.attr("axis"),
        keepdims=op.attr("keepdims"),
        flatten=op.attr("flatten"),
        dtype=op.attr("dtype"),
    )


@legacy_kernel("argsort")
def argsort(op: Call) -> Outputs:
    out, indices = emit("argsort", op.input("X"), axis=op.attr("axis"), descending=op.attr("descending"))
    return {"Out": out, "Indices": indices}


@legacy_kernel("top_k_v2")
def top_k_v2(op: Call) -> Outputs:
    how = {"axis": op.attr("axis"), "largest": op.attr("largest"), "sorted": op.attr("sorted")}
    out, indices = emit("topk", op.input("X"), op.scalar("K", "k"), **how)
    return {"Out": out, "Indices": indices}


@legacy_kernel("top_k")
def top_k(op: Call) -> Outputs:
    """Select the largest k, always with a heap, which orders ties differently from `top_k_v2`."""
    x, k = op.input("X"), op.scalar("K", "k")
    require(x.rank, f"X must have rank 1 or more, found {x.type}")
    require(k >= 1, f"k must be at least 1, found {k}")
    require(k <= x.sizes[-1], f"k must be at most {x.sizes[-1]}, found {k}")
    if x.sizes[-1] > HEAP_RATIO * k:  # then that op takes a heap too
        return in_slots(op, emit("topk", x, k))
    indices = wrap(arranged(unwrap(x), True, lambda row: row.partial_sort(k), slice(k))[..., :k])
    return {"Out": pd.take_along_axis(x, indices, axis=x.rank - 1), "Indices": indices}


@legacy_kernel("kthvalue")
def kthvalue(op: Call) -> Outputs:
    out, indices = emit(
        "kthvalue", op.input("X"), k=op.attr("k"), axis=op.attr("axis"), keepdim=op.attr("keepdim")
    )
    return {"Out": out, "Indices": indices}


# Ops that look values up or count them.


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


# Histograms, medians, modes, and runs of equal elements.


@legacy_kernel("histogram", "mode", "unique_consecutive")
def same_names(op: Call) -> Outputs:
    return dict(zip(op.schema.outputs, emit(op.type, op.input("X"), **settings(op)), strict=True))


@legacy_kernel("nanmedian")
def nanmedian(op: Call) -> Term:
    return pd.nanmedian(op.input("X"), **settings(op))


# Beam search.


@legacy_kernel("gather_tree")
def gather_tree(op: Call) -> Term:
    return pd.gather_tree(op.input("Ids"), op.input("Parents"))
