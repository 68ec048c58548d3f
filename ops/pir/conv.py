"""Convolutions and patches, as in `paddle.nn.functional.conv`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, TensorType, product
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel
from pirtool.ops.formulas.sampling_terms import interpolate, lattice, size_vector
from pirtool.ops.formulas.windows import (
    CHANNELS_FIRST,
    crop_spatial,
    expect_positive,
    from_channels_first,
    join_shape,
    larger,
    pad_spatial,
    slidings,
    spatial_dims,
    split_shape,
    to_channels_first,
)
from pirtool.ops.notation.algebra import dim, dims, is_static, reshape_like, size_product
from pirtool.ops.notation.terms import Ints, Size, Term, emit, pd
from pirtool.ops.numerics.window_arrays import (
    CHANNELS_LAST,
    Extent,
    Sliding,
    convolve,
    convolve_depthwise,
    convolve_transposed,
    overlap_add,
    result_array,
    suits_depthwise,
    windows,
    working_array,
)
from pirtool.ops.symbols.shapes import (
    expect_choice,
    expect_float,
    expect_inexact,
    expect_rank,
    known_ints,
    merge_dims,
    merge_shapes,
    same_dtype,
)

# Convolutions and transposed convolutions, in two and three dimensions.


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
    """Return the spatial sizes of the result.

    `output_size` wins over `output_padding`. Both choose among the sizes that give these windows.
    """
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
    g: Term, out: Term, x: Term, filter: Term, *settings: Ints, groups: int, data_format: str, **attrs: Any
) -> Gradients:
    features, g = to_channels_first(x, data_format), to_channels_first(g, data_format)
    g, axes = with_fixed_padding(g, slidings(spatial_dims(features), spatial_dims(filter), **attrs))
    by_features = from_channels_first(features_from(g, filter, axes, groups), data_format)
    return by_features, filter_from(g, features, axes, groups, filter), *[None] * len(settings)


for _rule, _ranks in ((infer_conv, _PLAIN), (infer_conv_transpose, _TRANSPOSED)):
    for _name, _rank in _ranks.items():
        infer(_name)(partial(_rule, _rank))


# Convolution whose taps are moved by offsets that a tensor gives, and weighted by a mask.


@infer("deformable_conv")
def infer_deformable_conv(
    x: TensorType,
    offset: TensorType,
    filter: TensorType,
    mask: TensorType | None,
    *,
    groups: int,
    deformable_groups: int,
    im2col_step: int,
    **attrs: Any,
) -> TensorType:
    expect_float(x)
    same_dtype(x, offset, filter, mask)
    expect_rank(x, 4)
    expect_rank(filter, 4, "the filter")
    require(min(groups, deformable_groups, im2col_step) > 0, "the groups and im2col_step must be positive")
    require(len(attrs["paddings"]) == 2, f"paddings must have 2 entries, found {attrs['paddings']}")
    channels = merge_dims(
        x.shape[1], product([filter.shape[1], groups]), "the channels of x and of the filter"
    )
    require(not (channels or 0) % deformable_groups, f"{deformable_groups} groups do not divide {x}")
    require(not (filter.shape[0] or 0) % groups, f"{groups} groups do not divide the filter {filter}")
    axes = slidings(x.shape[2:], filter.shape[2:], **attrs)
    counts = [axis.count(size) for axis, size in zip(axes, x.shape[2:], strict=True)]
    taps = product([deformable_groups, *filter.shape[2:]])
    wanted = (x.shape[0], product([2, taps]), *counts)
    batch, _, *counts = merge_shapes(offset.shape, wanted, "the shape of the offsets and two numbers a tap")
    if mask is not None:
        merge_shapes(mask.shape, (batch, taps, *counts), "the shape of the mask and one number a tap")
    return x.with_shape((batch, filter.shape[0], *counts))


@composite("deformable_conv")
def deformable_conv(
    x: Term,
    offset: Term,
    filter: Term,
    mask: Term | None,
    *,
    groups: int,
    deformable_groups: int,
    **attrs: Any,
) -> Term:
    (batch, channels, *sizes), (outputs, _, *window), counts = dims(x), dims(filter), dims(offset)[2:]
    parts, taps, places = size_product([batch, deformable_groups]), size_product(window), size_product(counts)
    corners = lattice(counts[0], counts[1], attrs["strides"], x.dtype)
    unmoved = corners + pd.unsqueeze(lattice(window[0], window[1], attrs["dilations"], x.dtype), [1])
    moves = pd.transpose(pd.reshape(offset, [parts, taps, 2, places]), perm=[0, 1, 3, 2])
    grid = pd.flip(moves, axis=[3]) + (unmoved - size_vector(attrs["paddings"][::-1], x.dtype))
    read = interpolate(
        pd.reshape(x, [parts, channels // deformable_groups, *sizes]),
        grid,
        pd.reshape(grid, [parts, size_product([taps, places]), 1, 2]),
        size_vector(sizes[::-1], x.dtype) - 1,
    )
    if mask is not None:
        read = read * pd.reshape(mask, [parts, 1, taps, places])
    depth = size_product([channels // groups, taps])
    matrices = pd.reshape(filter, [1, groups, outputs // groups, depth])
    return pd.reshape(
        pd.matmul(matrices, pd.reshape(read, [batch, groups, depth, places])), [batch, outputs, *counts]
    )


# `unfold` lays the windows of an image out as columns, and `fold` adds them up again.


def _axes(*, kernel_sizes: list[int], paddings: list[int], **attrs: Any) -> list[Sliding]:
    require(len(paddings) == 4, f"paddings must be top, left, bottom and right, found {paddings}")
    top, left, bottom, right = paddings
    return slidings([None, None], kernel_sizes, paddings=[top, bottom, left, right], **attrs)


def _counts(axes: Sequence[Sliding], sizes: Sequence[Extent]) -> list[Extent]:
    return list(map(Sliding.count, axes, sizes))


@infer("unfold")
def infer_unfold(x: TensorType, **attrs: Any) -> TensorType:
    expect_rank(x, 4)
    expect_inexact(x)
    counts = _counts(_axes(**attrs), x.shape[2:])
    return x.with_shape([x.shape[0], product([x.shape[1], *attrs["kernel_sizes"]]), product(counts)])


@kernel("unfold")
def unfold(x: Array, **attrs: Any) -> Array:
    axes = _axes(**attrs)
    view = windows(x, axes, _counts(axes, x.shape[2:]))
    return np.ascontiguousarray(view).reshape(len(x), math.prod(view.shape[1:4]), math.prod(view.shape[4:]))


@gradient("unfold")
def unfold_grad(g: Term, out: Term, x: Term, **attrs: Any) -> Gradients:
    axes = _axes(**attrs)
    if None not in x.shape[2:] and all(axis.before == axis.after for axis in axes):
        return (pd.fold(g, output_sizes=known_ints(x.shape[2:], "the image's size"), **attrs),)
    # `fold` needs constant sizes and even padding. A transposed convolution that sends each tap to
    # its own place does the same.
    sizes, taps = spatial_dims(x), math.prod(attrs["kernel_sizes"])
    counts = [
        larger(size + (axis.before + axis.after - axis.reach), 0) // axis.stride + 1
        for axis, size in zip(axes, sizes, strict=True)
    ]
    planes = pd.reshape(g, [size_product([dim(x, 0), dim(x, 1)]), taps, *counts])
    one_hot = pd.reshape(pd.eye(taps, taps, dtype=g.dtype), [taps, 1, *attrs["kernel_sizes"]])
    return (reshape_like(image_from(planes, one_hot, axes, 1, sizes), x),)


@infer("fold")
def infer_fold(x: TensorType, *, output_sizes: list[int], **attrs: Any) -> TensorType:
    expect_rank(x, 3)
    expect_inexact(x)
    expect_positive(output_sizes, 2, "output_sizes")
    counts = _counts(_axes(**attrs), output_sizes)
    merge_dims(x.shape[2], product(counts), "the columns of x and the windows of the output")
    batch, rows, taps = x.shape[0], x.shape[1], math.prod(attrs["kernel_sizes"])
    if rows is not None and rows % taps:
        raise Invalid(f"the rows of x must be a multiple of the kernel's {taps} taps, found {rows}")
    return x.with_shape([batch, None if rows is None else rows // taps, *output_sizes])


@kernel("fold")
def fold(x: Array, *, output_sizes: list[int], **attrs: Any) -> Array:
    axes, kernel_sizes = _axes(**attrs), attrs["kernel_sizes"]
    channels = x.shape[1] // math.prod(kernel_sizes)
    patches = x.reshape(len(x), channels, *kernel_sizes, *_counts(axes, output_sizes))
    return overlap_add(patches, axes, output_sizes)


@gradient("fold")
def fold_grad(g: Term, out: Term, x: Term, *, output_sizes: list[int], **attrs: Any) -> Gradients:
    return (pd.unfold(g, **attrs),)


# One convolution, read for its output, its input or its filter. The three are each other's gradients to any
# order. `image` is the side that is padded and `features` has one entry a window. Channels come first.


def _convolution(
    suffix: str, x: Term, filter: Term, axes: Sequence[Sliding], groups: int, **attrs: Any
) -> Term:
    paddings = [amount for axis in axes for amount in (axis.before, axis.after)]
    output_size: list[list[int]] = [[]] if suffix and len(axes) == 2 else []
    out: Term = emit(
        f"conv{len(axes)}d{suffix}",
        x,
        filter,
        *output_size,
        strides=[axis.stride for axis in axes],
        dilations=[axis.dilation for axis in axes],
        paddings=paddings[::2] if paddings[::2] == paddings[1::2] else paddings,
        groups=groups,
        **attrs,
    )[0]
    return out


def with_fixed_padding(image: Term, axes: Sequence[Sliding]) -> tuple[Term, Sequence[Sliding]]:
    """Apply padding that depends on unknown sizes, since an attribute cannot hold it."""
    if all(axis.has_fixed_padding for axis in axes):
        return image, axes
    padded = pad_spatial(image, [(axis.before, axis.after) for axis in axes])
    return padded, [replace(axis, before=0, after=0) for axis in axes]


def features_from(image: Term, filter: Term, axes: Sequence[Sliding], groups: int) -> Term:
    return _convolution("", image, filter, axes, groups)


def _leftover(axis: Sliding, size: Size | None) -> int | None:
    """Return how much of the padded image lies past the last window. Negative if that window overhangs."""
    if axis.stride == 1:
        return 0
    if not (isinstance(size, int) and isinstance(axis.kernel, int) and axis.has_fixed_padding):
        return None
    return int(size + axis.before + axis.after - axis.span(axis.count(size)))


def image_from(
    features: Term, filter: Term, axes: Sequence[Sliding], groups: int, sizes: Sequence[Size]
) -> Term:
    """Return the image's gradient. If the windows leave its size open, the largest image is cropped."""
    used, extras = [], []
    parts: list[tuple[Size, Size] | None] = []
    for axis, size in zip(axes, sizes, strict=True):
        leftover = _leftover(axis, size)
        if axis.has_fixed_padding and leftover is not None and leftover >= 0:
            parts.append(None)
            extras.append(leftover)
        else:
            parts.append((0 if axis.has_fixed_padding else axis.before, size))
            extras.append(axis.stride - 1)
        used.append(axis if axis.has_fixed_padding else replace(axis, before=0, after=0))
    image = _convolution(
        "_transpose", features, filter, used, groups, output_padding=extras if any(extras) else []
    )
    return crop_spatial(image, parts)


