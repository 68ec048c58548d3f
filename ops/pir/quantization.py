"""Simulated quantisation.

Gradients pass straight through: rounding and clipping count as nothing, and a scale as a constant.
So a quantiser and its dequantiser together hand a cotangent on as it is, as Paddle's fused ops do.
"""

from functools import partial
from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.definitions.registry import composite, gradient
from pirtool.ops.formulas.quantizing import (
    along,
    averaged_scale,
    dequantized,
    largest_magnitude,
    quantized,
    step_count,
    steps_per_unit,
)
from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.symbols.shapes import expect_choice, expect_float

_FLOAT8_RANGES = (448, 57344)
_LINEAR_RATE = 0.9


def _rounded(x: Term, scale: Term, axis: int | None, bit_length: int, round_type: int, back: bool) -> Term:
    """Return x in steps, or with `back` in its own unit again."""
    expect_float(x.tensor_type)
    scale, steps = along(scale, x, axis), step_count(bit_length)
    whole = quantized(x, scale, steps, round_type)
    return dequantized(whole, scale, steps) if back else whole


def measured(
    x: Term,
    *,
    bit_length: int,
    round_type: int,
    back: bool,
    quant_axis: int | None = None,
    is_test: bool = False,
) -> tuple[Term, Term]:
    if is_test:
        raise Unsupported("attribute 'is_test' is supported only as False")
    if quant_axis is not None:
        expect_choice(quant_axis, (0, 1), "quant_axis")
    scale = largest_magnitude(x, quant_axis)
    return _rounded(x, scale, quant_axis, bit_length, round_type, back), scale


def averaged(
    x: Term,
    scale: Term,
    accum: Term | None,
    state: Term | None,
    *,
    moving_rate: float,
    is_test: bool,
    **how: Any,
) -> tuple[Term, ...]:
    if is_test:
        return _rounded(x, scale, None, **how), pd.assign(scale)
    scale, state, accum = averaged_scale(x, accum, state, moving_rate)
    return _rounded(x, scale, None, **how), scale, state, accum


_MEASURED = ("fake_quantize_abs_max", "fake_channel_wise_quantize_abs_max")
_MEASURED_AND_BACK = ("fake_quantize_dequantize_abs_max", "fake_channel_wise_quantize_dequantize_abs_max")
composite(*_MEASURED)(partial(measured, back=False))
composite(*_MEASURED_AND_BACK)(partial(measured, back=True))
composite("fake_quantize_moving_average_abs_max")(partial(averaged, back=False))
composite("fake_quantize_dequantize_moving_average_abs_max")(partial(averaged, back=True))


@composite("fake_quantize_range_abs_max")
def ranged(
    x: Term, scale: Term, _: Term | None, *, window_size: int, is_test: bool, **how: Any
) -> tuple[Term, Term]:
    if not is_test:
        raise Unsupported("attribute 'is_test' is supported only as True")
    return _rounded(x, scale, None, back=False, **how), pd.assign(scale)


@composite("moving_average_abs_max_scale")
def observed(
    x: Term, accum: Term | None, state: Term | None, *, moving_rate: float, is_test: bool
) -> tuple[Term | None, ...]:
    if is_test:  # Paddle leaves the scale unset
        return pd.assign(x), pd.full(shape=[1], value=0, dtype=x.dtype)
    return pd.assign(x), *averaged_scale(x, accum, state, moving_rate)


@gradient(*_MEASURED_AND_BACK, "fake_quantize_dequantize_moving_average_abs_max")
@gradient("moving_average_abs_max_scale")
def straight_through(
    g: Term, out: Term | list[Term], x: Term, *others: Term | None, **_: object
) -> tuple[Term | None, ...]:
    return g, *[None] * len(others)


@gradient(*_MEASURED, "fake_quantize_moving_average_abs_max", "fake_quantize_range_abs_max")
def to_steps_grad(g: Term, out: list[Term], x: Term, *others: Term, **attrs: Any) -> tuple[Term | None, ...]:
    stored = others[0] if attrs.get("is_test") else out[1]
    scale = along(stored, x, attrs.get("quant_axis"))
    return g * steps_per_unit(scale, step_count(attrs["bit_length"])), *[None] * len(others)


@composite("fake_dequantize_max_abs")
def dequantize(x: Term, scale: Term, *, max_range: float) -> Term:
    expect_float(x.tensor_type)
    return dequantized(x, along(scale, x, None), max_range)


