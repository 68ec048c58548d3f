"""Infermeta on types whose sizes, and whose few integer elements, may be symbolic.

Each op's own rule is run along every path, so no op needs a second rule for symbols.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from pirtool.ops.core.types import ArrayType, TensorType, Type, VectorType
from pirtool.ops.definitions.lod_sharing import reads_lod
from pirtool.ops.definitions.registry import OpDef
from pirtool.ops.inference.elements import mapped, plain_numbers, without_symbols
from pirtool.ops.inference.infermeta import infer_shapes
from pirtool.ops.symbols.paths import Conditions, Path, explore, merged
from pirtool.ops.symbols.symbolic import Sym, Untraceable

Explorer: TypeAlias = Callable[[Callable[[], Any]], list[Path]]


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


def infer_symbolic(
    op: OpDef, types: Sequence[Type | None], attrs: dict[str, Any], explorer: Explorer = explore
) -> Inferred:
    """Raises `Untraceable` if the rule gives no answer even with the symbols left out."""
    # A composite may unroll a loop over a size, and an array's type holds no symbols.
    if op.infer is not None and op.signature.state is None:
        with suppress(Untraceable):
            return _along_paths(op, types, attrs, explorer)
        sizes_only = [
            mapped(type, lambda type: replace(type, known=plain_numbers(type.known))) for type in types
        ]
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
        return replace(first, shape=plain_numbers(first.shape))
    if not isinstance(first, TensorType):
        return first
    axes = zip(*(type.shape for type in types), strict=True)
    shape: Any = (None if any(size is None for size in sizes) else merged(paths, sizes) for sizes in axes)
    return TensorType(first.dtype, tuple(shape), lod_level=first.lod_level if sets_lod else 0)
