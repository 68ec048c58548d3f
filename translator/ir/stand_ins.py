"""Paddle lets one number of another dtype stand in for a variable: a placeholder, or Python's `total = 0`.

A value has one dtype here, so the stand-in is cast. That must not change a number that can be seen.
"""

import struct

from pirtool.ops.core.types import TensorType
from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.ir.core import Block, Value

_NOT_SET = (1e26, 1e28)
"""Paddle's exports put 1.77113e27 in a variable that is not set yet. No integer is of that magnitude."""

# For each dtype, the code of `struct` that stores it, and the dtypes that hold all of its values.
_DTYPES = {
    "bool": ("?", "uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64"),
    "uint8": ("B", "int16 int32 int64 float16 float32 float64"),
    "int8": ("b", "int16 int32 int64 float16 float32 float64"),
    "int16": ("h", "int32 int64 float32 float64"),
    "int32": ("i", "int64 float64"),
    "int64": ("q", ""),
    "float16": ("e", "float32 float64"),
    "float32": ("f", "float64"),
    "float64": ("d", ""),
}


def is_not_set(number: float) -> bool:
    return _NOT_SET[0] < number < _NOT_SET[1]


def before_copies(value: Value) -> Value:
    while (copy := value.made_by("pd_op.assign")) and (source := copy.operands[0]):
        value = source
    return value


def can_stand_in(value: Value, dtype: str) -> bool:
    """Whether the cast loses nothing. For an argument of a loop, that loop has the last word."""
    if not isinstance(value.type, TensorType) or value.type.size != 1:
        return False
    if value.op is None or _is_widening(value.dtype, dtype):
        return True
    number = value.type.known[0] if value.type.known else None
    return isinstance(number, int | float) and (is_not_set(number) or _holds(dtype, number))


def cast_stand_in(value: Value, dtype: str) -> Term:
    if value.dtype == dtype:
        return value
    if isinstance(body := value.owner, Block) and not _is_widening(value.dtype, dtype):
        body.presumed += ((value, dtype),)
    cast: Term = pd.cast(value, dtype=dtype)
    return cast


def _is_widening(source: str, target: str) -> bool:
    return source == target or (source in _DTYPES and target in _DTYPES[source][1].split())


def _holds(dtype: str, number: float) -> bool:
    if dtype not in _DTYPES:
        return number in (0, 1)
    code = "=" + _DTYPES[dtype][0]
    try:
        packed = struct.pack(code, number if dtype.startswith("float") else int(number))
    except (OverflowError, ValueError, struct.error):
        return False
    return bool(struct.unpack(code, packed)[0] == number)
