"""Convolutions and transposed convolutions, in two and three dimensions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.registry import gradient, infer, kernel
from pirtool.ops.core.shapes import expect_choice, expect_float, expect_rank, merge_dims, same_dtype
from pirtool.ops.core.terms import Term
from pirtool.ops.core.types import Array, Dim, TensorType, product
from pirtool.ops.numerics.convolution_adjoints import (
    features_from,
    filter_from,
    image_from,
    with_fixed_padding,
)
from pirtool.ops.numerics.depthwise import convolve_depthwise, suits_depthwise
from pirtool.ops.numerics.window_arrays import convolve, convolve_transposed, result_array, working_array
from pirtool.ops.numerics.windows import (
    CHANNELS_FIRST,
    CHANNELS_LAST,
    Extent,
    Sliding,
    from_channels_first,
    join_shape,
    slidings,
    spatial_dims,
    split_shape,
    to_channels_first,
)

_PLAIN = {"conv2d": 4, "depthwise_conv2d": 4, "conv3d": 5}
_TRANSPOSED = {f"{name}_transpose": rank for name, rank in _PLAIN.items()}


def _check_operands(rank: int, x: TensorType, filter: TensorType, groups: int) -> None:
    expect_rank(x, rank, "the input")
    expect_rank(filter, rank, "the filter")
    expect_float(x, "the input")
    same_dtype(x, filter)
    if groups < 1 or (filter.shape[0] or 0) % groups:
        raise Invalid(f"groups must divide the first dimension of the filter {filter}, found {groups}")


def infer_conv(
    rank: int, x: TensorType, filter: TensorType, *, groups: int, data_format: str, **attrs: Any
) -> TensorType:
    _check_operands(rank, x, filter, groups)
    expect_choice(data_format, CHANNELS_FIRST + CHANNELS_LAST, "data_format")
    batch, channels, sizes = split_shape(x.shape, data_format)
    merge_dims(channels, product([filter.shape[1], groups]), "the channels of the input and the filter")
    counts = list(map(Sliding.count, slidings(sizes, filter.shape[2:], **attrs), sizes))
    return x.with_shape(join_shape(batch, filter.shape[0], counts, data_format))


@kernel(*_PLAIN)
def conv(x: Array, filter: Array, *, groups: int, data_format: str, **attrs: Any) -> Array:
    image = working_array(x, data_format)
    axes = slidings(image.shape[2:], filter.shape[2:], **attrs)
    counts: list[Extent] = list(map(Sliding.count, axes, image.shape[2:]))
    if suits_depthwise(image, filter, groups):
        return result_array(convolve_depthwise(image, working_array(filter), axes, counts), x, data_format)
    return result_array(convolve(image, working_array(filter), axes, counts, groups), x, data_format)


@gradient(*_PLAIN)
def conv_grad(
    g: Term, out: Term, x: Term, filter: Term, *, groups: int, data_format: str, **attrs: Any
) -> Gradients:
    image, g = to_channels_first(x, data_format), to_channels_first(g, data_format)
    sizes = spatial_dims(image)
    axes = slidings(sizes, spatial_dims(filter), **attrs)
    by_image = from_channels_first(image_from(g, filter, axes, groups, sizes), data_format)
    image, fixed = with_fixed_padding(image, axes)
    return by_image, filter_from(image, g, fixed, groups, filter)


def _transposed_sizes(
    axes: Sequence[Sliding], counts: Sequence[Dim], output_size: Sequence[Dim], output_padding: Sequence[int]
) -> list[Extent]:
    """`output_size` wins over `output_padding`. Both choose among the sizes that give these windows."""
    for name, values in (("output_size", output_size), ("output_padding", output_padding)):
        require(len(values) in (0, len(axes)), f"{name} must have {len(axes)} entries, found {list(values)}")
    sizes = []
    for index, (axis, count) in enumerate(zip(axes, counts, strict=True)):
        least = None if None in (count, axis.kernel) else axis.span(count) - axis.before - axis.after
        if output_size:
            size = output_size[index]
            if least is not None and size is not None and not least <= size < least + axis.stride:
                raise Invalid(f"output_size must be from {least} to {least + axis.stride - 1}, found {size}")
        else:
            extra = output_padding[index] if output_padding else 0
            if not 0 <= extra < axis.stride:
                raise Invalid(f"output_padding must be from 0 to {axis.stride - 1}, found {extra}")
            size = None if least is None else least + extra
        require(size is None or size > 0, f"the paddings leave an output dimension of {size}")
        sizes.append(size)
    return sizes


def infer_conv_transpose(
    rank: int,
    x: TensorType,
    filter: TensorType,
    output_size: Sequence[Dim],
    *,
    output_padding: list[int],
    groups: int,
    data_format: str,
    **attrs: Any,
) -> TensorType:
    _check_operands(rank, x, filter, groups)
    expect_choice(data_format, (*CHANNELS_FIRST, "NHWC"), "data_format")  # NHWC in three dimensions too
    batch, channels, counts = split_shape(x.shape, data_format)
    merge_dims(channels, filter.shape[0], "the channels of the input and the filter")
    # Paddle works out SAME padding from the input, although it is the output that is padded.
    axes = slidings(counts, filter.shape[2:], **attrs)
    sizes = _transposed_sizes(axes, counts, output_size, output_padding)
    return x.with_shape(join_shape(batch, product([filter.shape[1], groups]), sizes, data_format))


@kernel(*_TRANSPOSED)
def conv_transpose(
    x: Array,
    filter: Array,
    output_size: list[int],
    *,
    output_padding: list[int],
    groups: int,
    data_format: str,
    **attrs: Any,
) -> Array:
    features = working_array(x, data_format)
    axes = slidings(features.shape[2:], filter.shape[2:], **attrs)
    sizes = _transposed_sizes(axes, features.shape[2:], output_size, output_padding)
    image = convolve_transposed(features, working_array(filter), axes, sizes, groups)
    return result_array(image, x, data_format)


@gradient(*_TRANSPOSED)
def conv_transpose_grad(
    g: Term, out: Term, x: Term, filter: Term, *settings: Any, groups: int, data_format: str, **attrs: Any
) -> Gradients:
    features, g = to_channels_first(x, data_format), to_channels_first(g, data_format)
    g, axes = with_fixed_padding(g, slidings(spatial_dims(features), spatial_dims(filter), **attrs))
    by_features = from_channels_first(features_from(g, filter, axes, groups), data_format)
    return by_features, filter_from(g, features, axes, groups, filter), *[None] * len(settings)


for _rule, _ranks in ((infer_conv, _PLAIN), (infer_conv_transpose, _TRANSPOSED)):
    for _name, _rank in _ranks.items():
        infer(_name)(partial(_rule, _rank))
