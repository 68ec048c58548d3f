"""Boxes that a LoD divides among images."""

from pirtool.ops.core.algebra import dim
from pirtool.ops.core.errors import require
from pirtool.ops.core.lod import part, with_lod
from pirtool.ops.core.registry import composite
from pirtool.ops.core.shapes import merge_shapes
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.numerics import sequence_rows as seq


@composite("box_clip")
def box_clip(boxes: Term, im_info: Term) -> Term:
    """Each row of `im_info` is an image's height and width, and the scale that it was resized by."""
    require(boxes.rank > 1 and boxes.shape[-1] in (4, None), f"a box must be 4 numbers, found {boxes.type}")
    merge_shapes(im_info.shape, (None, 3), "the found and expected shapes of im_info")
    rows, offsets = seq.one_level(boxes, "the boxes")
    sizes = pd.floor(pd.flip(part(im_info, 0, 2, axis=1), axis=[1]) / part(im_info, 2, 3, axis=1) + 0.5)
    corners = pd.gather(pd.concat([sizes, sizes], 1) - 1, seq.owners(offsets, dim(boxes, 0)), 0)
    limits = pd.unsqueeze(corners, list(range(1, boxes.rank - 1))) if boxes.rank > 2 else corners
    return with_lod(pd.relu(pd.minimum(rows, limits)), [offsets])
