"""Limits that more than one runtime has. Each takes what it needs under either IR's names."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.types import Shape
from pirtool.ops.definitions.op_desc import OpDesc, VarRef
from pirtool.ops.formulas.windows import slidings
from pirtool.translator.targets.rewrites.barriers import Pair
from pirtool.translator.targets.table import Limit
from pirtool.translator.targets.written import WrittenOp


def unless(is_fine: object, words: str) -> str | None:
    return None if is_fine else words


def _image(op: WrittenOp) -> Shape:
    """The spatial sizes of the op's input."""
    return op.tensor(next(slot for slot in ("X", "Input", "x", "input") if slot in op.inputs)).shape[2:]


def _result(op: WrittenOp) -> Shape:
    return next(type for types in op.outputs.values() for type in types if type).shape[2:]


def axes_in_order(axes: Sequence[int]) -> str | None:
    """Paddle inserts new axes one after another, and others all at once."""
    return unless(
        len(axes) == 1 or (axes and min(axes) >= 0 and list(axes) == sorted(set(axes))),
        "with no axes, or axes out of order",
    )


def batch_norm(op: WrittenOp) -> str | None:
    is_frozen = op.attrs["use_global_stats"] or (op.attrs["is_test"] and not op.attrs["trainable_statistics"])
    return unless(is_frozen, "as in training")


def convolution(op: WrittenOp) -> str | None:
    if op.attrs["padding_algorithm"] == "SAME" and max(op.attrs["dilations"]) > 1:
        return "with SAME padding and dilations"
    kernel = op.tensor("Filter" if "Filter" in op.inputs else "filter").shape[2:]
    pairs = zip(_image(op), slidings(_image(op), kernel, **op.attrs), strict=True)
    fits = all(not size or size + axis.before + axis.after >= axis.reach for size, axis in pairs)
    return unless(fits, "with a kernel larger than the image")


def pooling(op: WrittenOp) -> str | None:
    attrs, sizes = op.attrs, _image(op)
    if attrs["adaptive"]:
        return unless(
            attrs["pooling_type"] == "avg" and not attrs["global_pooling"], "as an adaptive maximum"
        )
    if attrs["global_pooling"]:
        return None
    kernel = attrs.get("ksize") or attrs["kernel_size"]
    margins = attrs["paddings"] if attrs["padding_algorithm"] == "EXPLICIT" else [0]
    if attrs["ceil_mode"] and (
        any(margins) or any(k < s for k, s in zip(kernel, attrs["strides"], strict=True))
    ):
        return "with ceil_mode, where a window may lie in the padding"
    is_even = attrs["padding_algorithm"] != "SAME" and (
        len(margins) <= len(sizes) or margins[::2] == margins[1::2]
    )
    if attrs["pooling_type"] == "avg" and not attrs["exclusive"] and (attrs["ceil_mode"] or not is_even):
        return "with uneven padding that counts in the average"
    fits = all(size is None or size >= k for size, k in zip(sizes, kernel, strict=True))
    return unless(
        fits and max(margins) < min(kernel), "with a window larger than the image, or in the padding"
    )


def _scales(op: WrittenOp) -> list[Any]:
    return [] if {"SizeTensor", "size_tensor"} & op.inputs.keys() else list(op.attrs["scale"])


def resize(op: WrittenOp) -> str | None:
    if _scales(op) and ({"OutSize", "out_size"} & op.inputs.keys() or op.attrs["out_w"] > 0):
        return "with both a scale and a size"
    if {"out_size", "size_tensor"} <= op.inputs.keys():
        return "with two tensors of sizes"
    if not op.type.startswith(op.attrs["interp_method"]) or len(_scales(op)) not in (0, len(_image(op))):
        return "with the method of another op, or one scale for all axes"
    pairs = zip(_image(op), _result(op), strict=True)
    return unless(all(new != 1 or old == 1 for old, new in pairs), "down to one element")


def fractional_scale(op: WrittenOp) -> str | None:
    pairs = zip(_image(op), _scales(op), strict=False)
    return unless(all((size or 1) * scale % 1 == 0 for size, scale in pairs), "if a scaled size is not whole")


