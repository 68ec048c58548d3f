"""Which ops the default predictor of Paddle 3 gives to oneDNN, from yaml/predictor.yaml."""

from functools import cache

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions import tables
from pirtool.translator.ir.core import Operation, Value

FLOATS = ("float32", "bfloat16")
CONVOLUTIONS = ("pd_op.conv2d", "pd_op.depthwise_conv2d", "pd_op.conv3d", "pd_op.conv2d_transpose")
BYTES = ("int8", "uint8")


@cache
def listed(key: str) -> frozenset[str]:
    """Return the PIR ops of one list in the table."""
    return frozenset(f"pd_op.{name}" for name in tables.table("predictor")[key].split())


def may_be_from_onednn(x: Value) -> bool:
    """Return whether the predictor may hold a value in one of oneDNN's layouts."""
    if x.op is None or not isinstance(x.type, TensorType):
        return False
    if x.op.name in ("pd_op.cast", "pd_op.shape"):  # the operand's dtype chooses the kernel
        return getattr(x.op.operands[0] and x.op.operands[0].type, "dtype", None) in FLOATS
    if x.dtype not in (*FLOATS, *BYTES):
        return False
    if (member := x.made_by("builtin.split", "builtin.slice")) and (vector := member.operands[0]):
        return vector.op is not None and vector.op.name in listed("in_onednn")
    return x.op.name in listed("in_onednn") or x.op.name in listed("fused_into_onednn")


def passes_onednn_result(op: Operation) -> bool:
    """Return whether such a value enters or leaves a body here, where the predictor converts none."""
    return op.name in ("pd_op.while", "cf.yield") and any(x and may_be_from_onednn(x) for x in op.operands)


def may_be_blocked(x: Value) -> bool:
    """Return whether a value may still have its channels in the blocks that a convolution gave them."""
    pending, seen = [x], {x}
    while pending:
        op = pending.pop().op
        if op is not None and op.name in CONVOLUTIONS:
            return True
        if op is not None and (op.name.startswith("builtin.") or op.name in listed("keeping_blocks")):
            pending += (new := [each for each in op.reads() if each not in seen])
            seen.update(new)
    return False
