"""Pooling and unpooling, as in `paddle.nn.functional.pooling`."""

import math
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, TensorType
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel
from pirtool.ops.formulas.sampling_terms import count_to
from pirtool.ops.formulas.windows import (
    CHANNELS_FIRST,
    PoolAxis,
    crop_spatial,
    expect_positive,
    from_channels_first,
    join_shape,
    larger,
    pad_spatial,
    pool_axes,
    slidings,
    spatial_dims,
    split_shape,
    to_channels_first,
)
from pirtool.ops.notation.algebra import (
    as_tensor,
    broadcast_like,
    cast,
    constant,
    dim,
    dims,
    entries,
    reshape_like,
    size_product,
    zeros_like,
)
from pirtool.ops.notation.pieces import filled
from pirtool.ops.notation.terms import Ints, Size, Term, emit, pd
from pirtool.ops.numerics.window_arrays import Sliding, result_array, working_array
from pirtool.ops.symbols.shapes import expect_choice, expect_float, expect_integer, expect_rank, merge_shapes

# Maximum and average pooling, in two and three dimensions.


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
    """Pool one axis. One pass for each tap over all windows, or one for each window if those are fewer."""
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
    """Return each window's maximum and its index.

    The last axis goes first, so that of equal maxima the first in row-major order is found.
    """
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
def max_pool_with_index_grad(g: Term, out: list[Term], x: Term, **_: object) -> Gradients:
    return (spread_to_indices(g, out[1], x),)


for _dims in (2, 3):
    infer(f"pool{_dims}d")(partial(infer_pool, _dims + 2))
    infer(f"max_pool{_dims}d_with_index")(partial(infer_max_pool_with_index, _dims + 2))


# Power-average pooling, and maximum pooling whose windows are of uneven size.


@infer("lp_pool2d")
def infer_lp_pool(x: TensorType, *, pooling_type: str, norm_type: float, **attrs: Any) -> TensorType:
    expect_choice(pooling_type, ["lp"], "pooling_type")
    require(norm_type and math.isfinite(norm_type), f"norm_type must be finite and not 0, found {norm_type}")
    if attrs["adaptive"]:
        raise Unsupported("attribute 'adaptive' is supported only as false")
    return infer_pool(4, x, pooling_type="avg", **attrs)


@composite("lp_pool2d")
def lp_pool(x: Term, *, kernel_size: list[int], data_format: str, norm_type: float, **attrs: Any) -> Term:
    powers = pd.pow(to_channels_first(x, data_format), y=norm_type)
    if attrs["global_pooling"]:
        sums = pd.sum(powers, [2, 3], keepdim=True)
    else:
        # With every window inside the padded input, a sum is the mean times one number.
        sides = []
        for size, axis in zip(
            spatial_dims(powers), slidings(spatial_dims(powers), kernel_size, **attrs), strict=True
        ):
            after = axis.after + (axis.stride - 1 if attrs["ceil_mode"] else 0)
            sides.append((axis.before, larger(after, axis.kernel - axis.before - size)))
        padded = powers if sides == [(0, 0), (0, 0)] else pad_spatial(powers, sides)
        sums = pd.pool2d(padded, kernel_size, strides=attrs["strides"], pooling_type="avg") * math.prod(
            kernel_size
        )
    return from_channels_first(pd.elementwise_pow(sums, 1 / norm_type), data_format)


def infer_fractional(
    rank: int, x: TensorType, *, output_size: list[int], kernel_size: list[int], random_u: float, **_: object
) -> tuple[TensorType, TensorType]:
    expect_rank(x, rank + 2)
    expect_float(x)
    expect_positive(output_size, rank, "output_size")
    require(
        len(kernel_size) == rank and min(kernel_size) >= 0,
        f"kernel_size must be {rank} sizes, found {kernel_size}",
    )
    require(0 <= random_u < 1, f"random_u must be at least 0 and below 1, found {random_u}")
    for size, count, window in zip(x.shape[2:], output_size, kernel_size, strict=True):
        require(
            size is None or size >= count - 1 + max(window, 1),
            f"{count} windows do not fit a dimension of {size}",
        )
    out = x.with_shape((*x.shape[:2], *output_size))
    return out, out.with_dtype("int32")


