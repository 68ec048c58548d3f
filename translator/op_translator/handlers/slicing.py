"""The two IRs read slice bounds differently (see slice_bounds.py), and drop axes differently."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.terms import Ints, Term, pd, simplest
from pirtool.ops.core.types import ArrayType
from pirtool.ops.pir.slicing import end_of_pick
from pirtool.translator.op_translator.handlers.arrays import slice_array
from pirtool.translator.op_translator.handlers.slice_bounds import (
    Range,
    as_legacy,
    as_python,
    from_zero,
    mirrored,
    ranges,
)
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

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


def _members(bounds: Ints, count: int) -> list[Any]:
    """Each bound as a number, or as a term that it comes from. Unlike `entries`, this emits no op."""
    found = simplest(bounds, "ints")
    return [found] * count if isinstance(found, Term) else list(found)


def _infer_flags(given: list[int], axes: list[int], *bounds: Ints) -> list[int]:
    """One flag an axis, however stale the given ones are. Paddle needs a -1 wherever a bound is a tensor."""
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
        raise Unsupported("a tensor array can be sliced only with step 1, by the op `slice`")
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
    """The axes to flip first, and the legacy starts, ends and steps."""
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
def slice_back(op: PirOp) -> Any:
    x, starts, ends = op.operands()
    axes, decreased = from_zero(op.attrs["axes"], x), from_zero(op.attrs["decrease_axis"], x)
    if not isinstance(ends, Term):
        ends = [end_of_pick(e) if a in decreased and e == 0 else e for a, e in zip(axes, ends, strict=True)]
    _, (starts, ends, _) = _legacy_bounds(x, axes, [starts, ends, [1] * len(axes)])
    flags = _infer_flags(op.attrs["infer_flags"], axes, starts, ends)
    return op.by_table(starts=starts, ends=ends, axes=axes, infer_flags=flags, decrease_axis=decreased)


@reverse("strided_slice")
def strided_slice_back(op: PirOp) -> Any:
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
