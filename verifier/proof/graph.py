"""The normal form of values. Asking twice for one formula gives one node, so equal nodes are equal values."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pirtool.ops.core.types import MAX_KNOWN, Array, TensorType, Type, VectorType
from pirtool.ops.inference.elements import INTEGER_LIMITS, has_few_integers
from pirtool.ops.inference.with_symbols import frozen
from pirtool.ops.notation.terms import Term
from pirtool.ops.symbols.symbolic import LARGEST_SIZE, Integer, Sym, Untraceable, symbol, symbols_of


class Unprovable(Exception):
    """The program has something that the prover cannot follow at all. The message says what."""


@dataclass(eq=False)
class Formula:
    """How some nodes are computed. `op` is a PIR op, or one of the kinds that `evaluation` lists."""

    op: str
    operands: Sequence[Any]
    """Nodes, numbers that may be symbolic, None, and lists of those."""
    attrs: dict[str, Any]
    detail: Any = None
    """What evaluation needs besides. It follows from the rest."""
    inputs: tuple["Node", ...] = ()
    """The nodes that it reads, directly or through symbols."""
    arguments: frozenset["Node"] = frozenset()
    """The variables of loops around it on which it depends."""
    results: list[Any] = field(default_factory=list)


class Node(Term):
    """To kernels and composites it looks like data whose sizes and few integers may be symbolic."""

    __slots__ = ("_type", "formula", "place", "serial")

    def __init__(self, formula: Formula, place: tuple[int, ...], serial: int) -> None:
        self.formula = formula
        self.place = place
        """The position among the formula's results, and in a list result the member's."""
        self.serial = serial
        """Higher than that of every node that it reads."""
        self._type: Type | None = None

    @property
    def type(self) -> Type | None:  # type: ignore[override]  # read-only, so that no rule can change it
        """None where not even the rank is certain."""
        return self._type

    @property
    def tensor_type(self) -> TensorType:
        if not isinstance(self._type, TensorType):
            raise Untraceable
        return self._type

    @property
    def op(self) -> str:
        return self.formula.op

    @property
    def data(self) -> Array:
        if self.op != "constant":
            raise Untraceable
        array: Array = self.formula.detail
        return array

    @property
    def numbers(self) -> tuple[Any, ...] | None:
        """The elements, if each is a number or a symbolic integer."""
        return self._type.known if isinstance(self._type, TensorType) else None

    def __repr__(self) -> str:
        return f"<Node {self.serial} {self.op} {self._type}>"


@dataclass(frozen=True)
class SizeOf:
    """The label of a symbol for one of a node's sizes."""

    node: Node
    axis: int


@dataclass(frozen=True)
class ElementOf:
    node: Node
    position: int


@dataclass(frozen=True)
class AtLeast:
    """In a type given to `Graph.add`, a size with no formula and a known lower bound. None means 0."""

    least: int


def nodes_in(operands: Any) -> Iterator[Node]:
    """An input's sizes do not count: they are free numbers, as the input's elements are."""
    if isinstance(operands, Node):
        yield operands
    elif isinstance(operands, list | tuple):
        for operand in operands:
            yield from nodes_in(operand)
    elif isinstance(operands, Sym):
        labels: list[Any] = [each.label for each in sorted(symbols_of(operands), key=lambda s: s.serial)]
        yield from (
            label.node for label in labels if isinstance(label, ElementOf) or label.node.op != "input"
        )


def cone(
    roots: Iterable[Node], is_stop: Callable[[Node], bool] = lambda node: False
) -> tuple[list[Node], list[Node]]:
    """The roots and all that they read, down to the stops; and the stops that were met. Both are in order."""
    found, pending = set[Node](), list(roots)
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += () if is_stop(node) else node.formula.inputs
    ordered = sorted(found, key=lambda node: node.serial)
    return [node for node in ordered if not is_stop(node)], list(filter(is_stop, ordered))


