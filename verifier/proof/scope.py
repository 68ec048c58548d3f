"""The variables of a program being traced, and what branches and loops make of them.

Both IRs are traced as assignments to variables: a legacy name, or a PIR value with the in-place ops on it.
"""

from collections import ChainMap
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from pirtool.ops.core.errors import RULE_ERRORS
from pirtool.ops.core.types import ArrayType, TensorType
from pirtool.ops.inference.joins import join_arrays
from pirtool.ops.inference.with_symbols import frozen
from pirtool.ops.symbols import symbolic
from pirtool.ops.symbols.paths import Range
from pirtool.ops.symbols.symbolic import Integer, Sym
from pirtool.verifier.proof.graph import AtLeast, Node, Unprovable, nodes_in
from pirtool.verifier.proof.tracer import Tracer

Written: TypeAlias = dict[Hashable, Node]

_DRAWS = object()
_MOST_ROUNDS = 24
_DEEPEST = 4


class Scope:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.unset = tracer.graph.one("unset", (), {}, None)
        self._values: ChainMap[Hashable, Node] = ChainMap()
        self._assumed: dict[Hashable, bool] = {}
        """The condition of each arm around the op that is being traced, and whether it holds there."""

    def read(self, variable: Hashable) -> Node:
        node = self._values.get(variable, self.unset)
        while (
            node.op == "select" and (holds := self._assumed.get(frozen(node.formula.operands[0]))) is not None
        ):
            node = node.formula.operands[1 if holds else 2]
        return node

    def write(self, variable: Hashable, node: Node) -> None:
        self._values[variable] = node

    @contextmanager
    def own(self, variables: list[Any]) -> Iterator[None]:
        """These start unset, and hide outer variables of their names until the body ends."""
        layer = self._values.maps[0]
        hidden = {variable: layer[variable] for variable in variables if variable in layer}
        layer.update(dict.fromkeys(variables, self.unset))
        yield
        for variable in variables:
            layer.pop(variable, None)
        layer.update(hidden)

    def condition(self, node: Node) -> Integer:
        """The one element of a condition or a mask."""
        if node.numbers is not None and len(node.numbers) == 1:
            number: Integer = node.numbers[0] + 0
            return number
        operand = node.formula.operands[0] if node.op in ("pd_op.cast", "pd_op.logical_not") else None
        if operand and getattr(operand.type, "dtype", None) == "bool":
            return self.condition(operand) if node.op == "pd_op.cast" else 1 - self.condition(operand)
        if isinstance(node.type, TensorType) and node.dtype != "bool":
            raise Unprovable("the size of a mask is not known")
        return self.tracer.graph.truth(node)

    def branch(self, condition: Integer, then: Callable[[], None], otherwise: Callable[[], None]) -> None:
        """`condition` is 0 or 1. A variable that an arm writes becomes a choice between the arms' values."""
        if isinstance(condition, Sym) and condition.terms[-1][1] < 0:  # `not c` is 1 - c
            condition, then, otherwise = 1 - condition, otherwise, then
        known = self._assumed.get(frozen(condition)) if isinstance(condition, Sym) else bool(condition)
        if known is not None:
            return then() if known else otherwise()
        assert isinstance(condition, Sym)
        arms = [self._arm(condition, True, then), self._arm(condition, False, otherwise)]
        for variable in arms[0] | arms[1]:
            a, b = (
                self._in_arm(condition, holds, arm, variable)
                for holds, arm in zip((True, False), arms, strict=True)
            )
            self._assign(variable, a if a is b else self._choice(condition, a, b))
        return None

    def _choice(self, condition: Sym, a: Node, b: Node) -> Node:
        graph = self.tracer.graph
        if a.op == b.op == "constant" and (a.dtype, a.shape) == (b.dtype, b.shape) == ("bool", (1,) * a.rank):
            # Arms that hand on which of them ran give the condition again.
            return graph.single(condition if a.data.item() else 1 - condition, "bool", a.rank)
        types = [node.type for node in (a, b) if node is not self.unset]
        return graph.one("select", [condition, a, b], {}, _joined(types[0], types[-1]))

    def select(self, mask: Node, take: Callable[[int], None]) -> bool:
        """`take(mask)`, as a branch. False if the mask may be other than 0 or 1."""
        number = self.condition(mask)
        low, high = symbolic.bounds(number)
        if low >= 0 and high <= 1:
            self.branch(number, lambda: take(1), lambda: take(0))
        return low >= 0 and high <= 1

    def loop(self, condition: Hashable, body: Callable[[], None]) -> None:
        """Repeat `body` while the variable `condition` holds."""
        first = self.condition(self.read(condition))
        if symbolic.same(first, 0):
            return
        if self.tracer.loop_depth == _DEEPEST:
            raise Unprovable(f"loops are nested more than {_DEEPEST} deep")
        self.tracer.loop_depth += 1
        try:
            arguments, written, again = self._settled(condition, body)
        finally:
            self.tracer.loop_depth -= 1
        steps = {argument: written[variable] for variable, argument in arguments.items()}
        for variable, argument in arguments.items():
            self._assign(variable, self._after_loop(first, again, argument, steps))

    def _settled(self, condition: Hashable, body: Callable[[], None]) -> tuple[Written, Written, Node]:
        """The loop's variables as the body starts, the same as it ends, and the condition there.

        A variable is taken not to change until the body is seen to change it. Two are taken to be one while
        they start alike and change alike. So a loop's form does not depend on how a program orders its
        variables, or on any that it carries for nothing.
        """
        types: dict[Hashable, Any] = {}
        tags: dict[Hashable, Hashable] = {}
        for _ in range(_MOST_ROUNDS):
            arguments = {v: self._argument(v, type, tags.get(v)) for v, type in types.items()}
            start = len(self.tracer.refusals)
            written = arguments | self._run(body, arguments)
            again = written.get(condition) or self.read(condition)
            wider = {
                variable: self._widened(variable, types, arguments.get(variable), node)
                for variable, node in written.items()
                if variable in types or node is not self._current(variable)
            }
            steps = {argument: written[variable] for variable, argument in arguments.items()}
            if frozen(list(wider.values())) != frozen(list(types.values())):
                types, tags = wider, {}
            elif (tags or not types) and all(steps[arguments[v]] is written[v] for v in arguments):
                self._qualify(start, ("in a loop", self.read(condition), again))
                return arguments, written, again
            else:
                tags = {variable: (tags.get(variable), written[variable].serial) for variable in types}
            del self.tracer.refusals[start:]
        raise Unprovable("the types of a loop's variables do not settle")

    def _widened(
        self, variable: Hashable, types: dict[Hashable, Any], argument: Node | None, last: Node
    ) -> Any:
        if variable in types:
            # A size that the body leaves alone is the argument's own symbol, which must not widen anything.
            return _joined(types[variable], last.type, argument and argument.type)
        first = self._current(variable)
        return _joined(first.type, last.type) if first is not self.unset else _without_formulas(last.type)

    def _argument(self, variable: Hashable, type: Any, tag: Hashable) -> Node:
        attrs = {"depth": self.tracer.loop_depth, "type": frozen(type), "tag": tag}
        return self.tracer.graph.one("argument", [self._current(variable)], attrs, type, type)

    def _after_loop(self, first: Integer, again: Node, argument: Node, steps: dict[Node, Node]) -> Node:
        """Its formula holds only the variables that this one or the condition depends on."""
        needed, pending = set(), [argument, *again.formula.arguments]
        while pending:
            if (each := pending.pop()) in steps and each not in needed:
                needed.add(each)
                pending += steps[each].formula.arguments
        pairs = [[each, steps[each]] for each in sorted(needed, key=lambda node: node.serial)]
        operands = [first, again, argument, pairs]
        type = argument.formula.detail
        if type is None and symbolic.same(first, 1):  # it starts as a placeholder, which the body replaces
            type = _without_formulas(steps[argument].type, lambda size: not _follows(size, steps))
        node: Node = self.tracer.graph.add("loop", operands, {}, [type], binds=frozenset(needed))[0]
        return node

    def _arm(self, condition: Sym, holds: bool, body: Callable[[], None]) -> Written:
        start = len(self.tracer.refusals)
        with self._assuming(condition, holds):
            written = self._run(body, {})
        self._qualify(start, Range(condition.terms, int(holds), int(holds)))
        return written

    def _in_arm(self, condition: Sym, holds: bool, written: Written, variable: Hashable) -> Node:
        with self._assuming(condition, holds):
            return written.get(variable) or self._current(variable)

    @contextmanager
    def _assuming(self, condition: Sym, holds: bool) -> Iterator[None]:
        self._assumed[frozen(condition)] = holds
        yield
        del self._assumed[frozen(condition)]

    def _qualify(self, start: int, condition: Hashable) -> None:
        """An op in a body refuses nothing unless the body runs."""
        self.tracer.refusals[start:] = [each | {condition} for each in self.tracer.refusals[start:]]

    def _run(self, body: Callable[[], None], given: Written) -> Written:
        """What the body writes. The scope itself stays as it was."""
        outer, draws = self._values, self.tracer.draws
        self._values, self.tracer.draws = outer.new_child(dict(given)), given.get(_DRAWS, draws)
        body()
        written = dict(self._values.maps[0])
        if self.tracer.draws is not draws:
            written[_DRAWS] = self.tracer.draws
        self._values, self.tracer.draws = outer, draws
        return written

    def _current(self, variable: Hashable) -> Node:
        return self.tracer.draws if variable is _DRAWS else self.read(variable)

    def _assign(self, variable: Hashable, node: Node) -> None:
        if variable is _DRAWS:
            self.tracer.draws = node
        else:
            self.write(variable, node)


