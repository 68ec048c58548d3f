"""Resizing, sampling and shuffling images, as in `paddle.nn.functional.vision`."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, TensorType, product
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel
from pirtool.ops.formulas.resize_settings import (
    OPS,
    SIZE_ATTRS,
    is_resized,
    new_sizes,
    resized_type,
    size_vector,
    spatial_axes,
    with_float32_scales,
)
from pirtool.ops.formulas.sampling_terms import (
    clamped,
    count_to,
    grid_positions,
    interpolate,
    is_in_image,
    last_axis_parts,
    numbers,
    read_pixels,
)
from pirtool.ops.notation.algebra import (
    as_tensor,
    cast,
    constant,
    dim,
    dims,
    entries,
    ones_like,
    reshape_like,
    size_product,
)
from pirtool.ops.notation.terms import Ints, Size, Term, emit, pd
from pirtool.ops.numerics.resampling_taps import (
    Taps,
    cubic_taps,
    linear_taps,
    nearest_indices,
    pixel_positions,
    step_between_samples,
)
from pirtool.ops.running.eager import type_of
from pirtool.ops.running.runtime import current_runtime
from pirtool.ops.symbols.shapes import (
    expect_choice,
    expect_float,
    expect_integer,
    expect_rank,
    known_ints,
    merge_dims,
    merge_shapes,
    same_dtype,
)

# Resizing. Every method is linear in the data and treats the spatial axes one at a time.


infer(*OPS)(resized_type)
composite(*OPS)(with_float32_scales)


@kernel(*OPS)
def interp(x: Array, *settings: Any, **attrs: Any) -> Array:
    axes = spatial_axes(x.ndim, attrs["data_format"])
    old: list[Any] = [x.shape[axis] for axis in axes]
    types: list[Any] = list(map(type_of, settings))
    sizes, scales = new_sizes(old, types[0], types[1] and list(types[1].members), types[2], attrs)
    new = known_ints(sizes, "the output size")
    if new == old:
        return x  # even where a scale such as 1.1 would move the samples
    method, align_corners = attrs["interp_method"], attrs["align_corners"]
    wide = "float64" if x.dtype == np.float64 else "float32"
    plan: dict[int, Any] = {}
    for axis, m, n, scale in zip(axes, old, new, scales or [None] * len(axes), strict=True):
        # Only the two-dimensional kernels take the first element when one is left.
        step = np.float32(0) if n == 1 and x.ndim == 4 else step_between_samples(m, n, scale, align_corners)
        if method == "nearest":
            plan[axis] = nearest_indices(m, n, step, align_corners)
        elif method == "bicubic":
            plan[axis] = cubic_taps(m, n, step, align_corners, wide)
        else:
            plan[axis] = linear_taps(m, n, step, attrs["align_mode"] == 0 and not align_corners)
    if x.dtype == np.uint8 and method != "nearest":
        return _blend_bytes(x, plan)
    # Picking along an inner axis is slowest, so that is done while the tensor is smallest.
    result = x if method == "nearest" else x.astype(wide, copy=False)
    for axis in axes[::-1] if new > old else axes:
        result = result.take(plan[axis], axis) if method == "nearest" else _blend(result, plan[axis], axis)
    return result.astype(x.dtype, copy=False)


def _weighted(x: Array, weights: Array, axis: int) -> Array:
    x *= weights.reshape(-1, *[1] * (x.ndim - 1 - axis))
    return x


def _blend(x: Array, taps: Taps, axis: int) -> Array:
    parts = (_weighted(x.take(indices, axis), weights, axis) for indices, weights in taps)
    total = next(parts)
    for part in parts:
        total += part
    return total


def _blend_bytes(x: Array, plan: dict[int, Taps]) -> Array:
    """Resize an image of bytes.

    The result is cut off to a whole number, so the corners must be added in Paddle's own order.
    """
    slowest_first = list(plan)[::-1] if len(plan) == 2 else list(plan)
    total: Any = 0
    for corner in itertools.product(*(plan[axis] for axis in slowest_first)):
        part = x.astype(np.float32)
        for axis, (indices, weights) in sorted(zip(slowest_first, corner, strict=True)):
            part = _weighted(part.take(indices, axis), weights, axis)
        total = total + part
    return np.asarray(total, np.uint8)


@gradient(*OPS)
def interp_grad(
    g: Term,
    out: Term,
    x: Term,
    out_size: Term | None,
    size_tensor: list[Term] | None,
    scale_tensor: Term | None,
    **attrs: Any,
) -> Gradients:
    axes = spatial_axes(x.rank, attrs["data_format"])
    old, new = [dim(x, axis) for axis in axes], [dim(g, axis) for axis in axes]
    scales: Sequence[float | Term | None] = attrs["scale"]
    if scale_tensor is not None:
        scales = emit("unbind", pd.expand(scale_tensor, [len(axes)]), axis=0)[0]
    is_whole = out_size is None and all(isinstance(scale, float) and scale % 1 == 0 for scale in scales)
    filler: Size
    if size_tensor or attrs["align_corners"] or is_whole or not scales:
        scales, filler = [None] * len(axes), 1  # the sizes alone give the step
    else:
        filler = is_resized(old, new) + 1
    if g.dtype != "float64":
        g = cast(g, "float32")  # on the CPU, Paddle resizes float16 but has few other ops for it
    for axis, m, n, scale in zip(axes, old, new, scales, strict=False):
        g = _multiply_along(g, _weight_matrix(g, m, n, scale, filler, attrs), axis)
    return g, None, None, None


def _weight_matrix(
    x: Term, old: Size, new: Size, scale: float | Term | None, filler: Size, attrs: dict[str, Any]
) -> Term:
    """Return the [old, new] weights of one axis: an identity matrix, resized by the same op.

    The other spatial axes have length 1 and grow to `filler`. That is 2 where it must keep
    Paddle from copying an axis whose size stays but whose samples move.
    """
    others = x.rank - 3
    identity = pd.unsqueeze(pd.eye(old, old, dtype=x.dtype), [0, *range(2, 2 + others)])
    sizes = [*[filler] * others, new]
    settings = {name: attrs[name] for name in ("interp_method", "align_corners", "align_mode")}
    out_size = scale_tensor = None
    if isinstance(scale, Term):
        scale_tensor = pd.stack([*[constant(2, scale.dtype)] * others, scale], axis=0)
    elif scale is not None:
        settings["scale"] = [*[2.0] * others, scale]
    if scale is None and isinstance(new, int):
        settings |= zip(SIZE_ATTRS[-len(sizes) :], sizes, strict=True)
    else:
        out_size = size_vector(sizes)
    resized = emit(f"{attrs['interp_method']}_interp", identity, out_size, None, scale_tensor, **settings)[0]
    spare = [0, *range(2, 2 + others)]
    ones = [1] * len(spare)
    return pd.slice(resized, [0] * len(spare), ones, axes=spare, infer_flags=ones, decrease_axis=spare)


def _multiply_along(x: Term, matrix: Term, axis: int) -> Term:
    """Apply a matrix to one axis of `x`."""
    if axis == x.rank - 2:
        return pd.matmul(matrix, x)
    if axis == x.rank - 1:
        return pd.matmul(x, matrix, transpose_y=True)
    swap = list(range(x.rank))
    swap[axis], swap[-1] = swap[-1], swap[axis]
    return pd.transpose(pd.matmul(pd.transpose(x, perm=swap), matrix, transpose_y=True), perm=swap)


# Reading an image at coordinates that a tensor gives.
#
# The kernels are written for speed. The gradients come from the composites.


@infer("grid_sample")
def infer_grid_sample(
    x: TensorType, grid: TensorType, *, mode: str, padding_mode: str, **_: object
) -> TensorType:
    expect_choice(mode, ("bilinear", "nearest"), "mode")
    expect_choice(padding_mode, ("zeros", "border", "reflection"), "padding_mode")
    expect_rank(x, (4, 5))
    expect_rank(grid, x.rank, "the grid")
    expect_float(x)
    same_dtype(x, grid)
    require(0 not in x.shape[2:], f"the image must not be empty, found {x}")
    require(
        grid.shape[-1] in (None, x.rank - 2), f"the grid must end in {x.rank - 2} coordinates, found {grid}"
    )
    batch = merge_dims(x.shape[0], grid.shape[0], "the batch sizes of x and the grid")
    return x.with_shape((batch, x.shape[1], *grid.shape[1:-1]))


def _neighbours(positions: Array, size: int, mode: str) -> list[tuple[Array, Array]]:
    """Return the pixels read along one axis and their weights. A pixel outside the image weighs nothing."""
    if mode == "nearest":
        found = [(np.rint(positions), np.ones_like(positions))]
    else:
        low = np.floor(positions)
        found = [(low, low + 1 - positions), (low + 1, positions - low)]
    masked = [((pixel >= 0) & (pixel < size), pixel, weight) for pixel, weight in found]
    return [(np.where(inside, pixel, 0).astype(np.intp), weight * inside) for inside, pixel, weight in masked]


@kernel("grid_sample")
def grid_sample(x: Array, grid: Array, *, mode: str, padding_mode: str, align_corners: bool) -> Array:
    batch, channels, *sizes = x.shape
    points = grid.reshape(batch, math.prod(grid.shape[1:-1]), len(sizes))[..., ::-1]  # the width comes first
    per_axis = [
        _neighbours(pixel_positions(points[..., axis], size, padding_mode, align_corners), size, mode)
        for axis, size in enumerate(sizes)
    ]
    images = x.reshape(batch, channels, math.prod(sizes))
    total = np.zeros((batch, channels, points.shape[1]), x.dtype)
    for corner in itertools.product(*per_axis):
        pixels: Any = np.ravel_multi_index(tuple(pixel for pixel, _ in corner), sizes)
        weights: Any = math.prod(weight for _, weight in corner)
        for result, image, pixel, weight in zip(total, images, pixels, weights, strict=True):
            result += np.where(weight != 0, image.take(pixel, axis=1), 0) * weight
    return total.reshape(batch, channels, *grid.shape[1:-1])


@composite("grid_sample")
def grid_sample_composite(x: Term, grid: Term, *, mode: str, padding_mode: str, align_corners: bool) -> Term:
    positions, last = grid_positions(x, grid, padding_mode, align_corners)
    if mode == "nearest":
        pixels = pd.round(positions)
        return read_pixels(x, grid, pixels, is_in_image(pixels, last))
    return interpolate(x, grid, positions, last)


@infer("affine_grid")
def infer_affine_grid(theta: TensorType, output_shape: list[Dim], **_: object) -> TensorType:
    require(len(output_shape) in (4, 5), f"output_shape must hold 4 or 5 sizes, found {output_shape}")
    sizes = output_shape[2:]
    require(all(size is None or size > 0 for size in sizes), f"the sizes must be positive, found {sizes}")
    expect_float(theta, "theta")
    wanted = (None, len(sizes), len(sizes) + 1)
    batch = merge_shapes(theta.shape, wanted, "the shape of theta and the one that output_shape asks for")[0]
    return theta.with_shape((batch, *sizes, len(sizes)))


def _evenly_spaced(count: int, align_corners: bool) -> Array:
    # As in Paddle, a lone point between aligned corners is NaN.
    steps = np.float64(count - 1 if align_corners else count)
    return (2 * np.arange(count) - (count - 1)) / steps


@kernel("affine_grid")
def affine_grid(theta: Array, output_shape: list[int], *, align_corners: bool) -> Array:
    sizes = output_shape[2:]
    axes = np.meshgrid(*(_evenly_spaced(size, align_corners) for size in sizes), indexing="ij")
    points = np.stack([*axes[::-1], np.ones(sizes)], axis=-1).reshape(-1, len(sizes) + 1).astype(theta.dtype)
    moved: Array = points @ theta.swapaxes(1, 2)
    return moved.reshape(len(theta), *sizes, len(sizes))


@gradient("affine_grid")
def affine_grid_grad(
    g: Term, out: Term, theta: Term, output_shape: Ints, *, align_corners: bool
) -> Gradients:
    sizes = entries(output_shape)[2:]
    rank, count = len(sizes), size_product(sizes)
    identity = pd.unsqueeze(pd.eye(rank, rank + 1, dtype=g.dtype), [0])
    points = pd.reshape(pd.affine_grid(identity, [1, 1, *sizes], align_corners=align_corners), [count, rank])
    points = pd.concat([points, ones_like(pd.slice(points, [0], [1], axes=[1], infer_flags=[1]))], 1)
    return pd.matmul(pd.reshape(g, [dim(g, 0), count, rank]), points, transpose_x=True), None


@infer("roi_align")
def infer_roi_align(
    x: TensorType,
    boxes: TensorType,
    boxes_num: TensorType | None,
    *,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    **_: object,
) -> TensorType:
    if boxes_num is None:
        raise Unsupported("the number of boxes in each image must be an input, since a LoD is not read")
    expect_rank(x, 4)
    expect_float(x)
    same_dtype(x, boxes)
    expect_integer(boxes_num, "the numbers of boxes")
    count = merge_shapes(boxes.shape, (None, 4), "the shape of the boxes and that of a list of corners")[0]
    merge_shapes(boxes_num.shape, x.shape[:1], "the shapes of the numbers of boxes and of the batch")
    pooled = [pooled_height, pooled_width]
    require(min(pooled) > 0, f"the pooled height and width must be positive, found {pooled}")
    require(spatial_scale > 0, f"spatial_scale must be positive, found {spatial_scale}")
    require(0 not in x.shape[2:], f"the image must not be empty, found {x}")
    return x.with_shape((count, x.shape[1], *pooled))


def check_counts(counts: Sequence[int], total: int) -> None:
    """Check the boxes' counts. The numbers of boxes in each image must account for all boxes."""
    require(
        min(counts, default=0) >= 0 and sum(counts) == total,
        f"the numbers of boxes must add up to {total}, found {list(counts)}",
    )


