"""Non-maximum suppression: dropping the boxes that overlap better ones.

A detection is a row of (class, score, left, top, right, bottom). Those rows do vary with the
operands, so the ops that return them are left without a gradient rule rather than given zero.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, TensorType, product
from pirtool.ops.definitions.registry import gradient, infer, kernel, no_gradient
from pirtool.ops.formulas.sampling_terms import count_to, last_axis_parts
from pirtool.ops.notation.algebra import cast, dim, dims, reshape_like, size_product, zeros_like
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.ops.numerics.tie_order import arranged
from pirtool.ops.pir.vision import check_counts, infer_roi_align
from pirtool.ops.running.runtime import current_runtime
from pirtool.ops.symbols.shapes import (
    expect_float,
    expect_integer,
    expect_rank,
    merge_dims,
    merge_shapes,
    same_dtype,
)

LARGEST_GROWTH = math.log(1000 / 16)
"""Paddle's cap on the logarithm of the factor by which a proposal is larger than its anchor."""


def count_boxes(boxes: TensorType) -> Dim:
    expect_float(boxes, "the boxes")
    return merge_shapes(boxes.shape, (None, 4), "the shape of the boxes and that of a list of corners")[0]


def owners(counts: Array, total: int) -> Array:
    """Return the image of each box, from the number of boxes in each image."""
    is_sound = counts.min(initial=0) >= 0 and counts.sum() == total
    require(is_sound, f"the numbers of boxes must add up to {total}, found {counts.tolist()}")
    return np.repeat(np.arange(counts.size), counts.ravel())


def owner_terms(counts: Term, boxes: Term) -> Term:
    """Return the image of each box, as `owners` does, in ops."""
    ends, box = pd.cumsum(cast(counts, "int64"), 0), count_to(dim(boxes, 0), "int64")
    return pd.sum(cast(pd.less_equal(ends, pd.unsqueeze(box, [1])), "int64"), [1])


class _Detections(NamedTuple):
    rows: Array
    indices: Array
    """Where each row's box is in the flattened operand."""

    def take(self, order: Array) -> "_Detections":
        return _Detections(self.rows[order], self.indices[order])


def _detections(label: int, scores: Array, boxes: Array, indices: Array) -> _Detections:
    return _Detections(np.column_stack([np.full_like(scores, label), scores, boxes]), indices)


def _joined(parts: Sequence[_Detections], dtype: "np.dtype[np.generic]") -> _Detections:
    return _Detections(
        np.concatenate([np.empty((0, 6), dtype), *(part.rows for part in parts)]),
        np.concatenate([np.empty(0, np.intp), *(part.indices for part in parts)]),
    )


def _results(images: Sequence[_Detections], dtype: "np.dtype[np.generic]") -> tuple[Array, Array, Array]:
    rows, indices = _joined(images, dtype)
    return rows, indices.astype(np.int32)[:, None], np.array([len(image.rows) for image in images], np.int32)


def _result_types(boxes: TensorType, images: Dim) -> tuple[TensorType, TensorType, TensorType]:
    return boxes.with_shape((None, 6)), TensorType("int32", (None, 1)), TensorType("int32", (images,))


def _best_first(scores: Array, limit: int) -> Array:
    return np.argsort(-scores, kind="stable")[: limit if limit >= 0 else None]


def _candidates(scores: Array, attrs: dict[str, Any]) -> Array:
    passing = np.flatnonzero(scores > attrs["score_threshold"])
    chosen: Array = passing[_best_first(scores[passing], attrs["nms_top_k"])]
    return chosen


def _overlap(a: Array, b: Array, normalized: bool) -> Array:
    """Return intersection over union. A box in pixels includes its last one; an inverted box is empty."""
    pixel = 0 if normalized else 1

    def area(box: Array) -> Array:
        width, height = box[..., 2] - box[..., 0], box[..., 3] - box[..., 1]
        return np.where((width < 0) | (height < 0), 0, (width + pixel) * (height + pixel)).astype(box.dtype)

    apart = np.zeros((), bool)
    shared: Any = 1
    for low, high in ((0, 2), (1, 3)):
        apart = apart | (b[..., low] > a[..., high]) | (b[..., high] < a[..., low])
        shared = shared * (
            np.minimum(a[..., high], b[..., high]) - np.maximum(a[..., low], b[..., low]) + pixel
        )
    return np.where(apart, 0, shared / (area(a) + area(b) - shared))


