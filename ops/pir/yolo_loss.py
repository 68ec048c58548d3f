"""The training loss of YOLOv3. A box is its centre and its size, as shares of the image."""

from typing import Any, NamedTuple

from pirtool.ops.core.algebra import as_tensor, cast, dim, dims, ones_like, select, size_product
from pirtool.ops.core.errors import require
from pirtool.ops.core.registry import composite, infer
from pirtool.ops.core.shapes import expect_float, expect_integer, expect_rank, merge_shapes, same_dtype
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import TensorType
from pirtool.ops.numerics.pieces import looked_up, part
from pirtool.ops.numerics.sampling_terms import count_to, lattice, size_vector

_SMALLEST_BOX, _SMALLEST_SCORE, _MOST_SMOOTHING = 1e-6, 1e-5, 1 / 40


class _Boxes(NamedTuple):
    centre: Term
    size: Term


@infer("yolo_loss")
def infer_yolo_loss(
    x: TensorType, boxes: TensorType, labels: TensorType, scores: TensorType | None, **attrs: Any
) -> tuple[TensorType, ...]:
    anchors, used, classes = attrs["anchors"], attrs["anchor_mask"], attrs["class_num"]
    expect_rank(x, 4)
    expect_float(x)
    expect_integer(labels, "the labels")
    same_dtype(x, boxes, scores)
    require(anchors and len(anchors) % 2 == 0, f"anchors must hold pairs of sizes, found {anchors}")
    require(
        used and all(0 <= i < len(anchors) // 2 for i in used), f"anchor_mask must pick anchors, found {used}"
    )
    require(classes > 0, f"class_num must be positive, found {classes}")
    channels = len(used) * (classes + 5)
    require(x.shape[1] in (None, channels), f"these anchors and classes need {channels} channels, found {x}")
    each = merge_shapes(
        boxes.shape, (x.shape[0], None, 4), "the shape of the boxes and that of a list an image"
    )[:2]
    for other in (labels, scores or labels):
        each = merge_shapes(each, other.shape, "the numbers of boxes and of their labels or scores")
    return x.with_shape(each[:1]), x.with_shape((each[0], len(used), *x.shape[2:])), TensorType("int32", each)


def _area(size: Term) -> Term:
    return pd.squeeze(part(size, -1, 0, 1) * part(size, -1, 1, 2), [size.rank - 1])


def _overlap(shared: Term, a: Term, b: Term) -> Term:
    """Intersection over union, from the size of the shared part and those of both boxes."""
    return _area(shared) / (_area(a) + _area(b) - _area(shared))


def _best_overlap(predicted: _Boxes, true: _Boxes, is_real: Term) -> Term:
    a, b = (_Boxes(*(pd.unsqueeze(x, [axis]) for x in boxes)) for boxes, axis in ((predicted, 2), (true, 1)))
    high = pd.minimum(a.centre + a.size * 0.5, b.centre + b.size * 0.5)
    shared = pd.relu(high - pd.maximum(a.centre - a.size * 0.5, b.centre - b.size * 0.5))
    return pd.max(_overlap(shared, a.size, b.size) * pd.unsqueeze(cast(is_real, shared.dtype), [1]), [2])


def _cross_entropy(logits: Term, targets: Term) -> Term:
    return -pd.logsigmoid(-logits) - logits * targets


def _predicted_boxes(rows: Term, x: Term, anchors: Term, stretch: float) -> _Boxes:
    """`rows` is [images, anchors, cells, entries]."""
    _, _, height, width = dims(x)
    shift = pd.sigmoid(part(rows, 3, 0, 2)) * stretch + (1 - stretch) / 2
    centre = (shift + lattice(height, width, [1, 1], x.dtype)) / as_tensor(height, x.dtype)
    size = pd.exp(part(rows, 3, 2, 4)) * pd.unsqueeze(anchors, [1])
    return _Boxes(*(pd.flatten(term, start_axis=1, stop_axis=2) for term in (centre, size)))


def _box_losses(
    rows: Term, offset: Term, size: Term, anchor: Term, labels: Term, *, class_num: int, **attrs: Any
) -> Term:
    """The loss of the prediction that answers for each true box, apart from its objectness."""
    placing = _cross_entropy(part(rows, 2, 0, 2), offset) + pd.abs(
        pd.log(size / anchor) - part(rows, 2, 2, 4)
    )
    smoothing = min(1 / class_num, _MOST_SMOOTHING) if attrs["use_label_smooth"] else 0.0
    is_class = cast(pd.equal(pd.unsqueeze(labels, [2]), count_to(class_num, labels.dtype)), rows.dtype)
    naming = _cross_entropy(part(rows, 2, 5, 5 + class_num), is_class * (1 - 2 * smoothing) + smoothing)
    return pd.sum(placing, [2]) * (2 - _area(size)) + pd.sum(naming, [2])


@composite("yolo_loss")
def yolo_loss(x: Term, boxes: Term, labels: Term, scores: Term | None, **attrs: Any) -> tuple[Term, ...]:
    (batch, _, height, width), used, entries = dims(x), attrs["anchor_mask"], attrs["class_num"] + 5
    cells, count, grid = size_product([height, width]), len(attrs["anchors"]) // 2, as_tensor(height, x.dtype)
    anchors = pd.reshape(size_vector(attrs["anchors"], x.dtype), [count, 2]) / (
        grid * attrs["downsample_ratio"]
    )
    rows = pd.transpose(pd.reshape(x, [batch, len(used), entries, cells]), perm=[0, 1, 3, 2])
    predicted = _predicted_boxes(
        rows, x, pd.gather(anchors, size_vector(used, "int64"), 0), attrs["scale_x_y"]
    )
    rows = pd.flatten(rows, start_axis=1, stop_axis=2)

    # Boxes of no size pad the list. They get a size that does no harm, and weigh nothing.
    has_size = pd.greater_equal(part(boxes, 2, 2, 4), _SMALLEST_BOX)
    true, is_real = (
        _Boxes(part(boxes, 2, 0, 2), select(has_size, part(boxes, 2, 2, 4), 1.0)),
        pd.all(has_size, axis=[2]),
    )
    each = pd.unsqueeze(true.size, [2])
    anchor = pd.argmax(_overlap(pd.minimum(each, anchors), each, anchors), 2)
    slots = size_vector([used.index(i) if i in used else -1 for i in range(count)], "int64")
    slot = select(is_real, looked_up(slots, anchor), -1)
    is_matched = pd.greater_equal(slot, 0)
    cell = cast(true.centre * size_vector([width, height], x.dtype), "int64")
    place = select(is_matched, slot * cells + pd.sum(cell * size_vector([1, width], "int64"), [2]), 0)

    scores = scores or ones_like(cast(labels, x.dtype))
    first_rows = pd.unsqueeze(count_to(batch, "int64") * dim(rows, 1), [1])
    chosen = looked_up(pd.flatten(rows, start_axis=0, stop_axis=1), first_rows + place)
    offset = true.centre * grid - cast(cell, x.dtype)
    losses = _box_losses(chosen, offset, true.size, looked_up(anchors, anchor), labels, **attrs)

    is_ignored = pd.greater_than(_best_overlap(predicted, true, is_real), attrs["ignore_thresh"])
    objectness = _objectness(is_ignored, select(is_matched, place, -1), scores)
    loss = pd.sum(select(is_matched, losses * scores, 0.0), [1]) + _objectness_loss(rows, objectness)
    return loss, pd.reshape(objectness, [batch, len(used), height, width]), cast(slot, "int32")


def _objectness(is_ignored: Term, place: Term, scores: Term) -> Term:
    """For each prediction, the score of its true box, or else -1 if it is ignored and 0 if it is not."""
    marks = -cast(is_ignored, scores.dtype)
    with_spare = pd.concat([part(marks, 1, 0, 1), marks], 1)  # the place -1 writes to the spare
    return part(pd.put_along_axis(with_spare, place + 1, scores, axis=1), 1, 1, 2**31 - 1)


def _objectness_loss(rows: Term, objectness: Term) -> Term:
    logits = pd.squeeze(part(rows, 2, 4, 5), [2])
    background = select(pd.greater_than(objectness, -0.5), pd.logsigmoid(-logits), 0.0)
    is_object = pd.greater_than(objectness, _SMALLEST_SCORE)
    return -pd.sum(select(is_object, pd.logsigmoid(logits) * objectness, background), [1])
