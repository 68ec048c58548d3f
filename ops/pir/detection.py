"""Making and decoding the boxes of a detector. A box is (left, top, right, bottom)."""

import math
from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.algebra import as_tensor, cast, dims, select, size_product
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, infer, kernel, no_gradient
from pirtool.ops.core.shapes import (
    expect_choice,
    expect_float,
    expect_integer,
    expect_rank,
    merge_dims,
    merge_shapes,
    same_dtype,
)
from pirtool.ops.core.terms import Size, Term, pd
from pirtool.ops.core.types import Array, TensorType, product, to_float32

_SAME_RATIO = 1e-6


def _all_ratios(aspect_ratios: list[float], flip: bool) -> list[float]:
    ratios = [1.0]
    for ratio in aspect_ratios:
        if all(abs(ratio - other) >= _SAME_RATIO for other in ratios):
            ratios += [ratio, to_float32(1 / ratio)] if flip else [ratio]
    return ratios


def _prior_sizes(min_sizes: list[float], max_sizes: list[float], **attrs: Any) -> list[tuple[float, float]]:
    """The width and height of each box at one position."""
    roots = list(map(math.sqrt, _all_ratios(attrs["aspect_ratios"], attrs["flip"])))
    sizes = []
    for index, smallest in enumerate(min_sizes):
        boxes = [(smallest * root, smallest / root) for root in roots]
        if max_sizes:
            side = math.sqrt(smallest * max_sizes[index])
            boxes.insert(1 if attrs["min_max_aspect_ratios_order"] else len(boxes), (side, side))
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
    """The first two and the second two entries of the last axis."""
    return _part(x, x.rank - 1, 0, 2), _part(x, x.rank - 1, 2, 4)


@infer("box_coder")
def infer_box_coder(
    prior: TensorType,
    variances: TensorType | None,
    target: TensorType,
    *,
    variance: list[float],
    **attrs: Any,
) -> TensorType:
    expect_choice(attrs["code_type"], ("encode_center_size", "decode_center_size"), "code_type")
    expect_float(target, "the target box")
    same_dtype(prior, variances, target)
    shape = merge_shapes(prior.shape, (None, 4), "the shape of the prior boxes and that of a list of corners")
    if variances is not None:
        require(not variance, "the variances must be an input or an attribute, found both")
        shape = merge_shapes(shape, variances.shape, "the shapes of the prior boxes and their variances")
    require(len(variance) in (0, 4), f"variance must be empty or hold 4 numbers, found {variance}")
    is_encoding = attrs["code_type"] == "encode_center_size"
    expect_rank(target, 2 if is_encoding else 3, "the target box")
    require(target.shape[-1] in (None, 4), f"the target box must end in 4 numbers, found {target}")
    if is_encoding:
        return target.with_shape((target.shape[0], *shape))
    expect_choice(attrs["axis"], (0, 1), "axis")
    sizes, shared = list(target.shape[:2]), 1 - attrs["axis"]
    sizes[shared] = merge_dims(sizes[shared], shape[0], "the numbers of target boxes and prior boxes")
    return target.with_shape((*sizes, 4))


@composite("box_coder")
def box_coder(
    prior: Term, variances: Term | None, target: Term, *, variance: list[float], **attrs: Any
) -> Term:
    is_encoding = attrs["code_type"] == "encode_center_size"
    pixel = 0 if attrs["box_normalized"] else 1  # a box in pixels includes its last one
    if not is_encoding and attrs["axis"] == 1:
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
    x: TensorType, img_size: TensorType, *, anchors: list[int], class_num: int, **attrs: Any
) -> tuple[TensorType, TensorType]:
    expect_rank(x, 4)
    expect_float(x)
    expect_integer(img_size, "img_size")
    require(anchors and len(anchors) % 2 == 0, f"anchors must hold pairs of sizes, found {anchors}")
    require(class_num > 0, f"class_num must be positive, found {class_num}")
    count = len(anchors) // 2
    channels = count * (class_num + 5 + attrs["iou_aware"])
    require(x.shape[1] in (None, channels), f"these anchors and classes need {channels} channels, found {x}")
    batch = merge_shapes(
        img_size.shape, (x.shape[0], 2), "the shape of img_size and that of a size an image"
    )[0]
    boxes = product([count, *x.shape[2:]])
    return x.with_shape((batch, boxes, 4)), x.with_shape((batch, boxes, class_num))


def _cell_corners(height: Size, width: Size, dtype: str) -> Term:
    """The column and row of each cell, as [cells, 2]."""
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
