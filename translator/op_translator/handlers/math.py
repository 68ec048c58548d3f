"""Rounding of halves and `digamma` at 0 differ between the IRs. The legacy `pow` may take a tensor."""

from typing import Any

from pirtool.ops.core.algebra import as_tensor
from pirtool.ops.core.shapes import expect_float
from pirtool.ops.core.terms import Term, pd, simplest
from pirtool.ops.core.types import fits_float32
from pirtool.ops.numerics.special_values import digamma_with_pole, without_zeros
from pirtool.ops.pir.math import just_below_half, round_away_from_zero, round_to_even
from pirtool.translator.ir.core import Value
from pirtool.translator.op_translator.hazards import has_no_zeros
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@forward("pow")
def power(op: LegacyOp) -> None:
    x, factor = op.input("X"), simplest(op.first_given("FactorTensor", "factor"), "f32")
    if isinstance(factor, Term):
        op.bind("Out", pd.elementwise_pow(x, as_tensor(factor, x.dtype)))
    else:
        op.by_table(y=factor)


@forward("digamma")
def digamma(op: LegacyOp) -> None:
    x = op.input("X")
    op.by_table(x=x if has_no_zeros(x) else without_zeros(x))


@reverse("digamma")
def digamma_back(op: PirOp) -> Any:
    """At 0 it is an infinity in Paddle 3.3, and NaN in 2.6."""
    x = op.operand("x")
    return op.by_table() if has_no_zeros(x) else digamma_with_pole(x)


@forward("round")
def round_forward(op: LegacyOp) -> None:
    x = op.input("X")
    expect_float(x.tensor_type)
    op.bind("Out", round_away_from_zero(x))


@reverse("trunc")
def trunc_back(op: PirOp) -> Any:
    """A `trunc` that came from a legacy `round` becomes that again."""
    steps = _rounding_steps(op.operand("input"))
    if not steps:
        return op.by_table()
    x, *between = steps
    if not op.writer.take_back(between):
        return op.by_table()  # something came between them, and may have overwritten x
    return op.write("round", {"X": x}, {"Out": x.type})


def _rounding_steps(total: Value) -> list[Value]:
    """For `total = x + sign(x) * 0.4999...`: x and the three results, if nothing else reads those."""
    add = total.made_by("pd_op.add")
    nudge = add.operands[1] if add and total.is_float else None
    scale = nudge.made_by("pd_op.scale") if nudge else None
    if not (add and nudge and scale) or scale.attrs["bias"]:
        return []
    x, (side, factor) = add.operands[0], scale.operands
    sign = side.made_by("pd_op.sign") if side else None
    if not (x and side and sign) or sign.operands[0] is not x:
        return []
    is_private = all(len(step.uses) == 1 for step in (side, nudge, total))
    is_half = simplest(factor, "f32") == just_below_half(total.dtype)
    return [x, side, nudge, total] if is_private and is_half else []


@reverse("round")
def round_back(op: PirOp) -> Term:
    def legacy_round(x: Term) -> Any:
        return op.write("round", {"X": x}, {"Out": x.type})[0]

    return round_to_even(op.operand("x"), decimals=op.attrs["decimals"], away=legacy_round)


@reverse("ceil", "floor")
def whole_back(op: PirOp) -> Any:
    x = op.operand("x")
    return op.by_table() if x.is_float else pd.assign(x)  # Paddle 2.6 has no integer kernel


@reverse("logit")
def keeping_digits(op: PirOp) -> Any:
    """The way back for float64 attributes, which the legacy op would round to float32."""
    would_round = op.operand("x").dtype == "float64" and not all(map(fits_float32, op.attrs.values()))
    return op.decomposed() if would_round else op.by_table()
