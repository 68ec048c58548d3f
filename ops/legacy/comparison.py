"""Comparisons, tests for special values, and logic on truth values and bits."""

import numpy as np

from pirtool.ops.core.eager import unwrap, wrap
from pirtool.ops.core.errors import Invalid
from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.shapes import broadcast, same_dtype
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.legacy_broadcast import operands
from pirtool.ops.pir.comparison import equal_within

# Paddle 2.6 takes floats that are closer than this to be equal.
_TOLERANCE = 1e-8


def _equal(x: Term, y: Term) -> Term:
    same_dtype(x.tensor_type, y.tensor_type)
    broadcast(x.shape, y.shape)
    result: Term = wrap(equal_within(unwrap(x), unwrap(y), _TOLERANCE))
    return result


@legacy_kernel("equal")
def equal(op: Call) -> Term:
    return _equal(*operands(op))


@legacy_kernel("not_equal")
def not_equal(op: Call) -> Term:
    return pd.logical_not(equal(op))


@legacy_kernel("equal_all")
def equal_all(op: Call) -> Term:
    x, y = op.input("X"), op.input("Y")
    result: Term = wrap(np.array(x.shape == y.shape and unwrap(_equal(x, y)).all()))
    return result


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
def unary(op: Call) -> list[Term]:
    return emit(op.type.removesuffix("_v2"), op.input("X"))


@legacy_kernel("logical_and", "logical_or", "logical_xor", "bitwise_and", "bitwise_or", "bitwise_xor")
def binary(op: Call) -> list[Term]:
    return emit(op.type, op.input("X"), op.input("Y"))
