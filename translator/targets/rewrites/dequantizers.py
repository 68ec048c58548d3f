"""Paddle 3 runs `dequantize_linear` with the kernel of `quantize_linear`.

So a `.json` holds the older dequantisers, whose arithmetic is the same. Other runtimes look for the
pair of linear ops, so the way back puts it together again.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, Origin, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.manager import PURIFY, Pass

_LINEAR = "dequantize_linear"
_ZERO_POINT = "ZeroPoint"
_BITS = {2 ** (bits - 1) - 1: bits for bits in range(2, 17)}


def _lowered(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    if op.name != f"pd_op.{_LINEAR}":
        return None
    x, scale, zero_point = map(as_value, rewriter.operands(op)[:3])
    axis, steps = op.attrs["quant_axis"], op.attrs["qmax"]
    if op.attrs["only_observer"] and x.dtype == "float32":
        return None  # either kernel only copies
    if op.attrs["only_observer"] or steps not in _BITS or scale.dtype == "float16":
        return rewriter.expanded(op)
    if op.origin and zero_point.made_by("builtin.parameter"):
        notes = (*op.origin.notes, (_ZERO_POINT, "string", zero_point.name))
        rewriter.builder.origin = replace(op.origin, notes=notes)
    if axis < 0:
        return [pd.fake_dequantize_max_abs(cast(x, scale.dtype), scale, max_range=steps)]
    attrs = {"quant_bits": [_BITS[steps]], "quant_axis": axis}
    return [pd.fake_channel_wise_dequantize_max_abs(cast(x, scale.dtype), [scale], **attrs)]


def _was_linear(op: Operation) -> bool:
    return op.origin is not None and op.origin.type == _LINEAR and op.name.endswith("dequantize_max_abs")


def _restored(program: PirProgram) -> PirProgram:
    from pirtool.ops.formulas.quantizing import linear_range

    parameters = program.parameters()

    def restore(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        if op.origin is None or not _was_linear(op):
            return None
        x, scale = rewriter.rule_operands(op)
        if isinstance(scale, list) and len(scale) == 1:
            scale, axis, bits = scale[0], op.attrs["quant_axis"], op.attrs["quant_bits"][0]
        else:
            axis, bits = -1, _BITS.get(op.attrs.get("max_range", 0))
        if bits is None:
            return None
        named = parameters.get(_noted_zero_point(op.origin))
        zero_point = (named and rewriter.values.get(named)) or pd.full_like(scale, 0, dtype="int32")
        attrs = {"quant_axis": axis, "bit_length": bits, **linear_range(bits)}
        return emit(_LINEAR, _uncast(x), scale, zero_point, **attrs)[:1]

    return remove_dead_code(rewrite(program, restore))


def _noted_zero_point(origin: Origin) -> str:
    return next((str(value) for name, _, value in origin.notes if name == _ZERO_POINT), "")


def _uncast(x: Value) -> Term:
    source = made.operands[0] if (made := x.made_by("pd_op.cast")) else None
    return source if source is not None and source.dtype == "int8" else x


LOWER_DEQUANTIZERS = Pass(
    "lower dequantize_linear",
    lambda program: rewrite(program, _lowered),
    needs=(PURIFY,),
    applies=lambda program: any(name.startswith(f"pd_op.{_LINEAR}") for name in program.op_names()),
)
RESTORE_DEQUANTIZERS = Pass(
    "restore dequantize_linear", _restored, applies=lambda program: any(map(_was_linear, program.walk()))
)