def filter_from(image: Term, features: Term, axes: Sequence[Sliding], groups: int, like: Term) -> Term:
    """Return the filter's gradient: the features slide over the image, with batch and channels exchanged."""
    if groups == 1 and all(axis.is_pointwise for axis in axes):
        rows, columns = (pd.flatten(x, start_axis=2, stop_axis=x.rank - 1) for x in (features, image))
        return reshape_like(pd.sum(pd.matmul(rows, columns, transpose_y=True), [0]), like)
    exchanged, parts = zip(*map(_exchanged, axes, image.shape[2:]), strict=True)
    taps = _convolution(
        "", _batch_as_channels(image, groups, like), _swap_leading(features), exchanged, groups
    )
    filter = _swap_leading(crop_spatial(taps, parts))
    return reshape_like(filter, like) if is_static(like) else filter


def _exchanged(axis: Sliding, size: int | None) -> tuple[Sliding, tuple[Size, Size] | None]:
    """Return the sliding that has one window for each tap of `axis`, and the crop if it may have more."""
    leftover = _leftover(axis, size)
    if leftover is None:
        # Enough zeros for a window that overhangs the smallest image.
        known = isinstance(axis.kernel, int)
        overhang = axis.reach - 1 - axis.before - axis.after if known else axis.stride
        after, is_exact = axis.after + max(0, min(overhang, axis.stride - 1)), False
    else:
        after, is_exact = max(axis.after - leftover, min(axis.after, 0)), leftover <= max(axis.after, 0)
    crop = None if is_exact else (0, axis.kernel)
    return Sliding(None, axis.dilation, axis.stride, axis.before, after), crop


def _swap_leading(x: Term) -> Term:
    return pd.transpose(x, perm=[1, 0, *range(2, x.rank)])


def _batch_as_channels(image: Term, groups: int, filter: Term) -> Term:
    """Return `[batch, groups * c, ...]` as `[c, groups * batch, ...]`."""
    if groups == 1:
        return _swap_leading(image)
    if filter.shape[1] == 1:
        swapped = pd.unsqueeze(_swap_leading(image), [0])
    else:
        split = pd.reshape(image, [dim(image, 0), groups, dim(filter, 1), *spatial_dims(image)])
        swapped = pd.transpose(split, perm=[2, 1, 0, *range(3, split.rank)])
    return pd.flatten(swapped, start_axis=1, stop_axis=2)
