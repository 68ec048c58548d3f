"""Box ops of Paddle 1.x detectors, in ordinary ops."""

import itertools
import math
from typing import Any

from pirtool.ops.core.errors import require
from pirtool.ops.formulas.anchor_grids import numbers
from pirtool.ops.notation.algebra import as_tensor, cast, dim, zeros_like
from pirtool.ops.notation.pieces import part, positions
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running.loops import item
from pirtool.ops.symbols.shapes import expect_rank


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


def density_priors(x: Term, image: Term, **attrs: Any) -> tuple[Term, Term]:
    """The boxes, spread evenly over each cell in whole pixels, and their variances."""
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
    return boxes, zeros_like(boxes) + numbers(attrs["variances"], x.dtype)


def _corners(boxes: Term, name: str) -> tuple[Term, Term]:
    require(
        boxes.rank >= 2 and boxes.shape[-1] in (4, None), f"{name} must have rows of 4, found {boxes.type}"
    )
    return part(boxes, boxes.rank - 1, 0, 2), part(boxes, boxes.rank - 1, 2, 4)


def overlaps(x: Term, y: Term, box_normalized: bool) -> Term:
    """The intersection over the union, of each box of x with each of y. Pixel boxes include both ends."""

    def area(sides: Term) -> Term:
        return item(sides, 0, sides.rank - 1) * item(sides, 1, sides.rank - 1)

    extra = 0.0 if box_normalized else 1.0
    (low, high), (other_low, other_high) = _corners(pd.unsqueeze(x, [1]), "X"), _corners(y, "Y")
    shared = area(pd.relu(pd.minimum(high, other_high) - pd.maximum(low, other_low) + extra))
    return shared / (area(high - low + extra) + area(other_high - other_low + extra) - shared + 1e-10)


def decoded_by_class(
    priors: Term, variances: Term, deltas: Term, scores: Term, box_clip: float
) -> tuple[Term, Term]:
    """Each prior's box for every class, and for its best class but the background."""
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
    return pd.flatten(boxes, start_axis=1, stop_axis=2), pd.gather_nd(choices, places)
