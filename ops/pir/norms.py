"""Norms, and scaling by them."""

import math
from collections.abc import Callable
from typing import Any

from pirtool.ops.core.algebra import cast, select
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.registry import composite
from pirtool.ops.core.shapes import expect_float
from pirtool.ops.core.terms import Ints, Term, pd
from pirtool.ops.core.types import COMPLEX


def _in_float32_if_half(x: Term) -> Term:
    """Squares overflow float16 from 256 on."""
    expect_float(x.tensor_type)
    return cast(x, "float32") if x.dtype == "float16" else x


def _root(total: Term, take: Callable[[Term], Term]) -> Term:
    """A root of a sum of powers. Zeros are kept from it, since its slope there is infinite."""
    is_zero = pd.equal(total, 0.0)
    return select(is_zero, 0.0, take(select(is_zero, 1.0, total)))


def _vector_norm(x: Term, order: float, axis: Ints, keepdim: bool) -> Term:
    def total(terms: Term) -> Term:
        return pd.sum(terms, axis, keepdim=keepdim)

    wide = _in_float32_if_half(x)
    if math.isinf(order):
        norm = (pd.max if order > 0 else pd.min)(pd.abs(wide), axis, keepdim=keepdim)
    elif order == 0:
        norm = total(cast(pd.not_equal(wide, 0.0), wide.dtype))
    elif order == 1:
        norm = total(pd.abs(wide))
    elif order == 2:
        norm = _root(total(pd.square(wide)), pd.sqrt)
    else:
        powers = total(pd.pow(wide if order % 2 == 0 else pd.abs(wide), y=order))
        norm = _root(powers, lambda t: pd.pow(t, y=1 / order)) if order > 0 else pd.pow(powers, y=1 / order)
    return cast(norm, x.dtype)


@composite("p_norm")
def p_norm(x: Term, *, porder: float, axis: int, keepdim: bool, asvector: bool, **_: Any) -> Term:
    return _vector_norm(x, porder, [] if asvector else [axis], keepdim)


@composite("frobenius_norm")
def frobenius_norm(x: Term, axis: Ints, *, keep_dim: bool, reduce_all: bool) -> Term:
    if x.dtype in COMPLEX:
        raise Unsupported(
            "x must be real: of a complex one, Paddle gives the root of a sum of complex squares"
        )
    return _vector_norm(x, 2, [] if reduce_all else axis, keep_dim)


@composite("dist")
def dist(x: Term, y: Term, *, p: float) -> Term:
    return _vector_norm(x - y, p, [], keepdim=False)


@composite("squared_l2_norm")
def squared_l2_norm(x: Term) -> Term:
    expect_float(x.tensor_type)
    return pd.reshape(pd.sum(pd.square(x), []), [1])


@composite("norm")
def normalize(x: Term, *, axis: int, epsilon: float, **_: Any) -> tuple[Term, Term]:
    wide = _in_float32_if_half(x)
    norm = pd.sqrt(pd.sum(pd.square(wide), [axis], keepdim=True) + epsilon)
    return cast(wide / norm, x.dtype), cast(norm, x.dtype)


@composite("clip_by_norm")
def clip_by_norm(x: Term, *, max_norm: float) -> Term:
    require(max_norm > 0, f"max_norm must be above 0, found {max_norm}")
    wide = _in_float32_if_half(x)
    norm = _vector_norm(wide, 2, [], keepdim=False)
    is_short = pd.less_equal(norm, max_norm)
    return cast(wide * select(is_short, 1.0, max_norm / select(is_short, 1.0, norm)), x.dtype)
