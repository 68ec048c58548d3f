"""Reductions and scans along axes."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, Shape, TensorType, show_shape
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.notation.algebra import (
    as_tensor,
    broadcast_like,
    cast,
    dim,
    dims,
    ones_like,
    reshape_like,
    size_product,
    zeros_like,
)
from pirtool.ops.notation.pieces import END
from pirtool.ops.notation.terms import Ints, Scalar, Size, Term, leaves, pd
from pirtool.ops.symbols.shapes import axis_index, expect_choice, expect_float, stretches

# The axes that a reduction covers. An empty list means all of them.


def reduced_axes(axis: Sequence[int], rank: int) -> tuple[int, ...]:
    """Return the axes in ascending order. A 0-D tensor has none, though it accepts 0 and -1."""
    found = sorted(axis_index(one, rank) for one in axis)
    require(len(set(found)) == len(found), f"each axis must be named once, found {list(axis)}")
    return tuple(found if found and rank else range(rank))


def _reduced_shape(shape: Shape, axis: Sequence[Dim], keepdim: bool) -> Shape:
    rank = len(shape)
    known = [one for one in axis if one is not None]
    if len(known) < len(axis) < rank:
        return (None,) * (rank if keepdim else rank - len(axis))
    require(len(axis) <= max(rank, 1), f"{len(axis)} axes are too many for rank {rank}")
    axes = reduced_axes(known if len(known) == len(axis) else [], rank)
    return tuple(1 if i in axes else size for i, size in enumerate(shape) if keepdim or i not in axes)


def _static_axes(axis: Ints, rank: int) -> tuple[int, ...] | None:
    """Return the axes in a mutable operand, or None if only the run will tell."""
    count = axis.tensor_type.size if isinstance(axis, Term) else len(axis)
    if count in (0, rank) or not rank:
        return tuple(range(rank))
    if isinstance(axis, Term) or any(leaves(axis)):
        return None
    return reduced_axes([one for one in axis if isinstance(one, int)], rank)


def _aligned(reduced: Term, x: Term, axis: Ints) -> Term:
    """Reshape a term of the shape of the reduction of `x`, so that it broadcasts against `x`."""
    if reduced.rank in (0, x.rank):
        return reduced
    axes = _static_axes(axis, x.rank)
    if axes is None:
        return reshape_like(reduced, pd.sum(x, axis, keepdim=True))
    return reduced if axes == tuple(range(len(axes))) else pd.unsqueeze(reduced, list(axes))


# Sums, means, products and extremes along axes.


def _sum_dtype(dtype: str) -> str:
    return "int64" if dtype in ("bool", "int32") else dtype


def _added(x: Array, axes: tuple[int, ...], keepdim: bool) -> Array:
    """Sum along axes, in float32 for float16, which would stop growing at 2048."""
    wide = np.dtype(np.float32) if x.dtype == np.float16 else x.dtype
    return np.asarray(x.sum(axes, wide, keepdims=keepdim))


@infer("sum")
def infer_sum(x: TensorType, axis: list[Dim], *, dtype: str | None, keepdim: bool) -> TensorType:
    return TensorType(dtype or _sum_dtype(x.dtype), _reduced_shape(x.shape, axis, keepdim))


@kernel("sum")
def sum_kernel(x: Array, axis: list[int], *, dtype: str | None, keepdim: bool) -> Array:
    x = x.astype(dtype or _sum_dtype(x.dtype.name), copy=False)
    return _added(x, reduced_axes(axis, x.ndim), keepdim).astype(x.dtype, copy=False)


@gradient("sum")
def sum_grad(g: Term, out: Term, x: Term, axis: Ints, **_: object) -> Gradients:
    return broadcast_like(_aligned(g, x, axis), x), None


@infer("reduce_as")
def infer_reduce_as(x: TensorType, target: TensorType) -> TensorType:
    pairs = zip(reversed(x.shape), reversed(target.shape), strict=False)
    if x.rank < target.rank or not all(stretches(wanted, size) for size, wanted in pairs):
        raise Invalid(f"the target must broadcast to {show_shape(x.shape)}, found {show_shape(target.shape)}")
    return TensorType(_sum_dtype(x.dtype), target.shape)


@kernel("reduce_as")
def reduce_as(x: Array, target: Array) -> Array:
    x = x.astype(_sum_dtype(x.dtype.name), copy=False)
    extra = x.ndim - target.ndim
    axes = tuple(i for i in range(x.ndim) if i < extra or x.shape[i] != target.shape[i - extra])
    return _added(x, axes, True).astype(x.dtype, copy=False).reshape(target.shape) if axes else x


@composite("reduce_as")
def reduce_as_composite(x: Term, target: Term) -> Term:
    x = cast(x, _sum_dtype(x.dtype))
    if x.rank > target.rank:
        x = pd.sum(x, list(range(x.rank - target.rank)))
    if ones := [axis for axis, size in enumerate(target.shape) if size == 1 != x.shape[axis]]:
        x = pd.sum(x, ones, keepdim=True)
    for axis in [axis for axis, size in enumerate(target.shape) if size is None and x.shape[axis] != 1]:
        x = _summed_if_one(x, axis, dim(target, axis))
    return x


def _summed_if_one(x: Term, axis: int, size: Size) -> Term:
    """Put the sum before `x` and slice out one or the other, which needs no control flow."""
    start = cast(pd.not_equal(size, 1), "int64")
    both = pd.concat([pd.sum(x, [axis], keepdim=True), x], axis)
    return pd.slice(both, [start], [start + size], axes=[axis], infer_flags=[-1], decrease_axis=[])


@gradient("reduce_as")
def reduce_as_grad(g: Term, out: Term, x: Term, target: Term) -> Gradients:
    return broadcast_like(g, x), None


@infer("mean", "max", "min", "amax", "amin", "prod")
def infer_reduction(x: TensorType, axis: list[Dim], *, keepdim: bool, reduce_all: bool = False) -> TensorType:
    return x.with_shape(_reduced_shape(x.shape, [] if reduce_all else axis, keepdim))


@kernel("mean")
def mean(x: Array, axis: list[int], *, keepdim: bool) -> Array:
    axes = reduced_axes(axis, x.ndim)
    total, count = _added(x, axes, keepdim), math.prod(x.shape[i] for i in axes)
    if x.dtype.kind in "iu":
        require(count or not total.size, "the mean of no integers is undefined")
        return np.asarray((total - np.fmod(total, count)) // count, x.dtype)  # towards zero, as in C++
    return np.asarray(total / count, x.dtype)


@gradient("mean")
def mean_grad(g: Term, out: Term, x: Term, axis: Ints, **_: object) -> Gradients:
    axes = _static_axes(axis, x.rank)
    if axes is None:
        share = g * as_tensor(pd.numel(g), g.dtype) / as_tensor(pd.numel(x), g.dtype)
    elif isinstance(count := size_product(dim(x, i) for i in axes), Term):
        share = g / cast(count, g.dtype)
    else:
        share = g * (1 / max(count, 1))
    return broadcast_like(_aligned(share, x, axis), x), None


@composite("mean_all")
def mean_all(x: Term) -> Term:
    return pd.mean(x, [])


def _extreme(pick: str) -> Callable[..., Array]:
    def extreme(x: Array, axis: list[int], *, keepdim: bool) -> Array:
        axes = reduced_axes(axis, x.ndim)
        if not x.size:
            shape = [size or 0 for size in _reduced_shape(x.shape, axis, keepdim)]
            require(0 in shape, f"an extreme needs an element, found shape {list(x.shape)} and axes {axis}")
            return np.empty(shape, x.dtype)
        return np.asarray(getattr(np, pick).reduce(x, axes, keepdims=keepdim))

    return extreme


kernel("max", "amax")(_extreme("maximum"))
kernel("min", "amin")(_extreme("minimum"))


def _shared_among_extremes(g: Term, out: Term, x: Term, axis: Ints, keepdim: bool) -> Term:
    winners = cast(pd.equal(x, _aligned(out, x, axis)), x.dtype)
    return winners * _aligned(g / pd.sum(winners, axis, keepdim=keepdim), x, axis)


@gradient("max", "min")
def max_grad(g: Term, out: Term, x: Term, axis: Ints, *, keepdim: bool) -> Gradients:
    return _shared_among_extremes(g, out, x, axis, keepdim), None


@gradient("amax", "amin")
def amax_grad(g: Term, out: Term, x: Term, *, axis: list[int], keepdim: bool) -> Gradients:
    return (_shared_among_extremes(g, out, x, axis, keepdim),)


@kernel("prod")
def prod(x: Array, axis: list[int], *, keepdim: bool, reduce_all: bool) -> Array:
    axes = reduced_axes([] if reduce_all else axis, x.ndim)
    return np.asarray(x.prod(axes, x.dtype, keepdims=keepdim))


@gradient("prod")
def prod_grad(g: Term, out: Term, x: Term, axis: Ints, *, reduce_all: bool, **_: object) -> Gradients:
    """Multiply by the product of the other elements, an axis at a time. `out / x` would fail at a zero."""
    axes = _static_axes([] if reduce_all else axis, x.rank)
    if axes is None:
        raise Unsupported("the gradient of prod needs its axes to be known before the program runs")
    others = _aligned(g, x, axes)
    for one in axes:
        before, after = (pd.cumprod(x, dim=one, exclusive=True, reverse=back) for back in (False, True))
        others = before * after * others
        if one != axes[-1]:
            x = pd.prod(x, [one], keepdim=True)
    return others, None


@infer("all", "any")
def infer_truth(x: TensorType, *, axis: list[Dim], keepdim: bool) -> TensorType:
    return TensorType("bool", _reduced_shape(x.shape, axis, keepdim))


@kernel("all")
def all_kernel(x: Array, *, axis: list[int], keepdim: bool) -> Array:
    return np.asarray(x.all(reduced_axes(axis, x.ndim), keepdims=keepdim))


@kernel("any")
def any_kernel(x: Array, *, axis: list[int], keepdim: bool) -> Array:
    return np.asarray(x.any(reduced_axes(axis, x.ndim), keepdims=keepdim))


no_gradient("all", "any")


@infer("logsumexp")
def infer_logsumexp(x: TensorType, *, axis: list[Dim], keepdim: bool, reduce_all: bool) -> TensorType:
    expect_float(x)
    return infer_reduction(x, axis, keepdim=keepdim, reduce_all=reduce_all)


@kernel("logsumexp")
def logsumexp(x: Array, *, axis: list[int], keepdim: bool, reduce_all: bool) -> Array:
    axes = reduced_axes([] if reduce_all else axis, x.ndim)
    peak = np.max(x, axes, keepdims=True, initial=-np.inf)
    peak = np.where(np.isfinite(peak), peak, np.zeros_like(peak))
    result = np.asarray(np.log(_added(np.asarray(np.exp(x - peak)), axes, True)) + peak, x.dtype)
    return result if keepdim else result.squeeze(axes)


@gradient("logsumexp")
def logsumexp_grad(g: Term, out: Term, x: Term, *, axis: list[int], **_: object) -> Gradients:
    return (pd.exp(x - _aligned(out, x, axis)) * _aligned(g, x, axis),)


# Running sums, products and extremes along one axis.


def _scan(
    step: "np.ufunc", x: Array, axis: int, exclusive: bool, reverse: bool, start: "float | np.floating[Any]"
) -> Array:
    """Accumulate along an axis. An exclusive scan gives `start` where nothing comes before."""
    lines = np.atleast_1d(x).swapaxes(axis, -1)
    out = np.empty_like(lines)
    source, target = (lines[..., ::-1], out[..., ::-1]) if reverse else (lines, out)
    if exclusive:
        target[..., :1] = start
        source, target = source[..., :-1], target[..., 1:]
    target[...] = step.accumulate(source, -1, x.dtype)
    return out.swapaxes(axis, -1).reshape(x.shape)


def _excludes(x: Array, exclusive: bool) -> bool:
    """Return whether a running sum is exclusive. Paddle's copy a tensor of one element regardless."""
    return exclusive and x.size != 1


