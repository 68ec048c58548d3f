"""Sliding windows over NumPy arrays. Everything here is channels-first, with any number of spatial axes."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from pirtool.ops.core.errors import Invalid
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim

Extent: TypeAlias = Any
"""A size: a number, None where it is unknown, or a 0-D term that gives it when the program runs."""

CHANNELS_LAST = ("NHWC", "NDHWC")

# The windows that one matrix product reads are copied out at about this size, to stay in the cache.
_BLOCK_BYTES = 2**20
# Each product reads its whole filter, which pays only over enough output positions.
_MIN_POSITIONS = 512
_MAX_ORDINARY_TAPS = 7 * 7


@dataclass(frozen=True, slots=True)
class Sliding:
    """Along one axis: tap `j` of window `i` reads element `i * stride + j * dilation - before`."""

    kernel: Extent
    stride: int
    dilation: int
    before: Extent
    after: Extent

    @property
    def reach(self) -> Extent:
        return self.kernel if self.dilation == 1 else (self.kernel - 1) * self.dilation + 1

    @property
    def has_fixed_padding(self) -> bool:
        return isinstance(self.before, int) and isinstance(self.after, int)

    @property
    def is_pointwise(self) -> bool:
        return (self.kernel, self.stride, self.before, self.after) == (1, 1, 0, 0)

    def span(self, count: Extent) -> Extent:
        """Return how much of the padded input `count` windows cover."""
        return (count - 1) * self.stride + self.reach

    def count(self, size: Dim, ceil_mode: bool = False) -> Dim:
        """Return how many windows an input of this size has."""
        if size is None or None in (self.kernel, self.before):
            return None
        room: int = size + self.before + self.after - self.reach + (self.stride - 1 if ceil_mode else 0)
        # C++ rounds towards zero, so a window that overhangs by less than a stride still counts.
        if room <= -self.stride:
            padded = size + self.before + self.after
            raise Invalid(f"a window of {self.reach} does not fit a dimension of {padded} with its padding")
        return max(room, 0) // self.stride + 1


def working_array(x: Array, data_format: str = "NCHW") -> Array:
    """Return `x` with its channels first, and float16 widened: NumPy has no fast arithmetic for it."""
    x = x.astype(np.float32) if x.dtype == np.float16 else x
    return np.moveaxis(x, -1, 1) if data_format in CHANNELS_LAST else x


def result_array(out: Array, like: Array, data_format: str = "NCHW") -> Array:
    """Return the inverse of `working_array`."""
    return (np.moveaxis(out, 1, -1) if data_format in CHANNELS_LAST else out).astype(like.dtype, copy=False)


def for_blas(x: Array) -> Array:
    """Return the matrices in a layout that BLAS takes.

    NumPy falls back on a slow loop for matrices with gaps along both axes, or negative strides.
    """
    strides = x.strides[-2:]
    return x if min(strides) == x.itemsize else np.ascontiguousarray(x)


def _at_end(*indices: int | slice) -> Any:
    """Return an index for the last axes of an array."""
    return ..., *indices


def _framed(x: Array, offsets: Sequence[int], sizes: Sequence[int]) -> Array:
    """Return the box of `sizes` that starts at `offsets` in the last axes of `x`, with zeros outside `x`."""
    boxes = list(zip(offsets, sizes, x.shape[-len(sizes) :], strict=True))
    inside: Array = x[_at_end(*(slice(max(at, 0), max(at + size, 0)) for at, size, _ in boxes))]
    if all(0 <= at <= limit - size for at, size, limit in boxes):
        return inside
    out = np.zeros((*x.shape[: -len(sizes)], *sizes), x.dtype)
    corner = out[_at_end(*(slice(max(-at, 0), None) for at in offsets))]
    corner[tuple(map(slice, inside.shape))] = inside
    return out


def windows(x: Array, axes: Sequence[Sliding], counts: Sequence[int]) -> Array:
    """Return a view shaped `[..., *kernel, *counts]` of the zero-padded `x`."""
    x = _framed(x, [-axis.before for axis in axes], list(map(Sliding.span, axes, counts)))
    lead = x.ndim - len(axes)
    steps = list(zip(axes, x.strides[lead:], strict=True))
    shape = (*x.shape[:lead], *(axis.kernel for axis in axes), *counts)
    strides = (*x.strides[:lead], *(a.dilation * s for a, s in steps), *(a.stride * s for a, s in steps))
    return np.lib.stride_tricks.as_strided(x, shape, strides, writeable=False)


def overlap_add(patches: Array, axes: Sequence[Sliding], sizes: Sequence[int]) -> Array:
    """Return the adjoint of `windows`: add `[..., *kernel, *counts]` up into `[..., *sizes]`."""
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
    """Return ranges of nearly equal length, none longer than `step` or empty, that cover `length`."""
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
    """Convolve by im2col, a block at a time.

    im2col. A block is many groups of a depthwise convolution, or some rows of a dense one.
    """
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
    """Convolve with a filter of many taps.

    A filter's gradient is such a convolution. The long runs to copy lie along the taps here.
    """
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


# Depthwise convolution of images. It has little arithmetic, so the time goes on moving the taps.

_DEPTHWISE_BLOCK_BYTES = 2**19


def suits_depthwise(image: Array, filter: Array, groups: int) -> bool:
    """Return whether each channel has one small filter of its own."""
    is_depthwise = image.ndim == 4 and groups == len(filter) == image.shape[1] and groups > 1
    return is_depthwise and image.size > 0 and 0 < filter.shape[2] * filter.shape[3] <= _MAX_ORDINARY_TAPS


def convolve_depthwise(x: Array, filter: Array, axes: Sequence[Sliding], counts: Sequence[int]) -> Array:
    """Convolve each channel with its own filter.

    NumPy is quick only along long runs: the channels of a small image, or the plane of a large one.
    """
    is_small = x.shape[2] * x.shape[3] < x.shape[1]
    return (_along_channels if is_small else _along_planes)(x, filter[:, 0], axes, counts)


def _placed(axis: Sliding, remainder: int, step: int, size: int, length: int) -> tuple[slice, slice]:
    """Of every `step`-th element of a padded axis, `size` in all: where those of the input go, and which."""
    first = max(0, -((remainder - axis.before) // step))
    taken = range(first * step + remainder - axis.before, length, step)[: max(size - first, 0)]
    return slice(first, first + len(taken)), slice(taken.start, taken.stop, step)


def _along_channels(x: Array, taps: Array, axes: Sequence[Sliding], counts: Sequence[int]) -> Array:
    down, across = axes
    height, width = down.span(counts[0]), across.span(counts[1])
    top, rows = _placed(down, 0, 1, height, x.shape[2])
    left, columns = _placed(across, 0, 1, width, x.shape[3])
    padded = np.zeros((len(x), height, width, x.shape[1]), x.dtype)
    padded[:, top, left] = x[:, :, rows, columns].transpose(0, 2, 3, 1)
    image, row, column, channel = padded.strides
    between_taps = row * down.dilation, column * across.dilation
    strides = image, *between_taps, row * down.stride, column * across.stride, channel
    windows = np.ndarray((len(x), *taps.shape[1:], *counts, len(taps)), x.dtype, padded, 0, strides)
    out: Array = np.einsum("nijhwc,ijc->nhwc", windows, np.ascontiguousarray(taps.transpose(1, 2, 0)))
    return out.transpose(0, 3, 1, 2)


def _along_planes(x: Array, taps: Array, axes: Sequence[Sliding], counts: Sequence[int]) -> Array:
    """Convolve along whole planes.

    With the rows laid end to end, a tap is one run. What lies between the rows is computed, and dropped.
    A strided image is first split by the remainders of its rows and columns, so that no tap has a stride.
    """
    down, across = axes
    height, row = (count + (axis.reach - 1) // axis.stride for axis, count in zip(axes, counts, strict=True))
    length, weights = counts[0] * row, taps.reshape(len(taps), 1, -1)
    step = min(len(taps), max(1, _DEPTHWISE_BLOCK_BYTES // (weights.shape[2] * length * x.itemsize)))
    phases = np.zeros((step, down.stride, across.stride, height + 1, row), x.dtype)
    flat, columns = phases.reshape(*phases.shape[:3], -1), np.empty((step, *taps.shape[1:], length), x.dtype)
    fills = []
    for a, b in itertools.product(range(down.stride), range(across.stride)):
        top, rows = _placed(down, a, down.stride, height, x.shape[2])
        left, taken = _placed(across, b, across.stride, row, x.shape[3])
        fills.append((phases[:, a, b, top, left], x[:, :, rows, taken]))
    copies = _tap_copies(flat, columns, axes, row)
    products = np.empty((step, 1, length), x.dtype)
    matrices = columns.reshape(step, -1, length)
    wanted = products.reshape(step, counts[0], row)[..., : counts[1]]
    out = np.empty((*x.shape[:2], *counts), x.dtype)
    for image, start in itertools.product(range(len(x)), range(0, len(taps), step)):
        first = min(start, len(taps) - step)  # the last block overlaps, so that it fills the buffers
        part = slice(first, first + step)
        for target, source in fills:
            target[...] = source[image, part]
        for target, source in copies:
            target[...] = source
        np.matmul(weights[part], matrices, products)
        out[image, part] = wanted
    return out


def _tap_copies(flat: Array, columns: Array, axes: Sequence[Sliding], row: int) -> list[tuple[Array, Array]]:
    """Where taps go, each with the view of the planes that it comes from. Without strides, one does all."""
    down, across = axes
    if down.stride == across.stride == 1:
        size = flat.itemsize
        strides = flat.strides[0], row * down.dilation * size, across.dilation * size, size
        return [(columns, np.ndarray(columns.shape, flat.dtype, flat, 0, strides))]
    copies = []
    for i, j in itertools.product(range(down.kernel), range(across.kernel)):
        top, a = divmod(i * down.dilation, down.stride)
        left, b = divmod(j * across.dilation, across.stride)
        start = top * row + left
        copies.append((columns[:, i, j], flat[:, a, b, start : start + columns.shape[-1]]))
    return copies
