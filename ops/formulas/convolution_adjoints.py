"""The three ways to read one convolution: for its output, its input or its filter.

Each is a forward convolution or a transposed one, so they are each other's gradients to any order.
`image` is the side that is padded and `features` the side with one entry a window. Both have their
channels first.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pirtool.ops.formulas.windows import Sliding, crop_spatial, pad_spatial, spatial_dims
from pirtool.ops.notation.algebra import dim, is_static, reshape_like
from pirtool.ops.notation.terms import Size, Term, emit, pd


def _apply(suffix: str, x: Term, filter: Term, axes: Sequence[Sliding], groups: int, **attrs: Any) -> Term:
    paddings = [amount for axis in axes for amount in (axis.before, axis.after)]
    output_size: list[list[int]] = [[]] if suffix and len(axes) == 2 else []
    out: Term = emit(
        f"conv{len(axes)}d{suffix}",
        x,
        filter,
        *output_size,
        strides=[axis.stride for axis in axes],
        dilations=[axis.dilation for axis in axes],
        paddings=paddings[::2] if paddings[::2] == paddings[1::2] else paddings,
        groups=groups,
        **attrs,
    )[0]
    return out


def with_fixed_padding(image: Term, axes: Sequence[Sliding]) -> tuple[Term, Sequence[Sliding]]:
    """Apply padding that depends on unknown sizes, since an attribute cannot hold it."""
    if all(axis.has_fixed_padding for axis in axes):
        return image, axes
    padded = pad_spatial(image, [(axis.before, axis.after) for axis in axes])
    return padded, [replace(axis, before=0, after=0) for axis in axes]


def features_from(image: Term, filter: Term, axes: Sequence[Sliding], groups: int) -> Term:
    return _apply("", image, filter, axes, groups)


def _leftover(axis: Sliding, size: Size | None) -> int | None:
    """How much of the padded image lies past the last window. Negative if that window overhangs."""
    if axis.stride == 1:
        return 0
    if not (isinstance(size, int) and isinstance(axis.kernel, int) and axis.has_fixed_padding):
        return None
    return int(size + axis.before + axis.after - axis.span(axis.count(size)))


def image_from(
    features: Term, filter: Term, axes: Sequence[Sliding], groups: int, sizes: Sequence[Size]
) -> Term:
    """Where the windows do not tell the image's size, the largest image they allow is cropped."""
    used, extras = [], []
    parts: list[tuple[Size, Size] | None] = []
    for axis, size in zip(axes, sizes, strict=True):
        leftover = _leftover(axis, size)
        if axis.has_fixed_padding and leftover is not None and leftover >= 0:
            parts.append(None)
            extras.append(leftover)
        else:
            parts.append((0 if axis.has_fixed_padding else axis.before, size))
            extras.append(axis.stride - 1)
        used.append(axis if axis.has_fixed_padding else replace(axis, before=0, after=0))
    image = _apply("_transpose", features, filter, used, groups, output_padding=extras if any(extras) else [])
    return crop_spatial(image, parts)


def filter_from(image: Term, features: Term, axes: Sequence[Sliding], groups: int, like: Term) -> Term:
    """The features slide over the image as a filter would, with batch and channels exchanged."""
    if groups == 1 and all(axis.is_pointwise for axis in axes):
        rows, columns = (pd.flatten(x, start_axis=2, stop_axis=x.rank - 1) for x in (features, image))
        return reshape_like(pd.sum(pd.matmul(rows, columns, transpose_y=True), [0]), like)
    exchanged, parts = zip(*map(_exchanged, axes, image.shape[2:]), strict=True)
    taps = _apply("", _batch_as_channels(image, groups, like), _swap_leading(features), exchanged, groups)
    filter = _swap_leading(crop_spatial(taps, parts))
    return reshape_like(filter, like) if is_static(like) else filter


def _exchanged(axis: Sliding, size: int | None) -> tuple[Sliding, tuple[Size, Size] | None]:
    """The sliding that has one window for each tap of `axis`, and the crop if it may have more."""
    leftover = _leftover(axis, size)
    if leftover is None:
        # Enough zeros for a window that overhangs the smallest image.
        known = isinstance(axis.kernel, int)
        overhang = axis.reach - 1 - axis.before - axis.after if known else axis.stride
        after, is_exact = axis.after + max(0, min(overhang, axis.stride - 1)), False
    else:
        after, is_exact = max(axis.after - leftover, min(axis.after, 0)), leftover <= max(axis.after, 0)
    return Sliding(None, axis.dilation, axis.stride, axis.before, after), None if is_exact else (
        0,
        axis.kernel,
    )


def _swap_leading(x: Term) -> Term:
    return pd.transpose(x, perm=[1, 0, *range(2, x.rank)])


def _batch_as_channels(image: Term, groups: int, filter: Term) -> Term:
    """`[batch, groups * c, ...]` as `[c, groups * batch, ...]`."""
    if groups == 1:
        return _swap_leading(image)
    if filter.shape[1] == 1:
        swapped = pd.unsqueeze(_swap_leading(image), [0])
    else:
        split = pd.reshape(image, [dim(image, 0), groups, dim(filter, 1), *spatial_dims(image)])
        swapped = pd.transpose(split, perm=[2, 1, 0, *range(3, split.rank)])
    return pd.flatten(swapped, start_axis=1, stop_axis=2)
