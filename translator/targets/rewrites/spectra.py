"""Fourier transforms and complex arithmetic, for runtimes that have only real numbers.

Each rule takes its operands apart with `real` and `imag`, and joins its result with `complex`. The next rule
undoes that, so where the outputs are real, no complex value is left.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from pirtool.ops.core.types import COMPLEX, real_dtype
from pirtool.ops.formulas.sampling_terms import count_to, numbers
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims, zeros_like
from pirtool.ops.notation.pieces import positions
from pirtool.ops.notation.terms import Scalar, Term, pd
from pirtool.ops.running.loops import item
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, Value
from pirtool.translator.passes.legalize import legalize
from pirtool.translator.passes.lowering import Lowerings, Site, decline_unless
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets.rewrites.complex_in_parts import IN_PARTS
from pirtool.translator.targets.rewrites.formulas import broadcast, polynomial

MAX_POINTS = 4096
"""A transform's matrix grows with the square of this, and float32 must hold the product of two indices."""

_Parts: TypeAlias = tuple[Term, Term | None]
"""The imaginary part is None where it is known to be zero."""


def _parts(x: Term) -> tuple[Term, Term]:
    return (pd.real(x), pd.imag(x)) if x.dtype in COMPLEX else (x, zeros_like(x))


def _swapped(x: Term, first: int, second: int) -> Term:
    order = list(range(x.rank))
    order[first], order[second] = order[second], order[first]
    return x if order == sorted(order) else pd.transpose(x, perm=order)


# Frames and phases, which are real.

SIGNALS = Lowerings()


@SIGNALS.of("frame")
def frame(x: Term, *, frame_length: int, hop_length: int, axis: int) -> Term:
    count = (dim(x, axis) - frame_length) // hop_length + 1
    starts, offsets = positions(count) * hop_length, positions(frame_length)
    rows, columns = (starts, offsets) if axis == 0 else (offsets, starts)
    places = pd.reshape(pd.unsqueeze(rows, [1]) + pd.unsqueeze(columns, [0]), [-1])
    shape = [count, frame_length, *dims(x)[1:]] if axis == 0 else [*dims(x)[:-1], frame_length, count]
    return pd.reshape(pd.gather(x, places, axis % x.rank), shape)


@SIGNALS.of("overlap_add")
def overlap_add(x: Term, *, hop_length: int, axis: int) -> Term:
    """A transposed convolution, whose filter puts each sample of a frame in its place."""
    if axis == 0:
        frames = pd.transpose(x, perm=[*range(2, x.rank), 1, 0])
        signal = overlap_add(frames, hop_length=hop_length, axis=-1)
        return pd.transpose(signal, perm=[signal.rank - 1, *range(signal.rank - 1)])
    length = x.shape[-2] or 0
    decline_unless(x.is_float and 0 < length <= MAX_POINTS)
    places = count_to(length, x.dtype)
    unit = pd.relu(1 - pd.abs(pd.unsqueeze(places, [1]) - pd.unsqueeze(places, [0])))
    images = pd.reshape(x, [-1, length, 1, dim(x, -1)])
    added = pd.conv2d_transpose(images, pd.reshape(unit, [length, 1, 1, length]), [], strides=[1, hop_length])
    return pd.reshape(added, [*dims(x)[:-2], (dim(x, -1) - 1) * hop_length + length])


# Abramowitz and Stegun's 4.4.49 for atan(t) / t, in powers of t * t from the first.
_ATAN = (
    *(-0.3333314528, 0.1999355085, -0.1420889944, 0.1065626393),
    *(-0.07528964, 0.0429096138, -0.0161657367, 0.0028662257),
)


@SIGNALS.of("atan2")
def atan2(y: Term, x: Term) -> Term:
    """The angle within one octant, then mirrored. Adding a reciprocal brings out the sign of a zero."""
    decline_unless(x.dtype == y.dtype == "float32")
    y, x = broadcast(y, x)
    is_steep = pd.less_than(pd.abs(x), pd.abs(y))
    low, high = pd.abs(pd.where(is_steep, x, y)), pd.abs(pd.where(is_steep, y, x))
    ratio = pd.where(pd.greater_equal(low, high), pd.sign(high), low / high)
    angle = (polynomial(ratio * ratio, _ATAN) + 1) * ratio
    angle = pd.where(is_steep, math.pi / 2 - angle, angle)
    angle = pd.where(pd.less_than(x + 1 / x, 0.0), math.pi - angle, angle)
    return pd.where(pd.less_than(y + 1 / y, 0.0), -angle, angle)


