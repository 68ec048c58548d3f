"""Arithmetic, element by element, as in `paddle.tensor.math`."""

import math

from pirtool.ops.autodiff.array_gradients import summed
from pirtool.ops.core.errors import warn
from pirtool.ops.core.types import ArrayType, fits_float32
from pirtool.ops.formulas.axis_broadcast import aligned
from pirtool.ops.formulas.rounding import just_below_half, round_away_from_zero, round_to_even
from pirtool.ops.formulas.special_values import (
    angle_keeping_nan,
    digamma_with_pole,
    half_turn_if_negative,
    widened,
    without_zeros,
)
from pirtool.ops.notation.algebra import as_tensor, broadcast_like, cast
from pirtool.ops.notation.terms import Term, pd, simplest
from pirtool.ops.symbols.shapes import expect_float
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Operation, Value
from pirtool.translator.op_translator.hazards import has_no_zeros
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

# Rounding of halves and `digamma` at 0 differ between the IRs. The legacy `pow` may take a tensor.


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
def digamma_back(op: PirOp) -> Term | tuple[Term, ...]:
    """Keep the pole at 0, which is an infinity in Paddle 3.3 and NaN in 2.6."""
    x = op.operand("x")
    return op.by_table() if has_no_zeros(x) else digamma_with_pole(x)


@forward("round")
def round_forward(op: LegacyOp) -> None:
    x = op.input("X")
    expect_float(x.tensor_type)
    op.bind("Out", round_away_from_zero(x))


@reverse("trunc")
def trunc_back(op: PirOp) -> tuple[Term, ...]:
    """Write `trunc`, or the legacy `round` that it came from."""
    steps = _rounding_steps(op.operand("input"))
    if not steps:
        return op.by_table()
    x, *between = steps
    if not op.writer.take_back(between):
        return op.by_table()  # something came between them, and may have overwritten x
    return op.write("round", {"X": x}, {"Out": x.type})


def _rounding_steps(total: Value) -> list[Value]:
    """Return x and the three results in `total = x + sign(x) * 0.4999...`, if nothing else reads those."""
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
    def legacy_round(x: Term) -> Term:
        rounded: Term = op.write("round", {"X": x}, {"Out": x.type})[0]
        return rounded

    return round_to_even(op.operand("x"), decimals=op.attrs["decimals"], away=legacy_round)


@reverse("ceil", "floor")
def whole_back(op: PirOp) -> Term | tuple[Term, ...]:
    x = op.operand("x")
    return op.by_table() if x.is_float else pd.assign(x)  # Paddle 2.6 has no integer kernel


@reverse("logit")
def keeping_digits(op: PirOp) -> tuple[Term, ...]:
    """Write the legacy op, or its composite if that op would round a float64 attribute to float32."""
    would_round = op.operand("x").dtype == "float64" and not all(map(fits_float32, op.attrs.values()))
    return op.decomposed() if would_round else op.by_table()


@reverse("nextafter")
def nextafter(op: PirOp) -> tuple[Term, ...]:
    """Broadcast the operands, which Paddle 2.6's op does not do."""
    x, y = op.operands()
    if op.op.is_from_legacy or (x.shape == y.shape and None not in x.shape):
        return op.by_table()  # what came from the legacy IR has equal shapes
    whole = pd.less_than(x, y)
    return op.by_table(x=broadcast_like(x, whole), y=broadcast_like(y, whole))


# The legacy `axis` becomes explicit axes of size 1. Dtypes that Paddle 2.6 lacks go back through int32.


@forward(*(f"elementwise_{name}" for name in ("add", "sub", "mul", "div", "floordiv", "mod", "pow")))
def with_axis(op: LegacyOp) -> None:
    x, y, axis = op.input("X"), op.input("Y"), op.attr("axis")
    if y.rank == 1 and y.shape[0] and 0 <= axis < x.rank - 1:
        # As Paddle 3 writes a bias, since its fusions look for that form.
        y, axis = pd.reshape(y, [-1 if at == axis else 1 for at in range(x.rank)]), -1
    x, y = aligned(x, y, axis)
    op.by_table(x=x, y=y)


@reverse("subtract", "multiply", "divide")
def with_axis_back(op: PirOp) -> tuple[Term, ...]:
    """Write the op, with the `axis` that it had if it came from a legacy op that placed a vector by one.

    The bias of a convolution gets one too: Paddle-Lite and FastDeploy fuse no other spelling.
    """
    x, y = op.operands()
    placing = y.made_by("pd_op.reshape") if len(y.uses) == 1 and y.rank == x.rank else None
    had_axis = placing and op.op.is_from_legacy and placing.origin == op.op.origin
    if placing and (had_axis or _is_bias(op, placing)):
        vector, shape = PirOp(op.writer, placing).operands()
        is_placed = (
            vector.rank == 1
            and isinstance(shape, list)
            and (shape.count(-1), shape.count(1)) == (1, x.rank - 1)
        )
        if is_placed and x.shape[shape.index(-1)] == vector.shape[0] and op.writer.take_back([y]):
            return op.by_table(y=vector, axis=shape.index(-1))
    return op.by_table()


