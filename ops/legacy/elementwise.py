"""Arithmetic on two or more tensors, element by element."""

from pirtool.ops.core.errors import warn
from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.core.types import ArrayType
from pirtool.ops.numerics.legacy_broadcast import operands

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
