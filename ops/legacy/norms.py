"""Norms, and scaling by them."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd


@legacy_kernel("p_norm")
def p_norm(op: Call) -> Term:
    return pd.p_norm(
        op.input("X"), **{name: op.attr(name) for name in ("porder", "axis", "keepdim", "asvector")}
    )


@legacy_kernel("frobenius_norm")
def frobenius_norm(op: Call) -> Term:
    axes = [] if op.attr("reduce_all") else op.ints("dim")
    return pd.frobenius_norm(op.input("X"), axes, keep_dim=op.attr("keep_dim"))


@legacy_kernel("dist")
def dist(op: Call) -> Term:
    return pd.dist(op.input("X"), op.input("Y"), p=op.attr("p"))


@legacy_kernel("squared_l2_norm")
def squared_l2_norm(op: Call) -> Term:
    return pd.squared_l2_norm(op.input("X"))


@legacy_kernel("norm")
def norm(op: Call) -> Outputs:
    out, length = emit("norm", op.input("X"), axis=op.attr("axis"), epsilon=op.attr("epsilon"))
    return {"Out": out, "Norm": length}


@legacy_kernel("clip_by_norm")
def clip_by_norm(op: Call) -> Term:
    return pd.clip_by_norm(op.input("X"), max_norm=op.attr("max_norm"))
