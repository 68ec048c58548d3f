"""Ops that order the elements along an axis, or pick by that order. Ties fall as in Paddle."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import zeros_like
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import gradient, infer, kernel, no_gradient
from pirtool.ops.core.shapes import axis_index, expect_choice
from pirtool.ops.core.terms import Scalar, Term, pd
from pirtool.ops.core.types import Array, Dim, Shape, TensorType
from pirtool.ops.numerics.tie_order import HEAP_RATIO, SHORT_SORT, Row, arranged, stable_order


def _with_axis(shape: Shape, axis: int, replacement: Shape) -> Shape:
    axis = axis_index(axis, len(shape))
    return (*shape[:axis], *replacement, *shape[axis + 1 :])


def _length(x: TensorType, axis: int) -> Dim:
    return (x.shape or (1,))[axis_index(axis, x.rank)]


@infer("argmax", "argmin")
def infer_arg_extreme(
    x: TensorType, axis: int | None, *, keepdims: bool, flatten: bool, dtype: str | None
) -> TensorType:
    expect_choice(dtype := dtype or "int64", ("int32", "int64"), "dtype")
    if flatten:
        require(x.size != 0, f"x must not be empty, found {x}")
        return TensorType(dtype, (1,) * (x.rank * keepdims))
    if axis is None:
        return TensorType(dtype, (None,) * (max(x.rank, 1) - 1 + keepdims))
    require(_length(x, axis) != 0, f"axis {axis} must not be empty, found {x}")
    return TensorType(dtype, _with_axis(x.shape, axis, (1,) * keepdims))


def _arg_extreme(
    method: str,
    worst: float,
    x: Array,
    axis: int,
    *,
    keepdims: bool,
    flatten: bool,
    dtype: str | None,
) -> Array:
    if x.dtype.kind == "f" and np.isnan(x).any():
        x = np.where(np.isnan(x), worst, x)  # Paddle passes over NaN, where NumPy would pick it
    find = getattr(np, method)
    found = find(x, keepdims=keepdims) if flatten else find(np.atleast_1d(x), axis, keepdims=keepdims)
    return np.asarray(found, dtype or "int64")


kernel("argmax")(partial(_arg_extreme, "argmax", -math.inf))
kernel("argmin")(partial(_arg_extreme, "argmin", math.inf))
no_gradient("argmax", "argmin")


def _with_indices(values: TensorType) -> tuple[TensorType, TensorType]:
    return values, values.with_dtype("int64")


def _picked(x: Array, axis: int, choose: Callable[[Array], Array]) -> tuple[Array, Array]:
    """The elements and indices that `choose` picks; it sees the axis as the last one."""
    if not x.ndim:
        return x, np.zeros((), np.int64)
    indices = np.moveaxis(choose(np.moveaxis(x, axis, -1)), -1, axis)
    return np.take_along_axis(x, indices, axis), indices


def _put_back(g: Term, x: Term, indices: Term, axis: int) -> Term:
    if not x.rank:
        return g
    return pd.put_along_axis(zeros_like(x), indices, g, axis=axis % x.rank, reduce="add")


@infer("argsort")
def infer_argsort(x: TensorType, *, axis: int, **_: Any) -> tuple[TensorType, TensorType]:
    axis_index(axis, x.rank)
    return _with_indices(x)


@kernel("argsort")
def argsort(x: Array, *, axis: int, descending: bool, stable: bool) -> tuple[Array, Array]:
    def choose(rows: Array) -> Array:
        length = rows.shape[-1]
        if stable or length <= SHORT_SORT:
            return stable_order(rows, descending)
        return arranged(rows, descending, lambda row: row.sort(length), slice(None))

    return _picked(x, axis, choose)


@gradient("argsort")
def argsort_grad(g: Term, out: list[Term], x: Term, *, axis: int, **_: Any) -> Gradients:
    return (_put_back(g, x, out[1], axis),)


def _check_k(x: TensorType, k: int | None, axis: int) -> None:
    length = _length(x, axis)
    require(k is None or k >= 1, f"k must be at least 1, found {k}")
    require(k is None or length is None or k <= length, f"k must be at most {length}, found {k}")


def _select(row: Row, k: int, then_sort: bool) -> None:
    if k * HEAP_RATIO < len(row.order):
        row.partial_sort(k)
    else:
        row.nth_element(k - 1)
        if then_sort:
            row.sort(k - 1)


@infer("topk")
def infer_topk(x: TensorType, k: int | None, *, axis: int, **_: Any) -> tuple[TensorType, TensorType]:
    _check_k(x, k, axis)
    return _with_indices(x.with_shape(_with_axis(x.shape, axis, (k,) if x.rank else ())))


@kernel("topk")
def topk(x: Array, k: int, *, axis: int, largest: bool, sorted: bool) -> tuple[Array, Array]:
    def choose(rows: Array) -> Array:
        ends_sorted = sorted or k * HEAP_RATIO < rows.shape[-1]
        select = partial(_select, k=k, then_sort=sorted)
        return arranged(rows, largest, select, slice(k) if ends_sorted else None)[..., :k]

    return _picked(x, axis, choose)


@gradient("topk")
def topk_grad(g: Term, out: list[Term], x: Term, k: Scalar, *, axis: int, **_: Any) -> Gradients:
    return _put_back(g, x, out[1], axis), None


@infer("kthvalue")
def infer_kthvalue(x: TensorType, *, k: int, axis: int, keepdim: bool) -> tuple[TensorType, TensorType]:
    _check_k(x, k, axis)
    return _with_indices(x.with_shape(_with_axis(x.shape, axis, (1,) if keepdim and x.rank else ())))


@kernel("kthvalue")
def kthvalue(x: Array, *, k: int, axis: int, keepdim: bool) -> tuple[Array, Array]:
    def choose(rows: Array) -> Array:
        select = partial(_select, k=k, then_sort=False)
        return arranged(rows, False, select, slice(max(k - 2, 0), k))[..., k - 1 : k]

    values, indices = _picked(x, axis, choose)
    return (values, indices) if keepdim or not x.ndim else (values.squeeze(axis), indices.squeeze(axis))


@gradient("kthvalue")
def kthvalue_grad(g: Term, out: list[Term], x: Term, *, axis: int, keepdim: bool, **_: Any) -> Gradients:
    indices = out[1]
    if x.rank and not keepdim:
        g, indices = (pd.unsqueeze(term, [axis % x.rank]) for term in (g, indices))
    return (_put_back(g, x, indices, axis),)
