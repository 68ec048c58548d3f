"""Arithmetic, element by element, as in `paddle.tensor.math`."""

import math
from typing import Any

from pirtool.ops.core.errors import warn
from pirtool.ops.core.types import ArrayType
from pirtool.ops.formulas.feature_products import channel_products
from pirtool.ops.formulas.legacy_broadcast import operands
from pirtool.ops.formulas.special_values import without_zeros
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import same_op
from pirtool.ops.running.legacy_call import Call, legacy_kernel
from pirtool.ops.symbols.shapes import expect_float

# Functions of one tensor, element by element.


@legacy_kernel("abs", "ceil", "floor", "sign", "trunc", "reciprocal", "rsqrt", "sqrt", "square")
@legacy_kernel("exp", "expm1", "log", "log10", "log1p", "log2", "erf", "erfinv", "lgamma")
@legacy_kernel("acos", "asin", "atan", "cos", "sin", "tan", "acosh", "asinh", "atanh", "cosh", "sinh", "tanh")
def same_name(op: Call) -> Term:
    out: Term = emit(op.type, op.input("X"))[0]
    return out


@legacy_kernel("digamma")
def digamma(op: Call) -> Term:
    return pd.digamma(without_zeros(op.input("X")))


@legacy_kernel("logit")
def logit(op: Call) -> Term:
    return pd.logit(op.input("X"), eps=op.attr("eps"))


@legacy_kernel("polygamma")
def polygamma(op: Call) -> Term:
    return pd.polygamma(op.input("x"), n=op.attr("n"))


@legacy_kernel("pow")
def power(op: Call) -> Term:
    return pd.pow(op.input("X"), y=op.scalar("FactorTensor", "factor"))


@legacy_kernel("round")
def round_halves_away(op: Call) -> Term:
    x = op.input("X")
    expect_float(x.tensor_type)
    whole = pd.trunc(x)
    return pd.where(pd.isinf(x), x, whole + pd.trunc((x - whole) * 2))


# Bessel functions, and the next float.


@legacy_kernel("i0", "i0e", "i1", "i1e", "nextafter")
def same_name_special(op: Call) -> list[Term]:
    return emit(op.type, *map(op.input, op.schema.inputs))


# Small functions from Paddle 1.x that later releases still run.


@legacy_kernel("l1_norm", "soft_relu", "add_position_encoding", "dequantize_log", "lookup_table_dequant")
def same_name_early_math(op: Call) -> list[Any]:
    return same_op(op, op.type)


@legacy_kernel("minus")
def minus(op: Call) -> Term:
    return op.input("X") - op.input("Y")


@legacy_kernel("isinf", "isnan")
def anywhere(op: Call) -> Term:
    return pd.reshape(pd.any(emit(op.type, op.input("X"))[0], axis=[]), [1])


@legacy_kernel("fsp")
def fsp(op: Call) -> Term:
    return channel_products(op.input("X"), op.input("Y"))


# Arithmetic on two or more tensors, element by element.


_ARITHMETIC = {
    "elementwise_add": "add",
    "grad_add": "add",
    "elementwise_sub": "subtract",
    "elementwise_mul": "multiply",
    "elementwise_div": "divide",
    "elementwise_floordiv": "floor_divide",
    "elementwise_mod": "remainder",
    "elementwise_pow": "elementwise_pow",
    "elementwise_fmax": "fmax",
    "elementwise_fmin": "fmin",
}


@legacy_kernel(*_ARITHMETIC)
def arithmetic(op: Call) -> list[Term]:
    return emit(_ARITHMETIC[op.type], *operands(op))


@legacy_kernel("elementwise_max", "elementwise_min")
def extreme(op: Call) -> Term:
    """A choice, not `maximum`: in Paddle 2.6 the second operand wins at a tie and at a NaN."""
    x, y = operands(op)
    if not x.is_float:
        return pd.maximum(x, y) if op.type == "elementwise_max" else pd.minimum(x, y)
    if op.input("X").rank < op.input("Y").rank:
        x, y = y, x
    wins = pd.greater_than(x, y) if op.type == "elementwise_max" else pd.less_than(x, y)
    return pd.where(wins, pd.expand(x, list(wins.sizes)), pd.expand(y, list(wins.sizes)))


@legacy_kernel("elementwise_heaviside")
def heaviside(op: Call) -> Term:
    x, y = operands(op)
    if x.rank >= y.rank:
        return pd.heaviside(x, y)
    warn("elementwise_heaviside: X has the lower rank, so the operands are swapped, as in Paddle 2.6")
    return pd.heaviside(y, x)


@legacy_kernel("atan2")
def atan2(op: Call) -> Term:
    return pd.atan2(op.input("X1"), op.input("X2"))


@legacy_kernel("lerp")
def lerp(op: Call) -> Term:
    return pd.lerp(op.input("X"), op.input("Y"), op.input("Weight"))


@legacy_kernel("sum")
def sum_of_inputs(op: Call) -> Term:
    inputs = op.inputs("X")
    if isinstance(inputs[0].type, ArrayType):
        from pirtool.ops.autodiff.array_gradients import summed

        return summed(inputs)
    return pd.add_n([x for x in inputs if 0 not in x.sizes] or inputs)


@legacy_kernel("where")
def where(op: Call) -> Term:
    return pd.where(op.input("Condition"), op.input("X"), op.input("Y"))


@legacy_kernel("clip")
def clip(op: Call) -> Term:
    return pd.clip(op.input("X"), op.optional("Min") or op.attr("min"), op.optional("Max") or op.attr("max"))


# Making complex numbers, and taking them apart.


@legacy_kernel("real", "imag", "conj", "as_complex", "as_real")
def same_name_complex_numbers(op: Call) -> list[Term]:
    return emit(op.type, op.input("X"))


@legacy_kernel("complex")
def from_parts(op: Call) -> Term:
    return pd.complex(op.input("X"), op.input("Y"))


@legacy_kernel("angle")
def angle(op: Call) -> Term:
    """In Paddle 2.6, the angle of a real NaN is 0."""
    x = op.input("X")
    return pd.cast(pd.less_than(x, 0.0), dtype=x.dtype) * math.pi if x.is_float else pd.angle(x)
