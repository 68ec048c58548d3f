"""Arithmetic, element by element, as in `paddle.tensor.math`."""

import math

from pirtool.ops.autodiff.array_gradients import summed
from pirtool.ops.core.errors import require, warn
from pirtool.ops.core.types import ArrayType
from pirtool.ops.notation.algebra import select
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import settings
from pirtool.ops.running.legacy_call import Call, legacy_kernel
from pirtool.ops.symbols.shapes import expect_float


@legacy_kernel("abs", "ceil", "floor", "sign", "trunc", "reciprocal", "rsqrt", "sqrt", "square", "logit")
@legacy_kernel("exp", "expm1", "log", "log10", "log1p", "log2", "erf", "erfinv", "lgamma", "polygamma")
@legacy_kernel("acos", "asin", "atan", "cos", "sin", "tan", "acosh", "asinh", "atanh", "cosh", "sinh", "tanh")
@legacy_kernel("i0", "i0e", "i1", "i1e", "nextafter", "atan2", "lerp", "where")
@legacy_kernel("complex", "real", "imag", "conj", "as_complex", "as_real")
@legacy_kernel("l1_norm", "add_position_encoding", "dequantize_log", "lookup_table_dequant")
def same_name(op: Call) -> list[Term]:
    return emit(op.type, *map(op.input, op.schema.inputs), **settings(op))


@legacy_kernel("angle")
def angle(op: Call) -> Term:
    """Return the angle, which for a real NaN is 0 in Paddle 2.6."""
    x = op.input("X")
    return pd.cast(pd.less_than(x, 0.0), dtype=x.dtype) * math.pi if x.is_float else pd.angle(x)


@legacy_kernel("digamma")
def digamma(op: Call) -> Term:
    """Return digamma, which in Paddle 2.6 is NaN at 0, as it is at -1."""
    x = op.input("X")
    return pd.digamma(select(pd.logical_not(x), -1.0, x))


@legacy_kernel("pow")
def power(op: Call) -> Term:
    return pd.pow(op.input("X"), y=op.scalar("FactorTensor", "factor"))


@legacy_kernel("round")
def round_halves_away(op: Call) -> Term:
    x = op.input("X")
    expect_float(x.tensor_type)
    whole = pd.trunc(x)
    return pd.where(pd.isinf(x), x, whole + pd.trunc((x - whole) * 2))


# Arithmetic on two or more tensors, element by element.


def lined_up(x: Term, y: Term, axis: int) -> tuple[Term, Term]:
    """Return the operands, with that of lower rank reshaped to start at `axis` of the other."""
    if axis == -1 or x.sizes == y.sizes:
        return x, y
    if x.rank == y.rank:
        require(axis == 0, f"axis {axis} needs operands of different rank, found {x.type} and {y.type}")
        return x, y
    low, rank = (y, x.rank) if y.rank < x.rank else (x, y.rank)
    require(0 <= axis < rank, f"axis must be -1 or from 0 to {rank - 1}, found {axis}")
    overhang = low.sizes[rank - axis :]
    require(set(overhang) <= {1}, f"{low.type} does not fit into rank {rank} from axis {axis} on")
    # Adding and dropping axes, since a 0 among the sizes would mean something else to `reshape`.
    placed = pd.unsqueeze(low, [*range(axis), *range(axis + low.rank, rank)])
    if placed.rank > rank:
        placed = pd.squeeze(placed, list(range(rank, placed.rank)))
    return (x, placed) if y.rank < x.rank else (placed, y)


def operands(op: Call) -> tuple[Term, Term]:
    """Return X and Y, lined up by the op's `axis`."""
    return lined_up(op.input("X"), op.input("Y"), op.attr("axis"))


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


@legacy_kernel("minus")
def minus(op: Call) -> Term:
    return op.input("X") - op.input("Y")


@legacy_kernel("elementwise_max", "elementwise_min")
def extreme(op: Call) -> Term:
    """Choose between the operands. Unlike in `maximum`, the second wins at a tie and at a NaN."""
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


@legacy_kernel("sum")
def sum_of_inputs(op: Call) -> Term:
    inputs = op.inputs("X")
    if isinstance(inputs[0].type, ArrayType):
        return summed(inputs)
    return pd.add_n([x for x in inputs if 0 not in x.sizes] or inputs)


@legacy_kernel("clip")
def clip(op: Call) -> Term:
    return pd.clip(op.input("X"), op.optional("Min") or op.attr("min"), op.optional("Max") or op.attr("max"))
