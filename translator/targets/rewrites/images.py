"""Ops on images: other layouts, borders, windows and shuffles."""

import functools
import itertools
import math
from typing import Any

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import to_float32
from pirtool.ops.formulas.windows import (
    PoolAxis,
    larger,
    pool_axes,
    slidings,
    spatial_dims,
)
from pirtool.ops.notation.algebra import as_tensor, cast, constant, dim, dims, entries, size_product
from pirtool.ops.notation.terms import Ints, Scalar, Size, Term, emit, pd
from pirtool.ops.numerics.window_arrays import CHANNELS_LAST, Sliding
from pirtool.translator.passes.lowering import Lowerings, Site, decline_unless
from pirtool.translator.targets.rewrites.formulas import choose
from pirtool.translator.targets.rewrites.layouts import channels_first
from pirtool.translator.targets.rewrites.movement import counting, flat, moved, part

IMAGES = Lowerings()

LOWEST = -3.4028234663852886e38  # where Paddle starts each maximum
_WITH_LAYOUT = (
    "batch_norm bicubic_interp bilinear_interp channel_shuffle conv2d conv2d_transpose conv3d "
    "conv3d_transpose depthwise_conv2d depthwise_conv2d_transpose group_norm linear_interp nearest_interp "
    "pad3d pixel_shuffle pixel_unshuffle pool2d pool3d temporal_shift trilinear_interp"
)


IMAGES.at_site_of(*_WITH_LAYOUT.split())(channels_first)


def _bordered(x: Term, axis: int, before: Size, after: Size, mode: str, value: Scalar) -> Term:
    if before == after == 0:
        return x
    size = dim(x, axis)
    places = counting(size + before + after) - before
    if mode == "constant":
        shape = [1 if other == axis else each for other, each in enumerate(dims(x))]
        x = pd.concat(
            [x, pd.full_with_tensor(pd.reshape(as_tensor(value, x.dtype), [1]), shape, dtype=x.dtype)], axis
        )
        places = pd.minimum(places + cast(pd.less_than(places, 0), "int64") * (size + before), size)
    elif mode == "reflect":
        places = -pd.abs(pd.abs(places) - (size - 1)) + (size - 1)
    else:
        places = (
            pd.remainder(places, size) if mode == "circular" else pd.minimum(pd.maximum(places, 0), size - 1)
        )
    return pd.gather(x, places, axis)


@IMAGES.of("pad")
def pad_by_pad3d(x: Term, value: Scalar, *, paddings: list[int]) -> Term:
    if isinstance(value, Term):
        raise Unsupported("pad3d takes only a constant value")
    decline_unless(x.rank <= 5 and not any(paddings[: 2 * max(x.rank - 3, 0)]))
    added, pairs = (
        list(range(5 - x.rank)),
        [(0, 0)] * 3 + list(zip(paddings[::2], paddings[1::2], strict=True)),
    )
    margins = [margin for pair in pairs[:-4:-1] for margin in pair]
    padded = pd.pad3d(pd.unsqueeze(x, added) if added else x, margins, pad_value=value)
    return pd.squeeze(padded, added) if added else padded


@IMAGES.of("pad")
def pad(x: Term, value: Scalar, *, paddings: list[int]) -> Term:
    for axis in range(x.rank):
        x = _bordered(x, axis, paddings[2 * axis], paddings[2 * axis + 1], "constant", value)
    return x


@IMAGES.of("pad3d")
def pad3d(x: Term, paddings: Ints, *, mode: str, pad_value: float, data_format: str) -> Term:
    margins, last = entries(paddings), 4 if data_format == "NCDHW" else 3
    for pair in range(3):
        x = _bordered(x, last - pair, margins[2 * pair], margins[2 * pair + 1], mode, pad_value)
    return x


def _count(sliding: Sliding, size: Size, ceil_mode: bool = False) -> Size:
    room = size + sliding.before + sliding.after - sliding.reach + (sliding.stride - 1) * ceil_mode
    return larger(room, 0) // sliding.stride + 1


def _window_bounds(axis: PoolAxis, with_padding: bool = False) -> tuple[Term, Term]:
    """`PoolAxis.bounds`, as columns that are worked out when the program runs."""
    if (sliding := axis.sliding) is None:
        index = counting(count := axis.chosen_count, 0, 2)
        return index * axis.size // count, ((index + 1) * axis.size + (count - 1)) // count
    count = axis.chosen_count if axis.chosen_count != 0 else _count(sliding, axis.size, axis.ceil_mode)
    starts = counting(count, 0, 2) * sliding.stride - sliding.before
    if with_padding:
        return starts, pd.minimum(starts + sliding.kernel, axis.size + sliding.before)
    return pd.maximum(starts, 0), pd.minimum(starts + sliding.kernel, axis.size)


