"""Rules for the layers of networks."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pirtool.ops.core.types import TensorType
from pirtool.ops.formulas.draws import draws_dropout
from pirtool.ops.formulas.resize_settings import new_sizes, spatial_axes
from pirtool.ops.formulas.windows import from_channels_first, to_channels_first
from pirtool.ops.inference.infermeta import operand_type
from pirtool.ops.notation.terms import pd
from pirtool.ops.numerics.window_arrays import CHANNELS_LAST
from pirtool.ops.pir.norm import uses_running_statistics
from pirtool.ops.symbols.symbolic import same
from pirtool.verifier.proof.graph import Unprovable
from pirtool.verifier.proof.rules.arithmetic import (
    in_float32_rule,
)
from pirtool.verifier.proof.rules.match import (
    Match,
    before_transpose,
    filled,
    viewed,
)


def dropout_rule(step: Match) -> Any:
    x, _, probability = step.operands
    if not step.attrs["is_test"] or not isinstance(probability, float | int) or not x.is_float:
        return None
    mask = filled(step.graph, step.graph.constant(np.ones((), np.uint8)), x.shape)
    return x if step.attrs["mode"] == "upscale_in_train" else pd.scale(x, 1 - probability), mask


def _channels_first(step: Match) -> tuple[Any, ...] | None:
    """An op on channels-last images is the channels-first one between two transposes."""
    x, layout = step.operands[0], step.attrs["data_format"]
    if layout not in CHANNELS_LAST or x.rank < 3:
        return None
    out, *rest = step.again(
        to_channels_first(x, layout), data_format="NCDHW" if layout == "NDHWC" else "NCHW"
    )
    return from_channels_first(out, layout), *rest


def pad3d_rule(step: Match) -> Any:
    return _channels_first(step) or in_float32_rule(step)


def batch_norm_rule(step: Match) -> Any:
    if (turned := _channels_first(step)) or not uses_running_statistics(**step.attrs):
        return turned
    flags = {"is_test": True, "use_global_stats": False, "trainable_statistics": False, "momentum": 0.9}
    layout = {"data_format": "NCHW"} if step.attrs["data_format"] == "AnyLayout" else {}
    out, _, _, *saved = step.again(**flags, **layout)
    return out, *step.operands[1:3], *saved


def windows_rule(step: Match) -> Any:
    """A depthwise convolution is a convolution, and `AnyLayout` means channels first."""
    if turned := _channels_first(step):
        return turned
    layout = step.attrs["data_format"]
    layout = ("NCHW" if step.result.rank == 4 else "NCDHW") if layout == "AnyLayout" else layout
    unused: dict[str, Any] = {}
    if step.attrs.get("global_pooling") or step.attrs.get("adaptive"):
        unused = {
            "paddings": [0] * (step.result.rank - 2),
            "padding_algorithm": "EXPLICIT",
            "ceil_mode": False,
        }
    return replace(step, name=step.name.replace("depthwise_", "")).again(data_format=layout, **unused)


def embedding_rule(step: Match) -> Any:
    """`sparse` says only how the gradient is stored."""
    ids = step.operands[0]
    if step.attrs["sparse"]:
        return step.again(sparse=False)
    if ids.rank == 1 or None in step.result.shape:
        return None
    return viewed(
        step.graph, step.again(viewed(step.graph, ids, (math.prod(ids.shape),)))[0], step.result.shape
    )


def resize_rule(step: Match) -> Any:
    """The sizes are stated outright. A scale stays only if it changes the step between samples.

    The op is named after its method, and has the channels first if it is given an image that had them so.
    """
    x, out_size, size_tensor, scale_tensor = step.operands
    if step.name != (name := f"pd_op.{step.attrs['interp_method']}_interp"):
        return replace(step, name=name).again()
    if step.attrs["data_format"] == "NHWC" and (image := before_transpose(x, [0, 2, 3, 1])):
        return pd.transpose(step.again(image, data_format="NCHW")[0], perm=[0, 2, 3, 1])
    axes = spatial_axes(x.rank, step.attrs["data_format"])
    old, new = ([shape[axis] for axis in axes] for shape in (x.shape, step.result.shape))
    given: list[Any] = [
        operand_type(out_size),
        [member.type for member in size_tensor or ()],
        operand_type(scale_tensor),
    ]
    scales = new_sizes(old, given[0], given[1], given[2], step.attrs)[1]
    if None in new or None in scales:
        return None
    is_whole = all(s % 1 == 0 and same(n, m * int(s)) for m, n, s in zip(old, new, scales, strict=False))
    sizes = step.graph.integers(TensorType("int32", (len(new),), tuple(new)))
    return step.again(x, sizes, None, None, scale=[] if is_whole else scales, out_d=-1, out_h=-1, out_w=-1)


def recurrent_rule(step: Match) -> Any:
    """The weights give the input's size, whatever the attribute says. The last operand is scratch space."""
    if draws_dropout(**step.attrs):
        raise Unprovable("pirtool cannot run an rnn with dropout between its layers")
    return step.again(*step.operands[:-1], None, input_size=0)
