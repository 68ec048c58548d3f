"""Legacy comparisons have an `axis`, and keep their tolerances as text."""

from typing import Any

from pirtool.ops.core.algebra import cast
from pirtool.ops.core.errors import Invalid
from pirtool.ops.core.terms import Scalar, Term
from pirtool.translator.op_translator.handlers.elementwise import with_axis
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

forward("equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal")(with_axis)


@forward("isclose", "allclose")
def close(op: LegacyOp) -> None:
    op.by_table(rtol=_tolerance(op.operand("rtol")), atol=_tolerance(op.operand("atol")))


def _tolerance(given: Term | str) -> Scalar:
    try:
        return cast(given, "float64") if isinstance(given, Term) else float(given)
    except ValueError:
        raise Invalid(f"each tolerance must be a number, found {given!r}") from None


@reverse("isclose", "allclose")
def close_back(op: PirOp) -> Any:
    x, y = op.operand("x"), op.operand("y")
    return op.by_table() if x.is_differentiable else op.by_table(x=cast(x, "float64"), y=cast(y, "float64"))