@infer("cumsum")
def infer_cumsum(x: TensorType, axis: int | None, *, flatten: bool, **_: object) -> TensorType:
    scanned = x.with_shape([x.size]) if flatten else x
    if axis is not None:
        axis_index(int(axis), scanned.rank)
    return scanned


@kernel("cumsum")
def cumsum(x: Array, axis: int, *, flatten: bool, exclusive: bool, reverse: bool) -> Array:
    return _scan(np.add, x.ravel() if flatten else x, int(axis), _excludes(x, exclusive), reverse, 0)


@gradient("cumsum")
def cumsum_grad(
    g: Term, out: Term, x: Term, axis: Scalar, *, flatten: bool, exclusive: bool, reverse: bool
) -> Gradients:
    summed = pd.cumsum(g, axis, exclusive=exclusive, reverse=not reverse)
    return reshape_like(summed, x) if flatten else summed, None


@infer("cumprod")
def infer_cumprod(x: TensorType, *, dim: int, **_: object) -> TensorType:
    axis_index(dim, x.rank, "dim")
    return x


@kernel("cumprod")
def cumprod(x: Array, *, dim: int, exclusive: bool, reverse: bool) -> Array:
    # As in Paddle, a 0-D tensor is copied even if the product is exclusive.
    return _scan(np.multiply, x, dim, exclusive, reverse, 1) if x.ndim else x