def _bin_weights(
    start: "np.floating", length: "np.floating", bins: int, samples: int, size: int
) -> tuple[slice, Array]:
    """Return the pixels that a box reads along one axis, and the weight that each has in each bin."""
    dtype = start.dtype
    samples = samples if samples > 0 else max(math.ceil(length / bins), 0)
    current_runtime().reserve(8 * bins * samples * size, f"a box of length {length}")
    offsets = np.arange(bins, dtype=dtype)[:, None] + (np.arange(samples, dtype=dtype) + 0.5) / samples
    positions = start + length / dtype.type(bins) * offsets
    inside = (positions >= -1) & (positions <= size)
    positions = np.clip(positions, 0, size - 1)
    first = int(positions.min(initial=size - 1))
    pixels = np.arange(first, min(int(positions.max(initial=first)) + 2, size), dtype=dtype)
    weights = np.maximum(1 - np.abs(positions[..., None] - pixels), 0) * inside[..., None]
    # A box with no extent has no samples, and Paddle gives NaN for their mean.
    return slice(first, first + len(pixels)), weights.sum(axis=1) / samples


@kernel("roi_align")
def roi_align(
    x: Array,
    boxes: Array,
    boxes_num: Array,
    *,
    aligned: bool,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sampling_ratio: int,
    **_: object,
) -> Array:
    check_counts(boxes_num.tolist(), len(boxes))
    require(np.isfinite(boxes).all(), "the boxes must be finite")
    corners = boxes * spatial_scale - (0.5 if aligned else 0.0)
    starts, lengths = corners[:, :2], corners[:, 2:] - corners[:, :2]
    lengths = lengths if aligned else np.maximum(lengths, 1)
    height, width, samples = pooled_height, pooled_width, sampling_ratio
    pooled = np.empty((len(boxes), x.shape[1], height, width), x.dtype)
    for box, image in enumerate(np.repeat(np.arange(len(x)), boxes_num)):
        rows, by_row = _bin_weights(starts[box, 1], lengths[box, 1], height, samples, x.shape[2])
        columns, by_column = _bin_weights(starts[box, 0], lengths[box, 0], width, samples, x.shape[3])
        pooled[box] = by_row @ x[image, :, rows, columns] @ by_column.T
    return pooled


