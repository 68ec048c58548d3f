"""Tensor expressions that work the same whether they build a program or compute at once.

Gradient rules, composites, translation handlers and legacy kernels all write `pd.matmul(x, y) * 2`.
What that does is up to the current emitter: the IR builder appends operations, the eager emitter
runs kernels, and the type emitter only infers.
"""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.core.types import DIFFERENTIABLE, FLOATS, Number, Shape, TensorType, Type, fits_float32
from pirtool.ops.definitions.registry import OpDef, op_def


class Term:
    """A value in an expression. Arithmetic with a Python number keeps the term's dtype."""

    __slots__ = ()
    __array_ufunc__ = None  # so that `np.float32(2) * term` reaches __rmul__
    type: Type | None

    @property
    def tensor_type(self) -> TensorType:
        if not isinstance(type := self.type, TensorType):
            raise Invalid(f"expected a tensor, found {type or 'nothing'}")
        return type

    @property
    def dtype(self) -> str:
        own = self.type
        return (own if isinstance(own, TensorType) else self.tensor_type).dtype

    @property
    def shape(self) -> Shape:
        own = self.type
        return (own if isinstance(own, TensorType) else self.tensor_type).shape

    @property
    def rank(self) -> int:
        own = self.type
        return len((own if isinstance(own, TensorType) else self.tensor_type).shape)

    @property
    def is_float(self) -> bool:
        return isinstance(self.type, TensorType) and self.type.dtype in FLOATS

    @property
    def is_differentiable(self) -> bool:
        return isinstance(self.type, TensorType) and self.type.dtype in DIFFERENTIABLE

    @property
    def sizes(self) -> tuple[int, ...]:
        """The shape, where all of it must be known. It always is in a legacy kernel."""
        known = tuple(dim for dim in self.shape if dim is not None)
        if len(known) != self.rank:
            raise Unsupported(f"the shape of {self.type} must be known before the program runs")
        return known

    def __add__(self, other: "Term | float") -> "Term":
        if isinstance(other, Term) or not self._bias_can_hold(other):
            return pd.add(self, other)
        return pd.scale(self, 1.0, bias=other)

    def __sub__(self, other: "Term | float") -> "Term":
        return pd.subtract(self, other) if isinstance(other, Term) else self + -other

    def __rsub__(self, other: float) -> "Term":
        return pd.scale(self, -1.0, bias=other) if self._bias_can_hold(other) else pd.subtract(other, self)

    def __mul__(self, other: "Term | float") -> "Term":
        if isinstance(other, Term) or not self.is_float:
            return pd.multiply(self, other)
        return pd.scale(self, other)

    def __truediv__(self, other: "Term | float") -> "Term":
        return pd.divide(self, other)

    def __rtruediv__(self, other: float) -> "Term":
        return pd.divide(other, self)

    def __floordiv__(self, other: "Term | int") -> "Term":
        return pd.floor_divide(self, other)

    def __rfloordiv__(self, other: int) -> "Term":
        return pd.floor_divide(other, self)

    def __neg__(self) -> "Term":
        return self * -1

    __radd__ = __add__
    __rmul__ = __mul__

    def _bias_can_hold(self, number: float) -> bool:
        # The bias of `scale` is a float32, which would cost a float64 result its precision.
        return self.is_float and (self.dtype != "float64" or fits_float32(number))


Size: TypeAlias = int | Term
Ints: TypeAlias = Sequence[Size] | Term
"""A mutable integer list: constants, one tensor, or a mix of constants and one-element tensors."""
Scalar: TypeAlias = Number | Term


class Emitter(Protocol):
    def emit(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        """Apply an op. Each result is a term, a list of terms, or None where it is absent."""


_current: ContextVar[Emitter] = ContextVar("emitter")


def current_emitter() -> Emitter:
    return _current.get()


class emitting:  # named as a function: a generator would do the same at three times the cost
    """Make this the current emitter for the length of a `with`."""

    __slots__ = ("_emitter", "_token")

    def __init__(self, emitter: Emitter) -> None:
        self._emitter = emitter

    def __enter__(self) -> None:
        self._token = _current.set(self._emitter)

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)


def emit(name: str, /, *operands: Any, **attrs: Any) -> list[Any]:
    """Apply an op and return all its results.

    Trailing optional operands may be left out. A list operand is a Python list, a mutable one
    may be plain numbers, and a number given for a tensor becomes a 0-D constant.
    """
    op = op_def(name if "." in name else f"pd_op.{name}")
    if (missing := len(op.signature.operands) - len(operands)) < 0:
        raise ValueError(f"{name} takes {len(op.signature.operands)} operands, found {len(operands)}")
    return apply(op, [*operands, *[None] * missing], op.signature.complete(attrs))


def apply(op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
    """`emit`, for an operand in each place and a full set of attributes."""
    given = operands
    for index, operand in enumerate(operands):
        if isinstance(operand, (int, float)) and not op.signature.operands[index].mutable:
            constant = pd.full(shape=[], value=operand, dtype=_dtype_among(operands))
            given = [*given[:index], constant, *given[index + 1 :]]
    return _current.get().emit(op, given, attrs)


def _dtype_among(operands: Sequence[Any]) -> str:
    dtypes = [operand.dtype for operand in operands if isinstance(operand, Term)]
    return next((dtype for dtype in dtypes if dtype != "bool"), "bool")


class _Dialect:
    """`pd.relu(x)` applies `pd_op.relu` and returns its first result."""

    def __getattr__(self, name: str) -> Callable[..., Term]:
        def first_result(*operands: Any, **attrs: Any) -> Term:
            result: Term = emit(name, *operands, **attrs)[0]
            return result

        setattr(self, name, first_result)
        return first_result


if TYPE_CHECKING:
    from pirtool.ops.notation.dialect import Dialect

    pd: Dialect[Term]
else:
    pd = _Dialect()


def as_results(op: OpDef, returned: Any) -> list[Any]:
    """What a rule returned, as one entry a result. Several results come as a tuple."""
    results = list(returned) if isinstance(returned, tuple) else [returned]
    return results + [None] * (len(op.signature.results) - len(results))


def leaves(operands: Any) -> list[Term]:
    """Every term in an operand, or in a nested list of them."""
    found: list[Term] = []
    for operand in operands if isinstance(operands, (list, tuple)) else (operands,):
        if isinstance(operand, Term):
            found.append(operand)
        elif isinstance(operand, (list, tuple)):
            found += leaves(operand)
    return found


def simplest(operand: Any, kind: str) -> Any:
    """A mutable operand as plain numbers wherever its value is known."""
    if isinstance(operand, list | tuple):
        return [simplest(member, "i64") for member in operand]
    if not isinstance(operand, Term) or not operand.tensor_type.is_constant:
        return operand
    known = operand.tensor_type.known or ()
    if kind == "ints":
        return [int(number or 0) for number in known]
    return known[0] if len(known) == 1 else operand


def expand(op: OpDef, operands: Sequence[Any], attrs: Mapping[str, Any]) -> list[Any]:
    """Apply an op's composite in its place, and return one entry for each result.

    Raises `Unsupported` if it has none, or if that does not hold for these attributes.
    """
    if op.composite is None:
        raise Unsupported(f"{op.signature.name} cannot be written in other ops")
    return as_results(op, op.composite(*rule_operands(op, operands), **attrs))


def rule_operands(op: OpDef, operands: Sequence[Any]) -> list[Any]:
    """Operands as gradient rules and composites take them."""
    return [
        simplest(operand, port.mutable) if port.mutable else operand
        for port, operand in zip(op.signature.operands, operands, strict=True)
    ]
