"""Non-maximum suppression: dropping the boxes that overlap better ones.

A detection is a row of (class, score, left, top, right, bottom). Those rows do vary with the
operands, so the ops that return them are left without a gradient rule rather than given zero.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import infer, kernel, no_gradient
from pirtool.ops.core.runtime import current_runtime
from pirtool.ops.core.shapes import (
    expect_float,
    expect_integer,
    expect_rank,
    merge_dims,
    merge_shapes,
    same_dtype,
)
from pirtool.ops.core.types import Array, Dim, TensorType
from pirtool.ops.pir.sampling import check_counts


class _Detections(NamedTuple):
    rows: Array
    indices: Array
    """Where each row's box is in the flattened operand."""

    def take(self, order: Array) -> "_Detections":
        return _Detections(self.rows[order], self.indices[order])


def _detections(label: int, scores: Array, boxes: Array, indices: Array) -> _Detections:
    return _Detections(np.column_stack([np.full_like(scores, label), scores, boxes]), indices)


def _joined(parts: Sequence[_Detections], dtype: Any) -> _Detections:
    return _Detections(
        np.concatenate([np.empty((0, 6), dtype), *(part.rows for part in parts)]),
        np.concatenate([np.empty(0, np.intp), *(part.indices for part in parts)]),
    )


def _results(images: Sequence[_Detections], dtype: Any) -> tuple[Array, Array, Array]:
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
    """Intersection over union. A box in pixels includes its last one; an inverted box is empty."""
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
def infer_shared_boxes(boxes: TensorType, scores: TensorType, **_: Any) -> tuple[TensorType, ...]:
    """All classes share [images, boxes, 4], and the scores are [images, classes, boxes]."""
    _check_boxes(boxes, scores)
    expect_rank(scores, 3, "the scores")
    merge_dims(boxes.shape[1], scores.shape[2], "the numbers of boxes and of scores in a class")
    return _result_types(boxes, merge_dims(boxes.shape[0], scores.shape[0], "the batch sizes"))


@infer("multiclass_nms3")
def infer_multiclass_nms3(
    boxes: TensorType, scores: TensorType, rois_num: TensorType | None, **_: Any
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
    """The boxes of one class that overlap no better box by more than the threshold, best first."""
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
    """The arrays start with [classes, boxes]. The result is ordered by class, then by score or by index."""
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
