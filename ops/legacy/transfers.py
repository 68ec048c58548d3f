"""Copies between devices, dtypes and layouts, and views of a tensor's memory."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics import views
from pirtool.ops.numerics.legacy_attrs import settings


@legacy_kernel("memcpy", "memcpy_d2h", "memcpy_h2d", "npu_identity")
def copy(op: Call) -> Term:
    return pd.assign(*map(op.input, op.schema.inputs))


@legacy_kernel("transfer_dtype")
def transfer_dtype(op: Call) -> Term:
    return pd.cast(op.input("X"), dtype=op.attr("out_dtype"))


@legacy_kernel("transfer_layout")
def transfer_layout(op: Call) -> Term:
    return views.in_layout(op.input("X"), **settings(op))


@legacy_kernel("view_shape")
def view_shape(op: Call) -> Term:
    return pd.reshape(op.input("input"), op.attr("dims"))


@legacy_kernel("index_select_strided")
def index_select_strided(op: Call) -> Term:
    return views.one_slice(op.input("x"), **settings(op))


@legacy_kernel("tensor_unfold")
def tensor_unfold(op: Call) -> Term:
    return views.windows(op.input("input"), **settings(op))


@legacy_kernel("as_strided")
def as_strided(op: Call) -> Term:
    return views.strided(op.input("input"), **settings(op))
