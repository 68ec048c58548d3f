"""Small functions from Paddle 1.x that later releases still run."""

from typing import Any

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.feature_products import channel_products
from pirtool.ops.numerics.legacy_attrs import same_op


@legacy_kernel("l1_norm", "soft_relu", "add_position_encoding", "dequantize_log", "lookup_table_dequant")
def same_name(op: Call) -> list[Any]:
    return same_op(op, op.type)


@legacy_kernel("minus")
def minus(op: Call) -> Term:
    return op.input("X") - op.input("Y")


@legacy_kernel("isinf", "isnan")
def anywhere(op: Call) -> Term:
    return pd.reshape(pd.any(emit(op.type, op.input("X"))[0], axis=[]), [1])


@legacy_kernel("fsp")
def fsp(op: Call) -> Term:
    return channel_products(op.input("X"), op.input("Y"))
