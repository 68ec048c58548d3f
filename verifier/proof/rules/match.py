"""One call that a rule is applied to, and what several rules ask of its operands."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from pirtool.ops.core.types import TensorType
from pirtool.ops.inference.with_symbols import frozen
from pirtool.ops.notation.terms import emit
from pirtool.verifier.proof.graph import Graph, Node


@dataclass(frozen=True, eq=False, repr=False)
class Match:
    """One call, whose operands are in normal form."""

    graph: Graph
    name: str
    operands: list[Any]
    attrs: dict[str, Any]
    result: Any
    """The type of its first result."""

    def again(self, /, *operands: Any, **attrs: Any) -> tuple[Any, ...]:
        """The call with some of its first operands, or some attributes, replaced."""
        return tuple(emit(self.name, *operands, *self.operands[len(operands) :], **self.attrs | attrs))


Pattern: TypeAlias = Callable[[Match], Any]


def viewed(graph: Graph, x: Node, shape: Any) -> Any:
    """The same elements in another shape. It is no `reshape`, to which a size of 0 means something else."""
    if x.op == "fill":
        return filled(graph, x.formula.operands[0], shape)
    x = x.formula.operands[0] if x.op == "view" else x
    if frozen(x.shape) == frozen(shape):
        return x
    type = x.tensor_type.with_shape(shape)
    if x.op == "constant":
        return graph.constant(x.data.reshape(shape))
    if x.numbers is not None:
        return graph.integers(TensorType(type.dtype, type.shape, x.numbers))
    return graph.one("view", [x, list(shape)], {}, type)


def before_transpose(x: Node, perm: list[int]) -> Any:
    source = source_of(x, "pd_op.transpose")
    return source if source and list(x.formula.attrs["perm"]) == perm else None


def filled(graph: Graph, scalar: Node, shape: Any) -> Any:
    """One number throughout. A small one is written out, as folding would."""
    if all(isinstance(size, int) for size in shape) and math.prod(shape) <= MOST_FOLDED:
        return graph.constant(np.full(shape, scalar.data))
    return graph.one("fill", [scalar, list(shape)], {}, scalar.tensor_type.with_shape(shape))


def of_rank(graph: Graph, x: Node, rank: int) -> Any:
    return viewed(graph, x, (1,) * (rank - x.rank) + x.shape)


def from_zero(axes: Any, rank: int) -> Any:
    if isinstance(axes, list):
        return [from_zero(axis, rank) for axis in axes]
    return axes + rank if isinstance(axes, int) and -rank <= axes < 0 else axes


def source_of(node: Node | None, op: str) -> Any:
    """The first operand, if the node is the first result of that op."""
    return node.formula.operands[0] if node and node.op == op and node.place == (0,) else None


def is_all(node: Node | None, number: float) -> bool:
    node = source_of(node, "fill") or node
    return node is not None and node.op == "constant" and bool((node.data == number).all())


MOST_FOLDED = 1024
"""Constants up to this size are written out, as `opt --pass fold` does."""
