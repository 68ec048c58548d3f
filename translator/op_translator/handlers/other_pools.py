"""Paddle 3 dropped spatial pyramid pooling."""

from pirtool.ops.numerics.regions import pyramid_pooled
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("spp")
def spp(op: LegacyOp) -> None:
    op.bind("Out", pyramid_pooled(op.input("X"), op.attr("pyramid_height"), op.attr("pooling_type")))
