"""Comparisons, tests for special values, and logic on truth values and bits."""

from pirtool.ops.core.errors import Invalid
from pirtool.ops.legacy.math import operands
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_call import Call, legacy_kernel
from pirtool.ops.shared.logic import IN_PADDLE_2, equal_within, tolerance_can_matter


@legacy_kernel("equal", "not_equal")
def equal(op: Call) -> Term | list[Term]:
    x, y = operands(op)
    if not tolerance_can_matter(x, y):
        return emit(op.type, x, y)
    is_equal = equal_within(x, y, IN_PADDLE_2)
    return is_equal if op.type == "equal" else pd.logical_not(is_equal)


@legacy_kernel("equal_all")
def equal_all(op: Call) -> Term:
    x, y = op.input("X"), op.input("Y")
    if not tolerance_can_matter(x, y) or x.sizes != y.sizes:
        return pd.equal_all(x, y)
    return pd.all(equal_within(x, y, IN_PADDLE_2), axis=[])


@legacy_kernel("less_than", "less_equal", "greater_than", "greater_equal")
def order(op: Call) -> list[Term]:
    return emit(op.type, *operands(op))


@legacy_kernel("isclose", "allclose")
def close(op: Call) -> list[Term]:
    given = op.scalar("Rtol", "rtol"), op.scalar("Atol", "atol")
    try:
        rtol, atol = map(float, given)
    except ValueError:
        raise Invalid(f"each tolerance must be a number, found {given}") from None
    return emit(op.type, op.input("Input"), op.input("Other"), rtol, atol, equal_nan=op.attr("equal_nan"))


@legacy_kernel("isfinite_v2", "isinf_v2", "isnan_v2", "logical_not", "bitwise_not")
@legacy_kernel("logical_and", "logical_or", "logical_xor", "bitwise_and", "bitwise_or", "bitwise_xor")
def same_name(op: Call) -> list[Term]:
    return emit(op.type.removesuffix("_v2"), *map(op.input, op.schema.inputs))


@legacy_kernel("isinf", "isnan")
def anywhere(op: Call) -> Term:
    """Test the whole tensor, where the `_v2` ops test each element."""
    return pd.reshape(pd.any(emit(op.type, op.input("X"))[0], axis=[]), [1])
