"""With `is_test`, a legacy quantiser names its stored scale as an output, and leaves it as it is."""

from typing import Any

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import to_float32
from pirtool.ops.formulas.quantizing import linear_range
from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

_STORED = (
    "fake_quantize_moving_average_abs_max",
    "fake_quantize_dequantize_moving_average_abs_max",
    "fake_quantize_range_abs_max",
)
_STORE = ("pd_op.assign_out_", 0)
_LEARNT = ("OutScale", "OutScales", "OutState", "OutAccum")


def _leave_learnt_alone(op: LegacyOp) -> None:
    for name in (name for slot in _LEARNT for name in op.outputs(slot)):
        op.bound.pop(name, None)
        if value := op.translator.read_if_set(name):
            op.bound[name] = value


@forward(*_STORED, "moving_average_abs_max_scale")
def with_stored_scale(op: LegacyOp) -> None:
    op.by_table()
    if op.attr("is_test"):
        _leave_learnt_alone(op)


@reverse(*_STORED)
def with_stored_scale_back(op: PirOp) -> tuple[Term, ...]:
    """Make OutScale the stored scale, as Paddle's tools do. Paddle-Lite and TensorRT read it there."""
    out, scale, *others = op.by_table()
    return out, _written_to(op, op.operand("in_scale")) if op.attrs["is_test"] else scale, *others


@reverse("fake_quantize_abs_max", "fake_quantize_dequantize_abs_max")
@reverse("fake_channel_wise_quantize_abs_max", "fake_channel_wise_quantize_dequantize_abs_max")
def measured_back(op: PirOp) -> tuple[Term, ...]:
    """Write a scale that is only stored straight to its parameter, as runtimes that fold the op expect."""
    out, scale = op.by_table()
    stores = [user for user, position in op.op.results[1].uses if (user.name, position) == _STORE]
    parameter = stores[0].operands[1] if len(stores) == len(op.op.results[1].uses) == 1 else None
    if parameter is not None and parameter.made_by("builtin.parameter") and len(parameter.uses) == 1:
        scale = _written_to(op, parameter)
    return out, scale


def _written_to(op: PirOp, variable: Term) -> Term:
    """Send OutScale of the op just written to a variable that exists."""
    written = op.writer.block.ops[-1]
    del op.writer.block.vars[written.outputs["OutScale"][0]]
    written.outputs["OutScale"] = [op.writer.name(variable)]
    return variable


@forward("fake_channel_wise_quantize_abs_max")
def by_channel(op: LegacyOp) -> None:
    if not op.attr("is_test"):
        op.by_table()
        return
    if not op.outputs("OutScale") or not (scale := op.translator.read_if_set(op.outputs("OutScale")[0])):
        raise Unsupported("with attribute 'is_test', OutScale must be a parameter")
    attrs = {name: op.attr(name) for name in ("quant_axis", "bit_length", "round_type")}
    attrs |= linear_range(attrs["bit_length"])
    op.bind("Out", pd.quantize_linear(op.input("X"), scale, pd.full_like(scale, 0), **attrs))
    _leave_learnt_alone(op)


@forward("quantize_linear", "dequantize_linear")
def linear(op: LegacyOp) -> None:
    is_training = op.type == "quantize_linear" and not op.attr("is_test")
    if is_training and op.attr("moving_rate") != to_float32(0.9):
        raise Unsupported("attribute 'moving_rate' is supported only as 0.9 in training")
    has_limits = "qmax" in op.schema.attrs
    op.by_table(
        **{n: op.attr(n) for n in ("qmin", "qmax")} if has_limits else linear_range(op.attr("bit_length"))
    )
    if not is_training:
        _leave_learnt_alone(op)


@reverse("quantize_linear", "dequantize_linear")
def linear_back(op: PirOp) -> Any:
    """Turn the range into a `bit_length`, or decompose the op if it is no whole number of bits."""
    bits = op.attrs["qmax"].bit_length() + 1
    if bits > 16 or linear_range(bits)["qmax"] != op.attrs["qmax"]:
        return op.decomposed()
    return op.by_table(bit_length=bits, **linear_range(8))
