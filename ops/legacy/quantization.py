"""Simulated quantisation. With `is_test` an op leaves its scale, state and accumulator as they are."""

from typing import Any

from pirtool.ops.core.errors import Unsupported, require
from pirtool.ops.core.types import to_float32
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel

_LEARNT = ("OutScale", "OutState", "OutAccum")


def _attrs(op: Call, *names: str) -> dict[str, Any]:
    return {name: op.attr(name) for name in names or op.schema.attrs}


def _limits(op: Call) -> dict[str, int]:
    """Return the range of a signed integer of `bit_length` bits."""
    bits = op.attr("bit_length")
    require(1 <= bits <= 16, f"bit_length must be from 1 to 16, found {bits}")
    return {"qmin": -(1 << bits - 1), "qmax": (1 << bits - 1) - 1}


@legacy_kernel("fake_quantize_abs_max", "fake_quantize_dequantize_abs_max")
@legacy_kernel("fake_channel_wise_quantize_abs_max", "fake_channel_wise_quantize_dequantize_abs_max")
def measured(op: Call) -> Outputs:
    if op.type == "fake_channel_wise_quantize_abs_max" and op.attr("is_test"):
        return _with_stored_scales(op)
    out, scale = emit(op.type, op.input("X"), **_attrs(op))
    return {"Out": out, "OutScale": scale}


def _with_stored_scales(op: Call) -> Outputs:
    if not op.outputs("OutScale"):
        raise Unsupported("with attribute 'is_test', OutScale must be a parameter")
    scale = op.value(op.outputs("OutScale")[0])
    attrs = _attrs(op, "quant_axis", "bit_length", "round_type")
    attrs |= _limits(op)
    return {"Out": pd.quantize_linear(op.input("X"), scale, pd.full_like(scale, 0), **attrs)}


@legacy_kernel("fake_quantize_moving_average_abs_max", "fake_quantize_dequantize_moving_average_abs_max")
@legacy_kernel("moving_average_abs_max_scale")
def averaged(op: Call) -> Outputs:
    out, *learnt = emit(op.type, *map(op.optional, op.schema.inputs), **_attrs(op))
    return {"Out": out} | ({} if op.attr("is_test") else dict(zip(_LEARNT, learnt, strict=True)))


@legacy_kernel("fake_quantize_range_abs_max")
def ranged(op: Call) -> Term:
    return pd.fake_quantize_range_abs_max(
        op.input("X"), op.input("InScale"), op.optional("Iter"), **_attrs(op)
    )


@legacy_kernel("fake_dequantize_max_abs", "dequantize_abs_max")
def dequantize(op: Call) -> list[Term]:
    return emit(op.type, op.input("X"), op.input("Scale"), max_range=op.attr("max_range"))


@legacy_kernel("fake_channel_wise_dequantize_max_abs")
def dequantize_channels(op: Call) -> Term:
    return pd.fake_channel_wise_dequantize_max_abs(op.input("X"), op.inputs("Scales"), **_attrs(op))


@legacy_kernel("quantize_linear", "dequantize_linear")
def linear(op: Call) -> Outputs:
    if op.type == "quantize_linear" and not op.attr("is_test") and op.attr("moving_rate") != to_float32(0.9):
        raise Unsupported("attribute 'moving_rate' is supported only as 0.9 in training")
    attrs = _attrs(op, "quant_axis", "bit_length", "round_type", "is_test", "only_observer")
    limits = _attrs(op, "qmin", "qmax") if "qmax" in op.schema.attrs else _limits(op)
    results = emit(op.type, *map(op.optional, op.schema.inputs), **attrs, **limits)
    return dict(zip(op.schema.outputs, results, strict=True))


@legacy_kernel(
    "straight_through_estimator_grad", "stright_throuth_estimator_grad", "fake_quantize_dequantize_grad"
)
def handed_on(op: Call) -> Term:
    return pd.straight_through_estimator_grad(op.input("Out@GRAD"))
