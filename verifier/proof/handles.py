"""Lets gradient rules run on the prover's graph.

A gradient belongs to a term, but the graph has one node for equal values. So a tape gets *handles*, of
which a node may have many.
"""

from collections.abc import Callable
from typing import Any

from pirtool.ops.core.types import Array, Type
from pirtool.ops.definitions.registry import OpDef
from pirtool.ops.inference.elements import mapped, without_symbols
from pirtool.ops.notation.terms import Emitter, Term, emitting
from pirtool.verifier.proof.graph import Node


class Handle(Term):
    __slots__ = ("node", "type")

    def __init__(self, node: Node, type: Type | None) -> None:
        self.node, self.type = node, type

    @property
    def data(self) -> Array:
        return self.node.data


class Handles:
    """An emitter that gives a new handle for each result.

    With `hides_symbols` a rule sees unknown sizes as it does in a program, and so writes the ops that it
    writes there. Given symbols, it would ask of each pair whether one is broadcast.
    """

    def __init__(self, tracer: Emitter, hides_symbols: bool = False) -> None:
        self._tracer, self._hides_symbols = tracer, hides_symbols

    def emit(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        with emitting(self._tracer):
            results: list[Any] = self.held(self._tracer.emit(op, nodes_of(operands), attrs))
        return results

    def held(self, nodes: Any) -> Any:
        """Return a new handle in the place of each node."""
        return _each(nodes, Node, self._handle)

    def _handle(self, node: Node) -> Handle:
        return Handle(node, mapped(node.type, without_symbols) if self._hides_symbols else node.type)


def nodes_of(terms: Any) -> Any:
    """Return the node in the place of each handle."""
    return _each(terms, Handle, lambda handle: handle.node)


def _each(tree: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    if isinstance(tree, list | tuple):
        return [_each(branch, kind, change) for branch in tree]
    return change(tree) if isinstance(tree, kind) else tree
