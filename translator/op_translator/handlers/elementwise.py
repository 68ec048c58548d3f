"""The legacy `axis` becomes explicit axes of size 1. Dtypes that Paddle 2.6 lacks go back through int32."""

import math
from typing import Any

from pirtool.ops.core.algebra import cast
from pirtool.ops.core.errors import warn
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import ArrayType
from pirtool.ops.numerics.axis_broadcast import aligned
from pirtool.ops.numerics.special_values import widened
from pirtool.translator.ir.core import Value
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

_WITH_AXIS = ("add", "sub", "mul", "div", "floordiv", "mod", "pow")


@forward(*(f"elementwise_{name}" for name in _WITH_AXIS))
def with_axis(op: LegacyOp) -> None:
    x, y = aligned(op.input("X"), op.input("Y"), op.attr("axis"))
    op.by_table(x=x, y=y)


def _without_nans(x: Term, is_maximum: bool) -> Term:
    """Each NaN becomes the infinity that never wins."""
    wide = widened(x)
    return cast(pd.fmax(wide, -math.inf) if is_maximum else pd.fmin(wide, math.inf), x.dtype)


def _with_nans(op: PirOp, x: Value) -> Value:
    """What `_without_nans` was given, if it made x for this op alone. Its legacy op is then taken back."""
    guard, bound = ("pd_op.fmax", -math.inf) if op.op.name == "pd_op.maximum" else ("pd_op.fmin", math.inf)
    maker = x.made_by(guard)
    source, limit = maker.operands if maker and len(x.uses) == 1 else (None, None)
    is_guard = limit is not None and not limit.rank and limit.tensor_type.known == (bound,)
    return source if source and is_guard and op.writer.take_back([x]) else x


@forward("elementwise_max", "elementwise_min")
def extreme(op: LegacyOp) -> None:
    """At a NaN, Paddle 2.6 gives the operand of lower rank, or else Y. So only the other's NaNs are lost."""
    given = op.input("X"), op.input("Y")
    operands = dict(zip("xy", aligned(*given, op.attr("axis")), strict=True))
    loser = "y" if given[0].rank < given[1].rank else "x"
    if operands[loser].is_float and op.translator.nans.reaches(operands[loser]):
        operands[loser] = _without_nans(operands[loser], op.type == "elementwise_max")
    op.by_table(**operands)


@reverse("maximum", "minimum")
def extreme_back(op: PirOp) -> Any:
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
def heaviside_back(op: PirOp) -> Any:
    x, y = op.operands()
    return op.by_table(x=pd.unsqueeze(x, list(range(y.rank - x.rank))) if x.rank < y.rank else x)


@forward("sum")
def sum_of_inputs(op: LegacyOp) -> None:
    """Paddle 2.6 passes over empty inputs, which Paddle 3 refuses."""
    inputs = op.inputs("X")
    if isinstance(inputs[0].type, ArrayType):
        from pirtool.ops.autodiff.array_gradients import summed

        op.bind("Out", summed(inputs))
    else:
        op.by_table(inputs=[x for x in inputs if 0 not in x.shape] or inputs)


@reverse("add")
def add_back(op: PirOp) -> Any:
    x, y = op.operands()
    if x.dtype not in ("bool", "int8", "uint8"):
        return op.by_table()
    return pd.cast(pd.cast(x, dtype="int32") + pd.cast(y, dtype="int32"), dtype=x.dtype)


@reverse("where")
def where_back(op: PirOp) -> Any:
    condition, x, y = op.operands()
    if x.dtype != "bool":
        return op.by_table()
    return pd.cast(pd.where(condition, pd.cast(x, dtype="int32"), pd.cast(y, dtype="int32")), dtype="bool")
