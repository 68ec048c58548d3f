"""Infermeta on types whose sizes, and whose few integer elements, may be symbolic.

Each op's own rule is run along every path, so no op needs a second rule for symbols.
"""

import math
import operator
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from pirtool.ops.core import symbolic
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.inference import infer_shapes, rule_arguments
from pirtool.ops.core.lazy import np
from pirtool.ops.core.lod_sharing import reads_lod
from pirtool.ops.core.paths import Conditions, Path, explore, merged
from pirtool.ops.core.registry import OpDef
from pirtool.ops.core.symbolic import Integer, Sym, Untraceable
from pirtool.ops.core.terms import as_results
from pirtool.ops.core.types import MAX_KNOWN, ArrayType, TensorType, Type, VectorType, product

Explorer: TypeAlias = Callable[[Callable[[], Any]], list[Path]]

INTEGER_LIMITS = {"bool": (0, 1), "int32": (-(2**31), 2**31 - 1), "int64": (-(2**63), 2**63 - 1)}
"""The dtypes whose elements are followed."""


@dataclass
class Inferred:
    alternatives: list[list[Type | None]] = field(default_factory=list)
    """The result types, once for each rank that they can have. A size that no formula gives is None."""
    cases: list[frozenset[Conditions]] = field(default_factory=list)
    """For each alternative, the conditions of which one holds when it applies."""
    refusals: list[Conditions] = field(default_factory=list)
    """Under each of these the op refuses its operands."""
    is_exact: bool = True
    """False if the rule could not take symbols, so that the op may refuse under other conditions too."""


def frozen(node: Any) -> Hashable:
    """A hashable form of types, attributes and operands, equal only where they are the same for certain."""
    hashable: Hashable = node
    if node is None or type(node) in (int, str, bool):
        return hashable
    if isinstance(node, (list, tuple)):
        return tuple(map(frozen, node))
    if isinstance(node, float):
        return node if node == node and (node or math.copysign(1, node) > 0) else repr(node)
    if isinstance(node, Sym):
        return "sym", node.terms
    if isinstance(node, dict):
        return tuple((name, frozen(value)) for name, value in sorted(node.items()))
    if isinstance(node, TensorType):
        return node.dtype, frozen(node.shape), frozen(node.known), node.lod_level
    if isinstance(node, VectorType):
        return "vector", frozen(node.members)
    return hashable


def mapped(type: Any, change: Callable[[TensorType], TensorType]) -> Any:
    if isinstance(type, VectorType):
        return VectorType(tuple(mapped(member, change) for member in type.members))
    return change(type) if isinstance(type, TensorType) else type


def _plain(numbers: Any) -> Any:
    return numbers and tuple(None if isinstance(number, Sym) else number for number in numbers)


def without_symbols(type: TensorType) -> TensorType:
    return replace(type, shape=_plain(type.shape), known=_plain(type.known))


def infer_symbolic(
    op: OpDef, types: Sequence[Type | None], attrs: dict[str, Any], explorer: Explorer = explore
) -> Inferred:
    """Raises `Untraceable` if the rule gives no answer even with the symbols left out."""
    # A composite may unroll a loop over a size, and an array's type holds no symbols.
    if op.infer is not None and op.signature.state is None:
        with suppress(Untraceable):
            return _along_paths(op, types, attrs, explorer)
        sizes_only = [mapped(type, lambda type: replace(type, known=_plain(type.known))) for type in types]
        if frozen(sizes_only) != frozen(types):
            with suppress(Untraceable):
                return replace(_along_paths(op, sizes_only, attrs, explorer), is_exact=False)
    plain = [mapped(type, without_symbols) for type in types]
    return replace(_along_paths(op, plain, attrs, explorer), is_exact=frozen(plain) == frozen(types))


