"""Ops that write elements by index."""

from functools import partial

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.shapes import axis_index
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.legacy.indexing import around_axis, index_input, is_uneven


@legacy_kernel("scatter")
def scatter(op: Call) -> Term:
    return pd.scatter(
        op.input("X"), index_input(op, "Ids"), op.input("Updates"), overwrite=op.attr("overwrite")
    )


@legacy_kernel("scatter_nd_add")
def scatter_nd_add(op: Call) -> Term:
    return pd.scatter_nd_add(op.input("X"), index_input(op, "Index"), op.input("Updates"))


@legacy_kernel("index_add")
def index_add(op: Call) -> Term:
    return pd.index_add(op.input("X"), index_input(op, "Index"), op.input("AddValue"), axis=op.attr("axis"))


@legacy_kernel("index_put")
def index_put(op: Call) -> Term:
    return pd.index_put(
        op.input("x"), op.inputs("indices"), op.input("value"), accumulate=op.attr("accumulate")
    )


@legacy_kernel("put_along_axis")
def put_along_axis(op: Call) -> Term:
    x, index, value = op.input("Input"), index_input(op, "Index"), op.input("Value")
    axis = axis_index(op.attr("Axis"), x.rank)
    how = op.attr("Reduce"), op.attr("Include_self")
    if not (is_uneven(x, index, axis) or is_uneven(value, index, axis)):
        return _put(x, index, value, axis, *how)
    merged, index, value = (around_axis(operand, axis) for operand in (x, index, value))
    return pd.reshape(_put(merged, index, value, 1, *how), x.sizes)


def _put(x: Term, index: Term, value: Term, axis: int, reduce: str, include_self: bool) -> Term:
    put = partial(pd.put_along_axis, axis=axis, reduce=reduce, include_self=include_self)
    out = put(x, index, value)
    if reduce != "mean" or x.is_float:
        return out
    # An integer mean is rounded towards zero here, and down in PIR.
    return pd.where(pd.less_than(out, 0), -put(-x, index, -value), out)