def _bin_weight_terms(start: Term, length: Term, bins: int, samples: int, size: Size) -> Term:
    """For boxes given as [boxes, 1, 1, 1], the [boxes, bins, size] weight of each pixel along one axis."""
    dtype, bin_length = start.dtype, length / bins
    if samples > 0:
        count, sample = as_tensor(samples, dtype), count_to(samples, dtype)
    else:
        # Every box gets as many samples as the largest needs, and those beyond its own weigh nothing.
        count = pd.maximum(pd.ceil(bin_length), 1.0)
        most = pd.max(pd.concat([pd.reshape(count, [-1]), numbers([1], dtype)], 0), [0])
        sample = count_to(cast(most, "int64"), dtype)
    sample = pd.unsqueeze(sample, [1])
    positions = start + bin_length * (pd.unsqueeze(count_to(bins, dtype), [1, 2]) + (sample + 0.5) / count)
    last = as_tensor(size, dtype) - 1
    inside = pd.logical_and(pd.greater_equal(positions, -1.0), pd.less_equal(positions, last + 1))
    share = cast(inside, dtype) * cast(pd.less_than(sample, count), dtype) / count
    positions = clamped(positions, last)
    low, pixels = pd.floor(positions), count_to(size, dtype)
    at_low, at_high = (cast(pd.equal(pixels, pixel), dtype) for pixel in (low, low + 1))
    return pd.sum((at_low + (at_high - at_low) * (positions - low)) * share, [2])


