"""Depthwise convolution of images. It has little arithmetic, so the time goes on moving the taps."""

import itertools
from collections.abc import Sequence

from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array
from pirtool.ops.formulas.windows import Sliding

_BLOCK_BYTES = 2**19
_MOST_TAPS = 7 * 7


def suits_depthwise(image: Array, filter: Array, groups: int) -> bool:
    """Whether each channel has one small filter of its own."""
    is_depthwise = image.ndim == 4 and groups == len(filter) == image.shape[1] and groups > 1
    return is_depthwise and image.size > 0 and 0 < filter.shape[2] * filter.shape[3] <= _MOST_TAPS


def convolve_depthwise(x: Array, filter: Array, axes: Sequence[Sliding], counts: Sequence[int]) -> Array:
    """NumPy is quick only along long runs: the channels of a small image, or the plane of a large one."""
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
    """With the rows laid end to end, a tap is one run. What lies between the rows is computed, and dropped.

    A strided image is first split by the remainders of its rows and columns, so that no tap has a stride.
    """
    down, across = axes
    height, row = (count + (axis.reach - 1) // axis.stride for axis, count in zip(axes, counts, strict=True))
    length, weights = counts[0] * row, taps.reshape(len(taps), 1, -1)
    step = min(len(taps), max(1, _BLOCK_BYTES // (weights.shape[2] * length * x.itemsize)))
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
