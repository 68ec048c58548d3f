"""Applies infermeta rules, and follows small constant tensors so that shapes built from them are known."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.core.lazy import np
from pirtool.ops.core.lod_sharing import with_lod_levels
from pirtool.ops.core.registry import OpDef
from pirtool.ops.core.signatures import Port
from pirtool.ops.core.terms import Term, as_results, emitting, rule_operands
from pirtool.ops.core.types import MAX_KNOWN, Dim, TensorType, Type, VectorType, without_values

# Unknown elements are tried as each of these. What comes out the same for both does not depend on
# them, provided the op only moves, adds or multiplies elements: hence `known_elements: kernel` is opt-in.
_PROBES = (10007, 20011)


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
    if op.signature.known_elements == "kernel" and _is_small(results[0]):
        results[0] = _follow(op, types, attrs, results[0])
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
    return list(map(_argument, ports, types))


def _argument(port: Port, type: Type | None) -> Any:
    if type is None:
        if port.optional:
            return None
        raise Invalid(f"operand '{port.name}' is missing")
    if port.mutable == "ints":
        return _int_list(port.name, type)
    if port.mutable:
        return _scalar(port.name, type)
    port.check_kind(type)
    return list(type.members) if isinstance(type, VectorType) else type


def _scalar(name: str, type: Type | None) -> Any:
    if not isinstance(type, TensorType) or type.size not in (1, None):
        raise Invalid(f"operand '{name}' must hold one number, found {type}")
    return type.known[0] if type.known else None


def _int_list(name: str, type: Type) -> list[Dim]:
    if isinstance(type, VectorType):
        numbers = [_scalar(name, member) for member in type.members]
    elif not isinstance(type, TensorType) or type.rank > 1:
        raise Invalid(f"operand '{name}' must be a list of integers, found {type}")
    elif type.size is None:
        raise Unsupported(f"the length of '{name}' must be known before the program runs")
    elif type.size > MAX_KNOWN and type.known is None:
        raise Unsupported(f"'{name}' has {type.size} entries that are not known before the program runs")
    else:
        numbers = list(type.known or [None] * type.size)
    return [int(number) if isinstance(number, float | bool) else number for number in numbers]


def _infer_through_composite(
    op: OpDef, types: Sequence[Type | None], attrs: dict[str, Any]
) -> list[Type | None]:
    if op.composite is None:
        raise Unsupported(f"{op.signature.name} has no infermeta rule")
    rule_arguments(op, types)  # for its checks
    with emitting(TYPES_ONLY):
        returned = op.composite(*rule_operands(op, list(map(typed, types))), **attrs)
    return list(map(operand_type, as_results(op, returned)))


def _is_small(type: Type | None) -> bool:
    if isinstance(type, VectorType):
        return all(map(_is_small, type.members))
    if not isinstance(type, TensorType) or type.dtype == "bfloat16":
        return False
    return type.rank <= 2 and (size := type.size) is not None and size <= MAX_KNOWN


def _tensors(type: Type | None) -> list[TensorType]:
    if isinstance(type, VectorType):
        return [member for member in type.members if isinstance(member, TensorType)]
    return [type] if isinstance(type, TensorType) else []


def _follow(
    op: OpDef, types: Sequence[Type | None], attrs: dict[str, Any], result: Type | None
) -> Type | None:
    """Run the kernel on what is known of the operands, to learn what is known of the result."""
    tensors = [tensor for type in types for tensor in _tensors(type)]
    if op.kernel is None or not _can_follow(op, types, tensors, result):
        return result
    probes = _PROBES[:1] if all(tensor.is_constant for tensor in tensors) else _PROBES
    runs = []
    for probe in probes:
        # Each unknown element gets a value of its own, or `a - b` would seem to be zero.
        stand_ins = itertools.count(probe, probe + 1)
        arguments = [
            _argument(port, type) if port.mutable else _probe_array(type, stand_ins)
            for port, type in zip(op.signature.operands, types, strict=True)
        ]
        try:
            with np.errstate(all="ignore"):
                runs.append(as_results(op, op.kernel(*arguments, **attrs))[0])
        except (Invalid, IndexError, ValueError):
            return result  # a probe is no valid index; a real fault is reported when the program runs
    return _agreed(result, runs)


def _can_follow(
    op: OpDef, types: Sequence[Type | None], tensors: list[TensorType], result: Type | None
) -> bool:
    if not all(map(_is_small, tensors)):
        return False
    if all(tensor.is_constant for tensor in tensors):
        return True
    settings = (
        t
        for port, type in zip(op.signature.operands, types, strict=True)
        if port.mutable
        for t in _tensors(type)
    )
    return (
        all(
            tensor.dtype in ("int32", "int64")
            for tensor in [*_tensors(result), *(t for t in tensors if not t.is_constant)]
        )
        and any(tensor.known for tensor in tensors)
        and all(setting.is_constant for setting in settings)
    )


def _probe_array(type: Type | None, stand_ins: Iterator[int]) -> Any:
    if isinstance(type, VectorType):
        return [_probe_array(member, stand_ins) for member in type.members]
    if not isinstance(type, TensorType):
        return None
    known = type.known or [None] * (type.size or 0)
    numbers = [next(stand_ins) if number is None else number for number in known]
    return np.array(numbers, type.dtype).reshape([dim or 0 for dim in type.shape])


def _agreed(result: Type | None, runs: list[Any]) -> Type | None:
    if isinstance(result, VectorType):
        return VectorType(tuple(_agreed(m, [run[i] for run in runs]) for i, m in enumerate(result.members)))
    if not isinstance(result, TensorType):
        return result
    first, last = np.ravel(runs[0]).tolist(), np.ravel(runs[-1]).tolist()
    known = tuple(a if a == b else None for a, b in zip(first, last, strict=True))
    return TensorType(result.dtype, result.shape, known)
