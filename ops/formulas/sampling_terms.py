"""Grids of positions, and reading an image at them, in ordinary ops."""

import itertools
from collections.abc import Sequence
from functools import reduce

from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims, select, size_product
from pirtool.ops.notation.terms import Size, Term, emit, pd


def numbers(values: Sequence[float], dtype: str) -> Term:
    return pd.assign_value(shape=[len(values)], dtype=dtype, values=list(values))


def size_vector(sizes: Sequence[Size], dtype: str) -> Term:
    fixed = [size for size in sizes if not isinstance(size, Term)]
    if len(fixed) < len(sizes):
        return cast(pd.stack([as_tensor(size, "int64") for size in sizes], axis=0), dtype)
    return numbers(fixed, dtype)


def count_to(count: Size, dtype: str) -> Term:
    return cast(pd.arange(0, count, 1, dtype="int64"), dtype)


def lattice(height: Size, width: Size, steps: list[int], dtype: str) -> Term:
    """Return the column and the row of each point of a grid with these steps, as [points, 2]."""
    rows, columns = count_to(height, dtype) * steps[0], count_to(width, dtype) * steps[1]
    pairs = [pd.expand(axis, [height, width]) for axis in (columns, pd.unsqueeze(rows, [1]))]
    return pd.reshape(pd.stack(pairs, axis=2), [size_product([height, width]), 2])


def last_axis_parts(x: Term) -> list[Term]:
    parts: list[Term] = emit("unbind", x, axis=x.rank - 1)[0]
    return parts


def clamped(positions: Term, last: Term) -> Term:
    """Positions held between 0 and `last`. As in Paddle, one exactly at either end keeps its gradient."""
    inside = pd.logical_and(pd.greater_equal(positions, 0.0), pd.less_equal(positions, last))
    return pd.where(inside, positions, cast(pd.greater_than(positions, 0.0), last.dtype) * last)


def grid_positions(x: Term, grid: Term, padding_mode: str, align_corners: bool) -> tuple[Term, Term]:
    """Return the points as [batch, points, 1, axes] positions in pixels, and the last pixel of each axis."""
    last = size_vector(dims(x)[:1:-1], x.dtype) - 1
    points = pd.reshape(grid, [dim(grid, 0), size_product(dims(grid)[1:-1]), 1, x.rank - 2])
    span = last if align_corners else last + 1
    positions = (points + 1) * (span * 0.5)
    positions = positions if align_corners else positions - 0.5
    if padding_mode == "reflection":
        period = pd.maximum(span * 2, 1.0)
        shifted = positions if align_corners else positions + 0.5
        distance = pd.where(pd.less_than(shifted, 0.0), -shifted, shifted)
        rest = distance - pd.floor(distance / period) * period
        folded = pd.where(pd.greater_than(rest, span), period - rest, rest)
        positions = folded if align_corners else clamped(folded - 0.5, last)
    elif padding_mode == "border":
        positions = clamped(positions, last)
    return positions, last


def is_in_image(pixels: Term, last: Term) -> Term:
    """For each point, whether all its coordinates lie in the image. The last axis becomes 1."""
    within = pd.logical_and(pd.greater_equal(pixels, 0.0), pd.less_equal(pixels, last))
    return pd.all(within, axis=[3], keepdim=True)


def read_pixels(x: Term, grid: Term, pixels: Term, inside: Term, weights: Term | None = None) -> Term:
    """Return the weighted sum of `x` over [batch, points, corners, axes] pixels, laid out like the grid."""
    batch, channels, *sizes = dims(x)
    area, corners = size_product(sizes), pixels.shape[2] or 1
    strides = size_vector([size_product(sizes[axis:]) for axis in range(len(sizes), 0, -1)], "int64")
    mask = cast(inside, "int64")
    offsets = pd.sum(cast(pixels, "int64") * mask * strides, [3])
    starts = pd.unsqueeze(count_to(batch, "int64") * area, [1, 2])
    last_channels = pd.transpose(x, perm=[0, *range(2, x.rank), 1])
    rows = pd.reshape(last_channels, [size_product([batch, area]), channels])
    values = pd.gather(rows, pd.reshape(offsets + starts, [-1]), 0)
    factors = cast(inside, x.dtype) if weights is None else select(inside, weights, 0.0)
    values = values * pd.reshape(factors, [-1, 1])
    grouped = pd.reshape(values, [batch, *dims(grid)[1:-1], corners, channels])
    return pd.transpose(pd.sum(grouped, [x.rank - 1]), perm=[0, x.rank - 1, *range(1, x.rank - 1)])


def interpolate(x: Term, grid: Term, positions: Term, last: Term) -> Term:
    """`x` at [batch, points, 1, axes] positions in pixels, with zeros around it, laid out like the grid."""
    rank = x.rank - 2
    bits = [bit for corner in itertools.product((0.0, 1.0), repeat=rank) for bit in corner]
    corners = pd.assign_value(shape=[2**rank, rank], dtype=x.dtype, values=bits)
    pixels = pd.floor(positions) + corners
    closeness = (positions - pixels) * (corners * 2 - 1) + 1
    weights = pd.unsqueeze(reduce(pd.multiply, last_axis_parts(closeness)), [3])
    return read_pixels(x, grid, pixels, is_in_image(pixels, last), weights)
