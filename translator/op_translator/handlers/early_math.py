"""The first `isinf` and `isnan` speak of a whole tensor, and `fsp` has no PIR op."""

from pirtool.ops.core.terms import pd
from pirtool.ops.numerics.feature_products import channel_products
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward


@forward("isinf", "isnan")
def anywhere(op: LegacyOp) -> None:
    test = pd.isinf if op.type == "isinf" else pd.isnan
    op.bind("Out", pd.reshape(pd.any(test(op.input("X")), axis=[]), [1]))


@forward("fsp")
def fsp(op: LegacyOp) -> None:
    op.bind("Out", channel_products(op.input("X"), op.input("Y")))
