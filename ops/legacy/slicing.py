"""Ops that read or overwrite a rectangular part of a tensor.

Paddle 2.6's bounds are not Python's. They must not cross, a start before the axis is its first
element, and with a negative step an end of -1 means "through the first element".
"""

from collections.abc import Iterator

from pirtool.ops.core.errors import require
from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.shapes import axis_index
from pirtool.ops.core.symbolic import is_data
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import ArrayType
from pirtool.ops.legacy.arrays import slice_array
from pirtool.ops.pir.slicing import END

_VALUE_LISTS = (
    "values",
    "bool_values",
    "fp32_values",
    "int32_values",
    "int64_values",
    "fp64_values",
    "fp16_values",
)


def _ranges(op: Call, starts: list[int], ends: list[int], steps: list[int]) -> Iterator[tuple[int, ...]]:
    """For each axis: its size, and the start, end and step as they are given."""
    x, axes = op.input("Input"), op.attr("axes")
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
    """The starts, ends and steps that select the same elements in Python."""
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
    out = pd.strided_slice(
        op.input("Input"), *_python_bounds(op, _bounds(op, "strides")), axes=op.attr("axes")
    )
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


@legacy_kernel("crop_tensor")
def crop_tensor(op: Call) -> Term:
    shape, offsets = op.ints("Shape", "ShapeTensor", "shape"), op.ints("Offsets", "OffsetsTensor", "offsets")
    return pd.crop(op.input("X"), shape, offsets)
