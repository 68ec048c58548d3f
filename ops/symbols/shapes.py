"""Checks and arithmetic on shapes with unknown dimensions, for infermeta rules."""

from collections.abc import Collection, Iterable, Sequence

from pirtool.ops.core.errors import Invalid, Unsupported, require
from pirtool.ops.core.types import (
    COMPLEX,
    INTEGERS,
    Dim,
    Shape,
    TensorType,
    complex_dtype,
    real_dtype,
    shapes_compatible,
    show_shape,
)
from pirtool.ops.symbols.symbolic import Sym, broadcast_size, broadcasts_are_trusted


def axis_index(axis: int, rank: int, name: str = "axis") -> int:
    """A possibly negative axis as an index. As in Paddle, a 0-D tensor accepts 0 and -1."""
    span = max(rank, 1)
    if not -span <= axis < span:
        raise Invalid(f"{name} {axis} is out of range for rank {rank}")
    return axis % span


def total(dims: Iterable[Dim]) -> Dim:
    result = 0
    for dim in dims:
        if dim is None:
            return None
        result += dim
    return result


def merge_dims(a: Dim, b: Dim, what: str) -> Dim:
    """The size of two dimensions that must be equal."""
    if a is not None and b is not None and a != b:
        raise Invalid(f"{what} differ: {a} and {b}")
    return b if a is None else a


def merge_shapes(a: Sequence[Dim], b: Sequence[Dim], what: str = "shapes") -> Shape:
    if not shapes_compatible(a, b):
        raise Invalid(f"{what} differ: {show_shape(a)} and {show_shape(b)}")
    return tuple(n if m is None else m for m, n in zip(a, b, strict=True))


def _has_symbol(a: object, b: object) -> bool:
    return type(a) is Sym or type(b) is Sym


def broadcast(*shapes: Sequence[Dim]) -> Shape:
    """NumPy's broadcasting. An unknown size that meets a known one above 1 must be that size, or 1."""
    rank = max(map(len, shapes))
    result: list[Dim] = [1] * rank
    for shape in shapes:
        for axis, dim in enumerate(shape, rank - len(shape)):
            if dim is result[axis] or (isinstance(dim, int) and dim == 1):
                continue  # spares a symbolic size the comparisons below
            if _has_symbol(dim, result[axis]) and (both := broadcast_size(dim, result[axis])) is not None:
                result[axis] = both  # type: ignore[assignment]
            elif result[axis] == 1 or (result[axis] is None and dim != 1):
                result[axis] = dim
            elif dim not in (None, 1, result[axis]):
                raise Invalid(f"shapes {' and '.join(map(show_shape, shapes))} do not broadcast")
    return tuple(result)


def stretches(size: Dim, wanted: Dim) -> bool:
    """Whether a size may be broadcast to another."""
    if wanted is None or (_has_symbol(size, wanted) and broadcasts_are_trusted()):
        return True
    return size in (None, 1, wanted)


def same_dtype(*types: TensorType | None) -> str:
    dtypes = list(dict.fromkeys(type.dtype for type in types if type is not None))
    if len(dtypes) > 1:
        raise Invalid(f"operands must have one dtype, found {' and '.join(dtypes)}")
    return dtypes[0]


def expect_rank(x: TensorType, ranks: int | Collection[int], name: str = "x") -> None:
    allowed = [ranks] if isinstance(ranks, int) else ranks
    if x.rank not in allowed:
        raise Invalid(f"{name} must have rank {' or '.join(map(str, allowed))}, found {x}")


class WrongDtype(Invalid):
    """An operand has a dtype that the op is not defined for."""

    def __init__(self, reason: str, found: TensorType) -> None:
        super().__init__(f"{reason}, found {found}")
        self.dtype = found.dtype


def expect_float(x: TensorType, name: str = "x") -> None:
    if not x.is_float:
        raise WrongDtype(f"{name} must be floating-point", x)


def expect_complex(x: TensorType, name: str = "x") -> None:
    require(x.dtype in COMPLEX, f"{name} must be complex, found {x}")


def expect_inexact(x: TensorType, name: str = "x") -> None:
    require(x.is_differentiable, f"{name} must be floating-point or complex, found {x}")


def expect_part(x: TensorType, name: str = "x") -> None:
    """Require a dtype that the real or the imaginary part of a complex tensor can have."""
    require(x.dtype in ("float32", "float64"), f"{name} must be float32 or float64, found {x}")


def infer_inexact(x: TensorType, **_: object) -> TensorType:
    expect_inexact(x)
    return x


def promoted_dtype(x: TensorType, y: TensorType) -> str:
    """Return the one dtype of two operands. Paddle's kernels convert a float that meets its complex dtype."""
    if x.dtype != y.dtype and real_dtype(x.dtype) == real_dtype(y.dtype):
        return complex_dtype(x.dtype)
    return same_dtype(x, y)


def infer_float(x: TensorType, **_: object) -> TensorType:
    expect_float(x)
    return x


def expect_integer(x: TensorType, name: str) -> None:
    if x.dtype not in INTEGERS:
        raise Invalid(f"{name} must hold integers, found {x}")


def expect_choice(value: object, choices: Collection[object], name: str) -> None:
    if value not in choices:
        raise Invalid(f"{name} must be one of {', '.join(map(str, choices))}, found {value!r}")


def known_ints(values: Sequence[Dim], name: str) -> list[int]:
    """The entries of an integer list that a rule cannot do without."""
    known = [value for value in values if value is not None]
    if len(known) != len(values):
        raise Unsupported(f"{name} must be known before the program runs")
    return known
