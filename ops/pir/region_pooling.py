"""Pooling each region of an image to one size. The bins have whole pixels, so boxes get no gradient."""

from collections.abc import Iterator
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import cast, dim, dims, reshape_like, size_product, zeros_like
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import gradient, infer, kernel
from pirtool.ops.core.shapes import merge_dims
from pirtool.ops.core.terms import Size, Term, pd
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.numerics.regions import owner_terms, owners
from pirtool.ops.numerics.sampling_terms import count_to, last_axis_parts
from pirtool.ops.pir.sampling import infer_roi_align

_SMALLEST_SIDE = 0.1


@infer("roi_pool")
def infer_roi_pool(*operands: Any, **attrs: Any) -> tuple[TensorType, TensorType]:
    pooled = infer_roi_align(*operands, **attrs)
    return pooled, pooled.with_dtype("int64")


def _rounded(x: Array) -> Array:
    require(np.isfinite(x).all(), "the boxes must be finite")
    whole: Array = np.copysign(np.floor(np.abs(x).astype(np.float64) + 0.5), x).astype(x.dtype)
    return whole


def _bins(edges: list[Array], sizes: tuple[int, ...]) -> Iterator[tuple[int, int, slice, slice]]:
    """The row, the column and the pixels of each bin that has any, from the edges along both axes."""
    spans = []
    for edge, size in zip(edges, sizes, strict=True):
        starts, ends = (np.clip(e, 0, size).astype(int) for e in (np.floor(edge[:-1]), np.ceil(edge[1:])))
        spans.append([(i, slice(a, b)) for i, (a, b) in enumerate(zip(starts, ends, strict=True)) if a < b])
    return ((row, column, rows, columns) for row, rows in spans[0] for column, columns in spans[1])


@kernel("roi_pool")
def roi_pool(x: Array, boxes: Array, boxes_num: Array, **attrs: Any) -> tuple[Array, Array]:
    counts = attrs["pooled_height"], attrs["pooled_width"]
    corners = _rounded(boxes * attrs["spatial_scale"]).astype(np.float64)
    starts, lengths = corners[:, 1::-1], np.maximum(corners[:, :1:-1] - corners[:, 1::-1] + 1, 1)
    steps = lengths.astype(np.float32) / np.array(counts, np.float32)
    pooled = np.zeros((len(boxes), x.shape[1], *counts), x.dtype)
    places = np.full(pooled.shape, -1, np.int64)
    plane = np.arange(x.shape[2] * x.shape[3]).reshape(x.shape[2:])
    for box, image in enumerate(owners(boxes_num, len(boxes))):
        edges = [
            (np.arange(count + 1, dtype=np.float32) * step).astype(np.float64) + start
            for count, step, start in zip(counts, steps[box], starts[box], strict=True)
        ]
        for row, column, rows, columns in _bins(edges, x.shape[2:]):
            pixels = plane[rows, columns].ravel()
            window = np.fmax(x[image, :, rows, columns], np.finfo(x.dtype).min).reshape(-1, pixels.size)
            pooled[box, :, row, column], places[box, :, row, column] = window.max(1), pixels[window.argmax(1)]
    return pooled, places


@gradient("roi_pool")
def roi_pool_grad(g: Term, out: list[Term], x: Term, boxes: Term, boxes_num: Term, **_: Any) -> Gradients:
    channels, area = dim(x, 1), size_product(dims(x)[2:])
    planes = pd.unsqueeze(owner_terms(boxes_num, boxes), [1]) * channels + count_to(channels, "int64")
    places = pd.unsqueeze(planes * area, [2, 3]) + pd.maximum(out[1], 0)
    g = g * cast(pd.greater_equal(out[1], 0), g.dtype)
    spread = pd.scatter_nd_add(zeros_like(pd.flatten(x)), pd.reshape(places, [-1, 1]), pd.flatten(g))
    return reshape_like(spread, x), None, None


