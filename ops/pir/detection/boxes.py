"""Making and decoding the boxes of a detector. A box is (left, top, right, bottom)."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, TensorType, product, to_float32
from pirtool.ops.definitions.registry import composite, infer, kernel, no_gradient
from pirtool.ops.formulas.sampling_terms import count_to, lattice, numbers, size_vector
from pirtool.ops.notation.algebra import (
    as_tensor,
    cast,
    dim,
    dims,
    ones_like,
    select,
    size_product,
    zeros_like,
)
from pirtool.ops.notation.pieces import looked_up, part
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.ops.symbols.shapes import (
    expect_choice,
    expect_float,
    expect_integer,
    expect_rank,
    merge_dims,
    merge_shapes,
    same_dtype,
)

_SAME_RATIO = 1e-6


def _all_ratios(aspect_ratios: list[float], flip: bool) -> list[float]:
    ratios = [1.0]
    for ratio in aspect_ratios:
        if all(abs(ratio - other) >= _SAME_RATIO for other in ratios):
            ratios += [ratio, to_float32(1 / ratio)] if flip else [ratio]
    return ratios


def _prior_sizes(
    min_sizes: list[float],
    max_sizes: list[float],
    *,
    aspect_ratios: list[float],
    flip: bool,
    min_max_aspect_ratios_order: bool,
    **_: object,
) -> list[tuple[float, float]]:
    """Return the width and height of each box at one position."""
    roots = list(map(math.sqrt, _all_ratios(aspect_ratios, flip)))
    sizes = []
    for index, smallest in enumerate(min_sizes):
        boxes = [(smallest * root, smallest / root) for root in roots]
        if max_sizes:
            side = math.sqrt(smallest * max_sizes[index])
            boxes.insert(1 if min_max_aspect_ratios_order else len(boxes), (side, side))
        sizes += boxes
    return sizes


@infer("prior_box")
def infer_prior_box(input: TensorType, image: TensorType, **attrs: Any) -> tuple[TensorType, TensorType]:
    expect_rank(input, 4, "the input")
    expect_rank(image, 4, "the image")
    expect_float(input, "the input")
    for name in ("min_sizes", "max_sizes", "aspect_ratios"):
        require(all(value > 0 for value in attrs[name]), f"{name} must be positive, found {attrs[name]}")
    count, found = len(attrs["min_sizes"]), attrs["max_sizes"]
    require(count, "min_sizes must not be empty")
    require(len(found) in (0, count), f"max_sizes must be empty or hold {count} sizes, found {found}")
    require(len(attrs["variances"]) == 4, f"variances must hold 4 numbers, found {attrs['variances']}")
    boxes = input.with_shape((*input.shape[2:], len(_prior_sizes(**attrs)), 4))
    return boxes, boxes


@kernel("prior_box")
def prior_box(input: Array, image: Array, **attrs: Any) -> tuple[Array, Array]:
    cells, extent = np.array(input.shape[:1:-1]), np.array(image.shape[:1:-1])
    steps = [attrs["step_w"], attrs["step_h"]] if attrs["step_w"] and attrs["step_h"] else extent / cells
    corner = np.stack(np.meshgrid(*map(np.arange, cells)), axis=-1)
    centres = ((corner + attrs["offset"]) * steps)[:, :, None]
    halves = np.array(_prior_sizes(**attrs)) / 2
    boxes = np.concatenate([(centres - halves) / extent, (centres + halves) / extent], axis=-1)
    boxes = np.clip(boxes, 0, 1) if attrs["clip"] else boxes
    return boxes.astype(input.dtype), np.full(boxes.shape, attrs["variances"], input.dtype)


no_gradient("prior_box")  # it reads only the shapes of its operands


def _part(x: Term, axis: int, start: int, end: int) -> Term:
    return pd.slice(x, [start], [end], axes=[axis], infer_flags=[1])


def _pairs(x: Term) -> tuple[Term, Term]:
    """Return the first two and the second two entries of the last axis."""
    return _part(x, x.rank - 1, 0, 2), _part(x, x.rank - 1, 2, 4)


@infer("box_coder")
def infer_box_coder(
    prior: TensorType,
    variances: TensorType | None,
    target: TensorType,
    *,
    variance: list[float],
    code_type: str,
    axis: int,
    **_: object,
) -> TensorType:
    expect_choice(code_type, ("encode_center_size", "decode_center_size"), "code_type")
    expect_float(target, "the target box")
    same_dtype(prior, variances, target)
    shape = merge_shapes(prior.shape, (None, 4), "the shape of the prior boxes and that of a list of corners")
    if variances is not None:
        require(not variance, "the variances must be an input or an attribute, found both")
        shape = merge_shapes(shape, variances.shape, "the shapes of the prior boxes and their variances")
    require(len(variance) in (0, 4), f"variance must be empty or hold 4 numbers, found {variance}")
    is_encoding = code_type == "encode_center_size"
    expect_rank(target, 2 if is_encoding else 3, "the target box")
    require(target.shape[-1] in (None, 4), f"the target box must end in 4 numbers, found {target}")
    if is_encoding:
        return target.with_shape((target.shape[0], *shape))
    expect_choice(axis, (0, 1), "axis")
    sizes, shared = list(target.shape[:2]), 1 - axis
    sizes[shared] = merge_dims(sizes[shared], shape[0], "the numbers of target boxes and prior boxes")
    return target.with_shape((*sizes, 4))


@composite("box_coder")
def box_coder(
    prior: Term,
    variances: Term | None,
    target: Term,
    *,
    variance: list[float],
    code_type: str,
    box_normalized: bool,
    axis: int,
    **_: object,
) -> Term:
    is_encoding = code_type == "encode_center_size"
    pixel = 0 if box_normalized else 1  # a box in pixels includes its last one
    if not is_encoding and axis == 1:
        prior, variances = pd.unsqueeze(prior, [1]), variances and pd.unsqueeze(variances, [1])
    if variance:
        variances = pd.assign_value(shape=[4], dtype=target.dtype, values=variance)
    start, end = _pairs(prior)
    size = end - start + pixel
    centre = start + size * 0.5
    if is_encoding:
        low, high = _pairs(pd.unsqueeze(target, [1]))
        growth = pd.log(pd.abs((high - low + pixel) / size))
        codes = pd.concat([((low + high) * 0.5 - centre) / size, growth], 2)
        return codes if variances is None else codes / variances
    shift, growth = _pairs(target if variances is None else target * variances)
    moved, half = shift * size + centre, pd.exp(growth) * size * 0.5
    return pd.concat([moved - half, moved + half - pixel], 2)


@infer("yolo_box")
def infer_yolo_box(
    x: TensorType, img_size: TensorType, *, anchors: list[int], class_num: int, iou_aware: bool, **_: object
) -> tuple[TensorType, TensorType]:
    expect_rank(x, 4)
    expect_float(x)
    expect_integer(img_size, "img_size")
    require(anchors and len(anchors) % 2 == 0, f"anchors must hold pairs of sizes, found {anchors}")
    require(class_num > 0, f"class_num must be positive, found {class_num}")
    count = len(anchors) // 2
    channels = count * (class_num + 5 + iou_aware)
    require(x.shape[1] in (None, channels), f"these anchors and classes need {channels} channels, found {x}")
    batch = merge_shapes(
        img_size.shape, (x.shape[0], 2), "the shape of img_size and that of a size an image"
    )[0]
    boxes = product([count, *x.shape[2:]])
    return x.with_shape((batch, boxes, 4)), x.with_shape((batch, boxes, class_num))


def _cell_corners(height: Size, width: Size, dtype: str) -> Term:
    """Return the column and row of each cell, as [cells, 2]."""
    cell = pd.arange(0, size_product([height, width]), 1, dtype="int64")
    row = cell // width
    return cast(pd.stack([cell - row * width, row], axis=1), dtype)


def _where_kept(kept: Term, x: Term, shape: Sequence[Size]) -> Term:
    return pd.reshape(select(pd.expand(kept, dims(x)), x, 0.0), shape)


@composite("yolo_box")
def yolo_box(
    x: Term, img_size: Term, *, anchors: list[int], class_num: int, **attrs: Any
) -> tuple[Term, Term]:
    batch, _, height, width = dims(x)
    count, cells, entries = len(anchors) // 2, size_product([height, width]), class_num + 5
    first = count if attrs["iou_aware"] else 0
    grouped = pd.reshape(_part(x, 1, first, first + count * entries), [batch, count, entries, cells])
    predictions = pd.transpose(grouped, perm=[0, 1, 3, 2])
    confidence = pd.sigmoid(_part(predictions, 3, 4, 5))
    if attrs["iou_aware"]:
        overlap = pd.sigmoid(pd.reshape(_part(x, 1, 0, count), [batch, count, cells, 1]))
        factor = attrs["iou_aware_factor"]
        confidence = pd.pow(confidence, y=1 - factor) * pd.pow(overlap, y=factor)
    image = pd.unsqueeze(cast(pd.flip(img_size, axis=[1]), x.dtype), [1, 2])
    cell = image / pd.stack([as_tensor(width, x.dtype), as_tensor(height, x.dtype)], axis=0)
    shift, growth = _pairs(predictions)
    stretch = attrs["scale_x_y"]
    centre = (pd.sigmoid(shift) * stretch + (1 - stretch) / 2 + _cell_corners(height, width, x.dtype)) * cell
    sizes = pd.assign_value(shape=[count, 1, 2], dtype=x.dtype, values=anchors)
    half = pd.exp(growth) * (sizes * cell / (2 * attrs["downsample_ratio"]))
    low, high = centre - half, centre + half
    if attrs["clip_bbox"]:
        low, high = pd.relu(low), pd.minimum(high, image - 1)
    kept = pd.logical_not(pd.less_than(confidence, attrs["conf_thresh"]))
    scores = pd.sigmoid(_part(predictions, 3, 5, entries)) * confidence
    boxes = size_product([count, cells])
    return (
        _where_kept(kept, pd.concat([low, high], 3), [batch, boxes, 4]),
        _where_kept(kept, scores, [batch, boxes, class_num]),
    )


# The fixed boxes that the detectors of Paddle 1.x lay over a feature map.


def around_cells(x: Term, steps: Sequence[float], first: Sequence[float], corners: Sequence[float]) -> Term:
    """Return [height, width, boxes, 4]. `steps` and `first` place the centres, across and then down."""
    boxes = pd.reshape(numbers(corners, x.dtype), [-1, 4])
    for axis, step, start, moves in zip((3, 2), steps, first, ([1, 0, 1, 0], [0, 1, 0, 1]), strict=True):
        centres = cast(pd.arange(0, dim(x, axis), 1, dtype="int64"), x.dtype) * step + start
        boxes = pd.reshape(centres, [-1, *[1] * boxes.rank]) * numbers(moves, x.dtype) + boxes
    return boxes


@composite("anchor_generator")
def anchor_generator(
    x: Term,
    *,
    anchor_sizes: list[float],
    aspect_ratios: list[float],
    variances: list[float],
    stride: list[float],
    offset: float,
) -> tuple[Term, Term]:
    expect_rank(x.tensor_type, 4, "the input")
    expect_float(x.tensor_type, "the input")
    require(len(variances) == 4, f"expected 4 variances, found {variances}")
    require(len(stride) == 2 and min(stride) > 0, f"expected 2 positive strides, found {stride}")
    require(anchor_sizes and min(aspect_ratios, default=0) > 0, "expected sizes, and positive aspect ratios")
    corners = []
    for ratio in aspect_ratios:
        width = math.floor(to_float32(math.sqrt(to_float32(stride[0] * stride[1] / ratio))) + 0.5)
        sides = width, math.floor(to_float32(width * ratio) + 0.5)
        for size in anchor_sizes:
            right, down = ((size / step * side - 1) / 2 for step, side in zip(stride, sides, strict=True))
            corners += [-right, -down, right, down]
    anchors = around_cells(x, stride, [offset * (step - 1) for step in stride], corners)
    return anchors, pd.add(zeros_like(anchors), numbers(variances, x.dtype))


no_gradient("anchor_generator")


# The training loss of YOLOv3. A box is its centre and its size, as shares of the image.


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
    """Return intersection over union, from the size of the shared part and those of both boxes."""
    return _area(shared) / (_area(a) + _area(b) - _area(shared))


def _best_overlap(predicted: _Boxes, true: _Boxes, is_real: Term) -> Term:
    a, b = (_Boxes(*(pd.unsqueeze(x, [axis]) for x in boxes)) for boxes, axis in ((predicted, 2), (true, 1)))
    high = pd.minimum(a.centre + a.size * 0.5, b.centre + b.size * 0.5)
    shared = pd.relu(high - pd.maximum(a.centre - a.size * 0.5, b.centre - b.size * 0.5))
    return pd.max(_overlap(shared, a.size, b.size) * pd.unsqueeze(cast(is_real, shared.dtype), [1]), [2])


def _cross_entropy(logits: Term, targets: Term) -> Term:
    return -pd.logsigmoid(-logits) - logits * targets


def _predicted_boxes(rows: Term, x: Term, anchors: Term, stretch: float) -> _Boxes:
    """Decode the boxes that the network predicts. `rows` is [images, anchors, cells, entries]."""
    _, _, height, width = dims(x)
    shift = pd.sigmoid(part(rows, 3, 0, 2)) * stretch + (1 - stretch) / 2
    centre = (shift + lattice(height, width, [1, 1], x.dtype)) / as_tensor(height, x.dtype)
    size = pd.exp(part(rows, 3, 2, 4)) * pd.unsqueeze(anchors, [1])
    return _Boxes(*(pd.flatten(term, start_axis=1, stop_axis=2) for term in (centre, size)))


def _box_losses(
    rows: Term,
    offset: Term,
    size: Term,
    anchor: Term,
    labels: Term,
    *,
    class_num: int,
    use_label_smooth: bool,
    **_: object,
) -> Term:
    """Return the loss of the prediction that answers for each true box, apart from its objectness."""
    placing = _cross_entropy(part(rows, 2, 0, 2), offset) + pd.abs(
        pd.log(size / anchor) - part(rows, 2, 2, 4)
    )
    smoothing = min(1 / class_num, _MOST_SMOOTHING) if use_label_smooth else 0.0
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
