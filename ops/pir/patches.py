"""`unfold` lays the windows of an image out as columns, and `fold` adds them up again."""

import math
from collections.abc import Sequence
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import dim, reshape_like, size_product
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import gradient, infer, kernel
from pirtool.ops.core.shapes import expect_rank, merge_dims
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import Array, TensorType, product
from pirtool.ops.numerics.complex_parts import expect_inexact
from pirtool.ops.numerics.convolution_adjoints import image_from
from pirtool.ops.numerics.window_arrays import overlap_add, windows
from pirtool.ops.numerics.windows import Extent, Sliding, expect_positive, larger, slidings, spatial_dims


def _axes(*, kernel_sizes: list[int], paddings: list[int], **attrs: Any) -> list[Sliding]:
    require(len(paddings) == 4, f"paddings must be top, left, bottom and right, found {paddings}")
    top, left, bottom, right = paddings
    return slidings([None, None], kernel_sizes, paddings=[top, bottom, left, right], **attrs)


def _counts(axes: Sequence[Sliding], sizes: Sequence[Extent]) -> list[Extent]:
    return list(map(Sliding.count, axes, sizes))


@infer("unfold")
def infer_unfold(x: TensorType, **attrs: Any) -> TensorType:
    expect_rank(x, 4)
    expect_inexact(x)
    counts = _counts(_axes(**attrs), x.shape[2:])
    return x.with_shape([x.shape[0], product([x.shape[1], *attrs["kernel_sizes"]]), product(counts)])


@kernel("unfold")
def unfold(x: Array, **attrs: Any) -> Array:
    axes = _axes(**attrs)
    view = windows(x, axes, _counts(axes, x.shape[2:]))
    return np.ascontiguousarray(view).reshape(len(x), math.prod(view.shape[1:4]), math.prod(view.shape[4:]))


@gradient("unfold")
def unfold_grad(g: Term, out: Term, x: Term, **attrs: Any) -> Gradients:
    axes = _axes(**attrs)
    if None not in x.shape[2:] and all(axis.before == axis.after for axis in axes):
        return (pd.fold(g, output_sizes=x.shape[2:], **attrs),)
    # `fold` needs constant sizes and even padding. A transposed convolution that sends each tap to
    # its own place does the same.
    sizes, taps = spatial_dims(x), math.prod(attrs["kernel_sizes"])
    counts = [
        larger(size + (axis.before + axis.after - axis.reach), 0) // axis.stride + 1
        for axis, size in zip(axes, sizes, strict=True)
    ]
    planes = pd.reshape(g, [size_product([dim(x, 0), dim(x, 1)]), taps, *counts])
    one_hot = pd.reshape(pd.eye(taps, taps, dtype=g.dtype), [taps, 1, *attrs["kernel_sizes"]])
    return (reshape_like(image_from(planes, one_hot, axes, 1, sizes), x),)


@infer("fold")
def infer_fold(x: TensorType, *, output_sizes: list[int], **attrs: Any) -> TensorType:
    expect_rank(x, 3)
    expect_inexact(x)
    expect_positive(output_sizes, 2, "output_sizes")
    counts = _counts(_axes(**attrs), output_sizes)
    merge_dims(x.shape[2], product(counts), "the columns of x and the windows of the output")
    batch, rows, taps = x.shape[0], x.shape[1], math.prod(attrs["kernel_sizes"])
    if rows is not None and rows % taps:
        raise Invalid(f"the rows of x must be a multiple of the kernel's {taps} taps, found {rows}")
    return x.with_shape([batch, None if rows is None else rows // taps, *output_sizes])


@kernel("fold")
def fold(x: Array, *, output_sizes: list[int], **attrs: Any) -> Array:
    axes, kernel_sizes = _axes(**attrs), attrs["kernel_sizes"]
    channels = x.shape[1] // math.prod(kernel_sizes)
    patches = x.reshape(len(x), channels, *kernel_sizes, *_counts(axes, output_sizes))
    return overlap_add(patches, axes, output_sizes)


@gradient("fold")
def fold_grad(g: Term, out: Term, x: Term, *, output_sizes: list[int], **attrs: Any) -> Gradients:
    return (pd.unfold(g, **attrs),)
