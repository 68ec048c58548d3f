"""Maximum and average pooling, in two and three dimensions."""

import math
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import entries
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import gradient, infer, kernel
from pirtool.ops.core.shapes import expect_choice, expect_float, expect_rank
from pirtool.ops.core.terms import Ints, Term
from pirtool.ops.core.types import Array, Dim, TensorType
from pirtool.ops.numerics.pooling_adjoints import spread_average, spread_maximum, spread_to_indices
from pirtool.ops.numerics.pooling_windows import PoolAxis, pool_axes
from pirtool.ops.numerics.window_arrays import result_array, working_array
from pirtool.ops.numerics.windows import (
    CHANNELS_FIRST,
    from_channels_first,
    join_shape,
    spatial_dims,
    split_shape,
    to_channels_first,
)

# The lowest float32. Paddle starts each maximum here in every dtype, so a window of less gives this.
_LOWEST = -3.4028234663852886e38


def _pooled_type(
    rank: int, x: TensorType, kernel_size: Sequence[Dim], data_format: str, attrs: dict[str, Any]
) -> TensorType:
    expect_rank(x, rank)
    expect_float(x)
    batch, channels, sizes = split_shape(x.shape, data_format)
    require(0 not in sizes, f"there is nothing to pool in {x}")
    counts = [axis.count for axis in pool_axes(sizes, kernel_size, **attrs)]
    return x.with_shape(join_shape(batch, channels, counts, data_format))


def infer_pool(
    rank: int, x: TensorType, kernel_size: Sequence[Dim], *, data_format: str, **attrs: Any
) -> TensorType:
    expect_choice(attrs["pooling_type"], ("max", "avg"), "pooling_type")
    expect_choice(data_format, (*CHANNELS_FIRST, "NHWC" if rank == 4 else "NDHWC"), "data_format")
    return _pooled_type(rank, x, kernel_size, data_format, attrs)


@kernel("pool2d", "pool3d")
def pool(x: Array, kernel_size: list[int], *, data_format: str, exclusive: bool, **attrs: Any) -> Array:
    out = working_array(x, data_format)
    axes = pool_axes(out.shape[2:], kernel_size, **attrs)
    is_max = attrs["pooling_type"] == "max"
    combine, initial = (np.maximum, _LOWEST) if is_max else (np.add, 0.0)
    if all(axis.is_whole for axis in axes):
        out = combine.reduce(out, tuple(range(2, x.ndim)), keepdims=True, initial=initial)
    else:
        for position, axis in enumerate(axes, 2):
            out = _pool_along(out, position, axis, combine, initial)
    if not is_max:
        lengths = [ends - starts for starts, ends in (axis.bounds(not exclusive) for axis in axes)]
        out /= reduce(np.multiply.outer, lengths).astype(out.dtype)
    return result_array(out, x, data_format)


def _pool_along(x: Array, position: int, axis: PoolAxis, combine: "np.ufunc", initial: float) -> Array:
    """One pass for each tap over all windows, or one for each window if those are fewer."""
    count, sliding = axis.count or 0, axis.sliding
    out = np.full((*x.shape[:position], count, *x.shape[position + 1 :]), initial, x.dtype)
    source, target = x.swapaxes(0, position), out.swapaxes(0, position)
    if sliding is None or count < sliding.kernel:
        for index, (start, end) in enumerate(zip(*axis.bounds(), strict=True)):
            combine.reduce(source[start : max(start, end)], 0, out=target[index], initial=initial)
        return out
    for offset in range(-sliding.before, sliding.kernel - sliding.before):
        first = max(0, -(offset // sliding.stride))
        taps = source[first * sliding.stride + offset :: sliding.stride][: max(count - first, 0)]
        reached = target[first : first + len(taps)]
        combine(reached, taps, out=reached)
    return out


@gradient("pool2d")
def pool2d_grad(g: Term, out: Term, x: Term, kernel_size: Ints, **attrs: Any) -> Gradients:
    return *pool_grad(g, out, x, kernel_size=entries(kernel_size), **attrs), None


@gradient("pool3d")
def pool_grad(g: Term, out: Term, x: Term, *, data_format: str, exclusive: bool, **attrs: Any) -> Gradients:
    x, g = to_channels_first(x, data_format), to_channels_first(g, data_format)
    axes = pool_axes(spatial_dims(x), **attrs)
    is_max = attrs["pooling_type"] == "max"
    spread = spread_maximum(g, x, axes) if is_max else spread_average(g, x, axes, exclusive)
    return (from_channels_first(spread, data_format),)


def infer_max_pool_with_index(
    rank: int, x: TensorType, *, kernel_size: list[int], **attrs: Any
) -> tuple[TensorType, TensorType]:
    paddings = attrs["paddings"]
    require(len(paddings) == rank - 2, f"paddings must have {rank - 2} entries, found {paddings}")
    out = _pooled_type(rank, x, kernel_size, "NCHW", attrs)
    return out, out.with_dtype("int32")


@kernel("max_pool2d_with_index", "max_pool3d_with_index")
def max_pool_with_index(x: Array, **attrs: Any) -> tuple[Array, Array]:
    """The last axis goes first, so that of equal maxima the first in row-major order is found."""
    best = np.fmax(working_array(x), _LOWEST)
    sizes = x.shape[2:]
    index = np.broadcast_to(np.arange(math.prod(sizes), dtype=np.int32).reshape(sizes), x.shape)
    for position, axis in reversed(list(enumerate(pool_axes(sizes, **attrs), 2))):
        starts, ends = axis.bounds()
        # A short window repeats its last element, to be as long as the others.
        taps = np.minimum(starts[:, None] + np.arange(max((ends - starts).max(), 1)), ends[:, None] - 1)
        along = (-1, *[1] * (x.ndim - position - 1))
        winners = best.take(taps, position, mode="clip").argmax(position + 1) + starts.reshape(along)
        winners = np.minimum(winners, axis.size - 1)
        best, index = (np.take_along_axis(array, winners, position) for array in (best, index))
        np.copyto(best, _LOWEST, where=(ends <= starts).reshape(along))
    return result_array(best, x), np.where(best > _LOWEST, index, np.int32(-1))


@gradient("max_pool2d_with_index", "max_pool3d_with_index")
def max_pool_with_index_grad(g: Term, out: list[Term], x: Term, **_: Any) -> Gradients:
    return (spread_to_indices(g, out[1], x),)


for _dims in (2, 3):
    infer(f"pool{_dims}d")(partial(infer_pool, _dims + 2))
    infer(f"max_pool{_dims}d_with_index")(partial(infer_max_pool_with_index, _dims + 2))
