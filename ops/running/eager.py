"""Runs one op on NumPy arrays. This is the arithmetic that the two executors share."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from pirtool.ops.core.errors import Invalid
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import (
    ITEM_SIZES,
    MAX_KNOWN,
    Array,
    ArrayType,
    StackType,
    TensorType,
    Type,
    VectorType,
)
from pirtool.ops.definitions.lod_sharing import first_member, reads_lod, shared_results
from pirtool.ops.definitions.registry import OpDef
from pirtool.ops.definitions.signatures import Port
from pirtool.ops.inference.infermeta import infer_shapes
from pirtool.ops.notation.terms import Term, as_results, emitting, expand
from pirtool.ops.running import bfloat16
from pirtool.ops.running.runtime import current_runtime


@cache
def dtype_name(dtype: "np.dtype[Any]") -> str:
    """NumPy works the name out anew each time it is asked."""
    return dtype.name


class TensorArray:
    """A tensor array at run time. As in Paddle, writing to it is seen through every name it has."""

    def __init__(self, dtype: str, items: Sequence[Array | None] = ()) -> None:
        self.dtype = dtype
        self.items = list(items)


class Stack:
    """What `cf.stack_create` makes. The stack, its inlet and its outlet are this one object."""

    def __init__(self) -> None:
        self.tuples: list[list[Any]] = []


class Concrete(Term):
    """A term with its data."""

    __slots__ = ("data", "type")

    def __init__(self, data: Any) -> None:
        self.data = data
        self.type = type_of(data)


def type_of(data: Any) -> Type | None:
    """The type of run-time data, or of the plain numbers given for a mutable operand."""
    if isinstance(data, np.ndarray):
        known = tuple(data.ravel().tolist()) if data.size <= MAX_KNOWN else None
        return TensorType(dtype_name(data.dtype), data.shape, known, len(getattr(data, "lod", ())))
    if isinstance(data, list | tuple):
        return VectorType(tuple(map(type_of, data)))
    if isinstance(data, TensorArray):
        return ArrayType(data.dtype, None)
    if isinstance(data, Stack):
        return StackType("stack")
    return (
        None if data is None else TensorType("float64" if isinstance(data, float) else "int64", (1,), (data,))
    )


def wrap(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(wrap, data))
    if isinstance(data, np.generic):
        return Concrete(np.asarray(data))
    return data if data is None or isinstance(data, int | float | Term) else Concrete(data)


def unwrap(operand: Any) -> Any:
    if isinstance(operand, list | tuple):
        return list(map(unwrap, operand))
    # A term of the prover's has `data` too, which refuses unless it is a constant.
    return operand.data if isinstance(operand, Term) else operand  # type: ignore[attr-defined]


class _EagerEmitter:
    def emit(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        return list(map(wrap, evaluate(op, unwrap(operands), attrs)))


EAGER = _EagerEmitter()


def evaluate(op: OpDef, operands: Sequence[Any], attrs: dict[str, Any]) -> list[Any]:
    """The results of one op. Infermeta runs first, on the actual shapes, so kernels need no checks."""
    if not has_lod(operands) or op.signature.state or reads_lod(op.signature.name):
        return _evaluate(op, operands, attrs)
    from pirtool.ops.running.ragged import plain, ragged

    results = _evaluate(op, plain(operands), attrs)
    types = [list(map(type_of, side)) for side in (operands, results)]
    source, shared = shared_results(op.signature, types[0], attrs, types[1])
    for position in shared:
        results[position] = ragged(results[position], getattr(first_member(operands[source]), "lod", ()))
    return results


def has_lod(operands: Iterable[Any]) -> bool:
    for operand in operands:  # a generator would cost as much as a small op
        if has_lod(operand) if type(operand) is list else getattr(operand, "lod", None):
            return True
    return False


def _evaluate(op: OpDef, operands: Sequence[Any], attrs: dict[str, Any]) -> list[Any]:
    arguments = list(map(kernel_argument, op.signature.operands, operands))
    types = list(map(type_of, arguments)) if op.infer else []
    inferred = checked_results(op, types, attrs)
    if op.kernel is None:
        with emitting(EAGER):
            return list(map(unwrap, expand(op, list(map(wrap, arguments)), attrs)))
    if bfloat16.is_among(types + inferred):
        return as_data(op, bfloat16.run_widened(op.kernel, arguments, attrs, inferred))
    return as_data(op, op.kernel(*arguments, **attrs))


def checked_results(op: OpDef, types: list[Type | None], attrs: dict[str, Any]) -> list[Type | None]:
    """The result types, once the operands are seen to fit and the results to be within the limit."""
    inferred = infer_shapes(op, types, attrs) if op.infer else []
    for result in inferred:
        if isinstance(result, TensorType):
            current_runtime().reserve((result.size or 0) * ITEM_SIZES[result.dtype], result)
    return inferred


def as_data(op: OpDef, returned: Any) -> list[Any]:
    """What a kernel returned, as one entry a result."""
    return list(map(_without_scalars, as_results(op, returned)))


def kernel_argument(port: Port, operand: Any) -> Any:
    if operand is None:
        if port.optional:
            return None
        raise Invalid(f"operand '{port.name}' is missing")
    if port.mutable == "ints":
        return int_list(operand)
    return one_number(operand, port.name) if port.mutable else operand


def int_list(data: Any) -> list[int]:
    """The integers in a tensor, or in a list of numbers and one-element tensors."""
    if isinstance(data, np.ndarray):
        return list(map(int, data.ravel().tolist()))
    return [int(one_number(member, "each member of an integer list")) for member in data]


def one_number(data: Any, name: str) -> Any:
    if not isinstance(data, np.ndarray):
        return data
    if data.size != 1:
        raise Invalid(f"{name} must hold one number, found shape {list(data.shape)}")
    return data.item()


def _without_scalars(result: Any) -> Any:
    if isinstance(result, list):
        return list(map(_without_scalars, result))
    return np.asarray(result) if isinstance(result, np.generic) else result
