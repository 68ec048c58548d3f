"""Reshaping, broadcasting, joining and slicing, as in `paddle.tensor.manipulation`."""

from collections.abc import Sequence
from dataclasses import replace

from pirtool.ops.core.errors import require
from pirtool.ops.core.types import ArrayType, TensorType, fits_float32, product, to_paddle_dims
from pirtool.ops.formulas.indices import end_of_pick
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims, entries, ones_like, select, size_product
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Ints, Size, Term, emit, pd, simplest
from pirtool.ops.symbols.shapes import axis_index, expect_choice, expect_rank
from pirtool.translator.op_translator.handlers.control_flow import elements_at, slice_array
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.slice_bounds import (
    Range,
    as_legacy,
    as_python,
    from_zero,
    mirrored,
    ranges,
)

# A 0 in a new shape copies a dimension in Paddle 2.6, but in Paddle 3 it is a size if the input is empty.


def _may_be_empty_elsewhere(op: LegacyOp, x: Term) -> bool:
    """Return whether x can be empty while a size that only the run will tell is not 0."""
    return 0 in x.shape or (x.shape.count(None) > 1 and op.translator.emptiness.reaches(x))


@forward("reshape", "reshape2")
def reshape(op: LegacyOp) -> None:
    x, shape = op.input("X"), op.operand("shape")
    sizes = simplest(shape, "ints")
    if not x.tensor_type.size and not isinstance(sizes, Term) and 0 in sizes:
        copies = {axis: size for axis, size in enumerate(x.shape) if size}
        shape = [copies.get(axis, 0) if size == 0 else size for axis, size in enumerate(sizes)]
        if _may_be_empty_elsewhere(op, x):
            shape = [dim(x, at) if size == 0 and at < x.rank else size for at, size in enumerate(shape)]
    op.by_table(shape=shape)


@reverse("reshape")
def reshape_back(op: PirOp) -> Term | tuple[Term, ...]:
    result = op.result_type()
    if isinstance(result, TensorType) and 0 in result.shape and None not in result.shape:
        return pd.full(shape=to_paddle_dims(result.shape), value=0, dtype=result.dtype)
    return op.by_table()


@forward("flatten", "flatten2")
def flatten(op: LegacyOp) -> None:
    x, axis = op.input("X"), op.attr("axis")
    require(0 <= axis <= x.rank, f"axis must be from 0 to {x.rank}, found {axis}")
    rows, columns = product(x.shape[:axis]), product(x.shape[axis:])
    if not x.rank:
        op.bind("Out", pd.reshape(x, [1]))
    elif rows or columns:
        op.bind("Out", pd.reshape(x, to_paddle_dims([rows, columns])))
    else:
        sizes = dims(x)
        op.bind("Out", pd.reshape(x, [size_product(sizes[:axis]), size_product(sizes[axis:])]))


# In `expand_as`, Paddle 2.6 reads `Y` only if `target_shape` holds a -1, and Paddle 3.3 always does.


@forward("expand_as_v2")
def expand_as(op: LegacyOp) -> None:
    y, target = op.optional("Y"), op.attr("target_shape")
    if y is not None and (-1 in target or target in ([], list(y.shape))):
        op.by_table(target_shape=to_paddle_dims(y.shape))
    else:
        op.by_table(y=None)


@reverse("expand_as")
def expand_as_back(op: PirOp) -> tuple[Term, ...]:
    y = op.operand("y")
    return op.by_table() if y is None else op.by_table(target_shape=to_paddle_dims(y.shape))


# The legacy `split` is two PIR ops, and a legacy op's outputs say how many parts there are.


@forward("split")
def split(op: LegacyOp) -> None:
    x, axis = op.input("X"), op.operand("axis")
    if op.attr("num") > 0 and not op.attr("sections"):
        op.bind("Out", emit("split_with_num", x, axis, num=op.attr("num"))[0])
    elif isinstance(known := simplest(axis, "i64"), int) and known < 0:
        # Along a negative axis, Paddle's split reads the wrong elements.
        op.by_table(axis=axis_index(known, x.rank))
    else:
        op.by_table(axis=axis)


@reverse("split_with_num")
def split_with_num(op: PirOp) -> tuple[Term, ...]:
    inputs, axis = {"X": op.operand("x")}, op.operand("axis")
    if isinstance(axis, Term):
        inputs["AxisTensor"], axis = cast(axis, "int32"), 0
    return op.write("split", inputs, {"Out": op.result_type()}, axis=axis, num=op.attrs["num"])


@forward("unbind")
def unbind(op: LegacyOp) -> None:
    x, axis = op.input("X"), op.attr("axis")
    if x.rank and x.shape[axis_index(axis, x.rank)] is None:
        parts = emit("split_with_num", x, axis % x.rank, num=len(op.outputs("Out")))[0]
        op.bind("Out", [pd.squeeze(part, [axis]) for part in parts])
    else:
        op.by_table()


