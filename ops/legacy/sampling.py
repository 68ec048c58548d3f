"""Reading an image at coordinates that a tensor gives."""

import numpy as np

from pirtool.ops.core.eager import unwrap, wrap
from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.pir.sampling import infer_grid_sample, pixel_positions


@legacy_kernel("grid_sampler")
def grid_sampler(op: Call) -> Term:
    x, grid = op.input("X"), op.input("Grid")
    attrs = {name: op.attr(name) for name in ("mode", "padding_mode", "align_corners")}
    if attrs["mode"] != "nearest":
        return pd.grid_sample(x, grid, **attrs)
    # Paddle 2.6 has a rounding of its own, so each point is moved to the centre of the pixel it picks.
    infer_grid_sample(x.tensor_type, grid.tensor_type, **attrs)
    centres = []
    for coordinates, size in zip(np.moveaxis(unwrap(grid), -1, 0), x.sizes[:1:-1], strict=True):
        positions = pixel_positions(coordinates, size, attrs["padding_mode"], attrs["align_corners"])
        pixels = np.copysign(np.floor(np.abs(positions).astype(np.float64) + 0.5), positions)
        if x.rank == 5:  # in three dimensions, bounds are checked before rounding
            pixels[(positions < 0) | (positions > size - 1)] = -1
        centres.append((2 * pixels + 1) / size - 1)
    snapped = wrap(np.stack(centres, axis=-1).astype(x.dtype))
    return pd.grid_sample(x, snapped, mode="nearest", padding_mode="zeros", align_corners=False)


@legacy_kernel("affine_grid")
def affine_grid(op: Call) -> Term:
    shape = op.ints("OutputShape", "output_shape")
    return pd.affine_grid(op.input("Theta"), shape, align_corners=op.attr("align_corners"))


@legacy_kernel("roi_align")
def roi_align(op: Call) -> Term:
    names = ("pooled_height", "pooled_width", "spatial_scale", "sampling_ratio", "aligned")
    attrs = {name: op.attr(name) for name in names}
    return pd.roi_align(op.input("X"), op.input("ROIs"), op.optional("RoisNum"), **attrs)
