"""Ops that slice, overwrite or pad a tensor. In PIR, bounds mean what they do in Python."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim, Number, Shape, TensorType, show_shape
from pirtool.ops.definitions.registry import gradient, infer, kernel
from pirtool.ops.formulas.indices import end_of_pick
from pirtool.ops.notation.algebra import (
    as_tensor,
    dims,
    entries,
    reshape_like,
    size_product,
    static_ints,
    sum_like,
    zeros_like,
)
from pirtool.ops.notation.pieces import END
from pirtool.ops.notation.terms import Ints, Scalar, Term, leaves, pd
from pirtool.ops.symbols.shapes import axis_index, expect_choice, expect_rank, same_dtype, total


def _sliced(
    shape: Shape, axes: list[int], starts: Sequence[Dim], ends: Sequence[Dim], steps: Sequence[Dim]
) -> list[Dim]:
    for name, bounds in {"starts": starts, "ends": ends, "steps": steps}.items():
        require(len(bounds) == len(axes), f"expected {len(axes)} {name} for axes {axes}, found {len(bounds)}")
    require(0 not in steps, "a step must not be 0")
    require(shape or not axes, "a 0-D tensor has no axis to slice")
    new = list(shape)
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        size = shape[axis_index(axis, len(shape))]
        if size is None or start is None or end is None or step is None:
            new[axis] = None
        else:
            new[axis] = _length(size, start, end, step)
    return new


def _length(size: int, start: int, end: int, step: int) -> int:
    """Return `len(range(size)[start:end:step])`, spelt out so that the numbers may be symbolic."""
    lowest, highest = (0, size) if step > 0 else (-1, size - 1)

    def on_axis(bound: int) -> int:
        if isinstance(bound, int) and abs(bound) >= END:
            return highest if bound > 0 else lowest
        return max(bound + size, lowest) if bound < 0 else min(bound, highest)

    return max(-((on_axis(start) - on_axis(end)) // step), 0)


def _view(x: Array, axes: list[int], *bounds: Sequence[int]) -> Array:
    index = [slice(None)] * x.ndim
    for axis, *limits in zip(axes, *bounds, strict=True):
        index[axis] = slice(*limits)
    part: Array = x[tuple(index)] if axes else x
    return part


def _decreased(shape: Sequence[Dim], axes: list[int]) -> list[Any]:
    dropped = {axis_index(axis, len(shape), "decreased axis") for axis in axes}
    for axis in dropped:
        require(shape[axis] in (1, None), f"decreased axis {axis} must have size 1, found {shape[axis]}")
    return [size for axis, size in enumerate(shape) if axis not in dropped]


def _slice_ends(
    starts: Sequence[Dim],
    ends: Sequence[Dim],
    axes: list[int],
    infer_flags: list[int],
    decrease_axis: list[int],
) -> list[Any]:
    """Return the ends as Python would have them.

    `x[i]` with a tensor i is saved as the slice from i to i + 1, so from -1 to 0 means the last.
    """
    picks = {axis for axis, flag in zip(axes, infer_flags, strict=False) if flag == -1} & {*decrease_axis}
    last = [axis in picks and start == -1 for axis, start in zip(axes, starts, strict=False)]
    return [END if end == 0 and any(last[i : i + 1]) else end for i, end in enumerate(ends)]


@infer("slice")
def infer_slice(x: TensorType, starts: list[Dim], ends: list[Dim], **attrs: list[int]) -> TensorType:
    axes = attrs["axes"]
    shape = _sliced(x.shape, axes, starts, _slice_ends(starts, ends, **attrs), [1] * len(axes))
    return x.with_shape(_decreased(shape, attrs["decrease_axis"]))


@kernel("slice")
def slice_kernel(x: Array, starts: list[int], ends: list[int], **attrs: list[int]) -> Array:
    part = _view(x, attrs["axes"], starts, _slice_ends(starts, ends, **attrs))
    return part.reshape(_decreased(part.shape, attrs["decrease_axis"]))


def _placed_in_zeros(g: Term, x: Term, axes: list[int], starts: Ints, ends: Ints, steps: Ints) -> Term:
    return pd.set_value_with_tensor(zeros_like(x), g, starts, ends, steps, axes=[a % x.rank for a in axes])


def _margins_around(part: Term, x: Term, axes: list[int], starts: Ints) -> list[int] | None:
    """Return the paddings that give a slice the shape of `x` again, if they are known."""
    if any(leaves(starts)):
        return None
    margins = [(0, 0)] * x.rank
    for axis, start in zip(axes, static_ints(starts, "starts"), strict=True):
        whole, taken = x.shape[axis], part.shape[axis]
        if whole is None or taken is None:
            return None
        before = range(whole)[start:].start
        margins[axis] = before, whole - taken - before
    return [margin for pair in margins for margin in pair]


@gradient("slice")
def slice_grad(
    g: Term,
    out: Term,
    x: Term,
    starts: Ints,
    ends: Ints,
    *,
    axes: list[int],
    decrease_axis: list[int],
    **_: object,
) -> Gradients:
    if 0 in g.shape:
        return None, None, None
    if decrease_axis:
        g = pd.unsqueeze(g, sorted({axis % x.rank for axis in decrease_axis}))
    if (margins := _margins_around(g, x, axes, starts)) is not None:
        return pd.pad(g, 0.0, paddings=margins) if any(margins) else g, None, None
    if decrease_axis:
        ends = [end_of_pick(e) if a in decrease_axis else e for a, e in zip(axes, entries(ends), strict=True)]
    return _placed_in_zeros(g, x, axes, starts, ends, [1] * len(axes)), None, None


@infer("strided_slice")
def infer_strided_slice(
    x: TensorType, starts: list[Dim], ends: list[Dim], strides: list[Dim], *, axes: list[int]
) -> TensorType:
    return x.with_shape(_sliced(x.shape, axes, starts, ends, strides))


@kernel("strided_slice")
def strided_slice(
    x: Array, starts: list[int], ends: list[int], strides: list[int], *, axes: list[int]
) -> Array:
    return _view(x, axes, starts, ends, strides)


@gradient("strided_slice")
def strided_slice_grad(
    g: Term, out: Term, x: Term, starts: Ints, ends: Ints, strides: Ints, *, axes: list[int]
) -> Gradients:
    return None if 0 in g.shape else _placed_in_zeros(g, x, axes, starts, ends, strides), None, None, None


def _new_axis_positions(rank: int, decrease_axes: list[int], none_axes: list[int]) -> list[int]:
    """Return where each `None` of the index lands.

    `none_axes` counts the input's axes that come before it.
    """
    kept = [axis for axis in range(rank) if axis not in decrease_axes]
    return [sum(axis < place for axis in kept) + earlier for earlier, place in enumerate(none_axes)]


def _target_shape(part: Sequence[Dim], decrease_axes: list[int], none_axes: list[int]) -> list[Any]:
    """Return the shape of `x[index]`, which the assigned value is broadcast to."""
    shape = [size for axis, size in enumerate(part) if axis not in decrease_axes]
    for position in _new_axis_positions(len(part), decrease_axes, none_axes):
        shape.insert(position, 1)
    return shape


@infer("set_value_with_tensor")
def infer_set_value_with_tensor(
    x: TensorType, values: TensorType, *bounds: list[Dim], axes: list[int], **layout: list[int]
) -> TensorType:
    same_dtype(x, values)
    target = _target_shape(_sliced(x.shape, axes, *bounds), **layout)
    padded = [1] * (values.rank - len(target)) + target
    for size, wanted in zip(reversed(values.shape), reversed(padded), strict=False):
        if wanted is not None and size not in (1, None, wanted):
            raise Invalid(f"a value of shape {show_shape(values.shape)} does not fit {show_shape(target)}")
    return x


@kernel("set_value_with_tensor")
def set_value_with_tensor(
    x: Array, values: Array, *bounds: list[int], axes: list[int], **layout: list[int]
) -> Array:
    out = x.copy()
    part = _view(out, axes, *bounds)
    if part.size:
        target = _target_shape(part.shape, **layout)
        values = values.reshape(values.shape[max(values.ndim - len(target), 0) :])
        part[...] = np.broadcast_to(values, target).reshape(part.shape)
    return out


@gradient("set_value_with_tensor")
def set_value_with_tensor_grad(
    g: Term,
    out: Term,
    x: Term,
    values: Term,
    *bounds: Ints,
    axes: list[int],
    decrease_axes: list[int],
    none_axes: list[int],
) -> Gradients:
    part = pd.strided_slice(g, *bounds, axes=axes) if axes else g
    if decrease_axes:
        part = pd.squeeze(part, decrease_axes)
    added = _new_axis_positions(x.rank, decrease_axes, none_axes)
    if added := added + [0] * (values.rank - part.rank - len(added)):
        part = pd.unsqueeze(part, added)
    return pd.set_value(g, *bounds, axes=axes, values=[0.0]), sum_like(part, values), None, None, None


@infer("set_value")
def infer_set_value(
    x: TensorType, *bounds: list[Dim], shape: list[int], values: list[Number], **attrs: list[int]
) -> TensorType:
    require(math.prod(shape) == len(values), f"{len(values)} values do not fill shape {shape}")
    return infer_set_value_with_tensor(x, x.with_shape(shape), *bounds, **attrs)


@kernel("set_value")
def set_value(
    x: Array, *bounds: list[int], shape: list[int], values: list[Number], **attrs: list[int]
) -> Array:
    return set_value_with_tensor(x, np.asarray(values).astype(x.dtype).reshape(shape), *bounds, **attrs)


@gradient("set_value")
def set_value_grad(g: Term, out: Term, x: Term, *bounds: Ints, axes: list[int], **_: object) -> Gradients:
    return pd.set_value(g, *bounds, axes=axes, values=[0.0]), None, None, None


def _cropped(old: Shape, shape: Sequence[Dim], offsets: Sequence[Dim]) -> list[Any]:
    """Return the shape that `crop` gives. A -1 takes all from the offset on."""
    for name, sizes in {"sizes": shape, "offsets": offsets}.items():
        require(len(sizes) == len(old), f"expected {len(old)} {name}, found {len(sizes)}")
    new = []
    for have, size, offset in zip(old, shape, offsets, strict=True):
        room = None if have is None or offset is None else have - offset
        new.append(room if size == -1 else size)
        if min(offset or 0, new[-1] or 0) < 0 or (room is not None and (new[-1] or 0) > room):
            raise Invalid(
                f"shape {show_shape(shape)} at {show_shape(offsets)} is not within {show_shape(old)}"
            )
    return new


@infer("crop")
def infer_crop(x: TensorType, shape: list[Dim], offsets: list[Dim]) -> TensorType:
    return x.with_shape(_cropped(x.shape, shape, offsets))


@kernel("crop")
def crop(x: Array, shape: list[int], offsets: list[int]) -> Array:
    ends = [offset + size for offset, size in zip(offsets, _cropped(x.shape, shape, offsets), strict=True)]
    return _view(x, list(range(x.ndim)), offsets, ends)


@gradient("crop")
def crop_grad(g: Term, out: Term, x: Term, shape: Ints, offsets: Ints) -> Gradients:
    ends = [offset + size for offset, size in zip(entries(offsets), dims(g), strict=True)]
    return _placed_in_zeros(g, x, list(range(x.rank)), offsets, ends, [1] * x.rank), None, None


# Ops that add a border around a tensor. In `pad3d`, a negative margin cuts elements off.


T = TypeVar("T")

_NUMPY_MODES: dict[str, Any] = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}
# pad3d lists its margins from the last spatial axis to the first.
_SPATIAL_AXES = {"NCDHW": (4, 3, 2), "NDHWC": (3, 2, 1)}


def _margins(axes: Sequence[int], paddings: Sequence[T]) -> dict[int, tuple[T, T]]:
    require(len(paddings) == 2 * len(axes), f"expected {2 * len(axes)} paddings, found {len(paddings)}")
    return {axis: (paddings[2 * i], paddings[2 * i + 1]) for i, axis in enumerate(axes)}


def _padded_type(x: TensorType, margins: Mapping[int, tuple[Dim, Dim]]) -> TensorType:
    shape = [total([size, *margins.get(axis, ())]) for axis, size in enumerate(x.shape)]
    require(all(size is None or size >= 0 for size in shape), f"the paddings cut off more than {x} has")
    return x.with_shape(shape)


def _padded(x: Array, margins: Mapping[int, tuple[int, int]], **how: Any) -> Array:
    pairs = [margins.get(axis, (0, 0)) for axis in range(x.ndim)]
    if not np.any(pairs):
        return x
    grown: Array = np.pad(x, np.maximum(pairs, 0), **how)
    return grown[tuple(slice(max(-before, 0), after if after < 0 else None) for before, after in pairs)]


@infer("pad")
def infer_pad(x: TensorType, pad_value: Number | None, *, paddings: list[int]) -> TensorType:
    require(min(paddings, default=0) >= 0, f"the paddings must not be negative, found {paddings}")
    return _padded_type(x, _margins(range(x.rank), paddings))


@kernel("pad")
def pad(x: Array, pad_value: Number, *, paddings: list[int]) -> Array:
    return _padded(
        x, _margins(range(x.ndim), paddings), constant_values=np.asarray(pad_value).astype(x.dtype)
    )


def _without_border(g: Term, margins: Mapping[int, tuple[int, int]]) -> Term:
    if cut := {axis: pair for axis, pair in margins.items() if max(pair) > 0}:
        starts = [max(before, 0) for before, _ in cut.values()]
        ends = [-after if after > 0 else END for _, after in cut.values()]
        g = pd.slice(g, starts, ends, axes=list(cut), infer_flags=[1] * len(cut))
    restored = [max(-margin, 0) for axis in range(g.rank) for margin in margins.get(axis, (0, 0))]
    return pd.pad(g, 0.0, paddings=restored) if any(restored) else g


@gradient("pad")
def pad_grad(g: Term, out: Term, x: Term, pad_value: Scalar, *, paddings: list[int]) -> Gradients:
    inner = _without_border(g, _margins(range(x.rank), paddings))
    if not isinstance(pad_value, Term):
        return inner, None
    border = pd.pad(zeros_like(x), 1.0, paddings=paddings)
    return inner, reshape_like(pd.sum(g * border, []), pad_value)


@infer("pad3d")
def infer_pad3d(
    x: TensorType, paddings: list[Dim], *, mode: str, data_format: str, **_: object
) -> TensorType:
    expect_rank(x, 5)
    expect_choice(mode, ["constant", *_NUMPY_MODES], "mode")
    expect_choice(data_format, _SPATIAL_AXES, "data_format")
    margins = _margins(_SPATIAL_AXES[data_format], paddings)
    for axis, pair in margins.items():
        size, widest = x.shape[axis], max(margin or 0 for margin in pair)
        if size is not None and widest > 0:
            needed = {"constant": 0, "reflect": widest + 1}.get(mode, 1)
            require(
                size >= needed, f"{mode} padding by {widest} needs {needed} elements on axis {axis} of {x}"
            )
    return _padded_type(x, margins)


@kernel("pad3d")
def pad3d(x: Array, paddings: list[int], *, mode: str, pad_value: float, data_format: str) -> Array:
    margins = _margins(_SPATIAL_AXES[data_format], paddings)
    if mode == "constant":
        return _padded(x, margins, constant_values=np.asarray(pad_value).astype(x.dtype))
    return _padded(x, margins, mode=_NUMPY_MODES[mode])


@gradient("pad3d")
def pad3d_grad(
    g: Term, out: Term, x: Term, paddings: Ints, *, mode: str, data_format: str, **_: object
) -> Gradients:
    if mode != "constant":
        return _summed_into_sources(g, x, paddings, mode, min(_SPATIAL_AXES[data_format])), None
    margins = entries(paddings)
    known = [margin for margin in margins if isinstance(margin, int)]
    if len(known) == len(margins):
        return _without_border(g, _margins(_SPATIAL_AXES[data_format], known)), None
    negated = -paddings if isinstance(paddings, Term) else [-margin for margin in margins]
    return pd.pad3d(g, negated, data_format=data_format), None


def _summed_into_sources(g: Term, x: Term, paddings: Ints, mode: str, first: int) -> Term:
    """Add the gradient of each result to the element of `x` that it copies.

    Padding the positions themselves tells which element of `x` each result is a copy of.
    """
    sizes = dims(x)[first : first + 3]
    positions = pd.arange(*(as_tensor(n, "int64") for n in (0, size_product(sizes), 1)), dtype="int64")
    sources = pd.flatten(pd.pad3d(pd.reshape(positions, [1, 1, *sizes]), paddings, mode=mode))
    spatial = {"start_axis": first, "stop_axis": first + 2}
    summed = pd.index_add(pd.flatten(zeros_like(x), **spatial), sources, pd.flatten(g, **spatial), axis=first)
    return reshape_like(summed, x)
