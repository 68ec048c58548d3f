"""Ops that move the elements of an image between its channels, its pixels and its frames."""

from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import dims, reshape_like
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import gradient, infer, kernel
from pirtool.ops.core.shapes import expect_choice, expect_rank
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import Array, Dim, TensorType, product

_CHANNEL_AXIS = {"NCHW": 1, "NHWC": 3}


def _nchw(x: TensorType, data_format: str) -> list[Dim]:
    expect_rank(x, 4)
    expect_choice(data_format, _CHANNEL_AXIS, "data_format")
    return [x.shape[data_format.index(letter)] for letter in "NCHW"]


def _laid_out(x: TensorType, nchw: list[Dim], data_format: str) -> TensorType:
    return x.with_shape(nchw["NCHW".index(letter)] for letter in data_format)


def _expect_positive(value: int, name: str) -> None:
    require(value > 0, f"{name} must be positive, found {value}")


def _divided(size: Dim, divisor: int, what: str, by: str) -> Dim:
    require(
        size is None or size % divisor == 0, f"{what} must be a multiple of {by} = {divisor}, found {size}"
    )
    return None if size is None else size // divisor


def _swap_with_next(axis: int) -> list[int]:
    return [*range(axis), axis + 1, axis, *range(axis + 2, 5)]


@infer("channel_shuffle")
def infer_channel_shuffle(x: TensorType, *, groups: int, data_format: str) -> TensorType:
    channels = _nchw(x, data_format)[1]
    _expect_positive(groups, "groups")
    _divided(channels, groups, "the number of channels", "groups")
    return x


@kernel("channel_shuffle")
def channel_shuffle(x: Array, *, groups: int, data_format: str) -> Array:
    axis = _CHANNEL_AXIS[data_format]
    grouped = x.reshape(*x.shape[:axis], groups, x.shape[axis] // groups, *x.shape[axis + 1 :])
    return grouped.swapaxes(axis, axis + 1).reshape(x.shape)


@gradient("channel_shuffle")
def channel_shuffle_grad(g: Term, out: Term, x: Term, *, groups: int, data_format: str) -> Gradients:
    axis = _CHANNEL_AXIS[data_format]
    if channels := g.shape[axis]:
        return (pd.channel_shuffle(g, groups=channels // groups, data_format=data_format),)
    sizes = dims(g)
    grouped = pd.reshape(g, [*sizes[:axis], sizes[axis] // groups, groups, *sizes[axis + 1 :]])
    return (reshape_like(pd.transpose(grouped, perm=_swap_with_next(axis)), g),)


@infer("pixel_shuffle")
def infer_pixel_shuffle(x: TensorType, *, upscale_factor: int, data_format: str) -> TensorType:
    n, c, *pixels = _nchw(x, data_format)
    _expect_positive(upscale_factor, "upscale_factor")
    channels = _divided(c, upscale_factor**2, "the number of channels", "upscale_factor squared")
    return _laid_out(x, [n, channels, *(product([size, upscale_factor]) for size in pixels)], data_format)


@kernel("pixel_shuffle")
def pixel_shuffle(x: Array, *, upscale_factor: int, data_format: str) -> Array:
    f = upscale_factor
    if data_format == "NCHW":
        n, c, h, w = x.shape
        return (
            x.reshape(n, c // f**2, f, f, h, w)
            .transpose(0, 1, 4, 2, 5, 3)
            .reshape(n, c // f**2, h * f, w * f)
        )
    n, h, w, c = x.shape
    return x.reshape(n, h, w, c // f**2, f, f).transpose(0, 1, 4, 2, 5, 3).reshape(n, h * f, w * f, c // f**2)


@gradient("pixel_shuffle")
def pixel_shuffle_grad(g: Term, out: Term, x: Term, *, upscale_factor: int, data_format: str) -> Gradients:
    return (pd.pixel_unshuffle(g, downscale_factor=upscale_factor, data_format=data_format),)


@infer("pixel_unshuffle")
def infer_pixel_unshuffle(x: TensorType, *, downscale_factor: int, data_format: str) -> TensorType:
    n, c, h, w = _nchw(x, data_format)
    _expect_positive(downscale_factor, "downscale_factor")
    height = _divided(h, downscale_factor, "the height", "downscale_factor")
    width = _divided(w, downscale_factor, "the width", "downscale_factor")
    return _laid_out(x, [n, product([c, downscale_factor**2]), height, width], data_format)


@kernel("pixel_unshuffle")
def pixel_unshuffle(x: Array, *, downscale_factor: int, data_format: str) -> Array:
    f = downscale_factor
    if data_format == "NCHW":
        n, c, h, w = x.shape
        tiles = x.reshape(n, c, h // f, f, w // f, f)
        return tiles.transpose(0, 1, 3, 5, 2, 4).reshape(n, c * f**2, h // f, w // f)
    n, h, w, c = x.shape
    tiles = x.reshape(n, h // f, f, w // f, f, c)
    return tiles.transpose(0, 1, 3, 5, 2, 4).reshape(n, h // f, w // f, c * f**2)


@gradient("pixel_unshuffle")
def pixel_unshuffle_grad(
    g: Term, out: Term, x: Term, *, downscale_factor: int, data_format: str
) -> Gradients:
    return (pd.pixel_shuffle(g, upscale_factor=downscale_factor, data_format=data_format),)


@infer("temporal_shift")
def infer_temporal_shift(x: TensorType, *, seg_num: int, shift_ratio: float, data_format: str) -> TensorType:
    frames = _nchw(x, data_format)[0]
    _expect_positive(seg_num, "seg_num")
    _divided(frames, seg_num, "the batch size", "seg_num")
    require(0 < shift_ratio <= 0.5, f"shift_ratio must be above 0 and at most 0.5, found {shift_ratio}")
    return x


@kernel("temporal_shift")
def temporal_shift(x: Array, *, seg_num: int, shift_ratio: float, data_format: str) -> Array:
    axis = _CHANNEL_AXIS[data_format]
    share = np.float32(x.shape[axis]) * np.float32(shift_ratio)
    delayed, moved = int(share), int(share * 2)
    clips = x.reshape(len(x) // seg_num, seg_num, *x.shape[1:])
    shifted = np.zeros(clips.shape, x.dtype)
    source, target = (np.moveaxis(array, axis + 1, 0) for array in (clips, shifted))
    target[:delayed, :, 1:] = source[:delayed, :, :-1]
    target[delayed:moved, :, :-1] = source[delayed:moved, :, 1:]
    target[moved:] = source[moved:]
    return shifted.reshape(x.shape)


@gradient("temporal_shift")
def temporal_shift_grad(g: Term, out: Term, x: Term, **attrs: Any) -> Gradients:
    # The opposite shift is the same shift with time running backwards.
    return (pd.flip(pd.temporal_shift(pd.flip(g, axis=[0]), **attrs), axis=[0]),)
