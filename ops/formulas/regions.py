"""What the ops on regions of images share. A box is (left, top, right, bottom)."""

import math
from typing import Any

from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, TensorType
from pirtool.ops.formulas.sampling_terms import count_to
from pirtool.ops.notation.algebra import cast, dim, dims, ones_like, select
from pirtool.ops.notation.pieces import part
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.symbols.shapes import expect_float, expect_rank, known_ints, merge_shapes

LARGEST_GROWTH = math.log(1000 / 16)
"""Paddle's cap on the logarithm of the factor by which a proposal is larger than its anchor."""


def count_boxes(boxes: TensorType) -> Dim:
    expect_float(boxes, "the boxes")
    return merge_shapes(boxes.shape, (None, 4), "the shape of the boxes and that of a list of corners")[0]


def owners(counts: Array, total: int) -> Array:
    """The image of each box, from the number of boxes in each image."""
    is_sound = counts.min(initial=0) >= 0 and counts.sum() == total
    require(is_sound, f"the numbers of boxes must add up to {total}, found {counts.tolist()}")
    return np.repeat(np.arange(counts.size), counts.ravel())


def owner_terms(counts: Term, boxes: Term) -> Term:
    """`owners` in ops."""
    ends, box = pd.cumsum(cast(counts, "int64"), 0), count_to(dim(boxes, 0), "int64")
    return pd.sum(cast(pd.less_equal(ends, pd.unsqueeze(box, [1])), "int64"), [1])


def rescaled_proposals(
    scores: Term,
    deltas: Term,
    im_info: Term,
    anchors: Term,
    variances: Term,
    *,
    min_size: float,
    **attrs: Any,
) -> list[Term]:
    """The first `generate_proposals`, whose `min_size` is in pixels of the image before it was resized.

    Paddle 3 cannot say that. So the boxes that are too small are shrunk to nothing beforehand, and
    the op is asked to drop only those. They still count among the best scores, as they should.
    """
    expect_rank(deltas.tensor_type, 4, "the deltas")
    merge_shapes(im_info.shape, (None, 3), "the shape of ImInfo and that of a height, a width and a scale")
    im_shape = part(im_info, 1, 0, 2)
    if min_size <= 1:
        return emit("generate_proposals", scores, deltas, im_shape, anchors, variances, min_size=1, **attrs)
    batch, channels, height, width = dims(deltas)
    moves = pd.reshape(pd.transpose(deltas, perm=[0, 2, 3, 1]), [batch, -1, 4]) * pd.reshape(
        variances, [-1, 4]
    )
    shift, growth = part(moves, 2, 0, 2), part(moves, 2, 2, 4)
    sizes = _clipped_sizes(pd.reshape(anchors, [-1, 4]), shift, growth, im_shape)
    is_large = pd.greater_equal(sizes / pd.unsqueeze(part(im_info, 1, 2, 3), [1]) + 1, min_size)
    moves = pd.concat([shift, select(is_large, growth, -1e4)], 2)
    deltas = pd.transpose(pd.reshape(moves, [batch, height, width, channels]), perm=[0, 3, 1, 2])
    operands = scores, deltas, im_shape, anchors, ones_like(variances)
    return emit("generate_proposals", *operands, min_size=1 + 2**-20, **attrs)


def _clipped_sizes(anchors: Term, shift: Term, growth: Term, im_shape: Term) -> Term:
    start = part(anchors, 1, 0, 2)
    size = part(anchors, 1, 2, 4) - start + 1
    centre = shift * size + (start + size * 0.5)
    half = pd.exp(pd.minimum(growth, LARGEST_GROWTH)) * size * 0.5
    last = pd.unsqueeze(pd.flip(im_shape, axis=[1]), [1]) - 1
    return pd.relu(pd.minimum(centre + half - 1, last)) - pd.relu(pd.minimum(centre - half, last))


def pyramid_pooled(x: Term, pyramid_height: int, pooling_type: str) -> Term:
    """The legacy `spp`: the image pooled to 1, 4, 16 and so on bins, all in one row."""
    expect_rank(x.tensor_type, 4)
    require(0 < pyramid_height < 16, f"pyramid_height must be from 1 to 15, found {pyramid_height}")
    sizes, levels = known_ints(x.shape[2:], "the height and the width"), []
    for bins in (2**level for level in range(pyramid_height)):
        window = [-(-size // bins) for size in sizes]
        paddings = [(side * bins - size + 1) // 2 for side, size in zip(window, sizes, strict=True)]
        pooled = pd.pool2d(x, window, strides=window, paddings=paddings, pooling_type=pooling_type)
        levels.append(pd.flatten(part(part(pooled, 2, 0, bins), 3, 0, bins), start_axis=1, stop_axis=3))
    return pd.concat(levels, 1)
