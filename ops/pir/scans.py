"""Running sums, products and extremes along one axis."""

from collections.abc import Callable
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import cast, dims, ones_like, reshape_like, zeros_like
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import gradient, infer, kernel
from pirtool.ops.core.shapes import axis_index, expect_choice, expect_float
from pirtool.ops.core.terms import Scalar, Term, pd
from pirtool.ops.core.types import Array, TensorType

_TO_THE_END = 2**31 - 1


def _scan(step: "np.ufunc", x: Array, axis: int, exclusive: bool, reverse: bool, start: Any) -> Array:
    """`start` is what an exclusive scan gives where nothing comes before."""
    lines = np.atleast_1d(x).swapaxes(axis, -1)
    out = np.empty_like(lines)
    source, target = (lines[..., ::-1], out[..., ::-1]) if reverse else (lines, out)
    if exclusive:
        target[..., :1] = start
        source, target = source[..., :-1], target[..., 1:]
    target[...] = step.accumulate(source, -1, x.dtype)
    return out.swapaxes(axis, -1).reshape(x.shape)


def _excludes(x: Array, exclusive: bool) -> bool:
    """Paddle's running sums copy a tensor of one element, even when told to be exclusive."""
    return exclusive and x.size != 1


@infer("cumsum")
def infer_cumsum(x: TensorType, axis: int | None, *, flatten: bool, **_: Any) -> TensorType:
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
def infer_cumprod(x: TensorType, *, dim: int, **_: Any) -> TensorType:
    axis_index(dim, x.rank, "dim")
    return x


@kernel("cumprod")
def cumprod(x: Array, *, dim: int, exclusive: bool, reverse: bool) -> Array:
    return (
        _scan(np.multiply, x, dim, exclusive, reverse, 1) if x.ndim else x
    )  # even if exclusive, as in Paddle


@gradient("cumprod")
def cumprod_grad(g: Term, out: Term, x: Term, *, dim: int, exclusive: bool, reverse: bool) -> Gradients:
    """The product before each element, times what follows it. Nothing divides, so zeros are harmless."""
    if not x.rank:
        return (g,)
    before = out if exclusive else pd.cumprod(x, dim=dim, exclusive=True, reverse=reverse)
    return (before * _carried_back(g, x, dim % x.rank, exclusive, reverse),)


@infer("logcumsumexp")
def infer_logcumsumexp(x: TensorType, *, axis: int, flatten: bool, **_: Any) -> TensorType:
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
    """Each step keeps `share` of the gradient for its own element and passes on the rest."""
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
    """`x` moved `by` places towards the end of an axis, or towards its start if negative."""
    paddings = [0] * (2 * x.rank)
    paddings[2 * axis + (by < 0)] = abs(by)
    start, end = (-by, _TO_THE_END) if by < 0 else (0, -by)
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
    """The same for any length: row k of a matrix holds the running products that start after k."""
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
        """The index is that of the latest element to equal the extreme, and a NaN beats any number."""
        lines = np.atleast_1d(x).swapaxes(axis, -1)
        values = getattr(np, pick).accumulate(lines, -1)
        places = np.where((lines == values) | (lines != lines), np.arange(lines.shape[-1]), 0)
        indices = np.maximum.accumulate(places, -1).astype(dtype)
        return values.swapaxes(axis, -1).reshape(x.shape), indices.swapaxes(axis, -1).reshape(x.shape)

    return running_extreme


kernel("cummax")(_running_extreme("maximum"))
kernel("cummin")(_running_extreme("minimum"))


@gradient("cummax", "cummin")
def running_extreme_grad(g: Term, out: list[Term], x: Term, *, axis: int, **_: Any) -> Gradients:
    if not x.rank:
        return (g,)
    return (pd.put_along_axis(zeros_like(x), out[1], g, axis=axis % x.rank, reduce="add"),)
