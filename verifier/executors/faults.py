"""Turns what NumPy raises on data that no rule foresaw into a rule error, which gets a place."""

from pirtool.ops.core.errors import Invalid, Unsupported

KERNEL_FAULTS = (ArithmeticError, IndexError, MemoryError, TypeError, ValueError)


def as_rule_error(error: BaseException) -> Invalid | Unsupported:
    if isinstance(error, Invalid | Unsupported):
        return error
    if isinstance(error, MemoryError):
        return Unsupported("there is not enough memory for this op")
    return Invalid(f"the op cannot be computed on this data: {error}")
