"""Reshaping, broadcasting, joining and slicing, as in `paddle.tensor.manipulation`."""

import math
from collections.abc import Iterator

from pirtool.ops.core.errors import require
from pirtool.ops.core.types import ArrayType
from pirtool.ops.legacy.control_flow import elements_at, slice_array
from pirtool.ops.notation.pieces import END, positions
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_call import Call, legacy_kernel
from pirtool.ops.symbols.shapes import axis_index, expect_choice, expect_rank
from pirtool.ops.symbols.symbolic import is_data

# Ops that keep a tensor's elements and change its shape or the order of its axes.


@legacy_kernel("reshape", "reshape2")
def reshape(op: Call) -> Term:
    x = op.input("X")
    shape = op.ints("ShapeTensor", "Shape", "shape")
    for axis, size in enumerate(shape[: x.rank]):
        # Unless x is empty a 0 copies a size in PIR too, so a proof need not ask whether a symbol is 0.
        if (isinstance(size, int) or 0 in x.sizes) and size == 0:
            shape[axis] = x.sizes[axis]
    return pd.reshape(x, shape)


@legacy_kernel("squeeze", "squeeze2")
def squeeze(op: Call) -> Term:
    return pd.squeeze(op.input("X"), op.attr("axes"))


@legacy_kernel("unsqueeze", "unsqueeze2")
def unsqueeze(op: Call) -> Term:
    return pd.unsqueeze(op.input("X"), op.ints("AxesTensor", "AxesTensorList", "axes"))


@legacy_kernel("flatten", "flatten2")
def flatten(op: Call) -> Term:
    x, axis = op.input("X"), op.attr("axis")
    require(0 <= axis <= x.rank, f"axis must be from 0 to {x.rank}, found {axis}")
    if not x.rank:
        return pd.reshape(x, [1])
    return pd.reshape(x, [math.prod(x.sizes[:axis]), math.prod(x.sizes[axis:])])


@legacy_kernel("flatten_contiguous_range")
def flatten_contiguous_range(op: Call) -> Term:
    return pd.flatten(op.input("X"), start_axis=op.attr("start_axis"), stop_axis=op.attr("stop_axis"))


@legacy_kernel("transpose", "transpose2")
def transpose(op: Call) -> Term:
    return pd.transpose(op.input("X"), perm=op.attr("axis"))


@legacy_kernel("share_data")
def share_data(op: Call) -> Term:
    return pd.share_data(op.input("X"))


# Ops that repeat a tensor's elements.


@legacy_kernel("expand_v2")
def expand_v2(op: Call) -> Term:
    return pd.expand(op.input("X"), op.ints("Shape", "expand_shapes_tensor", "shape"))


@legacy_kernel("expand_as_v2")
def expand_as_v2(op: Call) -> Term:
    y, shape = op.optional("Y"), op.attr("target_shape")
    if y is not None and (not shape or -1 in shape):
        shape = list(y.sizes)
    return pd.expand(op.input("X"), shape)


@legacy_kernel("tile")
def tile(op: Call) -> Term:
    return pd.tile(op.input("X"), op.ints("RepeatTimes", "repeat_times_tensor", "repeat_times"))


@legacy_kernel("expand")
def expand(op: Call) -> Term:
    return pd.tile(op.input("X"), op.ints("ExpandTimes", "expand_times_tensor", "expand_times"))


def _parts(name: str, *operands: object, **attrs: object) -> list[Term]:
    """Apply an op whose one result is a list."""
    return list(emit(name, *operands, **attrs)[0])


@legacy_kernel("broadcast_tensors")
def broadcast_tensors(op: Call) -> list[Term]:
    return _parts("broadcast_tensors", op.inputs("X"))


@legacy_kernel("meshgrid")
def meshgrid(op: Call) -> list[Term]:
    return _parts("meshgrid", op.inputs("X"))


# Ops that join tensors, take one apart, or reorder one along its axes.


@legacy_kernel("concat")
def concat(op: Call) -> Term:
    return pd.concat(op.inputs("X"), op.scalar("AxisTensor", "axis"))