@infer("nms")
def infer_nms(x: TensorType, *, threshold: float) -> TensorType:
    expect_float(x, "the boxes")
    merge_shapes(x.shape, (None, 4), "the shape of the boxes and that of a list of corners")
    return TensorType("int64", (None,))


@kernel("nms")
def nms(x: Array, *, threshold: float) -> Array:
    areas = (x[:, 2] - x[:, 0]) * (x[:, 3] - x[:, 1])
    kept, rest = [], np.arange(len(x))
    while rest.size:
        best, rest = rest[0], rest[1:]
        kept.append(best)
        sides = np.minimum(x[best, 2:], x[rest, 2:]) - np.maximum(x[best, :2], x[rest, :2])
        shared = np.maximum(sides, 0).prod(axis=1)
        rest = rest[~(shared / (areas[best] + areas[rest] - shared) > threshold)]
    return np.array(kept, np.int64)


no_gradient("nms")


def _check_boxes(boxes: TensorType, scores: TensorType) -> None:
    expect_float(scores, "the scores")
    same_dtype(boxes, scores)
    expect_rank(boxes, 3, "the boxes")
    if boxes.shape[2] in (8, 16, 24, 32):
        raise Unsupported(f"polygons are not supported: expected boxes of 4 numbers, found {boxes}")
    require(boxes.shape[2] in (None, 4), f"a box must be 4 numbers, found {boxes}")


@infer("matrix_nms")
def infer_shared_boxes(boxes: TensorType, scores: TensorType, **_: object) -> tuple[TensorType, ...]:
    """Infer the detections from boxes that all classes share.

    All classes share [images, boxes, 4], and the scores are [images, classes, boxes].
    """
    _check_boxes(boxes, scores)
    expect_rank(scores, 3, "the scores")
    merge_dims(boxes.shape[1], scores.shape[2], "the numbers of boxes and of scores in a class")
    return _result_types(boxes, merge_dims(boxes.shape[0], scores.shape[0], "the batch sizes"))


@infer("multiclass_nms3")
def infer_multiclass_nms3(
    boxes: TensorType, scores: TensorType, rois_num: TensorType | None, **_: object
) -> tuple[TensorType, ...]:
    if scores.rank != 2:
        return infer_shared_boxes(boxes, scores)
    if rois_num is None:
        raise Unsupported("scores of rank 2 need the number of boxes in each image, since a LoD is not read")
    _check_boxes(boxes, scores)
    expect_integer(rois_num, "the numbers of boxes")
    merge_shapes(boxes.shape[:2], scores.shape, "the leading sizes of the boxes and the shape of the scores")
    return _result_types(boxes, rois_num.size)


def suppress_greedily(boxes: Array, scores: Array, attrs: dict[str, Any]) -> Array:
    """Return the boxes of one class that overlap no better box by more than the threshold, best first."""
    threshold, eta = (boxes.dtype.type(attrs[name]) for name in ("nms_threshold", "nms_eta"))
    kept: list[int] = []
    rest = _candidates(scores, attrs)
    worst = np.full(len(rest), -np.inf, boxes.dtype)
    # A class cannot add more than keep_top_k boxes to the result.
    while rest.size and len(kept) != attrs["keep_top_k"]:
        best, rest = rest[0], rest[1:]
        kept.append(best)
        if eta < 1 and threshold > 0.5:
            threshold *= eta
        worst = np.maximum(worst[1:], _overlap(boxes[rest], boxes[best], attrs["normalized"]))
        survives = worst <= threshold
        rest, worst = rest[survives], worst[survives]
    return np.array(kept, np.intp)


def _suppress_image(
    boxes: Array, scores: Array, indices: Array, by_index: bool, attrs: dict[str, Any]
) -> _Detections:
    """Return the detections of one image.

    The arrays start with [classes, boxes]. The result is ordered by class, then by score or by index.
    """
    parts = []
    for label in range(len(scores)):
        if label != attrs["background_label"]:
            kept = suppress_greedily(boxes[label], scores[label], attrs)
            kept = np.sort(kept) if by_index else kept
            parts.append(_detections(label, scores[label, kept], boxes[label, kept], indices[label, kept]))
    found = _joined(parts, scores.dtype)
    return found.take(np.sort(_best_first(found.rows[:, 1].astype(np.float32), attrs["keep_top_k"])))


