"""Paddle-Lite 2.13: what its x86 and host kernels compute rightly, and its converter for ARM accepts."""

from pirtool.ops.core.types import fits_float32
from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.translator.targets import paddle2
from pirtool.translator.targets.limits import (
    CONVOLUTIONS,
    biased_convolution,
    constant_attributes,
    growing_pad,
    hazards,
    inference_only,
    is_bias,
    is_misfused_by_both,
)
from pirtool.translator.targets.lod_passes import WITHOUT_LOD
from pirtool.translator.targets.lowerings import LOWERINGS
from pirtool.translator.targets.rewrites.barriers import Pair, barriers
from pirtool.translator.targets.rewrites.dense_arrays import DENSE_ARRAYS
from pirtool.translator.targets.rewrites.einsum_batches import EINSUM_BATCHES
from pirtool.translator.targets.rewrites.lite_kernels import (
    EMPTY_RANGES,
    LITE_KERNELS,
    broadcast_unknown_sizes,
)
from pirtool.translator.targets.rewrites.medians import NANS_LAST
from pirtool.translator.targets.rewrites.old_kernels import COMPARISONS, OLD_KERNELS
from pirtool.translator.targets.rewrites.old_runtime_fixups import canonicalize_ops, fetch_bools_as_integers
from pirtool.translator.targets.rewrites.recurrent_layers import STATES_FROM_OUTPUTS
from pirtool.translator.targets.rewrites.scalars import remove_scalars
from pirtool.translator.targets.rewrites.spectra import real_arithmetic
from pirtool.translator.targets.table import Limit, Table
from pirtool.translator.targets.target import Target
from pirtool.translator.targets.written import WrittenOp

_FUSED_ACTIVATIONS = ("abs", "hard_sigmoid", "hard_swish", "prelu", "relu6", "sigmoid", "swish", "tanh")
"""Those that it fuses into a transposed convolution, and then cannot apply there."""
_LOGIC = ("logical_and", "logical_or", "logical_xor")


def _on_tensors(op: WrittenOp) -> str | None:
    return "on a tensor array" if None in op.inputs["X"] else None


def _comparison(op: WrittenOp) -> str | None:
    x, y = op.tensor("X"), op.tensor("Y")
    if x.rank >= y.rank and (y.size == 1 or x.shape[x.rank - y.rank :] == y.shape):
        return None
    return f"on {x} and {y}: it only repeats the second as a whole"


def _same_shapes(op: WrittenOp) -> str | None:
    x, y = op.tensor("X"), op.tensor("Y")
    return None if x.shape == y.shape else f"on {x} and {y}: it does not broadcast"


def _unknown_sizes(op: WrittenOp) -> str | None:
    return "if an unknown size is 1 on one side only" if None in op.tensor("X").shape else None


def _constant(op: WrittenOp) -> str | None:
    text = op.attrs.get("str_value")
    if text and op.attrs["dtype"] in ("int32", "int64") and not fits_float32(float(text)):
        return f"with the value {text}, which it reads as a float32"
    return None


def _cast(op: WrittenOp) -> str | None:
    return (
        "from int64 to bool" if (op.attrs["in_dtype"], op.attrs["out_dtype"]) == ("int64", "bool") else None
    )


def _sum(op: WrittenOp) -> str | None:
    return None if op.attrs["out_dtype"] in (None, op.tensor("X").dtype) else "into another dtype"


def _matmul(op: WrittenOp) -> str | None:
    x, y = op.tensor("X"), op.tensor("Y")
    return None if y.rank == 2 or x.shape[:-2] == y.shape[:-2] else f"on {x} and {y}: it does not broadcast"


def _resize(op: WrittenOp) -> str | None:
    """It takes its steps from the sizes, and Paddle from the scale."""
    if not (scales := op.attrs["scale"]) or "SizeTensor" in op.inputs:
        return None
    if "OutSize" in op.inputs:
        return "with both a size and a scale"
    sizes = zip(op.tensor("X").shape[2:], scales, strict=False)
    if len(scales) == 2 and all(scale * (size or 1) % 1 == 0 for size, scale in sizes):
        return None
    return f"with the scale {scales}, which may give a size that is not whole"