@legacy_kernel("stack")
def stack(op: Call) -> Term:
    return pd.stack(op.inputs("X"), axis=op.attr("axis"))


@legacy_kernel("split")
def split(op: Call) -> list[Term]:
    x, axis = op.input("X"), op.scalar("AxisTensor", "axis")
    if op.attr("num") > 0 and not op.attr("sections"):
        return _parts("split_with_num", x, axis, num=op.attr("num"))
    return _parts("split", x, op.ints("SectionsTensorList", "sections"), axis)


@legacy_kernel("unbind")
def unbind(op: Call) -> list[Term]:
    return _parts("unbind", op.input("X"), axis=op.attr("axis"))


@legacy_kernel("unstack")
def unstack(op: Call) -> list[Term]:
    return _parts("unstack", op.input("X"), axis=op.attr("axis"), num=op.attr("num"))


@legacy_kernel("flip")
def flip(op: Call) -> Term:
    return pd.flip(op.input("X"), axis=op.attr("axis"))


@legacy_kernel("reverse")
def reverse(op: Call) -> Term:
    return pd.reverse(op.input("X"), op.attr("axis"))


@legacy_kernel("roll")
def roll(op: Call) -> Term:
    return pd.roll(op.input("X"), op.ints("ShiftsTensor", "shifts"), axis=op.attr("axis"))


# Ops that read or overwrite a rectangular part of a tensor.
#
# Paddle 2.6's bounds are not Python's. They must not cross, a start before the axis is its first
# element, and with a negative step an end of -1 means "through the first element".


_VALUE_LISTS = (
    "values",
    "bool_values",
    "fp32_values",
    "int32_values",
    "int64_values",
    "fp64_values",
    "fp16_values",
)


def _sliced(op: Call) -> Term:
    """Return the input, or for an array the positions in it."""
    x = op.input("Input")
    return positions(op.number(pd.array_length(x), "the length")) if isinstance(x.type, ArrayType) else x


def _ranges(op: Call, starts: list[int], ends: list[int], steps: list[int]) -> Iterator[tuple[int, ...]]:
    """Yield the size of each axis, with its start, end and step as they are given."""
    x, axes = _sliced(op), op.attr("axes")
    for name, bounds in {"starts": starts, "ends": ends, "steps": steps}.items():
        require(len(bounds) == len(axes), f"expected {len(axes)} {name} for axes {axes}, found {len(bounds)}")
    require(x.rank or not axes, "a 0-D tensor has no axis to slice")
    require(0 not in steps, "a step must not be 0")
    flags = dict(zip(axes, op.desc.attrs.get("infer_flags", []), strict=False))
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        size = x.sizes[axis_index(axis, x.rank)]
        is_last = (start, end, flags.get(axis)) == (-1, 0, -1) and axis in op.attr("decrease_axis")
        yield (size, -1, END, 1) if is_last else (size, start, end, step)


def _bounds(op: Call, name: str) -> list[int]:
    slots = [f"{name.capitalize()}{suffix}" for suffix in ("Tensor", "TensorList")]
    return op.ints(*(slot for slot in slots if slot in op.schema.inputs), name)


def _python_bounds(op: Call, steps: list[int]) -> list[list[int]]:
    """Return the starts, ends and steps that select the same elements in Python."""
    starts, ends = _bounds(op, "starts"), _bounds(op, "ends")
    # Going forwards, bounds that are not refused stay as they are, and a proof says nothing of refused data.
    is_forward = all(step > 0 for step in steps) and not (
        op.type == "strided_slice" and op.attr("decrease_axis")
    )
    if is_forward and any(map(is_data, [*starts, *ends])):
        return [starts, ends, steps]
    found: list[list[int]] = [[], [], []]
    for size, start, end, step in _ranges(op, starts, ends, steps):
        first = max(start + size, 0) if start < 0 else start
        stop = end
        if end < 0 and (end, step < 0) != (-1, True):
            stop = max(end + size, -1 if step < 0 and op.type == "set_value" else 0)
        require(
            (min(stop, size) - min(first, size)) * step >= 0,
            f"start {start} and end {end} cross for step {step} on an axis of size {size}",
        )
        same = (start, end, step) if step > 0 else (first, stop if stop >= 0 else -size - 1, step)
        for bounds, bound in zip(found, same, strict=True):
            bounds.append(bound)
    return found