@composite("roi_align")
def roi_align_composite(
    x: Term,
    boxes: Term,
    boxes_num: Term,
    *,
    aligned: bool,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    **_: object,
) -> Term:
    batch, channels, height, width = dims(x)
    count, rows, columns = dim(boxes, 0), pooled_height, pooled_width
    corners = pd.reshape(boxes, [count, 1, 1, 1, 4]) * spatial_scale
    left, top, right, bottom = last_axis_parts(corners - 0.5 if aligned else corners)
    lengths = [bottom - top, right - left]
    if not aligned:
        lengths = [pd.maximum(length, 1.0) for length in lengths]
    by_row = _bin_weight_terms(top, lengths[0], rows, sampling_ratio, height)
    by_column = _bin_weight_terms(left, lengths[1], columns, sampling_ratio, width)
    # With the images stacked top to bottom, picking a box's image is part of picking its rows.
    counts = cast(boxes_num, "int64")
    ends, box = pd.cumsum(counts, 0), pd.unsqueeze(count_to(count, "int64"), [1])
    owner = cast(pd.logical_and(pd.less_equal(ends - counts, box), pd.less_than(box, ends)), x.dtype)
    all_rows = size_product([batch, height])
    by_row = pd.unsqueeze(by_row, [2]) * pd.unsqueeze(owner, [1, 3])
    stacked = pd.reshape(pd.transpose(x, perm=[0, 2, 1, 3]), [all_rows, size_product([channels, width])])
    strips = pd.matmul(pd.reshape(by_row, [size_product([count, rows]), all_rows]), stacked)
    strips = pd.reshape(strips, [count, size_product([rows, channels]), width])
    pooled = pd.reshape(pd.matmul(strips, by_column, transpose_y=True), [count, rows, channels, columns])
    return pd.transpose(pooled, perm=[0, 2, 1, 3])