def _largest(x: Term, position: int, starts: Term, ends: Term, longest: Size) -> Term:
    """A short window repeats its last element."""
    taps = pd.maximum(pd.minimum(starts + counting(longest, 1, 2), ends - 1), 0)
    shape = dims(x)
    shape[position : position + 1] = dims(taps)
    return pd.max(pd.reshape(pd.gather(x, flat(taps), position), shape), [position + 1])


def _pooled_along(x: Term, position: int, axis: PoolAxis, is_max: bool, exclusive: bool) -> Term:
    if axis.is_whole:
        return (pd.max if is_max else pd.mean)(x, [position], keepdim=True)
    starts, ends = _window_bounds(axis)
    if is_max:
        assert axis.sliding
        out = pd.maximum(_largest(x, position, starts, ends, axis.sliding.kernel), LOWEST)
        ceiling = choose(pd.less_than(starts, ends), math.inf, pd.full_like(starts, LOWEST, dtype=x.dtype))
        return pd.minimum(out, pd.reshape(ceiling, [-1, *[1] * (x.rank - 1 - position)]))
    places = counting(axis.size, 1, 2)
    inside = pd.logical_and(pd.greater_equal(places, starts), pd.less_than(places, ends))
    starts, ends = (starts, ends) if exclusive else _window_bounds(axis, with_padding=True)
    weights = cast(inside, x.dtype) / cast(ends - starts, x.dtype)
    return moved(pd.matmul(moved(x, position, -1), weights, transpose_y=True), -1, position)


@IMAGES.at_site_of("pool2d", "pool3d")
def pool(site: Site) -> Any:
    (x, *kernel), attrs = site.operands(), dict(site.attrs)
    decline_unless(attrs["data_format"] not in CHANNELS_LAST)
    sizes = entries(kernel[0]) if kernel else attrs.pop("kernel_size")
    for position, axis in enumerate(pool_axes(spatial_dims(x), sizes, **attrs), 2):
        x = _pooled_along(x, position, axis, attrs["pooling_type"] == "max", attrs["exclusive"])
    return x


