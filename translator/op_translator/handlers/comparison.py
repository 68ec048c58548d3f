"""Legacy comparisons have an `axis`, and keep their tolerances as text."""

from typing import Any

from pirtool.ops.algebra import cast
from pirtool.ops.errors import Invalid
from pirtool.ops.terms import Scalar, Term
from pirtool.translator.op_translator.handlers.elementwise import with_axis
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.source import Source
from pirtool.translator.op_translator.target import Target

forward("equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal")(with_axis)


@forward("isclose", "allclose")
def close(op: Source) -> None:
    op.by_table(rtol=_tolerance(op.operand("rtol")), atol=_tolerance(op.operand("atol")))


def _tolerance(given: Term | str) -> Scalar:
    try:
        return cast(given, "float64") if isinstance(given, Term) else float(given)
    except ValueError:
        raise Invalid(f"each tolerance must be a number, found {given!r}") from None


@reverse("isclose", "allclose")
def close_back(op: Target) -> Any:
    x, y = op.operand("x"), op.operand("y")
    return op.by_table() if x.is_float else op.by_table(x=cast(x, "float64"), y=cast(y, "float64"))