# Ops that move the elements of an image between its channels, its pixels and its frames.


_CHANNEL_AXIS = {"NCHW": 1, "NHWC": 3}


def _nchw(x: TensorType, data_format: str) -> list[Dim]:
    expect_rank(x, 4)
    expect_choice(data_format, _CHANNEL_AXIS, "data_format")
    return [x.shape[data_format.index(letter)] for letter in "NCHW"]


def _laid_out(x: TensorType, nchw: list[Dim], data_format: str) -> TensorType:
    return x.with_shape(nchw["NCHW".index(letter)] for letter in data_format)


def _expect_positive(value: int, name: str) -> None:
    require(value > 0, f"{name} must be positive, found {value}")


def _divided(size: Dim, divisor: int, what: str, by: str) -> Dim:
    require(
        size is None or size % divisor == 0, f"{what} must be a multiple of {by} = {divisor}, found {size}"
    )
    return None if size is None else size // divisor


def _swap_with_next(axis: int) -> list[int]:
    return [*range(axis), axis + 1, axis, *range(axis + 2, 5)]


@composite("shuffle_channel")
def shuffle_channel(x: Term, *, group: int) -> Term:
    return pd.channel_shuffle(x, groups=group, data_format="NCHW")


@infer("channel_shuffle")
def infer_channel_shuffle(x: TensorType, *, groups: int, data_format: str) -> TensorType:
    channels = _nchw(x, data_format)[1]
    _expect_positive(groups, "groups")
    _divided(channels, groups, "the number of channels", "groups")
    return x


