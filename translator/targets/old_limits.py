"""Limits that Paddle-Lite and FastDeploy share, and that are not data."""

from pirtool.ops.core.op_desc import VarRef
from pirtool.translator.targets.written import WrittenOp

CONVOLUTIONS = ("conv2d", "depthwise_conv2d", "conv2d_transpose", "depthwise_conv2d_transpose", "conv3d")


def constant_attributes(op: WrittenOp) -> str | None:
    name = next((name for name, value in op.attrs.items() if isinstance(value, VarRef)), None)
    return name and f"with a tensor in '{name}'"


def inference_only(op: WrittenOp) -> str | None:
    is_test = op.attrs["is_test"] and not op.attrs["trainable_statistics"]
    return None if is_test or op.attrs["use_global_stats"] else "in training"


def growing_pad(op: WrittenOp) -> str | None:
    return "with a negative padding" if min(op.attrs["paddings"]) < 0 else None