@IMAGES.at_site_of("max_pool2d_with_index", "max_pool3d_with_index")
def max_pool_without_index(site: Site) -> Any:
    (x,), attrs = site.operands(), dict(site.attrs)
    if attrs["adaptive"] or attrs["global_pooling"]:
        counts = [1] * (x.rank - 2) if not attrs["adaptive"] else attrs["kernel_size"]
        decline_unless(not (attrs["adaptive"] and attrs["global_pooling"]))
        for position, count in enumerate(counts, 2):
            size = dim(x, position)
            starts, ends = _window_bounds(PoolAxis(size, None, count, False))
            x = _largest(x, position, starts, ends, (size + (count - 1)) // count + 1)
        return x
    if x.rank == 5:
        return pd.pool3d(x, pooling_type="max", **attrs)
    return pd.pool2d(x, attrs.pop("kernel_size"), pooling_type="max", **attrs)


def _taps(x: Term, axis: int, sliding: Sliding) -> list[Term]:
    """For each tap of a window, what it reads in all the windows along an axis."""
    firsts = counting(_count(sliding, dim(x, axis))) * sliding.stride
    x = _bordered(x, axis, sliding.before, sliding.after + sliding.stride - 1, "constant", 0)
    return [pd.gather(x, firsts + tap * sliding.dilation, axis) for tap in range(sliding.kernel)]


@IMAGES.of("unfold")
def unfold(x: Term, *, kernel_sizes: list[int], paddings: list[int], **attrs: Any) -> Term:
    rows, columns = slidings([None] * 2, kernel_sizes, paddings=[paddings[i] for i in (0, 2, 1, 3)], **attrs)
    taps = pd.stack([tap for row in _taps(x, 2, rows) for tap in _taps(row, 3, columns)], axis=2)
    return pd.flatten(pd.flatten(taps, start_axis=3), start_axis=1, stop_axis=2)


@IMAGES.of("conv3d")
def conv3d(x: Term, weight: Term, *, groups: int, data_format: str, **attrs: Any) -> Term:
    """A sum of two-dimensional convolutions, with the depth in the batch."""
    decline_unless(data_format not in CHANNELS_LAST)
    depth, *plane = slidings(x.shape[2:], weight.sizes[2:], **attrs)
    decline_unless(all(axis.has_fixed_padding for axis in (depth, *plane)))
    settings: dict[str, Any] = {
        "strides": [axis.stride for axis in plane],
        "dilations": [axis.dilation for axis in plane],
        "paddings": [side for axis in plane for side in (axis.before, axis.after)],
    }
    layers = _taps(moved(x, 2, 1), 1, depth)
    planes = (
        pd.conv2d(
            pd.flatten(layer, stop_axis=1),
            pd.squeeze(part(weight, 2, tap, tap + 1), [2]),
            groups=groups,
            **settings,
        )
        for tap, layer in enumerate(layers)
    )
    total = functools.reduce(pd.add, planes)
    return moved(pd.reshape(total, [*dims(layers[0])[:2], *dims(total)[1:]]), 1, 2)


@IMAGES.at_site_of("conv2d", "depthwise_conv2d")
def explicit_padding(site: Site) -> Any:
    x, weight = site.operands()
    decline_unless(site.attrs["data_format"] not in CHANNELS_LAST)
    axes = slidings(spatial_dims(x), weight.sizes[2:], **site.attrs)
    sides = [side for axis in axes for side in (axis.before, axis.after)]
    if any(isinstance(side, Term) for side in sides):
        for position, axis in enumerate(axes, 2):
            x = _bordered(x, position, axis.before, axis.after, "constant", 0)
        sides = [0] * 4
    settings = {
        "padding_algorithm": "EXPLICIT",
        "dilations": [axis.dilation for axis in axes],
        "paddings": sides,
    }
    return emit(site.op.name, x, weight, **site.attrs | settings)[0]


@IMAGES.at_site_of("conv2d_transpose", "depthwise_conv2d_transpose")
def transposed_then_trimmed(site: Site) -> Term:
    """The whole result, from which the padding is cut, and to which zeros are added."""
    (x, weight, output_size), attrs = site.operands(), site.attrs
    decline_unless(attrs["data_format"] not in CHANNELS_LAST and attrs["padding_algorithm"] != "SAME")
    axes, wanted = slidings(x.shape[2:], weight.sizes[2:], **attrs), entries(output_size)
    out = emit(site.op.name, x, weight, [], **attrs | {"paddings": [0, 0], "output_padding": []})[0]
    for at, axis in enumerate(axes):
        added = (attrs["output_padding"] or [0, 0])[at] - axis.after
        after = -dim(out, at + 2) + wanted[at] + axis.before if wanted else added
        out = _bordered(out, at + 2, -axis.before, after, "constant", 0)
    return out  # type: ignore[no-any-return]


@IMAGES.of("channel_shuffle")
def channel_shuffle(x: Term, *, groups: int, data_format: str) -> Term:
    axis = 1 if data_format == "NCHW" else 3
    order = pd.transpose(pd.reshape(counting(dim(x, axis)), [groups, -1]), perm=[1, 0])
    return pd.gather(x, flat(order), axis)


@IMAGES.of("pixel_shuffle")
def pixel_shuffle(x: Term, *, upscale_factor: int, data_format: str) -> Term:
    decline_unless(data_format == "NCHW")
    (n, c, h, w), f = dims(x), upscale_factor
    tiles = pd.transpose(pd.reshape(x, [-1, f, f, h, w]), perm=[0, 3, 1, 4, 2])
    return pd.reshape(tiles, [n, c // f**2, h * f, w * f])


@IMAGES.of("pixel_unshuffle")
def pixel_unshuffle(x: Term, *, downscale_factor: int, data_format: str) -> Term:
    decline_unless(data_format == "NCHW")
    (n, c, h, w), f = dims(x), downscale_factor
    tiles = pd.transpose(pd.reshape(x, [-1, h // f, f, w // f, f]), perm=[0, 2, 4, 1, 3])
    return pd.reshape(tiles, [n, c * f**2, h // f, w // f])


@IMAGES.of("temporal_shift")
def temporal_shift(x: Term, *, seg_num: int, shift_ratio: float, data_format: str) -> Term:
    decline_unless(data_format == "NCHW" and x.shape[1])
    channels = x.shape[1] or 0
    share = to_float32(channels * to_float32(shift_ratio))
    clips = _bordered(pd.reshape(x, [-1, seg_num, *dims(x)[1:]]), 1, 1, 1, "constant", 0)
    bands = zip(itertools.pairwise([0, int(share), int(share * 2), channels]), (0, 2, 1), strict=True)
    shifted = [
        part(part(clips, 2, low, high), 1, at, at + seg_num) for (low, high), at in bands if high > low
    ]
    return pd.flatten(pd.concat(shifted, 2), stop_axis=1)


@IMAGES.of("affine_grid")
def affine_grid(theta: Term, output_shape: Ints, *, align_corners: bool) -> Term:
    sizes, dtype = entries(output_shape)[2:], theta.dtype
    coordinates = [pd.expand(constant(1, dtype, [1]), sizes)]
    for axis, size in enumerate(sizes):
        index, count = cast(counting(size, axis, len(sizes)), dtype), as_tensor(size, dtype)
        line = index * 2 / pd.maximum(count - 1, 1) - 1 if align_corners else (index * 2 + 1) / count - 1
        coordinates.insert(0, pd.expand(line, sizes))
    points = pd.reshape(pd.stack(coordinates, axis=len(sizes)), [1, size_product(sizes), len(sizes) + 1])
    return pd.reshape(pd.matmul(points, theta, transpose_y=True), [dim(theta, 0), *sizes, len(sizes)])
