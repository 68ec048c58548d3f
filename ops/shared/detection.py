"""Box ops of Paddle 1.x detectors, in ordinary ops."""

import itertools
import math

from pirtool.ops.core.errors import require
from pirtool.ops.formulas.sampling_terms import numbers
from pirtool.ops.notation.algebra import as_tensor, cast, constant, dim, dims, ones_like, select, zeros_like
from pirtool.ops.notation.legacy_rules import LegacyView, shared_formula
from pirtool.ops.notation.pieces import part, positions
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.pir.detection.proposals import LARGEST_GROWTH
from pirtool.ops.running.legacy_attrs import attrs_of
from pirtool.ops.running.loops import item
from pirtool.ops.symbols.shapes import expect_rank, merge_shapes


def _dense_boxes(sizes: list[float], ratios: list[float], densities: list[int], dtype: str) -> list[Term]:
    """For each box of a cell: its density, its place across and down among those, and its half sizes."""
    require(len(sizes) == len(densities), "fixed_sizes and densities must be equally long")
    require(
        min([*sizes, *ratios, *densities], default=0) > 0 and ratios,
        "sizes, ratios and densities must be positive",
    )
    rows = [
        (density, across, down, size * math.sqrt(ratio) / 2, size / math.sqrt(ratio) / 2)
        for size, density in zip(sizes, densities, strict=True)
        for ratio in ratios
        for down, across in itertools.product(range(density), repeat=2)
    ]
    return [numbers(column, dtype) for column in zip(*rows, strict=True)]


@shared_formula("density_prior_box")
def density_prior_box(op: LegacyView) -> dict[str, Term]:
    """Return boxes spread evenly over each cell in whole pixels, and their variances."""
    x, image = op.input("Input"), op.input("Image")
    attrs = attrs_of(
        op, "variances clip flatten_to_2d step_w step_h offset fixed_sizes fixed_ratios densities"
    )
    expect_rank(x.tensor_type, 4, "Input")
    expect_rank(image.tensor_type, 4, "Image")
    require(len(attrs["variances"]) == 4, f"variances must hold 4 numbers, found {attrs['variances']}")
    density, *columns = _dense_boxes(attrs["fixed_sizes"], attrs["fixed_ratios"], attrs["densities"], x.dtype)
    extents = [as_tensor(dim(image, axis), x.dtype) for axis in (3, 2)]
    steps = [as_tensor(attrs[name], x.dtype) for name in ("step_w", "step_h")]
    if not attrs["step_w"] or not attrs["step_h"]:
        steps = [
            extent / as_tensor(dim(x, axis), x.dtype) for extent, axis in zip(extents, (3, 2), strict=True)
        ]
    span = pd.floor((steps[0] + steps[1]) * 0.5)
    gap = pd.floor(span / density)
    lows, highs = [], []
    for side, (axis, shape) in enumerate(((3, [1, -1, 1]), (2, [-1, 1, 1]))):
        cells = pd.reshape(positions(dim(x, axis), x.dtype) + attrs["offset"], shape) * steps[side]
        centres = cells + (gap * (columns[side] + 0.5) - span * 0.5)
        lows.append(pd.maximum((centres - columns[side + 2]) / extents[side], 0.0))
        highs.append(pd.minimum((centres + columns[side + 2]) / extents[side], 1.0))
    blank = zeros_like(lows[0]) + zeros_like(lows[1])
    boxes = pd.stack([corner + blank for corner in lows + highs], axis=3)
    boxes = pd.clip(boxes, 0.0, 1.0) if attrs["clip"] else boxes
    boxes = pd.reshape(boxes, [-1, 4]) if attrs["flatten_to_2d"] else boxes
    return {"Boxes": boxes, "Variances": zeros_like(boxes) + numbers(attrs["variances"], x.dtype)}


def _corners(boxes: Term, name: str) -> tuple[Term, Term]:
    require(
        boxes.rank >= 2 and boxes.shape[-1] in (4, None), f"{name} must have rows of 4, found {boxes.type}"
    )
    return part(boxes, boxes.rank - 1, 0, 2), part(boxes, boxes.rank - 1, 2, 4)


@shared_formula("iou_similarity")
def iou_similarity(op: LegacyView) -> Term:
    """Return the intersection over union of each box of X with each of Y. Pixel boxes include both ends."""

    def area(sides: Term) -> Term:
        return item(sides, 0, sides.rank - 1) * item(sides, 1, sides.rank - 1)

    x, y = op.input("X"), op.input("Y")
    extra = 0.0 if op.attr("box_normalized") else 1.0
    (low, high), (other_low, other_high) = _corners(pd.unsqueeze(x, [1]), "X"), _corners(y, "Y")
    shared = area(pd.relu(pd.minimum(high, other_high) - pd.maximum(low, other_low) + extra))
    return shared / (area(high - low + extra) + area(other_high - other_low + extra) - shared + 1e-10)


