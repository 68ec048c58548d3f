"""Sliding windows over NumPy arrays. Everything here is channels-first, with any number of spatial axes."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array
from pirtool.ops.formulas.windows import CHANNELS_LAST, Sliding

# The windows that one matrix product reads are copied out at about this size, to stay in the cache.
_BLOCK_BYTES = 2**20
# Each product reads its whole filter, which pays only over enough output positions.
_MIN_POSITIONS = 512
_MAX_ORDINARY_TAPS = 7 * 7


def working_array(x: Array, data_format: str = "NCHW") -> Array:
    """`x` with its channels first, and float16 widened: NumPy has no fast arithmetic for it."""
    x = x.astype(np.float32) if x.dtype == np.float16 else x
    return np.moveaxis(x, -1, 1) if data_format in CHANNELS_LAST else x


def result_array(out: Array, like: Array, data_format: str = "NCHW") -> Array:
    """The inverse of `working_array`."""
    return (np.moveaxis(out, 1, -1) if data_format in CHANNELS_LAST else out).astype(like.dtype, copy=False)


def for_blas(x: Array) -> Array:
    """NumPy falls back on a slow loop for matrices with gaps along both axes, or negative strides."""
    strides = x.strides[-2:]
    return x if min(strides) == x.itemsize else np.ascontiguousarray(x)


def _at_end(*indices: int | slice) -> Any:
    """An index for the last axes of an array."""
    return ..., *indices


def _framed(x: Array, offsets: Sequence[int], sizes: Sequence[int]) -> Array:
    """The box of `sizes` that starts at `offsets` in the last axes of `x`, with zeros outside `x`."""
    boxes = list(zip(offsets, sizes, x.shape[-len(sizes) :], strict=True))
    inside: Array = x[_at_end(*(slice(max(at, 0), max(at + size, 0)) for at, size, _ in boxes))]
    if all(0 <= at <= limit - size for at, size, limit in boxes):
        return inside
    out = np.zeros((*x.shape[: -len(sizes)], *sizes), x.dtype)
    corner = out[_at_end(*(slice(max(-at, 0), None) for at in offsets))]
    corner[tuple(map(slice, inside.shape))] = inside
    return out


def windows(x: Array, axes: Sequence[Sliding], counts: Sequence[int]) -> Array:
    """A view shaped `[..., *kernel, *counts]` of the zero-padded `x`."""
    x = _framed(x, [-axis.before for axis in axes], list(map(Sliding.span, axes, counts)))
    lead = x.ndim - len(axes)
    steps = list(zip(axes, x.strides[lead:], strict=True))
    shape = (*x.shape[:lead], *(axis.kernel for axis in axes), *counts)
    strides = (*x.strides[:lead], *(a.dilation * s for a, s in steps), *(a.stride * s for a, s in steps))
    return np.lib.stride_tricks.as_strided(x, shape, strides, writeable=False)


def overlap_add(patches: Array, axes: Sequence[Sliding], sizes: Sequence[int]) -> Array:
    """The adjoint of `windows`: add `[..., *kernel, *counts]` up into `[..., *sizes]`."""
    rank = len(axes)
    lead, kernel, counts = patches.shape[: -2 * rank], patches.shape[-2 * rank : -rank], patches.shape[-rank:]
    canvas = np.zeros((*lead, *map(Sliding.span, axes, counts)), patches.dtype)
    outer, inner = [axis.dilation for axis in axes], [axis.stride for axis in axes]
    if math.prod(kernel) > math.prod(counts):
        # Taps and positions play the same part, so the loop goes over whichever are fewer.
        patches = np.moveaxis(patches, range(-rank, 0), range(-2 * rank, -rank))
        kernel, counts, outer, inner = counts, kernel, inner, outer
    for tap in itertools.product(*map(range, kernel)):
        places = (
            slice(j * gap, j * gap + (count - 1) * step + 1, step)
            for j, gap, step, count in zip(tap, outer, inner, counts, strict=True)
        )
        canvas[_at_end(*places)] += patches[_at_end(*tap, *[slice(None)] * rank)]
    return _framed(canvas, [axis.before for axis in axes], sizes)


def _blocks(length: int, step: int) -> Iterator[slice]:
    """Ranges of nearly equal length, none longer than `step` or empty, that cover `length`."""
    parts = -(-length // max(step, 1))
    return (slice(length * part // parts, length * (part + 1) // parts) for part in range(parts))


def _image_and_group_blocks(batch: int, groups: int, group_bytes: int) -> Iterator[tuple[slice, slice]]:
    fitting = _BLOCK_BYTES // max(group_bytes, 1)
    return itertools.product(_blocks(batch, fitting // groups), _blocks(groups, fitting))


def convolve(x: Array, filter: Array, axes: Sequence[Sliding], counts: Sequence[int], groups: int) -> Array:
    batch, channels = len(x), len(filter)
    depth, positions = math.prod(filter.shape[1:]), math.prod(counts)
    x = x.reshape(batch, groups, filter.shape[1], *x.shape[2:])
    matrices = filter.reshape(groups, channels // groups, depth)
    if all(axis.is_pointwise for axis in axes):
        out = matrices @ for_blas(x.reshape(batch, groups, depth, positions))
    elif math.prod(filter.shape[2:]) > max(positions, _MAX_ORDINARY_TAPS):
        out = _convolve_with_large_filter(x, matrices, axes, counts)
    else:
        out = _convolve_in_blocks(x, matrices, axes, counts)
    return np.reshape(out, (batch, channels, *counts))


def _convolve_in_blocks(x: Array, matrices: Array, axes: Sequence[Sliding], counts: Sequence[int]) -> Array:
    """im2col. A block is many groups of a depthwise convolution, or some rows of a dense one."""
    groups, width, depth = matrices.shape
    row = math.prod(counts[1:])
    row_bytes = max(depth * row * x.itemsize, 1)
    out = np.empty((len(x), groups, width, counts[0] * row), x.dtype)
    row_blocks = list(_blocks(counts[0], max(_BLOCK_BYTES // row_bytes, -(-_MIN_POSITIONS // row))))
    for images, part in _image_and_group_blocks(len(x), groups, row_bytes * counts[0]):
        view = windows(x[images, part], axes, counts)
        for rows in row_blocks:
            target = out[images, part, :, rows.start * row : rows.stop * row]
            columns = np.ascontiguousarray(view[_at_end(rows, *[slice(None)] * (len(axes) - 1))])
            np.matmul(matrices[part], columns.reshape(*view.shape[:2], depth, target.shape[-1]), out=target)
    return out


def _convolve_with_large_filter(
    x: Array, matrices: Array, axes: Sequence[Sliding], counts: Sequence[int]
) -> Array:
    """A filter's gradient is such a convolution. The long runs to copy lie along the taps here."""
    groups, width, depth = matrices.shape
    positions = math.prod(counts)
    out = np.empty((len(x), groups, width, positions), x.dtype)
    group_bytes = depth * positions * x.itemsize
    for images in _blocks(len(x), max(_MIN_POSITIONS // positions, 1)):
        batch = images.stop - images.start
        for part in _blocks(groups, _BLOCK_BYTES // max(group_bytes * batch, 1)):
            view = windows(x[images, part], axes, counts).swapaxes(0, 1)
            rows = np.ascontiguousarray(np.moveaxis(view, range(-len(axes), 0), range(2, 2 + len(axes))))
            product = rows.reshape(len(rows), batch * positions, depth) @ matrices[part].swapaxes(1, 2)
            out[images, part] = product.reshape(len(rows), batch, positions, width).transpose(1, 0, 3, 2)
    return out


def convolve_transposed(
    x: Array, filter: Array, axes: Sequence[Sliding], sizes: Sequence[int], groups: int
) -> Array:
    (batch, channels), counts = x.shape[:2], x.shape[2:]
    depth, positions = math.prod(filter.shape[1:]), math.prod(counts)
    x = np.ascontiguousarray(x).reshape(batch, groups, channels // groups, positions)
    matrices = filter.reshape(groups, channels // groups, depth).swapaxes(1, 2)
    shape = (batch, groups * filter.shape[1], *sizes)
    # With one channel a group the product is an outer one, which `matmul` does without BLAS.
    product = np.multiply if channels == groups else np.matmul
    if all(axis.is_pointwise for axis in axes):
        return np.reshape(product(matrices, x), shape)
    out = np.empty((batch, groups, filter.shape[1], *sizes), x.dtype)
    for images, part in _image_and_group_blocks(batch, groups, depth * positions * x.itemsize):
        patches = product(matrices[part], x[images, part])
        out[images, part] = overlap_add(
            patches.reshape(*patches.shape[:2], *filter.shape[1:], *counts), axes, sizes
        )
    return out.reshape(shape)