@infer("psroi_pool")
def infer_psroi_pool(x: TensorType, *regions: Any, output_channels: int, **attrs: Any) -> TensorType:
    count, channels, *bins = infer_roi_align(x, *regions, **attrs).shape
    needed = output_channels * attrs["pooled_height"] * attrs["pooled_width"]
    require(output_channels > 0, f"output_channels must be positive, found {output_channels}")
    merge_dims(channels, needed, "the channels of x, and one for each bin of each output channel,")
    return x.with_shape((count, output_channels, *bins))


@kernel("psroi_pool")
def psroi_pool(x: Array, boxes: Array, boxes_num: Array, *, output_channels: int, **attrs: Any) -> Array:
    counts, corners = (attrs["pooled_height"], attrs["pooled_width"]), _rounded(boxes)
    starts, ends = (
        corners[:, 1::-1] * attrs["spatial_scale"],
        (corners[:, :1:-1] + 1) * attrs["spatial_scale"],
    )
    steps = np.maximum(ends - starts, _SMALLEST_SIDE) / np.array(counts, x.dtype)
    maps = x.reshape(len(x), output_channels, *counts, *x.shape[2:])
    pooled = np.zeros((len(boxes), output_channels, *counts), x.dtype)
    for box, image in enumerate(owners(boxes_num, len(boxes))):
        edges = [
            np.arange(count + 1, dtype=x.dtype) * step + start
            for count, step, start in zip(counts, steps[box], starts[box], strict=True)
        ]
        for row, column, rows, columns in _bins(edges, x.shape[2:]):
            pooled[box, :, row, column] = maps[image, :, row, column, rows, columns].mean(axis=(1, 2))
    return pooled


def _shares(first: Term, last: Term, scale: float, bins: int, size: Size) -> Term:
    """The [boxes, bins, size] weight of each pixel along one axis in each bin's mean."""
    start, dtype = first * scale, first.dtype
    step = pd.maximum((last + 1) * scale - start, _SMALLEST_SIDE) / bins
    index, pixels = pd.unsqueeze(count_to(bins, dtype), [1]), count_to(size, dtype)
    low, high = pd.floor(index * step + start), pd.ceil((index + 1) * step + start)
    inside = cast(pd.logical_and(pd.greater_equal(pixels, low), pd.less_than(pixels, high)), dtype)
    return inside / pd.maximum(pd.sum(inside, [2], keepdim=True), 1.0)


@gradient("psroi_pool")
def psroi_pool_grad(g: Term, out: Term, x: Term, boxes: Term, boxes_num: Term, **attrs: Any) -> Gradients:
    batch, _, height, width = dims(x)
    count, channels = dim(boxes, 0), attrs["output_channels"]
    rows, columns, scale = attrs["pooled_height"], attrs["pooled_width"], attrs["spatial_scale"]
    whole = pd.sign(boxes) * pd.floor(pd.abs(boxes) + 0.5)
    left, top, right, bottom = last_axis_parts(pd.reshape(whole, [count, 1, 1, 4]))
    # With the images stacked top to bottom, a box's image is part of the choice of its rows.
    owns = pd.equal(pd.unsqueeze(owner_terms(boxes_num, boxes), [1]), count_to(batch, "int64"))
    by_row = pd.unsqueeze(_shares(top, bottom, scale, rows, height), [2]) * pd.unsqueeze(
        cast(owns, g.dtype), [1, 3]
    )
    by_row = pd.transpose(pd.reshape(by_row, [count, rows, size_product([batch, height])]), perm=[1, 2, 0])
    by_column = pd.unsqueeze(_shares(left, right, scale, columns, width), [1])
    strips = pd.unsqueeze(pd.transpose(g, perm=[2, 0, 1, 3]), [4]) * by_column
    spread = pd.matmul(by_row, pd.reshape(strips, [rows, count, size_product([channels, columns, width])]))
    spread = pd.reshape(spread, [rows, batch, height, channels, columns, width])
    return reshape_like(pd.transpose(spread, perm=[1, 3, 0, 4, 2, 5]), x), None, None