@kernel("channel_shuffle")
def channel_shuffle(x: Array, *, groups: int, data_format: str) -> Array:
    axis = _CHANNEL_AXIS[data_format]
    grouped = x.reshape(*x.shape[:axis], groups, x.shape[axis] // groups, *x.shape[axis + 1 :])
    return grouped.swapaxes(axis, axis + 1).reshape(x.shape)


@gradient("channel_shuffle")
def channel_shuffle_grad(g: Term, out: Term, x: Term, *, groups: int, data_format: str) -> Gradients:
    axis = _CHANNEL_AXIS[data_format]
    if channels := g.shape[axis]:
        return (pd.channel_shuffle(g, groups=channels // groups, data_format=data_format),)
    sizes = dims(g)
    grouped = pd.reshape(g, [*sizes[:axis], sizes[axis] // groups, groups, *sizes[axis + 1 :]])
    return (reshape_like(pd.transpose(grouped, perm=_swap_with_next(axis)), g),)


@infer("pixel_shuffle")
def infer_pixel_shuffle(x: TensorType, *, upscale_factor: int, data_format: str) -> TensorType:
    n, c, *pixels = _nchw(x, data_format)
    _expect_positive(upscale_factor, "upscale_factor")
    channels = _divided(c, upscale_factor**2, "the number of channels", "upscale_factor squared")
    return _laid_out(x, [n, channels, *(product([size, upscale_factor]) for size in pixels)], data_format)


@kernel("pixel_shuffle")
def pixel_shuffle(x: Array, *, upscale_factor: int, data_format: str) -> Array:
    f = upscale_factor
    if data_format == "NCHW":
        n, c, h, w = x.shape
        return (
            x.reshape(n, c // f**2, f, f, h, w)
            .transpose(0, 1, 4, 2, 5, 3)
            .reshape(n, c // f**2, h * f, w * f)
        )
    n, h, w, c = x.shape
    return x.reshape(n, h, w, c // f**2, f, f).transpose(0, 1, 4, 2, 5, 3).reshape(n, h * f, w * f, c // f**2)


@gradient("pixel_shuffle")
def pixel_shuffle_grad(g: Term, out: Term, x: Term, *, upscale_factor: int, data_format: str) -> Gradients:
    return (pd.pixel_unshuffle(g, downscale_factor=upscale_factor, data_format=data_format),)


@infer("pixel_unshuffle")
def infer_pixel_unshuffle(x: TensorType, *, downscale_factor: int, data_format: str) -> TensorType:
    n, c, h, w = _nchw(x, data_format)
    _expect_positive(downscale_factor, "downscale_factor")
    height = _divided(h, downscale_factor, "the height", "downscale_factor")
    width = _divided(w, downscale_factor, "the width", "downscale_factor")
    return _laid_out(x, [n, product([c, downscale_factor**2]), height, width], data_format)


@kernel("pixel_unshuffle")
def pixel_unshuffle(x: Array, *, downscale_factor: int, data_format: str) -> Array:
    f = downscale_factor
    if data_format == "NCHW":
        n, c, h, w = x.shape
        tiles = x.reshape(n, c, h // f, f, w // f, f)
        return tiles.transpose(0, 1, 3, 5, 2, 4).reshape(n, c * f**2, h // f, w // f)
    n, h, w, c = x.shape
    tiles = x.reshape(n, h // f, f, w // f, f, c)
    return tiles.transpose(0, 1, 3, 5, 2, 4).reshape(n, h // f, w // f, c * f**2)


@gradient("pixel_unshuffle")
def pixel_unshuffle_grad(
    g: Term, out: Term, x: Term, *, downscale_factor: int, data_format: str
) -> Gradients:
    return (pd.pixel_shuffle(g, upscale_factor=downscale_factor, data_format=data_format),)


@infer("temporal_shift")
def infer_temporal_shift(x: TensorType, *, seg_num: int, shift_ratio: float, data_format: str) -> TensorType:
    frames = _nchw(x, data_format)[0]
    _expect_positive(seg_num, "seg_num")
    _divided(frames, seg_num, "the batch size", "seg_num")
    require(0 < shift_ratio <= 0.5, f"shift_ratio must be above 0 and at most 0.5, found {shift_ratio}")
    return x


@kernel("temporal_shift")
def temporal_shift(x: Array, *, seg_num: int, shift_ratio: float, data_format: str) -> Array:
    axis = _CHANNEL_AXIS[data_format]
    share = np.float32(x.shape[axis]) * np.float32(shift_ratio)
    delayed, moved = int(share), int(share * 2)
    clips = x.reshape(len(x) // seg_num, seg_num, *x.shape[1:])
    shifted = np.zeros(clips.shape, x.dtype)
    source, target = (np.moveaxis(array, axis + 1, 0) for array in (clips, shifted))
    target[:delayed, :, 1:] = source[:delayed, :, :-1]
    target[delayed:moved, :, :-1] = source[delayed:moved, :, 1:]
    target[moved:] = source[moved:]
    return shifted.reshape(x.shape)


@gradient("temporal_shift")
def temporal_shift_grad(g: Term, out: Term, x: Term, **attrs: Any) -> Gradients:
    # The opposite shift is the same shift with time running backwards.
    return (pd.flip(pd.temporal_shift(pd.flip(g, axis=[0]), **attrs), axis=[0]),)
