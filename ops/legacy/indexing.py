"""Reading and writing elements by index."""

import math
from functools import partial

from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running.eager import Concrete
from pirtool.ops.running.legacy_call import Call, legacy_kernel
from pirtool.ops.symbols.shapes import axis_index

# Ops that read elements by index or by mask.


def index_input(op: Call, slot: str) -> Term:
    """Return an index tensor, and refuse negative entries: Paddle 2.6 does not count from the end."""
    index = op.input(slot)
    if isinstance(index, Concrete) and (lowest := index.data.min(initial=0)) < 0:
        raise Invalid(f"index {lowest} is out of range: expected at least 0")
    return index


def around_axis(x: Term, axis: int) -> Term:
    """Return `x` as Paddle 2.6 sees it along an axis: the axes before it as one, and those after it."""
    sizes = x.sizes
    return pd.reshape(x, [math.prod(sizes[:axis]), sizes[axis], math.prod(sizes[axis + 1 :])])


def is_uneven(x: Term, index: Term, axis: int) -> bool:
    """Return whether seeing the operands `around_axis` pairs other elements than their own shapes would."""
    return x.rank == index.rank and any(
        x.shape[other] != index.shape[other] for other in range(1, x.rank) if other not in (axis, axis + 1)
    )


@legacy_kernel("gather")
def gather(op: Call) -> Term:
    return pd.gather(op.input("X"), index_input(op, "Index"), op.scalar("Axis", "axis"))


@legacy_kernel("gather_nd")
def gather_nd(op: Call) -> Term:
    return pd.gather_nd(op.input("X"), index_input(op, "Index"))


@legacy_kernel("index_select")
def index_select(op: Call) -> Term:
    return pd.index_select(op.input("X"), index_input(op, "Index"), axis=op.attr("dim"))


@legacy_kernel("index_sample")
def index_sample(op: Call) -> Term:
    return pd.index_sample(op.input("X"), op.input("Index"))


@legacy_kernel("take_along_axis")
def take_along_axis(op: Call) -> Term:
    x, index = op.input("Input"), index_input(op, "Index")
    axis = axis_index(op.attr("Axis"), x.rank)
    if not is_uneven(x, index, axis):
        return pd.take_along_axis(x, index, axis=axis)
    return pd.reshape(pd.take_along_axis(around_axis(x, axis), around_axis(index, axis), axis=1), index.sizes)


@legacy_kernel("masked_select")
def masked_select(op: Call) -> Term:
    return pd.masked_select(op.input("X"), op.input("Mask"))


@legacy_kernel("where_index")
def where_index(op: Call) -> Term:
    return pd.nonzero(op.input("Condition"))


@legacy_kernel("repeat_interleave")
def repeat_interleave(op: Call) -> Term:
    if (repeats := op.optional("RepeatsTensor")) is not None:
        return pd.repeat_interleave_with_tensor_index(op.input("X"), repeats, axis=op.attr("dim"))
    return pd.repeat_interleave(op.input("X"), repeats=op.attr("Repeats"), axis=op.attr("dim"))


@legacy_kernel("lookup_table_v2")
def lookup_table_v2(op: Call) -> Term:
    return pd.embedding(op.input("Ids"), op.input("W"), padding_idx=op.attr("padding_idx"))


@legacy_kernel("lookup_table")
def lookup_table(op: Call) -> Term:
    ids = op.input("Ids")
    require(ids.shape[-1:] == (1,), f"the last dimension of Ids must be 1, found {ids.type}")
    return pd.embedding(pd.squeeze(ids, [ids.rank - 1]), op.input("W"), padding_idx=op.attr("padding_idx"))


@legacy_kernel("one_hot_v2")
def one_hot_v2(op: Call) -> Term:
    return pd.cast(pd.one_hot(op.input("X"), op.scalar("depth_tensor", "depth")), dtype=op.attr("dtype"))


# Ops that write elements by index.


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
