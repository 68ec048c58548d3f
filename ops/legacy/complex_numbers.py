"""Making complex numbers, and taking them apart."""

import math

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd


@legacy_kernel("real", "imag", "conj", "as_complex", "as_real")
def same_name(op: Call) -> list[Term]:
    return emit(op.type, op.input("X"))


@legacy_kernel("complex")
def from_parts(op: Call) -> Term:
    return pd.complex(op.input("X"), op.input("Y"))


@legacy_kernel("angle")
def angle(op: Call) -> Term:
    """In Paddle 2.6, the angle of a real NaN is 0."""
    x = op.input("X")
    return pd.cast(pd.less_than(x, 0.0), dtype=x.dtype) * math.pi if x.is_float else pd.angle(x)
