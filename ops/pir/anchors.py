"""The fixed boxes that the detectors of Paddle 1.x lay over a feature map."""

import math

from pirtool.ops.core.algebra import zeros_like
from pirtool.ops.core.errors import require
from pirtool.ops.core.registry import composite, no_gradient
from pirtool.ops.core.shapes import expect_float, expect_rank
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics.anchor_grids import around_cells, numbers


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
        width = math.floor(math.sqrt(stride[0] * stride[1] / ratio) + 0.5)
        sides = width, math.floor(width * ratio + 0.5)
        for size in anchor_sizes:
            right, down = ((size / step * side - 1) / 2 for step, side in zip(stride, sides, strict=True))
            corners += [-right, -down, right, down]
    anchors = around_cells(x, stride, [offset * (step - 1) for step in stride], corners)
    return anchors, pd.add(zeros_like(anchors), numbers(variances, x.dtype))


no_gradient("anchor_generator")
