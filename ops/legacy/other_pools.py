"""Spatial pyramid pooling."""

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term
from pirtool.ops.numerics.regions import pyramid_pooled


@legacy_kernel("spp")
def spp(op: Call) -> Term:
    return pyramid_pooled(op.input("X"), op.attr("pyramid_height"), op.attr("pooling_type"))