@gradient("cumprod")
def cumprod_grad(g: Term, out: Term, x: Term, *, dim: int, exclusive: bool, reverse: bool) -> Gradients:
    """Multiply the product before each element by what follows it. Nothing divides, so zeros are safe."""
    if not x.rank:
        return (g,)
    before = out if exclusive else pd.cumprod(x, dim=dim, exclusive=True, reverse=reverse)
    return (before * _carried_back(g, x, dim % x.rank, exclusive, reverse),)


@infer("logcumsumexp")
def infer_logcumsumexp(x: TensorType, *, axis: int, flatten: bool, **_: object) -> TensorType:
    expect_float(x)
    return infer_cumsum(x, axis, flatten=flatten)


@kernel("logcumsumexp")
def logcumsumexp(x: Array, *, axis: int, flatten: bool, exclusive: bool, reverse: bool) -> Array:
    lowest = np.finfo(x.dtype).min  # where Paddle starts, in place of minus infinity
    return _scan(np.logaddexp, x.ravel() if flatten else x, axis, _excludes(x, exclusive), reverse, lowest)


@gradient("logcumsumexp")
def logcumsumexp_grad(
    g: Term, out: Term, x: Term, *, axis: int, flatten: bool, exclusive: bool, reverse: bool
) -> Gradients:
    """Carry the gradient back. Each step keeps `share` for its own element and passes on the rest."""
    if x.tensor_type.size == 1:
        return (reshape_like(g, x),)
    line = pd.reshape(x, [-1]) if flatten else x
    total = pd.logcumsumexp(line, axis=axis, reverse=reverse) if exclusive else out
    share = pd.exp(line - total)
    found = share * _carried_back(g, 1.0 - share, axis % out.rank, exclusive, reverse)
    if exclusive and x.tensor_type.size is None:  # it may yet be one element, which is copied
        found = found + g * cast(pd.equal(pd.numel(x), 1), g.dtype)
    return (reshape_like(found, x) if flatten else found,)


