"""Resizing, sampling and shuffling images, as in `paddle.nn.functional.vision`."""

import math

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import to_float32
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.inference.infermeta import infer_shapes
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.numerics.resampling_taps import pixel_positions
from pirtool.ops.running.eager import unwrap, wrap
from pirtool.ops.running.legacy_call import Call, legacy_kernel
from pirtool.ops.symbols.shapes import expect_choice, expect_rank

_RANKS = {"nearest": (4, 5), "linear": (3,), "bilinear": (4,), "bicubic": (4,), "trilinear": (5,)}
OPS = [f"{method}_interp" for method in _RANKS]

# Resizing as Paddle 2.6 does it: scaled sizes come from a float32 product.


@legacy_kernel(*(f"{name}_v2" for name in OPS), *OPS)
def interp(op: Call) -> Term:
    x, method = op.input("X"), op.attr("interp_method")
    expect_choice(method, _RANKS, "interp_method")
    expect_rank(x.tensor_type, _RANKS[method], f"the input of {method} interpolation")
    expect_choice(op.attr("data_layout"), ("NCHW", "NHWC"), "the data format")
    old = list(x.sizes[2:] if op.attr("data_layout") == "NCHW" else x.sizes[1:-1])
    scales = [] if op.inputs("SizeTensor") else _scales(op, len(old))
    new = op.ints("SizeTensor", "OutSize")
    if not new and scales:
        new = [_scaled(size, to_float32(scale)) for size, scale in zip(old, scales, strict=True)]
    new = new or [op.attr(name) for name in ("out_d", "out_h", "out_w")[-len(old) :]]
    require(len(new) == len(old), f"the output size must hold {len(old)} numbers, found {new}")
    if not op.type.endswith("_v2"):
        scales = []
    if x.rank != 4 and 1 in new and min(new + old) > 0:
        # A lone sample is the first element, which is where a scale of 1 puts it. In two
        # dimensions the arithmetic sees to that itself.
        scales = scales or [n / m for m, n in zip(old, new, strict=True)]
        scales = [1.0 if n == 1 else scale for n, scale in zip(new, scales, strict=True)]
    result: Term = emit(
        f"{method}_interp",
        x,
        op.int32_vector(new),
        data_format=op.attr("data_layout"),
        scale=scales,
        interp_method=method,
        align_corners=op.attr("align_corners"),
        align_mode=op.attr("align_mode"),
    )[0]
    return result


def _scaled(size: int, scale: float) -> int:
    """Return the whole part of the float32 product. The prover passes a symbolic size."""
    if isinstance(size, int):
        return int(to_float32(size * scale))
    if scale * 256 % 1:  # any other product is exact in float32 below 65,536
        raise Unsupported("the product of an unknown size depends on rounding")
    numerator, denominator = scale.as_integer_ratio()
    return size * numerator // denominator


def _scales(op: Call, count: int) -> list[float]:
    tensor = op.optional("Scale")
    given = np.ravel(op.attr("scale") if tensor is None else unwrap(tensor)).tolist()
    if not op.type.endswith("_v2"):
        require(len(given) == 1, f"Scale must hold one number, found {given}")
        return [given[0]] * count if given[0] > 0 else []
    if len(given) == 1 and count > 1:
        given = [] if tensor is None else given * count
    require(not given or len(given) >= count, f"scale must hold {count} numbers, found {given}")
    require(all(0 < scale < math.inf for scale in given), f"scales must be positive, found {given}")
    return list(given[:count])


# Reading an image at coordinates that a tensor gives.


@legacy_kernel("grid_sampler")
def grid_sampler(op: Call) -> Term:
    x, grid = op.input("X"), op.input("Grid")
    attrs = {name: op.attr(name) for name in ("mode", "padding_mode", "align_corners")}
    if attrs["mode"] != "nearest":
        return pd.grid_sample(x, grid, **attrs)
    # Paddle 2.6 has a rounding of its own, so each point is moved to the centre of the pixel it picks.
    infer_shapes(op_def("pd_op.grid_sample"), [x.type, grid.type], attrs)  # for its checks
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


# Ops that move the elements of an image between its channels, its pixels and its frames.


@legacy_kernel("channel_shuffle")
def channel_shuffle(op: Call) -> Term:
    return pd.channel_shuffle(op.input("X"), groups=op.attr("groups"), data_format=op.attr("data_format"))


@legacy_kernel("shuffle_channel")
def shuffle_channel(op: Call) -> Term:
    return pd.channel_shuffle(op.input("X"), groups=op.attr("group"), data_format="NCHW")


@legacy_kernel("pixel_shuffle")
def pixel_shuffle(op: Call) -> Term:
    factor = op.attr("upscale_factor")
    return pd.pixel_shuffle(op.input("X"), upscale_factor=factor, data_format=op.attr("data_format"))


@legacy_kernel("pixel_unshuffle")
def pixel_unshuffle(op: Call) -> Term:
    factor = op.attr("downscale_factor")
    return pd.pixel_unshuffle(op.input("X"), downscale_factor=factor, data_format=op.attr("data_format"))


@legacy_kernel("temporal_shift")
def temporal_shift(op: Call) -> Term:
    attrs = {name: op.attr(name) for name in ("seg_num", "shift_ratio", "data_format")}
    return pd.temporal_shift(op.input("X"), **attrs)
