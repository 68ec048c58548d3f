"""Running sums, products and extremes along one axis."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd


def _flags(op: Call) -> dict[str, Any]:
    return {name: op.attr(name) for name in ("flatten", "exclusive", "reverse")}


@legacy_kernel("cumsum")
def cumsum(op: Call) -> Term:
    return pd.cumsum(op.input("X"), op.attr("axis"), **_flags(op))


@legacy_kernel("logcumsumexp")
def logcumsumexp(op: Call) -> Term:
    return pd.logcumsumexp(op.input("X"), axis=op.attr("axis"), **_flags(op))


@legacy_kernel("cumprod")
def cumprod(op: Call) -> Term:
    return pd.cumprod(op.input("X"), dim=op.attr("dim"))


@legacy_kernel("cummax", "cummin")
def running_extreme(op: Call) -> Outputs:
    out, indices = emit(op.type, op.input("x"), axis=op.attr("axis"), dtype=op.attr("dtype"))
    return {"out": out, "indices": indices}