@shared_formula("box_decoder_and_assign")
def box_decoder_and_assign(op: LegacyView) -> dict[str, Term]:
    """Return each prior's box for every class, and for its best class but the background."""
    priors, variances, deltas, scores = map(op.input, op.schema.inputs)
    box_clip = op.attr("box_clip")
    expect_rank(scores.tensor_type, 2, "BoxScore")
    low, high = _corners(pd.unsqueeze(priors, [1]), "PriorBox")
    shift, growth = _corners(pd.reshape(deltas, [0, -1, 4]) * variances, "TargetBox")
    sides = high - low + 1.0
    centres, halves = low + sides * (shift + 0.5), pd.exp(pd.minimum(growth, box_clip)) * sides * 0.5
    boxes = pd.concat([centres - halves, centres + halves - 1.0], 2)
    # The prior stands in for the background, and wins only if no score is above -1.
    background = pd.full_like(part(scores, 1, 0, 1), -1.0, dtype=scores.dtype)
    best = pd.argmax(pd.concat([background, part(scores, 1, 1, dim(scores, 1))], 1), 1)
    choices = pd.concat([pd.unsqueeze(priors, [1]), boxes], 1)
    places = pd.stack([positions(dim(scores, 0)), best + cast(pd.greater_than(best, 0), "int64")], axis=1)
    return {
        "DecodeBox": pd.flatten(boxes, start_axis=1, stop_axis=2),
        "OutputAssignBox": pd.gather_nd(choices, places),
    }


@shared_formula("generate_proposals")
def generate_proposals(op: LegacyView) -> dict[str, Term]:
    """Propose regions, with `min_size` in pixels of the image before it was resized.

    Paddle 3 cannot say that. So the boxes that are too small are shrunk to nothing beforehand, and
    the op is asked to drop only those. They still count among the best scores, as they should.
    """
    scores, deltas, im_info, anchors, variances = map(op.input, op.schema.inputs)
    attrs = attrs_of(op, "nms_thresh eta", pre_nms_top_n="pre_nms_topN", post_nms_top_n="post_nms_topN")
    expect_rank(deltas.tensor_type, 4, "the deltas")
    merge_shapes(im_info.shape, (None, 3), "the shape of ImInfo and that of a height, a width and a scale")
    im_shape, min_size = part(im_info, 1, 0, 2), 1.0
    if op.attr("min_size") > 1:
        deltas = _without_small_boxes(deltas, im_info, im_shape, anchors, variances, op.attr("min_size"))
        variances, min_size = ones_like(variances), 1 + 2**-20
    operands = scores, deltas, im_shape, anchors, variances
    results = emit("generate_proposals", *operands, min_size=min_size, **attrs)
    return dict(zip(("RpnRois", "RpnRoiProbs", "RpnRoisNum"), results, strict=True))


def _without_small_boxes(
    deltas: Term, im_info: Term, im_shape: Term, anchors: Term, variances: Term, min_size: float
) -> Term:
    """Return the deltas times their variances, changed so that each box below `min_size` vanishes."""
    batch, channels, height, width = dims(deltas)
    moves = pd.reshape(pd.transpose(deltas, perm=[0, 2, 3, 1]), [batch, -1, 4]) * pd.reshape(
        variances, [-1, 4]
    )
    shift, growth = part(moves, 2, 0, 2), part(moves, 2, 2, 4)
    sizes = _clipped_sizes(pd.reshape(anchors, [-1, 4]), shift, growth, im_shape)
    is_large = pd.greater_equal(sizes / pd.unsqueeze(part(im_info, 1, 2, 3), [1]) + 1, min_size)
    moves = pd.concat([shift, select(is_large, growth, -1e4)], 2)
    return pd.transpose(pd.reshape(moves, [batch, height, width, channels]), perm=[0, 3, 1, 2])


def _clipped_sizes(anchors: Term, shift: Term, growth: Term, im_shape: Term) -> Term:
    start = part(anchors, 1, 0, 2)
    size = part(anchors, 1, 2, 4) - start + 1
    centre = shift * size + (start + size * 0.5)
    half = pd.exp(pd.minimum(growth, LARGEST_GROWTH)) * size * 0.5
    last = pd.unsqueeze(pd.flip(im_shape, axis=[1]), [1]) - 1
    return pd.relu(pd.minimum(centre + half - 1, last)) - pd.relu(pd.minimum(centre - half, last))


# The first `multiclass_nms` returns [[-1]] when it finds nothing.


def boxes_or_minus_one(found: Term) -> Term:
    """Return [[-1]] in place of no boxes. It needs no branch, which few runtimes have."""
    rows = as_tensor(dim(found, 0), "int64")
    is_empty = cast(pd.equal(rows, 0), "int64")
    padded = pd.concat([found, constant(-1, found.dtype, [1, 6])], 0)
    return pd.slice(padded, [0, 0], [rows + is_empty, 6 - is_empty * 5], axes=[0, 1], infer_flags=[-1, -1])


def counts_or_one(found: Term, counts: Term) -> Term:
    """Count the boxes of each image. Where there are none at all, the row that stands in is one sequence."""
    is_empty = cast(pd.equal(as_tensor(dim(found, 0), "int64"), 0), "int64")
    both = pd.concat([constant(1, "int32", [1]), counts], 0)
    end = (1 - is_empty) * as_tensor(dim(counts, 0), "int64") + 1
    return pd.slice(both, [1 - is_empty], [end], axes=[0], infer_flags=[-1])


@shared_formula("polygon_box_transform")
def polygon_box_transform(op: LegacyView) -> Term:
    """Turn the offsets that EAST predicts into coordinates: even channels hold x, and odd ones y."""
    x = op.input("Input")
    expect_rank(x.tensor_type, 4, "Input")
    require(not (x.shape[1] or 0) % 2, f"the channels must be pairs, found {x.type}")
    is_y = pd.unsqueeze(pd.remainder(positions(dim(x, 1)), 2), [1, 2])
    places = is_y * pd.unsqueeze(positions(dim(x, 2)), [1]) + (1 - is_y) * positions(dim(x, 3))
    return cast(places * 4, x.dtype) - x
