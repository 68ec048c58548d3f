"""Nearest-pixel sampling keeps its rounding: halves go away from zero in Paddle 2.6 and to even in 3.3.

Halves are no rarity here. A regular grid that halves an image puts every point on one.
"""

from typing import Any

from pirtool.ops.core.algebra import cast
from pirtool.ops.core.terms import pd
from pirtool.ops.numerics.sampling_terms import grid_positions, is_in_image, read_pixels
from pirtool.ops.pir.sampling import infer_grid_sample
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@forward("grid_sampler")
def grid_sampler(op: LegacyOp) -> None:
    if op.attr("mode") != "nearest":
        op.by_table()
        return
    x, grid, padding_mode = op.input("X"), op.input("Grid"), op.attr("padding_mode")
    infer_grid_sample(x.tensor_type, grid.tensor_type, mode="nearest", padding_mode=padding_mode)
    positions, last = grid_positions(x, grid, padding_mode, op.attr("align_corners"))
    low = pd.floor(positions)
    # Of the negative halves only -0.5 matters: it must leave the image.
    goes_up = pd.logical_and(pd.greater_equal(positions - low, 0.5), pd.greater_than(positions, -0.5))
    pixels = low + cast(goes_up, low.dtype)
    # In three dimensions, Paddle 2.6 checks the bounds before it rounds.
    op.bind("Output", read_pixels(x, grid, pixels, is_in_image(pixels if x.rank == 4 else positions, last)))


@reverse("grid_sample")
def grid_sample_back(op: PirOp) -> Any:
    return op.decomposed() if op.attrs["mode"] == "nearest" else op.by_table()
