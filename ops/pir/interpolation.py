"""Resizing. Every method is linear in the data and treats the spatial axes one at a time."""

import itertools
from collections.abc import Sequence
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.algebra import cast, constant, dim
from pirtool.ops.core.eager import type_of
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import composite, gradient, infer, kernel
from pirtool.ops.core.shapes import known_ints
from pirtool.ops.core.terms import Size, Term, emit, pd
from pirtool.ops.core.types import Array
from pirtool.ops.numerics.resampling_taps import (
    Taps,
    cubic_taps,
    linear_taps,
    nearest_indices,
    step_between_samples,
)
from pirtool.ops.numerics.resize_settings import (
    OPS,
    SIZE_ATTRS,
    is_resized,
    new_sizes,
    resized_type,
    size_vector,
    spatial_axes,
    with_float32_scales,
)

infer(*OPS)(resized_type)
composite(*OPS)(with_float32_scales)


@kernel(*OPS)
def interp(x: Array, *settings: Any, **attrs: Any) -> Array:
    axes = spatial_axes(x.ndim, attrs["data_format"])
    old: list[Any] = [x.shape[axis] for axis in axes]
    types: list[Any] = list(map(type_of, settings))
    sizes, scales = new_sizes(old, types[0], types[1] and list(types[1].members), types[2], attrs)
    new = known_ints(sizes, "the output size")
    if new == old:
        return x  # even where a scale such as 1.1 would move the samples
    method, align_corners = attrs["interp_method"], attrs["align_corners"]
    wide = "float64" if x.dtype == np.float64 else "float32"
    plan: dict[int, Any] = {}
    for axis, m, n, scale in zip(axes, old, new, scales or [None] * len(axes), strict=True):
        # Only the two-dimensional kernels take the first element when one is left.
        step = np.float32(0) if n == 1 and x.ndim == 4 else step_between_samples(m, n, scale, align_corners)
        if method == "nearest":
            plan[axis] = nearest_indices(m, n, step, align_corners)
        elif method == "bicubic":
            plan[axis] = cubic_taps(m, n, step, align_corners, wide)
        else:
            plan[axis] = linear_taps(m, n, step, attrs["align_mode"] == 0 and not align_corners)
    if x.dtype == np.uint8 and method != "nearest":
        return _blend_bytes(x, plan)
    # Picking along an inner axis is slowest, so that is done while the tensor is smallest.
    result = x if method == "nearest" else x.astype(wide, copy=False)
    for axis in axes[::-1] if new > old else axes:
        result = result.take(plan[axis], axis) if method == "nearest" else _blend(result, plan[axis], axis)
    return result.astype(x.dtype, copy=False)


def _weighted(x: Array, weights: Array, axis: int) -> Array:
    x *= weights.reshape(-1, *[1] * (x.ndim - 1 - axis))
    return x


def _blend(x: Array, taps: Taps, axis: int) -> Array:
    parts = (_weighted(x.take(indices, axis), weights, axis) for indices, weights in taps)
    total = next(parts)
    for part in parts:
        total += part
    return total


def _blend_bytes(x: Array, plan: dict[int, Taps]) -> Array:
    """The result is cut off to a whole number, so the corners must be added in Paddle's own order."""
    slowest_first = list(plan)[::-1] if len(plan) == 2 else list(plan)
    total: Any = 0
    for corner in itertools.product(*(plan[axis] for axis in slowest_first)):
        part = x.astype(np.float32)
        for axis, (indices, weights) in sorted(zip(slowest_first, corner, strict=True)):
            part = _weighted(part.take(indices, axis), weights, axis)
        total = total + part
    return np.asarray(total, np.uint8)


@gradient(*OPS)
def interp_grad(
    g: Term,
    out: Term,
    x: Term,
    out_size: Term | None,
    size_tensor: list[Term] | None,
    scale_tensor: Term | None,
    **attrs: Any,
) -> Gradients:
    axes = spatial_axes(x.rank, attrs["data_format"])
    old, new = [dim(x, axis) for axis in axes], [dim(g, axis) for axis in axes]
    scales: Sequence[float | Term | None] = attrs["scale"]
    if scale_tensor is not None:
        scales = emit("unbind", pd.expand(scale_tensor, [len(axes)]), axis=0)[0]
    is_whole = out_size is None and all(isinstance(scale, float) and scale % 1 == 0 for scale in scales)
    filler: Size
    if size_tensor or attrs["align_corners"] or is_whole or not scales:
        scales, filler = [None] * len(axes), 1  # the sizes alone give the step
    else:
        filler = is_resized(old, new) + 1
    if g.dtype != "float64":
        g = cast(g, "float32")  # on the CPU, Paddle resizes float16 but has few other ops for it
    for axis, m, n, scale in zip(axes, old, new, scales, strict=False):
        g = _multiply_along(g, _weight_matrix(g, m, n, scale, filler, attrs), axis)
    return g, None, None, None


def _weight_matrix(
    x: Term, old: Size, new: Size, scale: float | Term | None, filler: Size, attrs: dict[str, Any]
) -> Term:
    """The [old, new] weights of one axis: an identity matrix, resized by the same op.

    The other spatial axes have length 1 and grow to `filler`. That is 2 where it must keep
    Paddle from copying an axis whose size stays but whose samples move.
    """
    others = x.rank - 3
    identity = pd.unsqueeze(pd.eye(old, old, dtype=x.dtype), [0, *range(2, 2 + others)])
    sizes = [*[filler] * others, new]
    settings = {name: attrs[name] for name in ("interp_method", "align_corners", "align_mode")}
    out_size = scale_tensor = None
    if isinstance(scale, Term):
        scale_tensor = pd.stack([*[constant(2, scale.dtype)] * others, scale], axis=0)
    elif scale is not None:
        settings["scale"] = [*[2.0] * others, scale]
    if scale is None and isinstance(new, int):
        settings |= zip(SIZE_ATTRS[-len(sizes) :], sizes, strict=True)
    else:
        out_size = size_vector(sizes)
    resized = emit(f"{attrs['interp_method']}_interp", identity, out_size, None, scale_tensor, **settings)[0]
    spare = [0, *range(2, 2 + others)]
    ones = [1] * len(spare)
    return pd.slice(resized, [0] * len(spare), ones, axes=spare, infer_flags=ones, decrease_axis=spare)


def _multiply_along(x: Term, matrix: Term, axis: int) -> Term:
    """Apply a matrix to one axis of `x`."""
    if axis == x.rank - 2:
        return pd.matmul(matrix, x)
    if axis == x.rank - 1:
        return pd.matmul(x, matrix, transpose_y=True)
    swap = list(range(x.rank))
    swap[axis], swap[-1] = swap[-1], swap[axis]
    return pd.transpose(pd.matmul(pd.transpose(x, perm=swap), matrix, transpose_y=True), perm=swap)