def shifted(x: Term, axis: int, by: int, fill: float = 0.0) -> Term:
    """Move `x` by some places towards the end of an axis, or towards its start if `by` is negative."""
    paddings = [0] * (2 * x.rank)
    paddings[2 * axis + (by < 0)] = abs(by)
    start, end = (-by, END) if by < 0 else (0, -by)
    padded = pd.pad(x, fill, paddings=paddings)
    return pd.slice(padded, [start], [end], axes=[axis], infer_flags=[1], decrease_axis=[])


def _carried_back(g: Term, factor: Term, axis: int, exclusive: bool, reverse: bool) -> Term:
    """Solve r[k] = g[k] + factor[k + 1] * r[k + 1] along an axis, or its mirror image for `reverse`."""
    back = 1 if reverse else -1
    if exclusive:
        g = shifted(g, axis, back)
    if (length := factor.shape[axis]) is None:
        return _carried_back_by_matrix(g, factor, axis, reverse)
    reach = 1
    factor = shifted(factor, axis, back)
    while reach < length:  # each round doubles how far every entry has looked
        g = g + factor * shifted(g, axis, back * reach)
        if 2 * reach < length:
            factor = factor * shifted(factor, axis, back * reach)
        reach *= 2
    return g


def _carried_back_by_matrix(g: Term, factor: Term, axis: int, reverse: bool) -> Term:
    """Solve `_carried_back` for any length. Row k of a matrix holds the running products after k."""
    if axis != g.rank - 1:
        perm = list(range(g.rank))
        perm[axis], perm[-1] = perm[-1], perm[axis]
        g, factor = (pd.transpose(term, perm=perm) for term in (g, factor))
        return pd.transpose(_carried_back_by_matrix(g, factor, g.rank - 1, reverse), perm=perm)
    sizes = dims(factor)
    rows = pd.expand(pd.unsqueeze(factor, [axis]), [*sizes, sizes[-1]])
    ahead, behind, step = (pd.tril, pd.triu, -1) if reverse else (pd.triu, pd.tril, 1)
    steps = ahead(rows, diagonal=step) + behind(ones_like(rows))
    products = ahead(pd.cumprod(steps, dim=g.rank, reverse=reverse))
    return pd.sum(products * pd.unsqueeze(g, [axis]), [g.rank])