# Arithmetic. `IN_PARTS` has the ops that are linear.

_ARITHMETIC = Lowerings()


def _product(times: Callable[[Term, Term], Term], x: Term, y: Term) -> Term:
    (a, b), (c, d) = _parts(x), _parts(y)
    return pd.complex(times(a, c) - times(b, d), times(a, d) + times(b, c))


def _squared_length(x: Term) -> Term:
    real, imag = _parts(x)
    return real * real + imag * imag


_ARITHMETIC.of("multiply")(partial(_product, pd.multiply))
_ARITHMETIC.of("matmul")(lambda x, y, **attrs: _product(partial(pd.matmul, **attrs), x, y))
_ARITHMETIC.of("abs")(lambda x: pd.sqrt(_squared_length(x)))
_ARITHMETIC.of("angle")(lambda x: pd.atan2(pd.imag(x), pd.real(x)))
_ARITHMETIC.of("conj")(lambda x: pd.complex(pd.real(x), -pd.imag(x)))
_ARITHMETIC.of("as_real")(lambda x: pd.stack(list(_parts(x)), axis=x.rank))
_ARITHMETIC.of("as_complex")(lambda x: pd.complex(item(x, 0, x.rank - 1), item(x, 1, x.rank - 1)))


@_ARITHMETIC.of("divide")
def _divide(x: Term, y: Term) -> Term:
    length = _squared_length(y)
    return pd.complex(*(each / length for each in _parts(x * pd.conj(y))))


@_ARITHMETIC.of("exp")
def _exp(x: Term) -> Term:
    length, angle = pd.exp(pd.real(x)), pd.imag(x)
    return pd.complex(length * pd.cos(angle), length * pd.sin(angle))


@_ARITHMETIC.of("scale")
def _scale(x: Term, factor: Scalar, *, bias: float, bias_after_scale: bool) -> Term:
    real = pd.scale(pd.real(x), factor, bias=bias, bias_after_scale=bias_after_scale)
    return pd.complex(real, pd.scale(pd.imag(x), factor))


@_ARITHMETIC.of("full")
def _full(*, value: complex, dtype: str, **attrs: Any) -> Term:
    return pd.complex(
        *(pd.full(value=each, dtype=real_dtype(dtype), **attrs) for each in (value.real, value.imag))
    )


@_ARITHMETIC.of("cast")
def _cast(x: Term, *, dtype: str) -> Term:
    decline_unless(dtype != "bool")
    if dtype not in COMPLEX:
        return cast(pd.real(x), dtype)
    return pd.complex(*(cast(each, real_dtype(dtype)) for each in _parts(x)))


# Transforms, as products with matrices of cosines and sines.

_TRANSFORMS = Lowerings()


def _length(x: Term, axis: int) -> int:
    length = x.shape[axis] or 0
    decline_unless(0 < length <= MAX_POINTS)
    return length


def _power_of_factor(normalization: str, forward: bool) -> float:
    """Return the power of the number of points by which a transform is multiplied."""
    return -0.5 if normalization == "ortho" else -float((normalization == "forward") == forward)


def _waves(rows: int, columns: int, points: int, dtype: str, **attrs: Any) -> tuple[Term, Term]:
    """Return the two parts of a transform's matrix. Whole turns are taken out while the numbers are exact."""
    steps = pd.unsqueeze(count_to(rows, dtype), [1]) * pd.unsqueeze(count_to(columns, dtype), [0])
    steps = steps - pd.floor(steps * (1 / points) + 0.5) * float(points)
    angles = steps * ((-2 if attrs["forward"] else 2) * math.pi / points)
    factor = points ** _power_of_factor(attrs["normalization"], attrs["forward"])
    # Rounding must leave no sine at half a turn, or a real coefficient could get the angle -pi.
    is_off_axis = pd.clip(points - pd.abs(steps) * 2, 0.0, 1.0)
    return pd.cos(angles) * factor, pd.sin(angles) * is_off_axis * factor


def _times(x: Term, matrix: Term, axis: int) -> Term:
    return _swapped(pd.matmul(_swapped(x, axis, -1), matrix), axis, -1)