@kernel("multiclass_nms3")
def multiclass_nms3(boxes: Array, scores: Array, rois_num: Array, **attrs: Any) -> tuple[Array, ...]:
    indices = np.arange(boxes.size // 4).reshape(boxes.shape[:2])
    if scores.ndim == 3:
        boxes = np.broadcast_to(boxes[:, None], (*scores.shape, 4))
        images = list(zip(boxes, scores, np.broadcast_to(indices[:, None], scores.shape), strict=True))
    else:
        check_counts(rois_num.ravel().tolist(), len(scores))
        pieces = (
            np.split(a.swapaxes(0, 1), np.cumsum(rois_num), axis=1)[:-1] for a in (boxes, scores, indices)
        )
        images = list(zip(*pieces, strict=True))
    return _results([_suppress_image(*image, scores.ndim == 2, attrs) for image in images], scores.dtype)


def _decay(boxes: Array, attrs: dict[str, Any]) -> Array:
    """For boxes in order of score, the factor that the better ones put on each score."""
    current_runtime().reserve(8 * boxes.itemsize * len(boxes) ** 2, f"comparing {len(boxes)} boxes")
    is_better = np.tri(len(boxes), k=-1, dtype=bool)
    overlaps = _overlap(boxes[:, None], boxes, attrs["normalized"])
    # fmax and fmin pass over the NaN of two empty boxes, as Paddle's comparisons do.
    worst = np.fmax.reduce(overlaps, axis=1, where=is_better, initial=0)
    if attrs["use_gaussian"]:
        factors = np.exp((worst * worst - overlaps * overlaps) * attrs["gaussian_sigma"])
    else:
        factors = (1 - overlaps) / (1 - worst)
    decay: Array = np.fmin.reduce(factors, axis=1, where=is_better, initial=1)
    return decay


def _decay_image(boxes: Array, scores: Array, first_index: int, attrs: dict[str, Any]) -> _Detections:
    parts = []
    for label in range(len(scores)):
        if label != attrs["background_label"]:
            chosen = _candidates(scores[label], attrs)
            decayed = scores[label, chosen] * _decay(boxes[chosen], attrs)
            every = _detections(label, decayed, boxes[chosen], first_index + chosen)
            parts.append(every.take(decayed > attrs["post_threshold"]))
    found = _joined(parts, scores.dtype)
    return found.take(_best_first(found.rows[:, 1], attrs["keep_top_k"]))


@kernel("matrix_nms")
def matrix_nms(boxes: Array, scores: Array, **attrs: Any) -> tuple[Array, ...]:
    images = [_decay_image(boxes[i], scores[i], i * boxes.shape[1], attrs) for i in range(len(boxes))]
    return _results(images, scores.dtype)


# The regions that a two-stage detector proposes, and their division among the levels of a pyramid.
#
# As with suppression, the boxes do vary with the operands, so these ops have no gradient rule.


@infer("generate_proposals")
def infer_generate_proposals(
    scores: TensorType,
    deltas: TensorType,
    im_shape: TensorType,
    anchors: TensorType,
    variances: TensorType,
    **_: object,
) -> tuple[TensorType, ...]:
    expect_float(scores, "the scores")
    same_dtype(scores, deltas, im_shape, anchors, variances)
    expect_rank(scores, 4, "the scores")
    expect_rank(deltas, 4, "the deltas")
    expect_rank(im_shape, 2, "the image shapes")
    require(im_shape.shape[1] not in (0, 1), f"each image needs a height and a width, found {im_shape}")
    batch = merge_dims(scores.shape[0], deltas.shape[0], "the batch sizes of the scores and the deltas")
    batch = merge_dims(batch, im_shape.shape[0], "the batch sizes of the scores and the image shapes")
    merge_dims(
        product([4, *scores.shape[1:]]), product(deltas.shape[1:]), "four numbers a score and the deltas"
    )
    return scores.with_shape((None, 4)), scores.with_shape((None, 1)), TensorType("int32", (batch,))


def _highest(scores: Array, count: int, order_shows: bool) -> Array:
    """Return the indices of the best scores, as Paddle's unstable sort or selection leaves them."""
    if not 0 < count < len(scores):
        return arranged(scores, True, lambda row: row.sort(len(scores)), slice(None))
    watched = None if order_shows else slice(count)
    return arranged(scores, True, lambda row: row.nth_element(count), watched)[:count]


def _decoded(anchors: Array, deltas: Array, pixel: int) -> Array:
    size = anchors[:, 2:] - anchors[:, :2] + pixel
    centre = deltas[:, :2] * size + (anchors[:, :2] + size / 2)
    half = np.exp(np.minimum(deltas[:, 2:], LARGEST_GROWTH)) * size / 2
    return np.hstack([centre - half, centre + half - pixel])


def _propose(
    scores: Array, deltas: Array, extent: Array, anchors: Array, attrs: dict[str, Any]
) -> tuple[Array, Array]:
    """Return the boxes of one image, whose `extent` is its width and height, with their scores."""
    pixel, threshold = int(attrs["pixel_offset"]), attrs["nms_thresh"]
    best = _highest(scores, attrs["pre_nms_top_n"], order_shows=threshold <= 0)
    boxes = np.maximum(
        np.minimum(_decoded(anchors[best], deltas[best], pixel), np.tile(extent - pixel, 2)), 0
    )
    sizes = boxes[:, 2:] - boxes[:, :2] + pixel
    fits = sizes >= max(attrs["min_size"], 1)
    if pixel:
        fits &= boxes[:, :2] + sizes / 2 <= extent
    boxes, scores = boxes[fits.all(axis=1)], scores[best[fits.all(axis=1)]]
    if not len(boxes):  # an image is never left without a box
        return np.zeros((1, 4), boxes.dtype), np.zeros(1, boxes.dtype)
    if threshold <= 0:
        return boxes, scores
    boxes, scores = boxes[::-1], scores[::-1]  # of equal scores, the last goes first
    settings = {"nms_threshold": threshold, "nms_eta": attrs["eta"], "normalized": not pixel, "nms_top_k": -1}
    limits = {"score_threshold": -np.inf, "keep_top_k": attrs["post_nms_top_n"] or -1}
    kept = suppress_greedily(boxes, scores, settings | limits)
    return boxes[kept], scores[kept]


@kernel("generate_proposals")
def generate_proposals(
    scores: Array, deltas: Array, im_shape: Array, anchors: Array, variances: Array, **attrs: Any
) -> tuple[Array, ...]:
    # Paddle never checks these sizes, and exports programs in which they are wrong.
    needed = math.prod(deltas.shape[1:])
    sizes = f"{anchors.size} and {variances.size}"
    require(
        min(anchors.size, variances.size) >= needed,
        f"the anchors and variances need {needed} numbers, found {sizes}",
    )
    anchors, variances = (x.ravel()[:needed].reshape(-1, 4) for x in (anchors, variances))
    found = [
        _propose(score.ravel(), variances * delta.reshape(-1, 4), shape[1::-1], anchors, attrs)
        for score, delta, shape in zip(
            np.moveaxis(scores, 1, 3), np.moveaxis(deltas, 1, 3), im_shape, strict=True
        )
    ]
    return (
        np.concatenate([anchors[:0], *(boxes for boxes, _ in found)]),
        np.concatenate([anchors[:0, 0], *(kept for _, kept in found)])[:, None],
        np.array([len(boxes) for boxes, _ in found], np.int32),
    )


def _images(counts: Sequence[TensorType | None] | None) -> Dim:
    images = None
    for count in counts or [None]:
        if count is None:
            raise Unsupported(
                "the number of boxes in each image must be an input, or in a legacy program a LoD"
            )
        expect_integer(count, "the numbers of boxes")
        images = merge_dims(images, count.size, "the numbers of images")
    return images


@infer("distribute_fpn_proposals")
def infer_distribute(
    boxes: TensorType,
    counts: TensorType | None,
    *,
    min_level: int,
    max_level: int,
    refer_scale: int,
    **_: object,
) -> tuple[list[TensorType], list[TensorType], TensorType]:
    require(min_level <= max_level, f"min_level {min_level} must not be above max_level {max_level}")
    require(max_level - min_level < 1024, f"levels from {min_level} to {max_level} are too many")
    require(refer_scale > 0, f"refer_scale must be positive, found {refer_scale}")
    levels, per_image = max_level - min_level + 1, TensorType("int32", (_images([counts]),))
    restore = TensorType("int32", (count_boxes(boxes), 1))
    return [boxes.with_shape((None, 4))] * levels, [per_image] * levels, restore


@kernel("distribute_fpn_proposals")
def distribute(
    boxes: Array,
    counts: Array,
    *,
    min_level: int,
    max_level: int,
    pixel_offset: bool,
    refer_scale: int,
    refer_level: int,
    **_: object,
) -> tuple[list[Array], list[Array], Array]:
    images, sizes = owners(counts, len(boxes)), boxes[:, 2:] - boxes[:, :2]
    areas = np.where((sizes < 0).any(axis=1), 0, (sizes + int(pixel_offset)).prod(axis=1))
    levels = np.floor(np.log2(np.sqrt(areas) / refer_scale + 1e-6) + refer_level)
    levels = np.fmin(np.fmax(levels, min_level), max_level)
    members = [np.flatnonzero(levels == level) for level in range(min_level, max_level + 1)]
    return (
        [boxes[rows] for rows in members],
        [np.bincount(images[rows], minlength=counts.size).astype(np.int32) for rows in members],
        np.argsort(np.concatenate(members)).astype(np.int32)[:, None],
    )


@infer("collect_fpn_proposals")
def infer_collect(
    boxes: list[TensorType], scores: list[TensorType], counts: list[TensorType] | None, *, post_nms_topn: int
) -> tuple[TensorType, TensorType]:
    images = _images(counts)
    require(post_nms_topn >= 0, f"the number of boxes to keep must not be negative, found {post_nms_topn}")
    require(
        len(boxes) == len(scores) == len(counts or ()), "each level needs boxes, scores and their numbers"
    )
    same_dtype(*boxes, *scores)
    for level, score in zip(boxes, scores, strict=True):
        merge_dims(count_boxes(level), score.size, "the numbers of boxes and of scores in a level")
    return boxes[0].with_shape((None, 4)), TensorType("int32", (images,))


@kernel("collect_fpn_proposals")
def collect(
    boxes: list[Array], scores: list[Array], counts: list[Array], *, post_nms_topn: int
) -> tuple[Array, Array]:
    images = np.concatenate([owners(count, len(level)) for count, level in zip(counts, boxes, strict=True)])
    # Of equal scores, the last goes first.
    best = np.argsort(np.concatenate(scores, axis=None), kind="stable")[::-1][:post_nms_topn]
    best = best[np.argsort(images[best], kind="stable")]
    return np.concatenate(boxes)[best], np.bincount(images[best], minlength=counts[0].size).astype(np.int32)


# Pooling each region of an image to one size. The bins have whole pixels, so boxes get no gradient.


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
    """Return the row, the column and the pixels of each bin that has any, from the edges along both axes."""
    spans = []
    for edge, size in zip(edges, sizes, strict=True):
        starts, ends = (np.clip(e, 0, size).astype(int) for e in (np.floor(edge[:-1]), np.ceil(edge[1:])))
        spans.append([(i, slice(a, b)) for i, (a, b) in enumerate(zip(starts, ends, strict=True)) if a < b])
    return ((row, column, rows, columns) for row, rows in spans[0] for column, columns in spans[1])


@kernel("roi_pool")
def roi_pool(
    x: Array,
    boxes: Array,
    boxes_num: Array,
    *,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    **_: object,
) -> tuple[Array, Array]:
    counts = pooled_height, pooled_width
    corners = _rounded(boxes * spatial_scale).astype(np.float64)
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
def roi_pool_grad(g: Term, out: list[Term], x: Term, boxes: Term, boxes_num: Term, **_: object) -> Gradients:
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
def psroi_pool(
    x: Array,
    boxes: Array,
    boxes_num: Array,
    *,
    output_channels: int,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    **_: object,
) -> Array:
    counts, corners = (pooled_height, pooled_width), _rounded(boxes)
    starts, ends = (
        corners[:, 1::-1] * spatial_scale,
        (corners[:, :1:-1] + 1) * spatial_scale,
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
    """Return the [boxes, bins, size] weight of each pixel along one axis in each bin's mean."""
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
