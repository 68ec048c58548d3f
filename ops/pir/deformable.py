"""Convolution whose taps are moved by offsets that a tensor gives, and weighted by a mask."""

from typing import Any

from pirtool.ops.core.algebra import dims, size_product
from pirtool.ops.core.errors import require
from pirtool.ops.core.registry import composite, infer
from pirtool.ops.core.shapes import expect_float, expect_rank, merge_dims, merge_shapes, same_dtype
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import TensorType, product
from pirtool.ops.numerics.sampling_terms import interpolate, lattice, size_vector
from pirtool.ops.numerics.windows import slidings


@infer("deformable_conv")
def infer_deformable_conv(
    x: TensorType,
    offset: TensorType,
    filter: TensorType,
    mask: TensorType | None,
    *,
    groups: int,
    deformable_groups: int,
    im2col_step: int,
    **attrs: Any,
) -> TensorType:
    expect_float(x)
    same_dtype(x, offset, filter, mask)
    expect_rank(x, 4)
    expect_rank(filter, 4, "the filter")
    require(min(groups, deformable_groups, im2col_step) > 0, "the groups and im2col_step must be positive")
    require(len(attrs["paddings"]) == 2, f"paddings must have 2 entries, found {attrs['paddings']}")
    channels = merge_dims(
        x.shape[1], product([filter.shape[1], groups]), "the channels of x and of the filter"
    )
    require(not (channels or 0) % deformable_groups, f"{deformable_groups} groups do not divide {x}")
    require(not (filter.shape[0] or 0) % groups, f"{groups} groups do not divide the filter {filter}")
    axes = slidings(x.shape[2:], filter.shape[2:], **attrs)
    counts = [axis.count(size) for axis, size in zip(axes, x.shape[2:], strict=True)]
    taps = product([deformable_groups, *filter.shape[2:]])
    wanted = (x.shape[0], product([2, taps]), *counts)
    batch, _, *counts = merge_shapes(offset.shape, wanted, "the shape of the offsets and two numbers a tap")
    if mask is not None:
        merge_shapes(mask.shape, (batch, taps, *counts), "the shape of the mask and one number a tap")
    return x.with_shape((batch, filter.shape[0], *counts))


@composite("deformable_conv")
def deformable_conv(
    x: Term,
    offset: Term,
    filter: Term,
    mask: Term | None,
    *,
    groups: int,
    deformable_groups: int,
    **attrs: Any,
) -> Term:
    (batch, channels, *sizes), (outputs, _, *window), counts = dims(x), dims(filter), dims(offset)[2:]
    parts, taps, places = size_product([batch, deformable_groups]), size_product(window), size_product(counts)
    corners = lattice(counts[0], counts[1], attrs["strides"], x.dtype)
    unmoved = corners + pd.unsqueeze(lattice(window[0], window[1], attrs["dilations"], x.dtype), [1])
    moves = pd.transpose(pd.reshape(offset, [parts, taps, 2, places]), perm=[0, 1, 3, 2])
    grid = pd.flip(moves, axis=[3]) + (unmoved - size_vector(attrs["paddings"][::-1], x.dtype))
    read = interpolate(
        pd.reshape(x, [parts, channels // deformable_groups, *sizes]),
        grid,
        pd.reshape(grid, [parts, size_product([taps, places]), 1, 2]),
        size_vector(sizes[::-1], x.dtype) - 1,
    )
    if mask is not None:
        read = read * pd.reshape(mask, [parts, 1, taps, places])
    depth = size_product([channels // groups, taps])
    matrices = pd.reshape(filter, [1, groups, outputs // groups, depth])
    return pd.reshape(
        pd.matmul(matrices, pd.reshape(read, [batch, groups, depth, places])), [batch, outputs, *counts]
    )