def nearest_pixel(op: WrittenOp) -> str | None:
    """Each runtime rounds positions in its own way."""
    pairs, scales = zip(_image(op), _result(op), strict=True), _scales(op)
    is_whole = all(s % 1 == 0 for s in scales) if scales else all(m and n and n % m == 0 for m, n in pairs)
    return unless(is_whole, "unless it enlarges by a whole factor")


def picked_by_tensor(op: WrittenOp) -> str | None:
    """`x[i]` is saved as the slice from i to i + 1, which for -1 ends at 0."""
    may_be_zero = {"EndsTensor", "EndsTensorList", "ends"} & op.inputs.keys() or 0 in op.attrs["ends"]
    return unless(not (op.attrs["decrease_axis"] and may_be_zero), "if the index is -1")


def sum_in_its_dtype(op: WrittenOp) -> str | None:
    dtypes = {type.dtype for types in [*op.inputs.values(), *op.outputs.values()] for type in types if type}
    return unless(len(dtypes) == 1, "into another dtype")


def ascending(op: WrittenOp) -> str | None:
    return unless(min(op.attrs["strides"], default=1) > 0, "with a negative stride")


# Limits and wrong fusions that Paddle-Lite and FastDeploy share.


CONVOLUTIONS = ("conv2d", "depthwise_conv2d", "conv2d_transpose", "depthwise_conv2d_transpose", "conv3d")


def constant_attributes(op: WrittenOp) -> str | None:
    name = next((name for name, value in op.attrs.items() if isinstance(value, VarRef)), None)
    return name and f"with a tensor in '{name}'"


def inference_only(op: WrittenOp) -> str | None:
    is_test = op.attrs["is_test"] and not op.attrs["trainable_statistics"]
    return None if is_test or op.attrs["use_global_stats"] else "in training"


def growing_pad(op: WrittenOp) -> str | None:
    return "with a negative padding" if min(op.attrs["paddings"]) < 0 else None


def hazards(**words: str) -> dict[str, Limit]:
    """For ops that a runtime has, and that other people's files hold, but that pirtool writes otherwise."""
    older = "bilinear_interp flatten2 lookup_table matmul mul multiclass_nms nearest_interp"
    shared = dict.fromkeys(older.split(), "in some settings: only its successor was tried") | {
        "dropout": "beside an input or an output, whose name it then loses",
        "elementwise_floordiv": "where the quotient is negative",
        "log_softmax": "where the inputs lie far apart",
    }

    def always(text: str) -> Limit:
        return lambda op: text

    return {type: always(text) for type, text in (shared | words).items()}


def biased_convolution(pair: Pair) -> OpDesc | None:
    """Return the convolution that the maker adds a bias to. The user meets the two fused into one op."""
    is_vector = pair.maker.type == "elementwise_add" and pair.maker.attrs["axis"] == 1
    layer = pair.makers.get(pair.maker.inputs["X"][0]) if is_vector else None
    return layer if layer and layer.type in CONVOLUTIONS else None


def is_misfused_by_both(pair: Pair) -> bool:
    maker, user = biased_convolution(pair) or pair.maker, pair.user.op
    if maker.type in CONVOLUTIONS and user.type in ("batch_norm", "scale", *CONVOLUTIONS):
        # They fold the second op into the weights, whoever else reads those.
        weights = {*maker.inputs["Filter"], *pair.maker.inputs.get("Y", ()), *user.reads()} - {pair.name}
        return not weights <= pair.own_weights
    # They take it for a channel shuffle, without looking at all the sizes.
    return (maker.type, user.type) == ("reshape2", "transpose2") and len(user.attrs["axis"]) >= 5


def is_bias(pair: Pair) -> bool:
    """Whether what is added to a convolution has one number for each channel."""
    shape, channels = pair.user.type_of(pair.other or pair.name).shape, pair.user.type_of(pair.name).shape[1]
    if pair.user.op.attrs["axis"] == 1 and pair.user.op.inputs["X"] == [pair.name]:
        return shape == (channels,) and pair.maker.attrs["data_format"] == "NCHW"
    return shape[-3:] == (channels, 1, 1) and shape[:-3] in ((), (1,))