def _along_paths(
    op: OpDef, types: Sequence[Type | None], attrs: dict[str, Any], explorer: Explorer
) -> Inferred:
    by_rank: dict[Hashable, list[Path]] = {}
    inferred, sets_lod = Inferred(), reads_lod(op.signature.name)

    def outline(type: TensorType) -> TensorType:
        return TensorType(type.dtype, (None,) * type.rank, lod_level=type.lod_level if sets_lod else 0)

    for path in explorer(lambda: infer_shapes(op, types, attrs)):
        if path.is_refused:
            inferred.refusals.append(path.conditions)
        else:
            by_rank.setdefault(frozen([mapped(type, outline) for type in path.result]), []).append(path)
    for paths in by_rank.values():
        columns = zip(*(path.result for path in paths), strict=True)
        inferred.cases.append(frozenset(path.conditions for path in paths))
        inferred.alternatives.append([_merged_type(paths, column, sets_lod) for column in columns])
    return inferred


def _merged_type(paths: list[Path], types: Sequence[Any], sets_lod: bool) -> Type | None:
    """Only the rule of a sequence op says which LoD a result has."""
    first: Type | None = types[0]
    if isinstance(first, VectorType):
        columns = zip(*(type.members for type in types), strict=True)
        return VectorType(tuple(_merged_type(paths, column, sets_lod) for column in columns))
    if isinstance(first, ArrayType):
        return replace(first, shape=_plain(first.shape))
    if not isinstance(first, TensorType):
        return first
    axes = zip(*(type.shape for type in types), strict=True)
    shape: Any = (None if any(size is None for size in sizes) else merged(paths, sizes) for sizes in axes)
    return TensorType(first.dtype, tuple(shape), lod_level=first.lod_level if sets_lod else 0)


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
    op: OpDef, types: Sequence[Type | None], attrs: dict[str, Any], result: Type | None
) -> Type | None:
    """The first result, with its elements where they follow from sizes or from the operands' elements."""
    members = result.members if isinstance(result, VectorType) else [result]
    if not members or not all(map(has_few_integers, members)):
        return result
    name, first = op.signature.pure_name, types[0] if types else None
    try:
        if name in _OF_SHAPE and isinstance(first, TensorType) and isinstance(result, TensorType):
            return replace(result, known=_OF_SHAPE[name](first.shape))
        if name in _BY_ELEMENT and isinstance(result, TensorType):
            return replace(result, known=_computed(_BY_ELEMENT[name], types, attrs, result))
        if op.signature.moves_elements and op.kernel is not None:
            return _moved(op, types, attrs, result)
    except Untraceable:
        pass
    return result


def _elements(type: Type | None) -> tuple[Any, ...]:
    if not isinstance(type, TensorType) or not type.known or any(number is None for number in type.known):
        raise Untraceable
    return type.known


def _computed(
    function: Callable[..., Any], types: Sequence[Any], attrs: dict[str, Any], result: TensorType
) -> tuple[Any, ...]:
    if not has_few_integers(types[0]):
        raise Untraceable
    count = result.size or 0
    columns = [known * count if len(known) == 1 else known for known in map(_elements, types)]
    if any(len(column) != count for column in columns):
        raise Untraceable
    return tuple(_one_element(function, row, attrs, result.dtype) for row in zip(*columns, strict=True))


def _one_element(
    function: Callable[..., Any], row: Sequence[Any], attrs: dict[str, Any], dtype: str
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


def _moved(op: OpDef, types: Sequence[Type | None], attrs: dict[str, Any], result: Any) -> Type | None:
    """The kernel moves the elements' positions, which tells where each element goes."""
    assert op.kernel is not None
    pool: list[Any] = []

    def positions(type: Any) -> Any:
        if isinstance(type, VectorType):
            return list(map(positions, type.members))
        pool.extend(elements := _elements(type))
        return np.arange(len(pool) - len(elements), len(pool)).reshape(type.shape)

    _, *settings = rule_arguments(op, [mapped(type, without_symbols) for type in types])
    if any(setting is None or (isinstance(setting, list) and None in setting) for setting in settings):
        raise Untraceable
    if not all(port.mutable for port in op.signature.operands[1:]):
        raise Untraceable
    moved = as_results(op, op.kernel(positions(types[0]), *settings, **attrs))[0]
    parts = iter(moved if isinstance(moved, list) else [moved])
    filled: Type = mapped(result, lambda t: replace(t, known=tuple(pool[at] for at in np.ravel(next(parts)))))
    return filled
