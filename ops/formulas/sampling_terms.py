"""`grid_sample` and `roi_align` in ordinary ops, which gives their gradients of every order."""

import itertools
from collections.abc import Sequence
from functools import reduce
from typing import Any

from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims, select, size_product
from pirtool.ops.notation.terms import Size, Term, emit, pd


def size_vector(sizes: Sequence[Size], dtype: str) -> Term:
    if any(isinstance(size, Term) for size in sizes):
        return cast(pd.stack([as_tensor(size, "int64") for size in sizes], axis=0), dtype)
    return pd.assign_value(shape=[len(sizes)], dtype=dtype, values=list(sizes))


def count_to(count: Size, dtype: str) -> Term:
    return cast(pd.arange(0, count, 1, dtype="int64"), dtype)


def lattice(height: Size, width: Size, steps: list[int], dtype: str) -> Term:
    """The column and the row of each point of a grid with these steps, as [points, 2]."""
    rows, columns = count_to(height, dtype) * steps[0], count_to(width, dtype) * steps[1]
    pairs = [pd.expand(axis, [height, width]) for axis in (columns, pd.unsqueeze(rows, [1]))]
    return pd.reshape(pd.stack(pairs, axis=2), [size_product([height, width]), 2])


def last_axis_parts(x: Term) -> list[Term]:
    parts: list[Term] = emit("unbind", x, axis=x.rank - 1)[0]
    return parts


def _clamped(positions: Term, last: Term) -> Term:
    """Positions held between 0 and `last`. As in Paddle, one exactly at either end keeps its gradient."""
    inside = pd.logical_and(pd.greater_equal(positions, 0.0), pd.less_equal(positions, last))
    return pd.where(inside, positions, cast(pd.greater_than(positions, 0.0), last.dtype) * last)


def grid_positions(x: Term, grid: Term, padding_mode: str, align_corners: bool) -> tuple[Term, Term]:
    """The points as [batch, points, 1, axes] positions in pixels, and the last pixel of each axis."""
    last = size_vector(dims(x)[:1:-1], x.dtype) - 1
    points = pd.reshape(grid, [dim(grid, 0), size_product(dims(grid)[1:-1]), 1, x.rank - 2])
    span = last if align_corners else last + 1
    positions = (points + 1) * (span * 0.5)
    positions = positions if align_corners else positions - 0.5
    if padding_mode == "reflection":
        period = pd.maximum(span * 2, 1.0)
        shifted = positions if align_corners else positions + 0.5
        distance = pd.where(pd.less_than(shifted, 0.0), -shifted, shifted)
        rest = distance - pd.floor(distance / period) * period
        folded = pd.where(pd.greater_than(rest, span), period - rest, rest)
        positions = folded if align_corners else _clamped(folded - 0.5, last)
    elif padding_mode == "border":
        positions = _clamped(positions, last)
    return positions, last


def is_in_image(pixels: Term, last: Term) -> Term:
    """For each point, whether all its coordinates lie in the image. The last axis becomes 1."""
    within = pd.logical_and(pd.greater_equal(pixels, 0.0), pd.less_equal(pixels, last))
    return pd.all(within, axis=[3], keepdim=True)


def read_pixels(x: Term, grid: Term, pixels: Term, inside: Term, weights: Term | None = None) -> Term:
    """The weighted sum of `x` over [batch, points, corners, axes] pixels, laid out like the grid."""
    batch, channels, *sizes = dims(x)
    area, corners = size_product(sizes), pixels.shape[2] or 1
    strides = size_vector([size_product(sizes[axis:]) for axis in range(len(sizes), 0, -1)], "int64")
    mask = cast(inside, "int64")
    offsets = pd.sum(cast(pixels, "int64") * mask * strides, [3])
    starts = pd.unsqueeze(count_to(batch, "int64") * area, [1, 2])
    last_channels = pd.transpose(x, perm=[0, *range(2, x.rank), 1])
    rows = pd.reshape(last_channels, [size_product([batch, area]), channels])
    values = pd.gather(rows, pd.reshape(offsets + starts, [-1]), 0)
    factors = cast(inside, x.dtype) if weights is None else select(inside, weights, 0.0)
    values = values * pd.reshape(factors, [-1, 1])
    grouped = pd.reshape(values, [batch, *dims(grid)[1:-1], corners, channels])
    return pd.transpose(pd.sum(grouped, [x.rank - 1]), perm=[0, x.rank - 1, *range(1, x.rank - 1)])