@composite("dequantize_abs_max")
def dequantize_integers(x: Term, scale: Term, *, max_range: float) -> Term:
    expect_choice(x.dtype, ("int8", "int16"), "the dtype of x")
    return dequantize(cast(x, "float32"), scale, max_range=max_range)


@gradient("fake_dequantize_max_abs", "dequantize_abs_max")
def dequantize_grad(
    g: Term, out: Term, x: Term, scale: Term, *, max_range: float
) -> tuple[Term | None, None]:
    return dequantize(g, scale, max_range=max_range) if x.is_float else None, None


@composite("fake_channel_wise_dequantize_max_abs")
def dequantize_channels(
    x: Term, scales: list[Term], *, quant_bits: list[int], quant_axis: int, x_num_col_dims: int
) -> Term:
    """Dequantize with a scale for each channel.

    With one scale x is a weight. With two it is a product, and the second scale is the other factor's.
    """
    expect_float(x.tensor_type)
    require(len(scales) in (1, 2), f"expected one or two scales, found {len(scales)}")
    require(len(quant_bits) >= len(scales), f"quant_bits needs an entry for each scale, found {quant_bits}")
    if len(scales) == 1:
        expect_choice(quant_axis, (0, 1), "quant_axis")
        return dequantized(x, along(scales[0], x, quant_axis), step_count(quant_bits[0]))
    steps = step_count(quant_bits[0]) * step_count(quant_bits[1])
    return dequantized(x * along(scales[0], x, max(x_num_col_dims, 1)), along(scales[1], x, None), steps)


@gradient("fake_channel_wise_dequantize_max_abs")
def dequantize_channels_grad(g: Term, out: Term, x: Term, scales: list[Term], **attrs: Any) -> Gradients:
    return dequantize_channels(g, scales, **attrs), None


def _channel_axis(quant_axis: int) -> int | None:
    require(quant_axis <= 1, f"quant_axis must be 0, 1 or negative, found {quant_axis}")
    return None if quant_axis < 0 else quant_axis


@composite("quantize_linear")
def quantize_linear(
    x: Term, scale: Term, _: Term, accum: Term | None, state: Term | None, **attrs: Any
) -> tuple[Term | None, ...]:
    expect_float(x.tensor_type)
    if attrs["qmax"] in _FLOAT8_RANGES:
        raise Unsupported(f"attribute 'qmax' = {attrs['qmax']} asks for float8, which is not supported")
    axis = _channel_axis(attrs["quant_axis"])
    learnt: tuple[Term | None, ...] = ()
    if not attrs["is_test"] and axis is None:
        scale, state, accum = averaged_scale(x, accum, state, _LINEAR_RATE)
        learnt = state, accum, scale
    elif not attrs["is_test"]:
        learnt = None, None, (scale := largest_magnitude(x, axis))
    if attrs["only_observer"]:
        return pd.assign(x), *learnt
    return quantized(x, along(scale, x, axis), attrs["qmax"], attrs["round_type"]), *learnt


@gradient("quantize_linear")
def quantize_linear_grad(
    g: Term, out: list[Term], x: Term, scale: Term, *_: object, **attrs: Any
) -> Gradients:
    if not attrs["only_observer"]:
        used = along(scale if attrs["is_test"] else out[3], x, _channel_axis(attrs["quant_axis"]))
        g = g * steps_per_unit(used, attrs["qmax"])
    return g, None, None, None, None


@composite("dequantize_linear")
def dequantize_linear(x: Term, scale: Term, *_: object, quant_axis: int, qmax: int, **attrs: Any) -> Term:
    expect_float(scale.tensor_type, "scale")
    if attrs["only_observer"]:
        return pd.assign(x)
    return dequantized(cast(x, scale.dtype), along(scale, x, _channel_axis(quant_axis)), qmax)


@gradient("dequantize_linear")
def dequantize_linear_grad(
    g: Term, out: Term | list[Term], x: Term, scale: Term, *_: object, **attrs: Any
) -> Gradients:
    return cast(dequantize_linear(g, scale, **attrs), x.dtype) if x.is_float else None, None, None, None, None


@composite("straight_through_estimator_grad", "fake_quantize_dequantize_moving_average_abs_max_grad")
@composite(*(f"{name}_grad" for name in _MEASURED_AND_BACK))
def handed_on(g: Term, **_: object) -> Term:
    return pd.assign(g)
