"""Reading an image at coordinates that a tensor gives.

The kernels are written for speed. The gradients come from the composites in sampling_terms.py.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import dim, entries, ones_like, size_product
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, gradient, infer, kernel
from pirtool.ops.core.runtime import current_runtime
from pirtool.ops.core.shapes import (
    expect_choice,
    expect_float,
    expect_integer,
    expect_rank,
    merge_dims,
    merge_shapes,
    same_dtype,
)
from pirtool.ops.core.terms import Ints, Term, pd
from pirtool.ops.core.types import Array, Dim, TensorType
from pirtool.ops.numerics import sampling_terms

composite("grid_sample")(sampling_terms.grid_sample)
composite("roi_align")(sampling_terms.roi_align)


@infer("grid_sample")
def infer_grid_sample(
    x: TensorType, grid: TensorType, *, mode: str, padding_mode: str, **_: Any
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


def pixel_positions(coordinates: Array, size: int, padding_mode: str, align_corners: bool) -> Array:
    """Coordinates from -1 to 1 along one axis as positions in pixels, with the padding applied."""
    span, margin = (size - 1, 0.0) if align_corners else (size, 0.5)
    positions: Array = (coordinates + 1) * (span / 2) - margin
    if padding_mode == "reflection":
        period, distance = max(2 * span, 1), np.abs(positions + margin)
        rest = distance - np.floor(distance / period) * period
        positions = np.minimum(rest, period - rest) - margin
    return positions if padding_mode == "zeros" else np.clip(positions, 0, size - 1)


def _neighbours(positions: Array, size: int, mode: str) -> list[tuple[Array, Array]]:
    """The pixels read along one axis and their weights. A pixel outside the image weighs nothing."""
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


@infer("affine_grid")
def infer_affine_grid(theta: TensorType, output_shape: list[Dim], **_: Any) -> TensorType:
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
    x: TensorType, boxes: TensorType, boxes_num: TensorType | None, *, spatial_scale: float, **attrs: Any
) -> TensorType:
    if boxes_num is None:
        raise Unsupported("the number of boxes in each image must be an input, since a LoD is not read")
    expect_rank(x, 4)
    expect_float(x)
    same_dtype(x, boxes)
    expect_integer(boxes_num, "the numbers of boxes")
    count = merge_shapes(boxes.shape, (None, 4), "the shape of the boxes and that of a list of corners")[0]
    merge_shapes(boxes_num.shape, x.shape[:1], "the shapes of the numbers of boxes and of the batch")
    pooled = [attrs["pooled_height"], attrs["pooled_width"]]
    require(min(pooled) > 0, f"the pooled height and width must be positive, found {pooled}")
    require(spatial_scale > 0, f"spatial_scale must be positive, found {spatial_scale}")
    require(0 not in x.shape[2:], f"the image must not be empty, found {x}")
    return x.with_shape((count, x.shape[1], *pooled))


def check_counts(counts: Sequence[int], total: int) -> None:
    """The numbers of boxes in each image must account for all boxes."""
    require(
        min(counts, default=0) >= 0 and sum(counts) == total,
        f"the numbers of boxes must add up to {total}, found {list(counts)}",
    )


def _bin_weights(start: Any, length: Any, bins: int, samples: int, size: int) -> tuple[slice, Array]:
    """The pixels that a box reads along one axis, and the weight that each has in each bin."""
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
def roi_align(x: Array, boxes: Array, boxes_num: Array, *, aligned: bool, **attrs: Any) -> Array:
    check_counts(boxes_num.tolist(), len(boxes))
    require(np.isfinite(boxes).all(), "the boxes must be finite")
    corners = boxes * attrs["spatial_scale"] - (0.5 if aligned else 0.0)
    starts, lengths = corners[:, :2], corners[:, 2:] - corners[:, :2]
    lengths = lengths if aligned else np.maximum(lengths, 1)
    height, width, samples = attrs["pooled_height"], attrs["pooled_width"], attrs["sampling_ratio"]
    pooled = np.empty((len(boxes), x.shape[1], height, width), x.dtype)
    for box, image in enumerate(np.repeat(np.arange(len(x)), boxes_num)):
        rows, by_row = _bin_weights(starts[box, 1], lengths[box, 1], height, samples, x.shape[2])
        columns, by_column = _bin_weights(starts[box, 0], lengths[box, 0], width, samples, x.shape[3])
        pooled[box] = by_row @ x[image, :, rows, columns] @ by_column.T
    return pooled
