"""Finds where a proof stops: the smallest parts of the two programs that would have to be equal.

The search starts at the outputs. While both sides apply one op in one way it goes on to the operands. Where
they do not, a region reaches down to its *cuts*: pairs of values that are proved equal or were seen to agree.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from pirtool.ops.definitions.signatures import find_signature
from pirtool.ops.inference.with_symbols import frozen
from pirtool.verifier.proof.graph import Node, cone
from pirtool.verifier.proof.prover import Proof

Pair: TypeAlias = tuple[Node, Node]

_MOST_WITHOUT_GUESSES = 120
_NEAR = 8
_FREE = ("input", "parameter", "argument")
"""Where these are cuts they may have any value, so one side need not read them."""


@dataclass
class Span:
    """One region, as nodes."""

    top: Pair
    cuts: list[Pair]
    a: list[Node]
    b: list[Node]

    @property
    def has_loop(self) -> bool:
        return any(node.op == "loop" for node in set(self.a) ^ set(self.b))


class Partners:
    """Pairs of a value that only A has and one that only B has, which are taken to be equal."""

    def __init__(self, pairs: Iterable[Pair] = ()) -> None:
        self.of_a = {a: b for a, b in pairs if a is not b}
        self.of_b = {b: a for a, b in self.of_a.items()}


class Regions:
    def __init__(self, proof: Proof) -> None:
        self.a, self.b = (cone(pair[side] for pair in proof.goals.values())[0] for side in (0, 1))
        self.common = set(self.a) & set(self.b)
        stored = ({side.parameters[name] for name in side.updates} for side in (proof.a, proof.b))
        self.updated = set.union(*stored) & self.common
        """The stored values that a run changes. They are inputs to the next run."""
        self._varying = set(self.updated)
        for node in sorted({*self.a, *self.b}, key=lambda node: node.serial):
            if node.op in ("input", "no draws") or not self._varying.isdisjoint(node.formula.inputs):
                self._varying.add(node)
        self._proved = set(filter(self.can_cut, self.common))

    def can_cut(self, node: Node) -> bool:
        """What no input reaches belongs to each region that reads it, since one side may have folded it."""
        return node in self._varying and not node.formula.arguments and node.op != "integers"

    def operands_to_match(self, top: Pair) -> list[Pair] | None:
        """If both nodes are one op applied in one way, the pairs of its operands that are not proved."""
        a, b = (node.formula for node in top)
        if (
            a.op != b.op
            or a.op == "loop"
            or top[0].place != top[1].place
            or frozen(a.attrs) != frozen(b.attrs)
        ):
            return None
        signature = find_signature(a.op)
        orders = (
            [b.operands, b.operands[::-1]] if signature and signature.traits.commutative else [b.operands]
        )
        choices = [pairs for order in orders if (pairs := self._aligned(a.operands, order)) is not None]
        return min(choices, key=_unlikeness, default=None)

    def shallow(self, top: Pair) -> Span | None:
        """The two nodes alone, if their operands can be paired in order. That is a guess."""
        ours, theirs = ([each for each in node.formula.inputs if self.can_cut(each)] for node in top)
        if not ours or len(ours) != len(theirs) or top[0] in theirs or top[1] in ours:
            return None
        pairs = zip(ours, theirs, strict=True)
        if any(_outline(a) != _outline(b) or (a is not b and {a, b} & self.common) for a, b in pairs):
            return None
        return self.span(top, Partners(zip(ours, theirs, strict=True)))

    def without_guesses(self, top: Pair) -> Span | None:
        """Down to proved values of which none follows from another, if that is only a little way.

        Cuts get unrelated values, and a pair may have agreed by chance. Either can make equal sides differ.
        """
        banned = set[Node]()
        while len((span := self.span(top, Partners(), banned)).a) + len(span.b) <= _MOST_WITHOUT_GUESSES:
            cuts = {node for node, _ in span.cuts}
            if not (dependent := {node for node in cuts if not cuts.isdisjoint(_near_ancestors(node))}):
                return span
            banned |= dependent
        return None

    def span(
        self, top: Pair, partners: Partners, banned: Collection[Node] = (), idle: Collection[Node] = ()
    ) -> Span:
        """Both sides get one value for each cut, so a value that only one of them reads cannot be a cut.

        Those in `idle` can, since the side that reads them is thought to make no use of them.
        """
        dropped = {*banned, *(top if partners.of_a.get(top[0]) is top[1] else ())}

        def twin(node: Node, guessed: Mapping[Node, Node]) -> Node | None:
            other = node if node in self._proved else guessed.get(node)
            return other if node.op in _FREE or dropped.isdisjoint((node, other)) else None

        while True:
            a, met_by_a = cone([top[0]], lambda node: twin(node, partners.of_a) is not None)
            b, met_by_b = cone([top[1]], lambda node: twin(node, partners.of_b) is not None)
            pairs = {(x, partners.of_a.get(x, x)) for x in met_by_a}
            others = {(partners.of_b.get(y, y), y) for y in met_by_b}
            lone = [
                (x, y) for x, y in pairs ^ others if x.op not in _FREE and x not in idle and y not in idle
            ]
            if not lone:
                return Span(top, sorted(pairs | others, key=lambda pair: pair[0].serial), a, b)
            dropped.update(max(lone, key=lambda pair: pair[0 if pair in pairs else 1].serial))

    def _aligned(self, ours: Any, theirs: Any) -> list[Pair] | None:
        pairs = list(_zipped(ours, theirs))
        unequal = [(a, b) for a, b in pairs if frozen(a) != frozen(b)]
        is_matchable = all(
            isinstance(a, Node) and isinstance(b, Node) and self.can_cut(a) and self.can_cut(b)
            for a, b in unequal
        )
        return unequal if is_matchable and all(_outline(a) == _outline(b) for a, b in unequal) else None


def _near_ancestors(node: Node) -> set[Node]:
    found, level = set[Node](), {node}
    for _ in range(_NEAR):
        found |= (level := {each for node in level for each in node.formula.inputs} - found)
    return found


def _zipped(ours: Any, theirs: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(ours, list | tuple) and isinstance(theirs, list | tuple) and len(ours) == len(theirs):
        for a, b in zip(ours, theirs, strict=True):
            yield from _zipped(a, b)
    else:
        yield ours, theirs


def _outline(node: Node) -> Any:
    """The type without its formulas, which may be two spellings of one size."""
    shape = getattr(node.type, "shape", None) or ()
    return getattr(node.type, "dtype", None), [size if isinstance(size, int) else None for size in shape]


def _unlikeness(pairs: list[Pair]) -> tuple[int, int]:
    return len(pairs), sum(a.op != b.op for a, b in pairs)