def _transformed(x: _Parts, axis: int, is_halved: bool = False, **attrs: Any) -> tuple[Term, Term]:
    real, imag = x
    points = _length(real, axis)
    cos, sin = _waves(points, points // 2 + 1 if is_halved else points, points, real.dtype, **attrs)
    times = partial(_times, axis=axis)
    if imag is None:
        return times(real, cos), times(real, sin)
    return times(real, cos) - times(imag, sin), times(real, sin) + times(imag, cos)


def _along_each(x: tuple[Term, Term], axes: list[int], **attrs: Any) -> tuple[Term, Term]:
    for axis in axes:
        x = _transformed(x, axis, **attrs)
    return x


@_TRANSFORMS.of("fft_c2c")
def _fft_c2c(x: Term, **attrs: Any) -> Term:
    return pd.complex(*_along_each(_parts(x), **attrs))


@_TRANSFORMS.of("fft_r2c")
def _fft_r2c(x: Term, *, axes: list[int], onesided: bool, **attrs: Any) -> Term:
    return pd.complex(*_along_each(_transformed((x, None), axes[-1], onesided, **attrs), axes[:-1], **attrs))


@_TRANSFORMS.of("fft_c2r")
def _fft_c2r(x: Term, *, axes: list[int], last_dim_size: int, **attrs: Any) -> Term:
    """Each frequency also stands for its mirror image, but for those that are their own."""
    real, imag = _along_each(_parts(x), axes[:-1], **attrs)
    count = _length(x, axes[-1])
    points = last_dim_size or 2 * count - 2
    decline_unless(points <= MAX_POINTS)
    weights = pd.unsqueeze(numbers([1.0 + (0 < 2 * at < points) for at in range(count)], real.dtype), [1])
    cos, sin = _waves(count, points, points, real.dtype, **attrs)
    return _times(real, cos * weights, axes[-1]) - _times(imag, sin * weights, axes[-1])


@_TRANSFORMS.at_site_of("real", "imag")
def _part_as_it_was_given(site: Site) -> Term:
    joined = site.operands()[0].made_by("pd_op.complex")
    decline_unless(joined)
    parts: list[Term] = joined.operands
    if parts[0].shape != parts[1].shape:  # `complex` broadcasts
        parts = [parts[0] + zeros_like(parts[1]), parts[1] + zeros_like(parts[0])]
    return parts[site.op.name == "pd_op.imag"]


def _complex_values(op: Operation, with_results: bool = True) -> list[Value]:
    values = [*op.operands, *(op.results if with_results else ())]
    lists = [maker for value in op.operands if value and (maker := value.made_by("builtin.combine"))]
    values += [member for maker in lists for member in maker.operands]
    return [value for value in values if value and getattr(value.type, "dtype", None) in COMPLEX]


COMPLEX_LOWERINGS = tuple(replace(each, condition=_complex_values) for each in (*_ARITHMETIC, *IN_PARTS))
"""Enough by themselves for a runtime that has `complex`, `real` and `imag`."""


def _stays(op: Operation, _: Collection[Value]) -> bool:
    are_parts_known = all(x.made_by("pd_op.complex") for x in _complex_values(op, with_results=False))
    return not (_complex_values(op) and are_parts_known)


def real_arithmetic(is_native: Callable[[Operation], bool] = lambda op: False) -> Pass:
    """Return the pass. `is_native` picks the transforms that the runtime can do by itself."""
    transforms = (replace(each, condition=lambda op: not is_native(op)) for each in _TRANSFORMS)
    lowerings = (*transforms, *COMPLEX_LOWERINGS)
    return Pass(
        "lower complex values",
        lambda program: legalize(program, _stays, lowerings, is_partial=True),
        needs=(PURIFY,),
        applies=lambda program: any(map(_complex_values, program.walk())),
    )


MAGNITUDES = Lowerings()


@MAGNITUDES.of("abs")
def magnitudes_along_axis_one(x: Value) -> Term:
    """For Paddle2ONNX, which transforms no other axis, and does not scale."""
    transform = x.made_by("pd_op.fft_r2c")
    decline_unless(transform and len(transform.attrs["axes"]) == 1)
    assert transform is not None
    signal, (axis,), attrs = as_value(transform.operands[0]), transform.attrs["axes"], transform.attrs
    decline_unless(attrs["onesided"])
    rows = pd.unsqueeze(signal, [0]) if signal.rank == 1 else _swapped(signal, axis, 1)
    out = pd.abs(pd.fft_r2c(rows, axes=[1], normalization="backward", forward=True, onesided=True))
    out = pd.squeeze(out, [0]) if signal.rank == 1 else _swapped(out, axis, 1)
    power = _power_of_factor(attrs["normalization"], attrs["forward"])
    return out * pd.pow(as_tensor(dim(signal, axis), out.dtype), y=power) if power else out
