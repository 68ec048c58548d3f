"""Ops that keep a tensor's elements and change its shape or the order of its axes."""

import math

from pirtool.ops.core.errors import require
from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, pd


@legacy_kernel("reshape", "reshape2")
def reshape(op: Call) -> Term:
    x = op.input("X")
    shape = op.ints("ShapeTensor", "Shape", "shape")
    for axis, size in enumerate(shape[: x.rank]):
        # Unless x is empty a 0 copies a size in PIR too, so a proof need not ask whether a symbol is 0.
        if (isinstance(size, int) or 0 in x.sizes) and size == 0:
            shape[axis] = x.sizes[axis]
    return pd.reshape(x, shape)


@legacy_kernel("squeeze", "squeeze2")
def squeeze(op: Call) -> Term:
    return pd.squeeze(op.input("X"), op.attr("axes"))


@legacy_kernel("unsqueeze", "unsqueeze2")
def unsqueeze(op: Call) -> Term:
    return pd.unsqueeze(op.input("X"), op.ints("AxesTensor", "AxesTensorList", "axes"))


@legacy_kernel("flatten", "flatten2")
def flatten(op: Call) -> Term:
    x, axis = op.input("X"), op.attr("axis")
    require(0 <= axis <= x.rank, f"axis must be from 0 to {x.rank}, found {axis}")
    if not x.rank:
        return pd.reshape(x, [1])
    return pd.reshape(x, [math.prod(x.sizes[:axis]), math.prod(x.sizes[axis:])])


@legacy_kernel("flatten_contiguous_range")
def flatten_contiguous_range(op: Call) -> Term:
    return pd.flatten(op.input("X"), start_axis=op.attr("start_axis"), stop_axis=op.attr("stop_axis"))


@legacy_kernel("transpose", "transpose2")
def transpose(op: Call) -> Term:
    return pd.transpose(op.input("X"), perm=op.attr("axis"))


@legacy_kernel("share_data")
def share_data(op: Call) -> Term:
    return pd.share_data(op.input("X"))
