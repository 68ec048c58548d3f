"""Reductions and scans along axes."""

from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import Term, leaves, pd
from pirtool.ops.pir.reduction import shifted
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

# The legacy `reduce_all` flag wins over `dim`. PIR says the same with an empty list of axes.


@forward("reduce_sum", "reduce_mean", "reduce_prod", "reduce_all", "reduce_any")
@forward("reduce_max", "reduce_min", "reduce_amax", "reduce_amin")
def reduction(op: LegacyOp) -> None:
    op.by_table(**({"axis": []} if op.attr("reduce_all") else {}))


def _covers_all(op: PirOp) -> bool:
    axis = op.attrs["axis"] if "axis" in op.attrs else op.operand("axis")
    return not any(leaves(axis)) and len(axis) in (0, op.operand("x").rank)


@reverse("max", "min", "amax", "amin", "mean")
def reduction_back(op: PirOp) -> tuple[Term, ...]:
    return op.by_table(reduce_all=_covers_all(op))


@reverse("prod", "logsumexp")
def flagged_reduction_back(op: PirOp) -> tuple[Term, ...]:
    return op.by_table(reduce_all=op.attrs["reduce_all"] or _covers_all(op))


@reverse("all", "any")
def truth_back(op: PirOp) -> tuple[Term, ...]:
    return op.by_table(x=cast(op.operand("x"), "bool"), reduce_all=_covers_all(op))


@reverse("sum")
def sum_back(op: PirOp) -> tuple[Term, ...]:
    given, wanted = op.operand("x").dtype, op.op.results[0].dtype
    dtypes = {"dtype": None} if given == wanted != "int32" else {"in_dtype": given, "dtype": wanted}
    return op.by_table(reduce_all=_covers_all(op), **dtypes)


# The legacy `cumprod` is neither exclusive nor reversed.


@reverse("cumprod")
def cumprod_back(op: PirOp) -> Term | tuple[Term, ...]:
    x, exclusive = op.operand("x"), op.attrs["exclusive"]
    if not x.rank:
        return op.by_table(exclusive=False, reverse=False)
    axis = op.attrs["dim"] % x.rank
    if op.attrs["reverse"]:
        return pd.flip(pd.cumprod(pd.flip(x, axis=[axis]), dim=axis, exclusive=exclusive), axis=[axis])
    return pd.cumprod(shifted(x, axis, 1, fill=1.0), dim=axis) if exclusive else op.by_table()
