"""The type of a value that has different types on different paths through a program."""

from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.core.types import ArrayType, Shape, TensorType, Type, without_values


class Unjoinable(Unsupported):
    """Two paths give a tensor different dtypes or ranks."""


def join(a: Type | None, b: Type | None) -> Type | None:
    """The most precise type that covers both."""
    if a is None or b is None:
        return without_values(a or b)
    if isinstance(a, TensorType) and isinstance(b, TensorType) and a.dtype == b.dtype:
        low, high = sorted((a, b), key=lambda type: type.rank)
        # Paddle lets one number stand where another path has a higher rank: [] for [1] in older
        # programs, a sum that starts at 0, a placeholder for a variable that is not set yet.
        if low.rank != high.rank and low.size != 1:
            raise Unjoinable(f"one path gives {a} and the other {b}; their ranks must agree")
        shape = _join_shapes((1,) * (high.rank - low.rank) + low.shape, high.shape)
        return TensorType(a.dtype, shape, lod_level=_join_levels(a.lod_level, b.lod_level))
    if isinstance(a, ArrayType) and isinstance(b, ArrayType):
        return join_arrays(a, b)
    if isinstance(a, TensorType) and isinstance(b, TensorType):
        raise Unjoinable(f"one path gives {a} and the other {b}; their dtypes must agree")
    if a != b:
        raise Invalid(f"one path gives {a} and the other {b}")
    return without_values(a)


def join_arrays(a: ArrayType, b: ArrayType) -> ArrayType:
    """An array that nothing was written to has no shape yet, and its dtype is only a guess."""
    if a.shape is None or b.shape is None:
        return a if b.shape is None else b
    if a.dtype != b.dtype or len(a.shape) != len(b.shape):
        first, second = TensorType(a.dtype, a.shape), TensorType(b.dtype, b.shape)
        raise Unsupported(
            f"the elements of an array must have one dtype and rank, found {first} and {second}"
        )
    return ArrayType(a.dtype, _join_shapes(a.shape, b.shape), _join_levels(a.lod_level, b.lod_level))


def _join_levels(a: int, b: int) -> int:
    """A LoD that only some paths give cannot be read."""
    return a if a == b else 0


def _join_shapes(a: Shape, b: Shape) -> Shape:
    return tuple(m if m == n else None for m, n in zip(a, b, strict=True))