# The two IRs read slice bounds differently (see slice_bounds.py), and drop axes differently.


_OLD_VALUE_LISTS = (
    "bool_values",
    "fp32_values",
    "int32_values",
    "int64_values",
    "fp64_values",
    "fp16_values",
)


def _columns(spans: Sequence[Range]) -> list[Ints]:
    return [[span.start for span in spans], [span.end for span in spans], [span.step for span in spans]]


def _members(bounds: Ints, count: int) -> list[Size]:
    """Return each bound as a number, or as a term that it comes from. Unlike `entries`, this emits no op."""
    found = simplest(bounds, "ints")
    return [found] * count if isinstance(found, Term) else list(found)


def _infer_flags(given: list[int], axes: list[int], *bounds: Ints) -> list[int]:
    """Return one flag an axis, however stale the given ones are.

    Paddle needs -1 where a bound is a tensor.
    """
    flags = [*given, *[1] * len(axes)][: len(axes)]
    for listed in bounds:
        for index, bound in enumerate(_members(listed, len(axes))[: len(axes)]):
            if isinstance(bound, Term):
                flags[index] = -1
    return flags


def _ascend(steps: Ints) -> bool:
    return all(not isinstance(step, Term) and step > 0 for step in _members(steps, 1))


@forward("slice")
def slice_forward(op: LegacyOp) -> None:
    x = op.input("Input")
    if isinstance(x.type, ArrayType):
        return slice_array(op)
    axes = from_zero(op.attr("axes"), x)
    flags = _infer_flags(op.attr("infer_flags"), axes, op.operand("starts"), op.operand("ends"))
    op.by_table(axes=axes, infer_flags=flags, decrease_axis=from_zero(op.attr("decrease_axis"), x))
    return None


def _python_bounds(x: Term, axes: list[int], bounds: list[Ints], clamps_end: bool) -> list[Ints]:
    if _ascend(bounds[2]):
        return bounds
    return _columns([as_python(span, clamps_end) for span in ranges(x, axes, *bounds)])


@forward("strided_slice")
def strided_slice(op: LegacyOp) -> None:
    x = op.input("Input")
    if isinstance(x.type, ArrayType):
        _strided_array(op, x)
        return
    axes, decreased = from_zero(op.attr("axes"), x), sorted(from_zero(op.attr("decrease_axis"), x))
    bounds = [op.operand(name) for name in ("starts", "ends", "strides")]
    picks = {axis for axis, flag in zip(axes, op.attr("infer_flags"), strict=False) if flag == -1}
    if picks := picks.intersection(decreased):
        spans = ranges(x, axes, *bounds)
        bounds = _columns(
            [replace(s, end=end_of_pick(s.end)) if s.axis in picks and s.ascends else s for s in spans]
        )
    out = pd.strided_slice(x, *_python_bounds(x, axes, bounds, clamps_end=True), axes=axes)
    for axis in decreased:
        require(
            out.shape[axis] in (1, None), f"decreased axis {axis} must have size 1, found {out.shape[axis]}"
        )
    dropped = decreased[1:] if len(decreased) == x.rank else decreased  # the result is never 0-D
    op.bind("Out", pd.squeeze(out, dropped) if dropped else out)


def _strided_array(op: LegacyOp, array: Term) -> None:
    """PIR slices an array only with step 1, so slice its positions, and copy the elements at those."""
    require(op.attr("axes") == [0], f"an array has only the axis 0, found axes {op.attr('axes')}")
    every = positions(as_tensor(pd.array_length(array), "int64"))
    bounds = [op.operand(name) for name in ("starts", "ends", "strides")]
    chosen = pd.strided_slice(every, *_python_bounds(every, [0], bounds, clamps_end=True), axes=[0])
    op.bind("Out", elements_at(op, "Input", chosen))


@forward("crop")
def crop(op: LegacyOp) -> None:
    like = op.optional("Y")
    op.by_table(shape=dims(like) if like else op.attr("shape"))


@forward("set_value")
def set_value(op: LegacyOp) -> None:
    x = op.input("Input")
    axes = from_zero(op.attr("axes"), x)
    bounds = _python_bounds(
        x, axes, [op.operand(name) for name in ("starts", "ends", "steps")], clamps_end=False
    )
    attrs = {"axes": axes, "decrease_axes": op.attr("decrease_axes"), "none_axes": op.attr("none_axes")}
    if (value := op.optional("ValueTensor")) is not None:
        op.bind("Out", pd.set_value_with_tensor(x, value, *bounds, **attrs))
    else:
        values: list[float] = next(
            (found for name in ("values", *_OLD_VALUE_LISTS) if (found := op.attr(name))), []
        )
        op.bind("Out", pd.set_value(x, *bounds, shape=op.attr("shape"), values=values, **attrs))