def _pool(op: WrittenOp) -> str | None:
    return "as an adaptive maximum" if op.attrs["adaptive"] and op.attrs["pooling_type"] == "max" else None


def _strided_slice(op: WrittenOp) -> str | None:
    return "with a negative stride" if min(op.attrs["strides"], default=1) < 0 else None


def _last_axis(op: WrittenOp) -> str | None:
    return None if op.attrs["axis"] in (-1, op.tensor("X").rank - 1) else "on any axis but the last"


def _yolo_box(op: WrittenOp) -> str | None:
    height, width = op.tensor("X").shape[2:]
    return None if height is not None and height == width else "on a grid that may not be square"


_LIMITS: dict[str, Limit] = {
    "*": constant_attributes,
    **dict.fromkeys(("assign", "select_input"), _on_tensors),
    **dict.fromkeys(COMPARISONS, _comparison),
    **dict.fromkeys((*_LOGIC, "bitwise_and"), _same_shapes),
    **dict.fromkeys(("nearest_interp_v2", "bilinear_interp_v2"), _resize),
    "batch_norm": inference_only,
    "cast": _cast,
    "fill_constant": _constant,
    "matmul_v2": _matmul,
    "pad3d": growing_pad,
    "pool2d": _pool,
    "reduce_sum": _sum,
    "strided_slice": _strided_slice,
    "softmax": _last_axis,  # on another, it overflows
    "top_k_v2": _last_axis,
    "yolo_box": _yolo_box,
}
_HAZARDS = hazards(pow="where the base is negative") | dict.fromkeys(_LOGIC, _unknown_sizes)


def _ends_a_convolution(op: OpDesc | None, pair: Pair) -> bool:
    """Return whether the op is a convolution, or a bias or a batch norm that gets fused into one."""
    while op and (
        op.type == "batch_norm" or (op.type == "elementwise_add" and op.inputs["Y"][0] in pair.constants)
    ):
        op = pair.makers.get(op.inputs["X"][0])
    return op is not None and op.type in CONVOLUTIONS


def _is_misfused(pair: Pair) -> bool:
    maker, user = pair.maker.type, pair.user.op.type
    if layer := biased_convolution(pair):
        # It folds a scale into the two wrongly, and would take a further constant for the bias.
        is_lost = user == "scale" or (user == "elementwise_add" and pair.other in pair.constants)
        if is_lost or (layer.type == "conv2d_transpose" and user in _FUSED_ACTIVATIONS):
            return True
    if maker in CONVOLUTIONS and user == "elementwise_add":
        return pair.other in pair.constants and not is_bias(pair)  # it takes any constant for one
    if user in CONVOLUTIONS and _ends_a_convolution(pair.maker, pair):
        return True  # it folds a pointwise convolution into the one before, wrongly or with an abort
    if maker == user == "batch_norm" and _ends_a_convolution(pair.maker, pair):
        return True  # after a bias, it aborts on folding the second
    if {maker, user} <= {*_FUSED_ACTIVATIONS, "relu", "leaky_relu"}:
        # A second activation takes the place of the one that a convolution has.
        return _ends_a_convolution(pair.makers.get(pair.maker.inputs["X"][0]), pair)
    if maker == "conv2d_transpose" and user in _FUSED_ACTIVATIONS:
        return True
    if maker.startswith("elementwise_") and user == "abs":
        return True
    return (maker, user) in (("unsqueeze2", "pad3d"), ("transpose2", "softmax")) or is_misfused_by_both(pair)


TARGET = Target(
    "lite",
    "legacy",
    (
        WITHOUT_LOD,
        DENSE_ARRAYS,
        STATES_FROM_OUTPUTS,
        EINSUM_BATCHES,
        real_arithmetic(),
        NANS_LAST,
        *paddle2.TARGET.rewrites,
        EMPTY_RANGES,
    ),
    table=Table("lite", _LIMITS, _HAZARDS),
    lowerings=(*LITE_KERNELS, *OLD_KERNELS, *LOWERINGS),
    op_fixups=(remove_scalars, canonicalize_ops),
    program_fixups=(fetch_bools_as_integers, broadcast_unknown_sizes, barriers(_is_misfused)),
)