def _is_bias(op: PirOp, placing: Operation) -> bool:
    layer, vector = op.op.reads()[0].op, placing.reads()[0]
    is_convolution = layer is not None and "conv2d" in layer.name and layer.attrs["data_format"] == "NCHW"
    return op.op.name == "pd_op.add" and is_convolution and vector.made_by("builtin.parameter") is not None


def _without_nans(x: Term, is_maximum: bool) -> Term:
    """Replace each NaN with the infinity that never wins."""
    wide = widened(x)
    return cast(pd.fmax(wide, -math.inf) if is_maximum else pd.fmin(wide, math.inf), x.dtype)


def _with_nans(op: PirOp, x: Value) -> Value:
    """Undo `_without_nans`, if it made x for this op alone, and take its legacy ops back."""
    guard, bound = ("pd_op.fmax", -math.inf) if op.op.name == "pd_op.maximum" else ("pd_op.fmin", math.inf)
    chain = [x]
    for name in ("pd_op.cast", guard, "pd_op.cast") if x.made_by("pd_op.cast") else (guard,):
        maker = chain[0].made_by(name)
        if maker is None or len(chain[0].uses) != 1:
            return x
        limit = as_value(maker.operands[-1])
        if name == guard and (limit.rank or limit.tensor_type.known != (bound,)):
            return x
        chain.insert(0, as_value(maker.operands[0]))
    return chain[0] if chain[0].dtype == x.dtype and op.writer.take_back(chain[1:]) else x


@forward("elementwise_max", "elementwise_min")
def extreme(op: LegacyOp) -> None:
    """Drop the NaNs of one operand: at a NaN, Paddle 2.6 gives the one of lower rank, or else Y."""
    given = op.input("X"), op.input("Y")
    operands = dict(zip("xy", aligned(*given, op.attr("axis")), strict=True))
    loser = "y" if given[0].rank < given[1].rank else "x"
    if operands[loser].is_float and op.translator.nans.reaches(operands[loser]):
        operands[loser] = _without_nans(operands[loser], op.type == "elementwise_max")
    op.by_table(**operands)


@reverse("maximum", "minimum")
def extreme_back(op: PirOp) -> tuple[Term, ...]:
    x, y = op.operands()
    return op.by_table(y=_with_nans(op, y)) if x.rank < y.rank else op.by_table(x=_with_nans(op, x))


@forward("elementwise_heaviside")
def heaviside(op: LegacyOp) -> None:
    x, y = op.input("X"), op.input("Y")
    if x.rank < y.rank:
        warn("elementwise_heaviside: X has the lower rank, so the operands are swapped, as in Paddle 2.6")
        x, y = y, x
    op.by_table(x=x, y=y)


@reverse("heaviside")
def heaviside_back(op: PirOp) -> tuple[Term, ...]:
    x, y = op.operands()
    return op.by_table(x=pd.unsqueeze(x, list(range(y.rank - x.rank))) if x.rank < y.rank else x)


@forward("sum")
def sum_of_inputs(op: LegacyOp) -> None:
    """Add the inputs that are not empty. Paddle 2.6 passes over the others, and Paddle 3 refuses them."""
    inputs = op.inputs("X")
    if isinstance(inputs[0].type, ArrayType):
        op.bind("Out", summed(inputs))
    else:
        op.by_table(inputs=[x for x in inputs if 0 not in x.shape] or inputs)


@reverse("add")
def add_back(op: PirOp) -> Term | tuple[Term, ...]:
    x, y = op.operands()
    if x.dtype not in ("bool", "int8", "uint8"):
        return with_axis_back(op)
    return pd.cast(pd.cast(x, dtype="int32") + pd.cast(y, dtype="int32"), dtype=x.dtype)


@reverse("where")
def where_back(op: PirOp) -> Term | tuple[Term, ...]:
    condition, x, y = op.operands()
    if x.dtype != "bool":
        return op.by_table()
    return pd.cast(pd.where(condition, pd.cast(x, dtype="int32"), pd.cast(y, dtype="int32")), dtype="bool")


# The angle of a real NaN is 0 in Paddle 2.6, and NaN in 3.3.


@forward("angle")
def angle(op: LegacyOp) -> None:
    if (x := op.input("X")).is_float:
        op.bind("Out", half_turn_if_negative(x))
    else:
        op.by_table()


@reverse("angle")
def angle_back(op: PirOp) -> Term | tuple[Term, ...]:
    x = op.operand("x")
    return angle_keeping_nan(x) if x.is_float else op.by_table()