@infer("cummax", "cummin")
def infer_running_extreme(x: TensorType, *, axis: int, dtype: str) -> tuple[TensorType, TensorType]:
    axis_index(axis, x.rank)
    expect_choice(dtype, ("int32", "int64"), "dtype")
    return x, x.with_dtype(dtype)


def _running_extreme(pick: str) -> Callable[..., tuple[Array, Array]]:
    def running_extreme(x: Array, *, axis: int, dtype: str) -> tuple[Array, Array]:
        """Return each extreme so far, and the latest index that holds it. A NaN beats any number."""
        lines = np.atleast_1d(x).swapaxes(axis, -1)
        values = getattr(np, pick).accumulate(lines, -1)
        places = np.where((lines == values) | (lines != lines), np.arange(lines.shape[-1]), 0)
        indices = np.maximum.accumulate(places, -1).astype(dtype)
        return values.swapaxes(axis, -1).reshape(x.shape), indices.swapaxes(axis, -1).reshape(x.shape)

    return running_extreme


kernel("cummax")(_running_extreme("maximum"))
kernel("cummin")(_running_extreme("minimum"))


@gradient("cummax", "cummin")
def running_extreme_grad(g: Term, out: list[Term], x: Term, *, axis: int, **_: object) -> Gradients:
    if not x.rank:
        return (g,)
    return (pd.put_along_axis(zeros_like(x), out[1], g, axis=axis % x.rank, reduce="add"),)
