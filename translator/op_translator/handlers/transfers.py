"""Views become copies, since Paddle 3 runs its own view ops only outside a program."""

from pirtool.ops.numerics import views
from pirtool.ops.numerics.legacy_attrs import attrs_of
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("transfer_layout")
def transfer_layout(op: LegacyOp) -> None:
    op.bind("Out", views.in_layout(op.input("X"), **attrs_of(op, "src_layout dst_layout")))


@forward("index_select_strided")
def index_select_strided(op: LegacyOp) -> None:
    op.bind("out", views.one_slice(op.input("x"), **attrs_of(op, "index axis")))


@forward("tensor_unfold")
def tensor_unfold(op: LegacyOp) -> None:
    op.bind("out", views.windows(op.input("input"), **attrs_of(op, "axis size step")))


@forward("as_strided")
def as_strided(op: LegacyOp) -> None:
    op.bind("out", views.strided(op.input("input"), **attrs_of(op, "dims stride offset")))