@legacy_kernel("slice")
def slice_kernel(op: Call) -> Term:
    x, axes = op.input("Input"), op.attr("axes")
    if isinstance(x.type, ArrayType):
        return slice_array(op)
    _python_bounds(op, [1] * len(axes))  # the bounds that this lets through mean the same in PIR
    settings = {name: op.attr(name) for name in ("infer_flags", "decrease_axis")}
    return pd.slice(x, _bounds(op, "starts"), _bounds(op, "ends"), axes=axes, **settings)


@legacy_kernel("strided_slice")
def strided_slice(op: Call) -> Term:
    out = pd.strided_slice(_sliced(op), *_python_bounds(op, _bounds(op, "strides")), axes=op.attr("axes"))
    if isinstance((array := op.input("Input")).type, ArrayType):
        return elements_at(array, op.integers(out))
    if not op.attr("decrease_axis"):
        return out
    out = pd.slice(out, [], [], axes=[], decrease_axis=op.attr("decrease_axis"))
    return out if out.rank else pd.reshape(out, [1])


@legacy_kernel("set_value")
def set_value(op: Call) -> Term:
    x, bounds = op.input("Input"), _python_bounds(op, _bounds(op, "steps"))
    attrs = {name: op.attr(name) for name in ("axes", "decrease_axes", "none_axes")}
    if (value := op.optional("ValueTensor")) is not None:
        return pd.set_value_with_tensor(x, value, *bounds, **attrs)
    values: list[float] = next(filter(None, map(op.attr, _VALUE_LISTS)), [])
    return pd.set_value(x, *bounds, shape=op.attr("shape"), values=values, **attrs)


@legacy_kernel("crop")
def crop(op: Call) -> Term:
    like = op.optional("Y")
    return pd.crop(
        op.input("X"), list(like.sizes) if like else op.attr("shape"), op.ints("Offsets", "offsets")
    )


@legacy_kernel("crop_tensor")
def crop_tensor(op: Call) -> Term:
    shape, offsets = op.ints("Shape", "ShapeTensor", "shape"), op.ints("Offsets", "OffsetsTensor", "offsets")
    return pd.crop(op.input("X"), shape, offsets)


# Ops that add a border around a tensor.


@legacy_kernel("pad")
def pad(op: Call) -> Term:
    return pd.pad(op.input("X"), op.attr("pad_value"), paddings=op.attr("paddings"))


@legacy_kernel("pad3d")
def pad3d(op: Call) -> Term:
    settings = {"mode": op.attr("mode"), "pad_value": op.attr("value"), "data_format": op.attr("data_format")}
    return pd.pad3d(op.input("X"), op.ints("Paddings", "paddings"), **settings)


@legacy_kernel("pad2d")
def pad2d(op: Call) -> Term:
    x, mode, paddings = op.input("X"), op.attr("mode"), op.ints("Paddings", "paddings")
    expect_rank(x.tensor_type, 4)
    expect_choice(mode, ["constant", "reflect", "edge"], "mode")
    expect_choice(op.attr("data_format"), ["NCHW", "NHWC"], "data_format")
    require(len(paddings) == 4, f"expected 4 paddings, found {len(paddings)}")
    top, bottom, left, right = paddings
    # With one more leading axis, the last three axes are the ones that pad3d pads.
    margins = (
        [left, right, top, bottom, 0, 0]
        if op.attr("data_format") == "NCHW"
        else [0, 0, left, right, top, bottom]
    )
    mode = "replicate" if mode == "edge" else mode
    return pd.squeeze(pd.pad3d(pd.unsqueeze(x, [0]), margins, mode=mode, pad_value=op.attr("pad_value")), [0])


# Ops that concern only a shape.


@legacy_kernel("empty")
def empty(op: Call) -> Term:
    return pd.empty(op.ints("ShapeTensor", "ShapeTensorList", "shape"), dtype=op.attr("dtype"))


@legacy_kernel("is_empty")
def is_empty(op: Call) -> Term:
    return pd.is_empty(op.input("X"))
