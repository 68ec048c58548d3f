"""Ops that order the elements along an axis, or pick by that order."""

from pirtool.ops.core.eager import unwrap, wrap
from pirtool.ops.core.errors import require
from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.tie_order import arranged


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
    """Unlike `top_k_v2`, this always selects with a heap, which orders ties differently."""
    x, k = op.input("X"), op.scalar("K", "k")
    require(x.rank, f"X must have rank 1 or more, found {x.type}")
    require(k >= 1, f"k must be at least 1, found {k}")
    require(k <= x.sizes[-1], f"k must be at most {x.sizes[-1]}, found {k}")
    indices = wrap(arranged(unwrap(x), True, lambda row: row.partial_sort(k), slice(k))[..., :k])
    return {"Out": pd.take_along_axis(x, indices, axis=x.rank - 1), "Indices": indices}


@legacy_kernel("kthvalue")
def kthvalue(op: Call) -> Outputs:
    out, indices = emit(
        "kthvalue", op.input("X"), k=op.attr("k"), axis=op.attr("axis"), keepdim=op.attr("keepdim")
    )
    return {"Out": out, "Indices": indices}
