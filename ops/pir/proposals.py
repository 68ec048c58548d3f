"""The regions that a two-stage detector proposes, and their division among the levels of a pyramid.

As with suppression, the boxes do vary with the operands, so these ops have no gradient rule.
"""

import math
from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import infer, kernel
from pirtool.ops.core.shapes import expect_float, expect_integer, expect_rank, merge_dims, same_dtype
from pirtool.ops.core.types import Array, Dim, TensorType, product
from pirtool.ops.numerics.regions import LARGEST_GROWTH, count_boxes, owners
from pirtool.ops.numerics.tie_order import arranged
from pirtool.ops.pir.suppression import suppress_greedily


@infer("generate_proposals")
def infer_generate_proposals(
    scores: TensorType,
    deltas: TensorType,
    im_shape: TensorType,
    anchors: TensorType,
    variances: TensorType,
    **_: Any,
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
    """The indices of the best scores, as Paddle's unstable sort or selection leaves them."""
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
    """The boxes of one image, whose `extent` is its width and height, with their scores."""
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
    boxes: TensorType, counts: TensorType | None, *, min_level: int, max_level: int, **attrs: Any
) -> tuple[list[TensorType], list[TensorType], TensorType]:
    require(min_level <= max_level, f"min_level {min_level} must not be above max_level {max_level}")
    require(max_level - min_level < 1024, f"levels from {min_level} to {max_level} are too many")
    require(attrs["refer_scale"] > 0, f"refer_scale must be positive, found {attrs['refer_scale']}")
    levels, per_image = max_level - min_level + 1, TensorType("int32", (_images([counts]),))
    restore = TensorType("int32", (count_boxes(boxes), 1))
    return [boxes.with_shape((None, 4))] * levels, [per_image] * levels, restore


@kernel("distribute_fpn_proposals")
def distribute(
    boxes: Array, counts: Array, *, min_level: int, max_level: int, **attrs: Any
) -> tuple[list[Array], list[Array], Array]:
    images, sizes = owners(counts, len(boxes)), boxes[:, 2:] - boxes[:, :2]
    areas = np.where((sizes < 0).any(axis=1), 0, (sizes + int(attrs["pixel_offset"])).prod(axis=1))
    levels = np.floor(np.log2(np.sqrt(areas) / attrs["refer_scale"] + 1e-6) + attrs["refer_level"])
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