infer("fractional_max_pool2d")(partial(infer_fractional, 2))
infer("fractional_max_pool3d")(partial(infer_fractional, 3))


def _taps(size: Size, count: int, window: int, u: Term) -> Term:
    """Return the [count, taps] positions in each window. One that is short repeats its last.

    The edges are rounded float32 numbers, so this takes the very steps that Paddle takes.
    """
    step = as_tensor(size - window, "float32") / max(count - (window > 0), 1)
    if not window:
        whole = size // count
        first, last = (as_tensor(room, "float32") / step for room in (whole + 2, size + 1 - whole))
        u = u * pd.minimum(first - 1, last - (count - 1))
    index, origin = pd.unsqueeze(count_to(count, "float32"), [1]), cast(u * step, "int64")
    starts, following = (cast((i + u) * step, "int64") - origin for i in (index, index + 1))
    ends = pd.minimum(starts + window if window else following, size)
    return pd.minimum(starts + count_to(window or size // count + 2, "int64"), ends - 1)


@composite("fractional_max_pool2d", "fractional_max_pool3d")
def fractional_max_pool(
    x: Term, *, output_size: list[int], kernel_size: list[int], random_u: float, **_: object
) -> tuple[Term, Term]:
    u = constant(random_u, "float32") if random_u else pd.uniform([], 0.0, 1.0)
    rank, count, planes = len(output_size), math.prod(output_size), dims(x)[:2]
    places = constant(0, "int64")  # in the plane, as [*windows, *taps]
    for axis, size in enumerate(spatial_dims(x)):
        others = [other for other in range(2 * rank) if other % rank != axis]
        places = places * size + pd.unsqueeze(_taps(size, output_size[axis], kernel_size[axis], u), others)
    taps, places = size_product(dims(places)[rank:]), pd.flatten(places)
    flat = pd.flatten(x, start_axis=2, stop_axis=x.rank - 1)
    windows = pd.reshape(pd.gather(flat, places, 2), [*planes, count, taps])
    winners = pd.flatten(pd.argmax(windows, 3) + count_to(count, "int64") * taps)
    mask = pd.reshape(pd.gather(places, winners, 0), [*planes, count])
    shape = [*planes, *output_size]
    return pd.reshape(pd.take_along_axis(flat, mask, axis=2), shape), pd.reshape(cast(mask, "int32"), shape)


@gradient("fractional_max_pool2d", "fractional_max_pool3d")
def fractional_max_pool_grad(g: Term, out: list[Term], x: Term, **_: object) -> Gradients:
    return (spread_to_indices(g, out[1], x),)


# Putting pooled maxima back in their places. As in Paddle, the windows and the layout are not read.


def infer_unpool(
    rank: int, x: TensorType, indices: TensorType, output_size: Sequence[Dim], **_: object
) -> TensorType:
    expect_rank(x, rank + 2)
    expect_integer(indices, "the indices")
    expect_positive(output_size, rank, "output_size")
    shape = merge_shapes(x.shape, indices.shape, "the shapes of x and the indices")
    return x.with_shape((*shape[:2], *output_size))


infer("unpool")(partial(infer_unpool, 2))
infer("unpool3d")(partial(infer_unpool, 3))


@composite("unpool", "unpool3d")
def unpool(x: Term, indices: Term, output_size: Ints, **_: object) -> Term:
    planes, sizes = dims(x)[:2], entries(output_size)
    values, places = (pd.flatten(term, start_axis=2, stop_axis=x.rank - 1) for term in (x, indices))
    zeros = filled([*planes, size_product(sizes)], 0, x.dtype)
    return pd.reshape(pd.put_along_axis(zeros, places, values, axis=2), [*planes, *sizes])


# Spreading the gradient of a pooling back over its input. Channels come first.


def spread_average(g: Term, x: Term, axes: Sequence[PoolAxis], exclusive: bool) -> Term:
    """Return the gradient of an average, which along each axis is a product with a matrix."""
    g = g if g.dtype == "float64" else cast(g, "float32")  # float16 cannot count a large window
    if all(axis.is_whole for axis in axes):
        return broadcast_like(g / as_tensor(size_product(axis.size for axis in axes), g.dtype), x)
    for position, axis in enumerate(axes, 2):
        if axis.sliding is None or not axis.sliding.is_pointwise:
            shares = _shares(axis, dim(g, position), exclusive, g.dtype)
            g = _times_along(g, position, shares)
    return g


def _times_along(x: Term, position: int, matrix: Term) -> Term:
    if position == x.rank - 1:
        return pd.matmul(x, matrix)
    perm = list(range(x.rank))
    perm[position], perm[-1] = perm[-1], perm[position]
    return pd.transpose(pd.matmul(pd.transpose(x, perm=perm), matrix), perm=perm)


def _indices(length: Size) -> Term:
    return pd.arange(*(as_tensor(bound, "int64") for bound in (0, length, 1)), dtype="int64")


def _shares(axis: PoolAxis, count: Size, exclusive: bool, dtype: str) -> Term:
    """Return the weight of each element in each window's average, shaped `[count, size]`."""
    window, element, sliding = pd.unsqueeze(_indices(count), [1]), _indices(axis.size), axis.sliding
    if sliding is None:
        scaled = window * axis.size
        starts, ends = scaled // count, (scaled + (axis.size + count - 1)) // count
    else:
        starts = window * sliding.stride - sliding.before
        ends = starts + sliding.kernel
    inside = cast(pd.logical_and(pd.greater_equal(element, starts), pd.less_than(element, ends)), dtype)
    if exclusive or sliding is None:
        lengths = pd.sum(inside, [1], keepdim=True)
    else:
        lengths = cast(pd.minimum(ends, axis.size + sliding.before) - starts, dtype)
    return inside / pd.maximum(lengths, 1.0)  # a window in the padding has no elements to share among


def spread_maximum(g: Term, x: Term, axes: Sequence[PoolAxis]) -> Term:
    """Return the gradient of a maximum. As in Paddle, the first of equal maxima takes all."""
    rank = len(axes)
    name = f"max_pool{rank}d_with_index"
    sliding = [axis.sliding for axis in axes if axis.sliding]
    if not sliding:
        return spread_to_indices(g, emit(name, x, kernel_size=[1] * rank, global_pooling=True)[1], x)
    if any(isinstance(axis.kernel, Term) for axis in sliding):
        raise Unsupported("the kernel size of a maximum must be known before the program runs")
    window = {"kernel_size": [s.kernel for s in sliding], "strides": [s.stride for s in sliding]}
    is_even = all(s.has_fixed_padding and s.before == s.after for s in sliding)
    if is_even and not axes[0].chosen_count:
        paddings = [s.before for s in sliding]
        return spread_to_indices(
            g, emit(name, x, **window, paddings=paddings, ceil_mode=axes[0].ceil_mode)[1], x
        )
    counts = spatial_dims(g)
    sides = [(s.before, _needed_after(s, a.size, n)) for s, a, n in zip(sliding, axes, counts, strict=True)]
    padded = pad_spatial(x, sides, -math.inf)
    indices = emit(name, padded, **window)[1]
    if axes[0].chosen_count:
        indices = crop_spatial(indices, [(0, count) for count in counts])
    spread = spread_to_indices(g, indices, padded)
    return crop_spatial(spread, [(s.before, axis.size) for s, axis in zip(sliding, axes, strict=True)])


def _needed_after(sliding: Sliding, size: Size, count: Size) -> Size:
    return larger(sliding.span(count) - sliding.before - size, 0)


def spread_to_indices(g: Term, indices: Term, like: Term) -> Term:
    """Add each entry of `g` to its place in the plane. The index -1, of an empty window, adds nothing."""
    g, indices, planes = (pd.flatten(x, start_axis=2, stop_axis=x.rank - 1) for x in (g, indices, like))
    places = pd.maximum(indices, 0)
    g = g * cast(pd.equal(indices, places), g.dtype)
    return reshape_like(pd.put_along_axis(zeros_like(planes), places, g, axis=2, reduce="add"), like)
