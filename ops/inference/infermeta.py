"""Applies infermeta rules, and follows small constant tensors so that shapes built from them are known."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.core.types import TensorType, Type, VectorType, without_values
from pirtool.ops.definitions.lod_sharing import with_lod_levels
from pirtool.ops.definitions.registry import OpDef
from pirtool.ops.definitions.signatures import Port
from pirtool.ops.inference.elements import with_known_numbers
from pirtool.ops.notation.terms import Term, as_results, emitting, expand


class Typed(Term):
    """A term of which only the type is known."""

    __slots__ = ("type",)

    def __init__(self, type: Type | None) -> None:
        self.type = type


class _TypeEmitter:
    def emit(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        return list(map(typed, infer_results(op, list(map(operand_type, operands)), attrs)))


TYPES_ONLY = _TypeEmitter()


def typed(type: Type | None) -> Any:
    """The inverse of `operand_type`."""
    if isinstance(type, VectorType):
        return list(map(typed, type.members))
    return None if type is None else Typed(type)


def operand_type(operand: Any) -> Type | None:
    """The type of a term, a list of terms, or the numbers given for a mutable operand."""
    if operand is None:
        return None
    if isinstance(operand, Term):
        return operand.type
    if isinstance(operand, list | tuple):
        return VectorType(tuple(map(operand_type, operand)))
    return TensorType("float64" if isinstance(operand, float) else "int64", (1,), (operand,))


def infer_results(op: OpDef, types: Sequence[Type | None], attrs: dict[str, Any]) -> list[Type | None]:
    """The result types of an op, with their LoD, and their elements where those follow from the operands."""
    return with_lod_levels(op.signature, types, attrs, _with_elements(op, types, attrs))


def _with_elements(op: OpDef, types: Sequence[Type | None], attrs: dict[str, Any]) -> list[Type | None]:
    if op.infer is None:
        return _infer_through_composite(op, types, attrs)
    results = infer_shapes(op, types, attrs)
    if op.signature.known_elements == "rule":
        return results
    results = list(map(without_values, results))
    if op.signature.known_elements == "kernel":
        results[0] = with_known_numbers(op, types, attrs, results[0])
    return results


def infer_shapes(op: OpDef, types: Sequence[Type | None], attrs: dict[str, Any]) -> list[Type | None]:
    """What the op's own rule says. The known elements of these types mean nothing."""
    if op.infer is None:
        return _infer_through_composite(op, types, attrs)
    results = as_results(op, op.infer(*rule_arguments(op, types), **attrs))
    return [VectorType(tuple(result)) if isinstance(result, list) else result for result in results]


def rule_arguments(op: OpDef, types: Sequence[Type | None]) -> list[Any]:
    """Operands as an infermeta rule takes them."""
    ports = op.signature.operands
    if len(types) != len(ports):
        raise Invalid(f"takes {len(ports)} operands, found {len(types)}")
    return list(map(Port.argument, ports, types))


def _infer_through_composite(
    op: OpDef, types: Sequence[Type | None], attrs: dict[str, Any]
) -> list[Type | None]:
    if op.composite is None:
        raise Unsupported(f"{op.signature.name} has no infermeta rule")
    rule_arguments(op, types)  # for its checks
    with emitting(TYPES_ONLY):
        return list(map(operand_type, expand(op, list(map(typed, types)), attrs)))