def grid_sample(x: Term, grid: Term, *, mode: str, padding_mode: str, align_corners: bool) -> Term:
    positions, last = grid_positions(x, grid, padding_mode, align_corners)
    if mode == "nearest":
        pixels = pd.round(positions)
        return read_pixels(x, grid, pixels, is_in_image(pixels, last))
    return interpolate(x, grid, positions, last)


def interpolate(x: Term, grid: Term, positions: Term, last: Term) -> Term:
    """`x` at [batch, points, 1, axes] positions in pixels, with zeros around it, laid out like the grid."""
    rank = x.rank - 2
    bits = [bit for corner in itertools.product((0.0, 1.0), repeat=rank) for bit in corner]
    corners = pd.assign_value(shape=[2**rank, rank], dtype=x.dtype, values=bits)
    pixels = pd.floor(positions) + corners
    closeness = (positions - pixels) * (corners * 2 - 1) + 1
    weights = pd.unsqueeze(reduce(pd.multiply, last_axis_parts(closeness)), [3])
    return read_pixels(x, grid, pixels, is_in_image(pixels, last), weights)


def _bin_weights(start: Term, length: Term, bins: int, samples: int, size: Size) -> Term:
    """For boxes given as [boxes, 1, 1, 1], the [boxes, bins, size] weight of each pixel along one axis."""
    dtype, bin_length = start.dtype, length / bins
    if samples > 0:
        count, sample = as_tensor(samples, dtype), count_to(samples, dtype)
    else:
        # Every box gets as many samples as the largest needs, and those beyond its own weigh nothing.
        count = pd.maximum(pd.ceil(bin_length), 1.0)
        most = pd.max(pd.concat([pd.reshape(count, [-1]), size_vector([1], dtype)], 0), [0])
        sample = count_to(cast(most, "int64"), dtype)
    sample = pd.unsqueeze(sample, [1])
    positions = start + bin_length * (pd.unsqueeze(count_to(bins, dtype), [1, 2]) + (sample + 0.5) / count)
    last = as_tensor(size, dtype) - 1
    inside = pd.logical_and(pd.greater_equal(positions, -1.0), pd.less_equal(positions, last + 1))
    share = cast(inside, dtype) * cast(pd.less_than(sample, count), dtype) / count
    positions = _clamped(positions, last)
    low, pixels = pd.floor(positions), count_to(size, dtype)
    at_low, at_high = (cast(pd.equal(pixels, pixel), dtype) for pixel in (low, low + 1))
    return pd.sum((at_low + (at_high - at_low) * (positions - low)) * share, [2])


def roi_align(x: Term, boxes: Term, boxes_num: Term, *, aligned: bool, **attrs: Any) -> Term:
    batch, channels, height, width = dims(x)
    count, rows, columns = dim(boxes, 0), attrs["pooled_height"], attrs["pooled_width"]
    corners = pd.reshape(boxes, [count, 1, 1, 1, 4]) * attrs["spatial_scale"]
    left, top, right, bottom = last_axis_parts(corners - 0.5 if aligned else corners)
    lengths = [bottom - top, right - left]
    if not aligned:
        lengths = [pd.maximum(length, 1.0) for length in lengths]
    by_row = _bin_weights(top, lengths[0], rows, attrs["sampling_ratio"], height)
    by_column = _bin_weights(left, lengths[1], columns, attrs["sampling_ratio"], width)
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
