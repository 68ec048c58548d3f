"""Reductions and scans along axes."""

from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import attrs_of, settings
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel

# By how the PIR op takes its axes.
_BY_OPERAND = {"reduce_mean": pd.mean, "reduce_max": pd.max, "reduce_min": pd.min, "reduce_prod": pd.prod}
_BY_ATTRIBUTE = {"reduce_amax": pd.amax, "reduce_amin": pd.amin, "reduce_all": pd.all, "reduce_any": pd.any}


def _axes(op: Call) -> list[int]:
    return [] if op.attr("reduce_all") else op.ints("dim")


@legacy_kernel("reduce_sum")
def reduce_sum(op: Call) -> Term:
    return pd.sum(op.input("X"), _axes(op), dtype=op.attr("out_dtype"), keepdim=op.attr("keep_dim"))


@legacy_kernel(*_BY_OPERAND)
def reduce_by_operand(op: Call) -> Term:
    return _BY_OPERAND[op.type](op.input("X"), _axes(op), keepdim=op.attr("keep_dim"))


@legacy_kernel(*_BY_ATTRIBUTE)
def reduce_by_attribute(op: Call) -> Term:
    return _BY_ATTRIBUTE[op.type](op.input("X"), axis=_axes(op), keepdim=op.attr("keep_dim"))


@legacy_kernel("mean")
def mean(op: Call) -> Term:
    return pd.mean(op.input("X"), [])


@legacy_kernel("logsumexp")
def logsumexp(op: Call) -> Term:
    axes = [] if op.attr("reduce_all") else op.attr("axis")
    return pd.logsumexp(op.input("X"), axis=axes, keepdim=op.attr("keepdim"))


# Running sums, products and extremes along one axis.


@legacy_kernel("cumsum")
def cumsum(op: Call) -> Term:
    return pd.cumsum(op.input("X"), op.attr("axis"), **attrs_of(op, "flatten exclusive reverse"))


@legacy_kernel("cumprod", "logcumsumexp")
def same_name(op: Call) -> list[Term]:
    return emit(op.type, op.input("X"), **settings(op))


@legacy_kernel("cummax", "cummin")
def running_extreme(op: Call) -> Outputs:
    out, indices = emit(op.type, op.input("x"), axis=op.attr("axis"), dtype=op.attr("dtype"))
    return {"out": out, "indices": indices}