def _least(size: Any) -> int:
    return size.least if isinstance(size, AtLeast) else min(max(int(symbolic.bounds(size)[0]), 0), 1)


def _joined(a: Any, b: Any, unchanged: Any = None) -> Any:
    """The type that covers both, or None if there is none."""
    if isinstance(a, ArrayType) and isinstance(b, ArrayType):
        try:
            return join_arrays(a, b)
        except RULE_ERRORS:
            return None
    if (
        not isinstance(a, TensorType)
        or not isinstance(b, TensorType)
        or (a.dtype, a.rank) != (b.dtype, b.rank)
    ):
        return None
    kept = unchanged.shape if unchanged else a.shape
    shape: Any = (
        m if frozen(n) in (frozen(m), frozen(k)) else AtLeast(min(_least(m), _least(n)))
        for m, n, k in zip(a.shape, b.shape, kept, strict=True)
    )
    return TensorType(a.dtype, tuple(shape))


def _follows(size: Integer, arguments: Collection[Node]) -> bool:
    return any(not node.formula.arguments.isdisjoint(arguments) for node in nodes_in(size))


def _without_formulas(type: Any, is_kept: Callable[[Any], bool] = lambda size: isinstance(size, int)) -> Any:
    if not isinstance(type, TensorType):
        return type
    shape: Any = (size if is_kept(size) else AtLeast(_least(size)) for size in type.shape)
    return TensorType(type.dtype, tuple(shape))
