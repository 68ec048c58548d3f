"""The types of values. A dtype is its NumPy name; an unknown dimension is None."""

import math
import struct
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Final, Literal, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]
else:
    Array = Any  # see lazy.py

Dim: TypeAlias = int | None
Shape: TypeAlias = tuple[Dim, ...]
Number: TypeAlias = bool | int | float


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class DType:
    """What is known of an element type. Types and attributes refer to one by its name."""

    name: str
    size: int
    kind: Literal["bool", "integer", "float", "complex"]

    @property
    def is_differentiable(self) -> bool:
        return self.kind in ("float", "complex")

    @property
    def widest(self) -> str:
        """The dtype of the same kind in which finite differences are taken."""
        return {"float": "float64", "complex": "complex128"}.get(self.kind, self.name)


DTYPES = {
    dtype.name: dtype
    for dtype in (
        DType("bool", 1, "bool"),
        DType("int8", 1, "integer"),
        DType("uint8", 1, "integer"),
        DType("int16", 2, "integer"),
        DType("int32", 4, "integer"),
        DType("int64", 8, "integer"),
        DType("float16", 2, "float"),
        DType("bfloat16", 2, "float"),
        DType("float32", 4, "float"),
        DType("float64", 8, "float"),
        DType("complex64", 8, "complex"),
        DType("complex128", 16, "complex"),
    )
}
ITEM_SIZES = {name: dtype.size for name, dtype in DTYPES.items()}
FLOATS = frozenset(name for name, dtype in DTYPES.items() if dtype.kind == "float")
COMPLEX = frozenset(name for name, dtype in DTYPES.items() if dtype.kind == "complex")
DIFFERENTIABLE = FLOATS | COMPLEX
INTEGERS = frozenset(name for name, dtype in DTYPES.items() if dtype.kind == "integer")

# Tensors up to this size have their elements followed through a program: enough for any shape.
MAX_KNOWN = 32


@dataclass(slots=True, unsafe_hash=True)  # a frozen one takes three times as long to make
class TensorType:
    dtype: Final[str]
    shape: Final[Shape]
    known: Final[tuple[Number | None, ...] | None] = field(default=None, compare=False)
    """The elements in row-major order, as far as they are known before the program runs."""
    lod_level: Final[int] = field(default=0, compare=False)
    """How many levels of offsets divide the rows into sequences (Paddle's LoD, level of detail)."""

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Dim:
        return product(self.shape)

    @property
    def is_float(self) -> bool:
        return self.dtype in FLOATS

    @property
    def is_differentiable(self) -> bool:
        return self.dtype in DIFFERENTIABLE

    @property
    def is_constant(self) -> bool:
        return self.known is not None and None not in self.known

    @property
    def exact_key(self) -> Hashable:
        """Equal only for types that also agree in what `==` leaves out: the elements and the LoD."""
        return self.dtype, self.shape, self.lod_level, self.known and repr(self.known)

    def with_shape(self, shape: Iterable[Dim]) -> "TensorType":
        return TensorType(self.dtype, tuple(shape))

    def with_dtype(self, dtype: str) -> "TensorType":
        return TensorType(dtype, self.shape)

    def with_lod(self, lod_level: int) -> "TensorType":
        return self if lod_level == self.lod_level else replace(self, lod_level=lod_level)

    def __str__(self) -> str:
        return f"{self.dtype}{show_shape(self.shape)}"


@dataclass(frozen=True, slots=True)
class VectorType:
    """A fixed number of values that travel as one operand or result. A member may be absent."""

    members: tuple["Type | None", ...]

    def __str__(self) -> str:
        return f"vector({', '.join(map(str, self.members))})"


@dataclass(frozen=True, slots=True)
class ArrayType:
    """A tensor array: a list that grows at run time. `shape` is its elements', None if not known."""

    dtype: str
    shape: Shape | None
    lod_level: int = field(default=0, compare=False)
    """That of its elements."""

    def __str__(self) -> str:
        return f"array of {self.dtype}{'' if self.shape is None else show_shape(self.shape)}"


@dataclass(frozen=True, slots=True)
class StackType:
    """One of the three handles on a stack that carries forward values to a backward block."""

    role: str  # stack, inlet or outlet

    def __str__(self) -> str:
        return self.role


Type: TypeAlias = TensorType | VectorType | ArrayType | StackType


def without_values(type: "Type | None") -> "Type | None":
    """The same type, claiming nothing about the elements."""
    if isinstance(type, TensorType) and type.known is not None:
        return TensorType(type.dtype, type.shape, None, type.lod_level)
    if isinstance(type, VectorType):
        return VectorType(tuple(map(without_values, type.members)))
    return type


def compatible(a: "Type | None", b: "Type | None") -> bool:
    """Whether one value could have both types."""
    if isinstance(a, TensorType) and isinstance(b, TensorType):
        return a.dtype == b.dtype and shapes_compatible(a.shape, b.shape)
    if isinstance(a, VectorType) and isinstance(b, VectorType):
        return len(a.members) == len(b.members) and all(map(compatible, a.members, b.members))
    if isinstance(a, ArrayType) and isinstance(b, ArrayType):
        return a.dtype == b.dtype
    return a == b


def shapes_compatible(a: Sequence[Dim], b: Sequence[Dim]) -> bool:
    return len(a) == len(b) and all(m is None or n is None or m == n for m, n in zip(a, b, strict=True))


def is_image(type: TensorType) -> bool:
    """Paddle 3 only warns of a feed of another size, and image models rely on that."""
    return type.rank >= 4


def product(dims: Iterable[Dim]) -> Dim:
    total, unknown = 1, False
    for dim in dims:
        if dim is None:
            unknown = True
        else:
            total *= dim
    return None if unknown and total else total


def from_paddle_dims(dims: Iterable[int]) -> Shape:
    return tuple(None if dim < 0 else dim for dim in dims)


def to_paddle_dims(shape: Iterable[Dim]) -> list[int]:
    return [-1 if dim is None else dim for dim in shape]


def show_shape(shape: Iterable[Dim]) -> str:
    return str(to_paddle_dims(shape))


def to_float32(number: float) -> float:
    """The value that a float32 attribute holds when it is given `number`."""
    try:
        rounded: float = struct.unpack("f", struct.pack("f", number))[0]
    except OverflowError:
        return math.inf if number > 0 else -math.inf
    return rounded


def fits_float32(number: float) -> bool:
    return number != number or to_float32(number) == number


def real_dtype(dtype: str) -> str:
    """The dtype of a complex number's parts. Any other dtype is its own."""
    return {"complex64": "float32", "complex128": "float64"}.get(dtype, dtype)


def complex_dtype(dtype: str) -> str:
    return "complex128" if real_dtype(dtype) == "float64" else "complex64"


def as_scalar(value: Any) -> Any:
    """The number that a `scalar` attribute holds. Files spell a complex one as the pair [re, im]."""
    if isinstance(value, list | tuple) and len(value) == 2 and all(type(p) in (int, float) for p in value):
        return complex(*value)
    number = value.item() if hasattr(value, "item") else value
    if not isinstance(number, int | float | complex):
        raise TypeError(value)
    return number


def as_pair(number: Any) -> Any:
    """The inverse of `as_scalar`, for one value or a list of them."""
    if isinstance(number, list):
        return list(map(as_pair, number))
    return [number.real, number.imag] if isinstance(number, complex) else number
