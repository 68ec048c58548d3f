"""Legacy comparisons have an `axis`, keep their tolerances as text, and take more floats to be equal."""

from pirtool.ops.core.errors import Invalid
from pirtool.ops.formulas.axis_broadcast import aligned
from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import Scalar, Term, pd
from pirtool.ops.pir.logic import IN_PADDLE_3
from pirtool.ops.shared.logic import IN_PADDLE_2, spelt_out
from pirtool.translator.op_translator.handlers.math import with_axis
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

forward("less_than", "less_equal", "greater_than", "greater_equal")(with_axis)


@forward("equal", "not_equal", "equal_all")
def equal(op: LegacyOp) -> None:
    x, y = aligned(op.input("X"), op.input("Y"), -1 if op.type == "equal_all" else op.attr("axis"))
    if (out := spelt_out(op.type, x, y, IN_PADDLE_2)) is None:
        op.by_table(x=x, y=y)
    else:
        op.bind("Out", out)


@reverse("equal", "not_equal", "equal_all")
def equal_back(op: PirOp) -> Term | tuple[Term, ...]:
    name = op.definition.signature.pure_name.removeprefix("pd_op.")
    return spelt_out(name, op.operand("x"), op.operand("y"), IN_PADDLE_3) or op.by_table()


@forward("isclose", "allclose")
def close(op: LegacyOp) -> None:
    op.by_table(rtol=_tolerance(op.operand("rtol")), atol=_tolerance(op.operand("atol")))


def _tolerance(given: Term | str) -> Scalar:
    try:
        return cast(given, "float64") if isinstance(given, Term) else float(given)
    except ValueError:
        raise Invalid(f"each tolerance must be a number, found {given!r}") from None


@reverse("isclose", "allclose")
def close_back(op: PirOp) -> tuple[Term, ...]:
    x, y = op.operand("x"), op.operand("y")
    return op.by_table() if x.is_differentiable else op.by_table(x=cast(x, "float64"), y=cast(y, "float64"))


@forward("isinf", "isnan")
def anywhere(op: LegacyOp) -> None:
    """Test the whole tensor, where the `_v2` ops test each element."""
    test = pd.isinf if op.type == "isinf" else pd.isnan
    op.bind("Out", pd.reshape(pd.any(test(op.input("X")), axis=[]), [1]))
