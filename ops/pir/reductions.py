"""Sums, means, products and extremes along axes."""

import math
from collections.abc import Callable
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import as_tensor, broadcast_like, cast, dim, size_product
from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.core.shapes import expect_float, stretches
from pirtool.ops.core.terms import Ints, Term, pd
from pirtool.ops.core.types import Array, Dim, TensorType, show_shape
from pirtool.ops.numerics.reduced_axes import aligned, reduced_axes, reduced_shape, static_axes


def _sum_dtype(dtype: str) -> str:
    return "int64" if dtype in ("bool", "int32") else dtype


def _added(x: Array, axes: tuple[int, ...], keepdim: bool) -> Array:
    """A sum, in float32 for float16, which would stop growing at 2048."""
    wide = np.dtype(np.float32) if x.dtype == np.float16 else x.dtype
    return np.asarray(x.sum(axes, wide, keepdims=keepdim))


@infer("sum")
def infer_sum(x: TensorType, axis: list[Dim], *, dtype: str | None, keepdim: bool) -> TensorType:
    return TensorType(dtype or _sum_dtype(x.dtype), reduced_shape(x.shape, axis, keepdim))


@kernel("sum")
def sum_kernel(x: Array, axis: list[int], *, dtype: str | None, keepdim: bool) -> Array:
    x = x.astype(dtype or _sum_dtype(x.dtype.name), copy=False)
    return _added(x, reduced_axes(axis, x.ndim), keepdim).astype(x.dtype, copy=False)


@gradient("sum")
def sum_grad(g: Term, out: Term, x: Term, axis: Ints, **_: Any) -> Gradients:
    return broadcast_like(aligned(g, x, axis), x), None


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


@gradient("reduce_as")
def reduce_as_grad(g: Term, out: Term, x: Term, target: Term) -> Gradients:
    return broadcast_like(g, x), None


@infer("mean", "max", "min", "amax", "amin", "prod")
def infer_reduction(x: TensorType, axis: list[Dim], *, keepdim: bool, reduce_all: bool = False) -> TensorType:
    return x.with_shape(reduced_shape(x.shape, [] if reduce_all else axis, keepdim))


@kernel("mean")
def mean(x: Array, axis: list[int], *, keepdim: bool) -> Array:
    axes = reduced_axes(axis, x.ndim)
    total, count = _added(x, axes, keepdim), math.prod(x.shape[i] for i in axes)
    if x.dtype.kind in "iu":
        require(count or not total.size, "the mean of no integers is undefined")
        return np.asarray((total - np.fmod(total, count)) // count, x.dtype)  # towards zero, as in C++
    return np.asarray(total / count, x.dtype)


@gradient("mean")
def mean_grad(g: Term, out: Term, x: Term, axis: Ints, **_: Any) -> Gradients:
    axes = static_axes(axis, x.rank)
    if axes is None:
        share = g * as_tensor(pd.numel(g), g.dtype) / as_tensor(pd.numel(x), g.dtype)
    elif isinstance(count := size_product(dim(x, i) for i in axes), Term):
        share = g / cast(count, g.dtype)
    else:
        share = g * (1 / max(count, 1))
    return broadcast_like(aligned(share, x, axis), x), None


@composite("mean_all")
def mean_all(x: Term) -> Term:
    return pd.mean(x, [])


def _extreme(pick: str) -> Callable[..., Array]:
    def extreme(x: Array, axis: list[int], *, keepdim: bool) -> Array:
        axes = reduced_axes(axis, x.ndim)
        if not x.size:
            shape = [size or 0 for size in reduced_shape(x.shape, axis, keepdim)]
            require(0 in shape, f"an extreme needs an element, found shape {list(x.shape)} and axes {axis}")
            return np.empty(shape, x.dtype)
        return np.asarray(getattr(np, pick).reduce(x, axes, keepdims=keepdim))

    return extreme


kernel("max", "amax")(_extreme("maximum"))
kernel("min", "amin")(_extreme("minimum"))


def _winners(x: Term, out: Term, axis: Ints) -> Term:
    return cast(pd.equal(x, aligned(out, x, axis)), x.dtype)


@gradient("max", "min")
def max_grad(g: Term, out: Term, x: Term, axis: Ints, **_: Any) -> Gradients:
    """Each of several equal extremes gets the whole gradient."""
    return _winners(x, out, axis) * aligned(g, x, axis), None


@gradient("amax", "amin")
def amax_grad(g: Term, out: Term, x: Term, *, axis: list[int], keepdim: bool) -> Gradients:
    """Equal extremes share the gradient."""
    winners = _winners(x, out, axis)
    return (winners * aligned(g / pd.sum(winners, axis, keepdim=keepdim), x, axis),)


@kernel("prod")
def prod(x: Array, axis: list[int], *, keepdim: bool, reduce_all: bool) -> Array:
    axes = reduced_axes([] if reduce_all else axis, x.ndim)
    return np.asarray(x.prod(axes, x.dtype, keepdims=keepdim))


@gradient("prod")
def prod_grad(g: Term, out: Term, x: Term, axis: Ints, *, reduce_all: bool, **_: Any) -> Gradients:
    """The product of the other elements, one axis at a time. `out / x` would fail at a zero."""
    axes = static_axes([] if reduce_all else axis, x.rank)
    if axes is None:
        raise Unsupported("the gradient of prod needs its axes to be known before the program runs")
    others = aligned(g, x, axes)
    for one in axes:
        before, after = (pd.cumprod(x, dim=one, exclusive=True, reverse=back) for back in (False, True))
        others = before * after * others
        if one != axes[-1]:
            x = pd.prod(x, [one], keepdim=True)
    return others, None


@infer("all", "any")
def infer_truth(x: TensorType, *, axis: list[Dim], keepdim: bool) -> TensorType:
    return TensorType("bool", reduced_shape(x.shape, axis, keepdim))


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
def logsumexp_grad(g: Term, out: Term, x: Term, *, axis: list[int], **_: Any) -> Gradients:
    return (pd.exp(x - aligned(out, x, axis)) * aligned(g, x, axis),)
