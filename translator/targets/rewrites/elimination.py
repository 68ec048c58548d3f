"""Inverses, solutions and determinants of small matrices, by Gauss-Jordan elimination with pivoting.

Rows are never swapped. Each step picks its pivot row with a mask, so one list of ops serves a whole batch.
"""

import functools
from typing import NamedTuple

from pirtool.ops.formulas.matrix_stacks import as_column
from pirtool.ops.formulas.sampling_terms import numbers
from pirtool.ops.notation.algebra import cast, dims, zeros_like
from pirtool.ops.notation.pieces import part
from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.passes.lowering import Lowerings, Site, decline_unless

ELIMINATION = Lowerings()

MAX_SIZE = 16
"""Each column takes some twenty ops."""


class _Eliminated(NamedTuple):
    inverse: Term
    """[batch, size, size]"""
    factors: Term
    """[batch, size]: the product of each row is that matrix's determinant."""


def _or_one(x: Term) -> Term:
    return x + cast(pd.less_equal(pd.abs(x), 0.0), x.dtype)


def _eliminated(x: Term, is_inverted: bool) -> _Eliminated:
    """A zero pivot makes an inverse infinite or NaN. Without `is_inverted`, it only makes a factor zero."""
    size = x.shape[-1] or x.shape[-2] or 0
    decline_unless(x.is_float and 0 < size <= MAX_SIZE)
    x = pd.reshape(x, [-1, size, size])
    # With rows of one scale, a pivot is not chosen for the mere size of its row.
    scales = _or_one(pd.max(pd.abs(x), [2], keepdim=True))
    places = pd.reshape(numbers(range(size), x.dtype), [1, size, 1])
    unit = numbers([float(row == column) for row in range(size) for column in range(size)], x.dtype)
    rows = pd.concat([x / scales, pd.full_like(x, 0, dtype=x.dtype) + pd.reshape(unit, [1, size, size])], 2)
    is_free = pd.full_like(scales, 1, dtype=x.dtype)
    masks, factors = [], []
    for step in range(size):
        column = part(rows, 2, step, step + 1)
        best = pd.argmax(pd.abs(column) * is_free + (is_free - 1), 1, keepdims=True)
        offsets = places - cast(best, x.dtype)
        mask = pd.relu(1 - pd.abs(offsets))
        pivot_row = pd.sum(rows * mask, [1], keepdim=True)
        pivot = part(pivot_row, 2, step, step + 1)
        pivot_row = pivot_row / (pivot if is_inverted else _or_one(pivot))
        rows = (rows - column * pivot_row) * (1 - mask) + mask * pivot_row
        # Bringing the pivot row up takes one swap for each free row above it.
        swaps = pd.sum(is_free * pd.clip(-offsets, 0.0, 1.0), [1], keepdim=True)
        sign = 1 - (swaps - pd.floor(swaps * 0.5) * 2) * 2
        factors.append(pivot * sign * pd.sum(scales * mask, [1], keepdim=True))
        masks.append(pd.reshape(mask, [-1, 1, size]))
        is_free = is_free - mask
    inverse = pd.matmul(pd.concat(masks, 1), part(rows, 2, size, 2 * size))
    return _Eliminated(
        inverse / pd.reshape(scales, [-1, 1, size]), pd.reshape(pd.concat(factors, 1), [-1, size])
    )


def _product(factors: Term) -> Term:
    return functools.reduce(
        pd.multiply, (part(factors, 1, at, at + 1) for at in range(factors.shape[1] or 0))
    )


@ELIMINATION.of("inverse")
def inverse(x: Term) -> Term:
    return pd.reshape(_eliminated(x, is_inverted=True).inverse, dims(x))


def _applied(x: Term, y: Term) -> Term:
    """A matrix product. Paddle-Lite's does not broadcast a batch size that turns out to be 1."""
    if None in x.shape[:-2] and None in y.shape[:-2]:
        left, right = (zeros_like(part(part(side, -1, 0, 1), -2, 0, 1)) for side in (x, y))
        x, y = x + right, y + left
    return pd.matmul(x, y)


@ELIMINATION.at_site_of("solve")
def solve(site: Site) -> Term:
    x, y = site.operands()
    if y.rank == 1 or site.op.results[0].rank < x.rank:  # y holds vectors
        return pd.squeeze(_applied(pd.inverse(x), as_column(y)), [site.op.results[0].rank])
    return _applied(pd.inverse(x), y)


@ELIMINATION.of("det")
def det(x: Term) -> Term:
    return pd.reshape(_product(_eliminated(x, is_inverted=False).factors), dims(x)[:-2])


@ELIMINATION.of("slogdet")
def slogdet(x: Term) -> Term:
    factors = _eliminated(x, is_inverted=False).factors
    both = [_product(pd.sign(factors)), pd.sum(pd.log(pd.abs(factors)), [1], keepdim=True)]
    return pd.reshape(pd.concat(both, 0), [2, *dims(x)[:-2]])
