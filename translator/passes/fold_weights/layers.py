"""The ops whose result is linear in a weight, channel by channel."""

from dataclasses import dataclass

import numpy as np

from pirtool.ops.core.types import Array, TensorType
from pirtool.translator.ir.core import Operation, Value

# For each, the position of the weight among its operands.
_CONVOLUTIONS = {
    "pd_op.conv2d": 1,
    "pd_op.depthwise_conv2d": 1,
    "pd_op.conv3d": 1,
    "pd_op.deformable_conv": 2,
}
_TRANSPOSED = {
    "pd_op.conv2d_transpose": 1,
    "pd_op.depthwise_conv2d_transpose": 1,
    "pd_op.conv3d_transpose": 1,
}
_WEIGHT_AT = _CONVOLUTIONS | _TRANSPOSED | {"pd_op.matmul": 1}


@dataclass(frozen=True, eq=False)
class Layer:
    op: Operation
    position: int
    """Of the weight, among the operands."""
    axis: int
    """Of the channels, in the result."""
    feeds: Array
    """The channel that each element of the weight adds to. It broadcasts against the weight."""

    @property
    def weight(self) -> Value:
        weight = self.op.operands[self.position]
        assert weight is not None
        return weight

    @property
    def channels(self) -> int:
        return int(self.feeds.max()) + 1


def as_layer(op: Operation) -> Layer | None:
    weight = op.operands[position] if (position := _WEIGHT_AT.get(op.name)) else None
    if not position or weight is None or not isinstance(out := op.results[0].type, TensorType):
        return None
    if not out.is_float or weight.rank < 2 or not weight.tensor_type.size:
        return None
    sizes, axis = weight.sizes, out.rank - 1 if op.attrs.get("data_format", "NC").endswith("C") else 1
    if op.name in _CONVOLUTIONS:
        axis, feeds = axis if "data_format" in op.attrs else 1, np.arange(sizes[0]).reshape(-1, 1)
    elif op.name in _TRANSPOSED:
        # The filter is [inputs, outputs of one group, ...], and each input belongs to one group.
        group = np.arange(sizes[0]) // (sizes[0] // op.attrs["groups"])
        feeds = group[:, None] * sizes[1] + np.arange(sizes[1])
    elif weight.rank == 2:
        feeds = np.arange(sizes[0])[:, None] if op.attrs["transpose_y"] else np.arange(sizes[1])[None]
    else:
        return None
    return Layer(op, position, axis, feeds.reshape(*feeds.shape, *[1] * (weight.rank - 2)))
