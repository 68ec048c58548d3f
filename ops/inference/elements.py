"""Follows the elements of small tensors, such as shapes, through a program before it runs.

An element is a number, a symbol, or None where nothing is known of it.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import MAX_KNOWN, TensorType, Type, VectorType, product
from pirtool.ops.definitions.registry import OpDef
from pirtool.ops.notation.terms import as_results
from pirtool.ops.symbols import symbolic
from pirtool.ops.symbols.paths import explore, merged
from pirtool.ops.symbols.symbolic import Integer, Sym, Untraceable

INTEGER_LIMITS = {"bool": (0, 1), "int32": (-(2**31), 2**31 - 1), "int64": (-(2**63), 2**63 - 1)}
"""The dtypes whose elements may be symbols."""


def mapped(type: Any, change: Callable[[TensorType], TensorType]) -> Any:
    if isinstance(type, VectorType):
        return VectorType(tuple(mapped(member, change) for member in type.members))
    return change(type) if isinstance(type, TensorType) else type


def plain_numbers(numbers: Any) -> Any:
    return numbers and tuple(None if isinstance(number, Sym) else number for number in numbers)


def without_symbols(type: TensorType) -> TensorType:
    return replace(type, shape=plain_numbers(type.shape), known=plain_numbers(type.known))


def has_few_integers(type: Type | None) -> bool:
    """Whether the elements of such a tensor are followed one by one."""
    if not isinstance(type, TensorType) or type.dtype not in INTEGER_LIMITS:
        return False
    return all(isinstance(size, int) for size in type.shape) and 0 < (type.size or 0) <= MAX_KNOWN


def _scale(x: Integer, factor: Any, *, bias: float, bias_after_scale: bool) -> Integer:
    if factor % 1 or bias % 1:
        raise Unsupported("a fraction")
    factor = factor if isinstance(factor, Sym) else int(factor)
    scaled: Integer = x * factor + int(bias) if bias_after_scale else (x + int(bias)) * factor
    return scaled


_BY_ELEMENT: dict[str, Callable[..., Any]] = {
    "pd_op.add": operator.add,
    "pd_op.subtract": operator.sub,
    "pd_op.multiply": operator.mul,
    "pd_op.floor_divide": operator.floordiv,
    "pd_op.remainder": operator.mod,
    "pd_op.maximum": max,
    "pd_op.minimum": min,
    "pd_op.scale": _scale,
    "pd_op.cast": lambda x, dtype: x != 0 if dtype == "bool" else x,
    "pd_op.logical_not": lambda x: (
        1 - x if min(symbolic.bounds(x)) >= 0 and max(symbolic.bounds(x)) <= 1 else x == 0
    ),
    "pd_op.equal": operator.eq,
    "pd_op.less_than": operator.lt,
    "pd_op.greater_than": operator.gt,
}
_OF_SHAPE: dict[str, Callable[[Any], Any]] = {
    "pd_op.shape": tuple,
    "pd_op.shape64": tuple,
    "pd_op.numel": lambda shape: (product(shape),),
}


def with_elements(
    op: OpDef, types: Sequence[Type | None], attrs: Mapping[str, Any], result: Type | None
) -> Type | None:
    """Return the first result with all its elements, if they follow from sizes or from the operands."""
    found = _followed(op, types, attrs, result)
    is_whole = all(type.known and all(each is not None for each in type.known) for type in _tensors(found))
    return found if is_whole else result


def with_known_numbers(
    op: OpDef, types: Sequence[Type | None], attrs: Mapping[str, Any], result: Type | None
) -> Type | None:
    """Return the first result with those of its elements that do not depend on what is unknown."""
    operands = [tensor for type in types for tensor in _tensors(type)]
    if op.kernel is None or not all(map(_is_small, [*operands, *_tensors(result)])):
        return result
    if all(tensor.is_constant for tensor in operands):
        return _by_kernel(op, types, attrs, result)
    if not any(tensor.known for tensor in operands):
        return result
    found: Type | None = mapped(_followed(op, types, attrs, result), without_symbols)
    return found


def _followed(op: OpDef, types: Sequence[Any], attrs: Mapping[str, Any], result: Type | None) -> Type | None:
    if not (members := _tensors(result)) or not all(map(has_few_integers, members)):
        return result
    name, first = op.signature.pure_name, types[0] if types else None
    with suppress(Untraceable):
        if name in _OF_SHAPE and isinstance(first, TensorType) and isinstance(result, TensorType):
            return replace(result, known=_OF_SHAPE[name](first.shape))
        if name in _BY_ELEMENT and isinstance(result, TensorType):
            return replace(result, known=_computed(_BY_ELEMENT[name], types, attrs, result))
        if op.signature.traits.moves_elements and op.kernel and not op.signature.traits.reads_lod:
            return _moved(op, types, attrs, result)
    return result


def _is_small(type: TensorType) -> bool:
    return (
        type.dtype != "bfloat16" and type.rank <= 2 and (size := type.size) is not None and size <= MAX_KNOWN
    )


def _tensors(type: Type | None) -> list[TensorType]:
    members = type.members if isinstance(type, VectorType) else [type]
    return [member for member in members if isinstance(member, TensorType)]


def _elements(type: Type | None) -> tuple[Any, ...]:
    if not isinstance(type, TensorType) or not all(isinstance(size, int) for size in type.shape):
        raise Untraceable
    if (count := type.size or 0) > MAX_KNOWN and not type.known:
        raise Untraceable
    return type.known or (None,) * count


def _computed(
    function: Callable[..., Any], types: Sequence[Any], attrs: Mapping[str, Any], result: TensorType
) -> tuple[Any, ...]:
    if not has_few_integers(types[0]):
        raise Untraceable
    count = result.size or 0
    columns = [known * count if len(known) == 1 else known for known in map(_elements, types)]
    if any(len(column) != count for column in columns):
        raise Untraceable

    def element(*row: Any) -> "Integer | None":
        # An unknown element is a symbol here, since its product with 0 is known all the same.
        named = [symbolic.symbol("an element", (-math.inf, math.inf)) if n is None else n for n in row]
        with suppress(Untraceable):
            number = _one_element(function, named, attrs, result.dtype)
            return None if isinstance(number, Sym) and any(n is None for n in row) else number
        return None

    return tuple(map(element, *columns))


def _one_element(
    function: Callable[..., Any], row: Sequence[Any], attrs: Mapping[str, Any], dtype: str
) -> Integer:
    paths = explore(lambda: function(*row, **attrs))
    # Data can be large enough to wrap around. Arithmetic on sizes is taken to stay within an int32.
    is_data = any(map(symbolic.is_data, row))
    if any(path.is_refused for path in paths) or (is_data and len(paths) > 1):
        raise Untraceable
    number = merged(paths, [path.result + 0 for path in paths])
    (low, high), (least, most) = symbolic.bounds(number), INTEGER_LIMITS[dtype]
    is_size = isinstance(number, Sym) and not is_data and dtype != "bool" and _has_small_factors(number)
    if not is_size and (low < least or high > most):
        raise Untraceable
    return number


def _has_small_factors(number: Sym) -> bool:
    return all(abs(factor) < 2**16 for _, factor in number.terms)


def _moved(op: OpDef, types: Sequence[Any], attrs: Mapping[str, Any], result: Type | None) -> Type | None:
    """Run the kernel on the elements' positions, which tells where each element goes."""
    pool: list[Any] = []

    def numbered(type: TensorType) -> TensorType:
        pool.extend(elements := _elements(type))
        return TensorType("int64", type.shape, tuple(range(len(pool) - len(elements), len(pool))))

    others = [mapped(type, without_symbols) for type in types[1:]]
    if not all(tensor.is_constant for type in others for tensor in _tensors(type)):
        raise Untraceable
    moved = _by_kernel(op, [mapped(types[0], numbered), *others], attrs, result)
    if moved is result:
        raise Untraceable
    filled: Type = mapped(
        moved, lambda type: replace(type, known=tuple(pool[int(at or 0)] for at in type.known or ()))
    )
    return filled


def _by_kernel(op: OpDef, types: Sequence[Any], attrs: Mapping[str, Any], result: Type | None) -> Type | None:
    """Return the result with the elements that the kernel gives for operands that are all constants."""
    assert op.kernel is not None
    arguments = [
        port.argument(type) if port.mutable else _array(type)
        for port, type in zip(op.signature.operands, types, strict=True)
    ]
    try:
        with np.errstate(all="ignore"):
            data = as_results(op, op.kernel(*arguments, **attrs))[0]
    except (Invalid, IndexError, ValueError):
        return result  # it is reported when the program runs
    parts = iter(data if isinstance(data, list) else [data])
    filled: Type = mapped(result, lambda type: replace(type, known=tuple(np.ravel(next(parts)).tolist())))
    return filled


def _array(type: Type | None) -> Any:
    if isinstance(type, VectorType):
        return list(map(_array, type.members))
    if not isinstance(type, TensorType):
        return None
    return np.array(type.known, type.dtype).reshape([size or 0 for size in type.shape])