class Graph:
    def __init__(self) -> None:
        self._formulas: dict[Hashable, Formula] = {}
        self._integers: dict[Hashable, Node] = {}
        self._truths: dict[Node, Sym] = {}
        self._serials = itertools.count()

    def add(
        self,
        op: str,
        operands: Sequence[Any],
        attrs: dict[str, Any],
        types: Sequence[Any],
        detail: Any = None,
        binds: frozenset[Node] = frozenset(),
    ) -> list[Any]:
        """A node, or a list of them, for each type. `binds` are the variables of the loop that this is."""
        key = op, frozen(operands), frozen(attrs)
        if key not in self._formulas:
            inputs = tuple(dict.fromkeys(nodes_in([operands, list(attrs.values())])))
            arguments = frozenset().union(*(node.formula.arguments for node in inputs)) - binds
            formula = self._formulas[key] = Formula(op, operands, attrs, detail, inputs, arguments)
            formula.results = [self._result(formula, (at,), type) for at, type in enumerate(types)]
            if op == "argument":
                formula.arguments |= {formula.results[0]}
        # A copy, since a kernel may put something else in the place of one result.
        return [list(each) if isinstance(each, list) else each for each in self._formulas[key].results]

    def one(
        self, op: str, operands: Sequence[Any], attrs: dict[str, Any], type: Any, detail: Any = None
    ) -> Node:
        node: Node = self.add(op, operands, attrs, [type], detail)[0]
        return node

    def constant(self, array: Array) -> Node:
        is_known = array.size <= MAX_KNOWN and array.dtype.kind in "biuf"
        type = TensorType(array.dtype.name, array.shape, tuple(array.ravel().tolist()) if is_known else None)
        attrs = {"dtype": type.dtype, "shape": array.shape, "bytes": array.tobytes()}
        return self.one("constant", (), attrs, type, array)

    def integers(self, type: TensorType) -> Node:
        """The tensor that has the elements which its type gives."""
        elements: Sequence[Any] = type.known or ()
        if not any(isinstance(element, Sym) for element in elements):
            return self.constant(np.array(elements, type.dtype).reshape(type.shape))  # type: ignore[arg-type]
        found = self._integers.get(frozen(type))
        return found or self.one("integers", elements, {"dtype": type.dtype, "shape": type.shape}, type)

    def single(self, number: Integer, dtype: str, rank: int = 0) -> Node:
        """The tensor whose one element is this number."""
        elements: Any = (number,)
        return self.integers(TensorType(dtype, (1,) * rank, elements))

    def truth(self, node: Node) -> Sym:
        """The one element of a condition whose shape is not known."""
        return self._truths.setdefault(node, symbol(ElementOf(node, 0), (0, 1)))

    def _result(self, formula: Formula, place: tuple[int, ...], type: Any) -> Any:
        if isinstance(type, VectorType):
            return [self._result(formula, (*place, at), member) for at, member in enumerate(type.members)]
        node = Node(formula, place, next(self._serials))
        node._type = self._completed(node, type) if isinstance(type, TensorType) else type
        return node

    def _completed(self, node: Node, type: TensorType) -> TensorType:
        """What has no formula gets a symbol of its own."""
        shape: Any = tuple(_size(node, axis, size) for axis, size in enumerate(type.shape))
        type = replace(type, shape=shape)
        if type.known is None and has_few_integers(type):
            limits = INTEGER_LIMITS[type.dtype]
            elements: Any = tuple(symbol(ElementOf(node, at), limits) for at in range(type.size or 0))
            type = replace(type, known=elements)
            self._integers[frozen(type)] = node
        return type


def _size(node: Node, axis: int, size: "Integer | AtLeast | None") -> Integer:
    if size is None or isinstance(size, AtLeast):
        return symbol(SizeOf(node, axis), (0 if size is None else size.least, LARGEST_SIZE))
    return size