def _legacy_bounds(x: Term, axes: list[int], bounds: list[Ints]) -> tuple[list[int], list[Ints]]:
    """Return the axes to flip first, and the legacy starts, ends and steps."""
    if _ascend(bounds[2]) and any(isinstance(bound, Term) for bound in bounds):
        return [], bounds  # a tensor that holds all bounds stays whole
    if _ascend(bounds[2]):
        # Tensors stay as they are, without the casts that arithmetic on them would need.
        spans = [Range(x, *row) for row in zip(axes, *(_members(b, len(axes)) for b in bounds), strict=True)]
    else:
        spans = ranges(x, axes, *bounds)
    converted = [(span, as_legacy(span)) for span in spans]
    flipped = [span.axis for span, legacy in converted if legacy is None]
    return flipped, _columns([legacy or mirrored(span) for span, legacy in converted])


@reverse("slice")
def slice_back(op: PirOp) -> tuple[Term, ...]:
    x, starts, ends = op.operands()
    axes, decreased = from_zero(op.attrs["axes"], x), from_zero(op.attrs["decrease_axis"], x)
    if not isinstance(ends, Term):
        ends = [end_of_pick(e) if a in decreased and e == 0 else e for a, e in zip(axes, ends, strict=True)]
    _, (starts, ends, _) = _legacy_bounds(x, axes, [starts, ends, [1] * len(axes)])
    flags = _infer_flags(op.attrs["infer_flags"], axes, starts, ends)
    return op.by_table(starts=starts, ends=ends, axes=axes, infer_flags=flags, decrease_axis=decreased)


@reverse("strided_slice")
def strided_slice_back(op: PirOp) -> tuple[Term, ...]:
    x, *bounds = op.operands()
    axes = from_zero(op.attrs["axes"], x)
    flipped, (starts, ends, strides) = _legacy_bounds(x, axes, bounds)
    flags = _infer_flags([], axes, starts, ends, strides)
    return op.by_table(
        x=_flip(x, flipped), starts=starts, ends=ends, strides=strides, axes=axes, infer_flags=flags
    )


@reverse("set_value", "set_value_with_tensor")
def set_value_back(op: PirOp) -> Term:
    x, *value, starts, ends, steps = op.operands()
    axes = from_zero(op.attrs["axes"], x)
    flipped, (starts, ends, steps) = _legacy_bounds(x, axes, [starts, ends, steps])
    (out,) = op.by_table(
        "set_value",
        x=_flip(x, flipped),
        starts=starts,
        ends=ends,
        steps=steps,
        axes=axes,
        dtype=x.dtype,
        ValueTensor=value,
    )
    return _flip(out, flipped)


def _flip(x: Term, axes: list[int]) -> Term:
    return pd.flip(x, axis=axes) if axes else x


# PIR has no `pad2d`, and the legacy `pad3d` holds its value as a float32.


_MODES = {"constant": "constant", "reflect": "reflect", "edge": "replicate"}
_WITH_DEPTH = {"NCHW": "NCDHW", "NHWC": "NDHWC"}


@forward("pad2d")
def pad2d(op: LegacyOp) -> None:
    x, mode, data_format = op.input("X"), op.attr("mode"), op.attr("data_format")
    expect_rank(x.tensor_type, 4)
    expect_choice(mode, _MODES, "mode")
    expect_choice(data_format, _WITH_DEPTH, "data_format")
    paddings = entries(op.first_given("Paddings", "paddings"))
    require(len(paddings) == 4, f"expected 4 paddings, found {len(paddings)}")
    depth = [_WITH_DEPTH[data_format].index("D")]
    padded = pd.pad3d(
        pd.unsqueeze(x, depth),
        [*paddings[2:], *paddings[:2], 0, 0],
        mode=_MODES[mode],
        pad_value=op.attr("pad_value"),
        data_format=_WITH_DEPTH[data_format],
    )
    op.bind("Out", pd.squeeze(padded, depth))


@reverse("pad3d")
def pad3d(op: PirOp) -> Term | tuple[Term, ...]:
    x, value = op.operand("x"), op.attrs["pad_value"]
    if op.attrs["mode"] != "constant" or x.dtype in ("float16", "float32") or fits_float32(value):
        return op.by_table()
    inside = pd.pad3d(ones_like(x), op.operand("paddings"), data_format=op.attrs["data_format"])
    return select(pd.cast(inside, dtype="bool"), op.by_table(pad_value=0.0)[0], value)
