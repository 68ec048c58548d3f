"""Spreads the gradient of a pooling back over its input. Tensors have their channels first."""

import math
from collections.abc import Sequence

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.formulas.windows import Sliding, crop_spatial, larger, pad_spatial, spatial_dims
from pirtool.ops.notation.algebra import (
    as_tensor,
    broadcast_like,
    cast,
    dim,
    reshape_like,
    size_product,
    zeros_like,
)
from pirtool.ops.notation.terms import Size, Term, emit, pd
from pirtool.ops.numerics.pooling_windows import PoolAxis


def spread_average(g: Term, x: Term, axes: Sequence[PoolAxis], exclusive: bool) -> Term:
    """Averaging along an axis is a product with a matrix, whatever the windows and the sizes are."""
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
    """The weight of each element in each window's average, shaped `[count, size]`."""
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
    """As in Paddle, the first of equal maxima takes all."""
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
