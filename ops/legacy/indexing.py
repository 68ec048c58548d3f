"""Ops that read elements by index or by mask."""

import math

from pirtool.ops.core.eager import Concrete
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.shapes import axis_index
from pirtool.ops.core.terms import Term, pd


def index_input(op: Call, slot: str) -> Term:
    """An index tensor. Unlike Paddle 3, Paddle 2.6 does not count from the end."""
    index = op.input(slot)
    if isinstance(index, Concrete) and (lowest := index.data.min(initial=0)) < 0:
        raise Invalid(f"index {lowest} is out of range: expected at least 0")
    return index


def around_axis(x: Term, axis: int) -> Term:
    """How Paddle 2.6 sees each operand along an axis: the axes before it as one, and those after it."""
    sizes = x.sizes
    return pd.reshape(x, [math.prod(sizes[:axis]), sizes[axis], math.prod(sizes[axis + 1 :])])


def is_uneven(x: Term, index: Term, axis: int) -> bool:
    """Whether seeing the operands `around_axis` pairs other elements than their own shapes would."""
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
