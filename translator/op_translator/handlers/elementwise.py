"""The legacy `axis` becomes explicit axes of size 1. Dtypes that Paddle 2.6 lacks go back through int32."""

from typing import Any

from pirtool.ops.core.errors import warn
from pirtool.ops.core.terms import pd
from pirtool.ops.core.types import ArrayType
from pirtool.ops.numerics.axis_broadcast import aligned
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.release_warnings import warn_if_nan

_WITH_AXIS = ("add", "sub", "mul", "div", "floordiv", "mod", "pow")


@forward(*(f"elementwise_{name}" for name in _WITH_AXIS))
def with_axis(op: LegacyOp) -> None:
    x, y = aligned(op.input("X"), op.input("Y"), op.attr("axis"))
    op.by_table(x=x, y=y)


@forward("elementwise_max", "elementwise_min")
def extreme(op: LegacyOp) -> None:
    warn_if_nan(op.type, op.input("X"), op.input("Y"))
    with_axis(op)


@reverse("maximum", "minimum")
def extreme_back(op: PirOp) -> Any:
    if op.op.origin is None:  # what came from the legacy IR only gets its own meaning back
        warn_if_nan(op.op.name.removeprefix("pd_op."), *op.operands())
    return op.by_table()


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
