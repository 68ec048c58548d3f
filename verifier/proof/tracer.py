"""The emitter that turns `pd` calls into nodes: by a rule, by a composite, by folding, or as they are."""

import itertools
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from pirtool.ops.core.errors import RULE_ERRORS, Invalid, Unsupported
from pirtool.ops.core.types import TensorType, Type, VectorType
from pirtool.ops.definitions.lod_sharing import reads_lod
from pirtool.ops.definitions.registry import OpDef, op_def
from pirtool.ops.definitions.signatures import Port
from pirtool.ops.formulas.resize_settings import OPS
from pirtool.ops.inference.elements import with_elements
from pirtool.ops.inference.infermeta import operand_type
from pirtool.ops.inference.with_symbols import Inferred, frozen, infer_symbolic
from pirtool.ops.notation.terms import as_results, emitting, expand, leaves
from pirtool.ops.pir.norm import uses_running_statistics
from pirtool.ops.running.eager import Concrete, evaluate
from pirtool.ops.symbols.paths import Conditions, explore
from pirtool.ops.symbols.symbolic import Sym, Untraceable
from pirtool.verifier.proof.graph import Graph, Node, Unprovable
from pirtool.verifier.proof.handles import Handle, Handles
from pirtool.verifier.proof.rules import RULES
from pirtool.verifier.proof.rules.match import MOST_FOLDED, Match
from pirtool.verifier.proof.zero_signs import LooseZero, loose_spelling

GRADIENTS = "gradient ops"
"""Among the ops to expand, this stands for all of them."""

_MOST_PATHS = 32
_RESIZES = [f"pd_op.{name}" for name in OPS]


class Cases:
    """Where a rank depends on a size, as after `squeeze`, the proof is made once for each rank."""

    def __init__(self, choices: Sequence[int] = (), untried: list[list[int]] | None = None) -> None:
        self.choices = list(choices)
        self._untried = [] if untried is None else untried
        self._numbers: dict[tuple[frozenset[Conditions], ...], int] = {}

    def excluded(self) -> set[Conditions]:
        """Under each of these, the sizes belong to another case."""
        options = (enumerate(key) for key in self._numbers)
        pairs = zip(options, self.choices, strict=False)
        return {each for cases, chosen in pairs for at, case in cases if at != chosen for each in case}

    def choose(self, key: tuple[frozenset[Conditions], ...]) -> int:
        count, number = len(key), self._numbers.setdefault(key, len(self._numbers))
        if number == len(self.choices):
            self._untried += [[*self.choices, other] for other in range(1, count)]
            self.choices.append(0)
        return self.choices[number]


@dataclass(eq=False, repr=False)
class _Traced:
    results: list[Any]
    draws: Node
    refusals: list[Conditions]
    loose_zeros: Sequence[LooseZero] = ()


class Tracer:
    def __init__(self, graph: Graph, cases: Cases, expanded: Collection[str] = ()) -> None:
        self.graph = graph
        self.draws = graph.one("no draws", (), {}, None)
        """Stands for all random numbers drawn so far. An op that draws reads it and gives the next."""
        self.refusals: list[Conditions] = []
        """Under each of these, an op that was traced refuses its operands."""
        self.loose_zeros: list[LooseZero] = []
        """The calls whose normal form may give a zero another sign."""
        self.loop_depth = 0
        self._cases = cases
        self._expanded = expanded
        self._traced: dict[Hashable, _Traced] = {}
        self._inferred: dict[Hashable, Inferred | None] = {}
        self._rewriting: list[Hashable] = []
        self._expanding: list[str] = []

    def emit(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        op = op_def(op.signature.pure_name)
        if op.signature.state and op.signature.in_place and self._expanding:
            raise Untraceable  # only a result would show the change, and the composite may drop that
        operands = list(map(self._operand, op.signature.operands, operands))
        attrs = op.signature.complete({name: value for name, value in attrs.items() if name != "place"})
        key = op.signature.name, frozen(operands), frozen(attrs)
        if key in self._rewriting:  # a rule gave the call back: it is in normal form
            return self._as_it_is(op, operands, attrs, key)
        if (traced := self._traced.get(key)) is not None:
            self.refusals += traced.refusals
            self.loose_zeros += traced.loose_zeros
            return traced.results
        first, draws, zeros = len(self.refusals), self.draws, len(self.loose_zeros)
        results = self._normalised(op, operands, attrs, key)
        if not self._rewriting and (how := loose_spelling(op.signature.name, operands, attrs)):
            self.loose_zeros.append((results[0], how))
        if self.draws is draws and not self._expanding:
            self._traced[key] = _Traced(results, draws, self.refusals[first:], self.loose_zeros[zeros:])
        return results

    @property
    def verbatim(self) -> Handles:
        """Equal values are one node, which no gradient tape can work with."""
        return Handles(self)

    def agreed(self, function: Callable[[], Any]) -> Any:
        """What `function` gives, which must be the same however its comparisons of symbols come out."""
        outer, draws = self.refusals, self.draws

        def run() -> _Traced:
            self.refusals, self.draws = [], draws
            return _Traced(function(), self.draws, self.refusals)

        try:
            paths = explore(run, _MOST_PATHS)
        finally:
            self.refusals, self.draws = outer, draws
        taken = [path for path in paths if not path.is_refused]
        if len({frozen([path.result.results, path.result.draws]) for path in taken}) != 1:
            raise Untraceable
        always = set.intersection(*(set(path.result.refusals) for path in taken))
        self.refusals += [*always, *(path.conditions for path in paths if path.is_refused)]
        self.refusals += [
            r | path.conditions for path in taken for r in path.result.refusals if r not in always
        ]
        self.draws = taken[0].result.draws
        return taken[0].result.results

    def as_node(self, operand: Any) -> Any:
        if isinstance(operand, list | tuple):
            return list(map(self.as_node, operand))
        if isinstance(operand, Handle):
            return operand.node
        if (
            isinstance(operand, Concrete)
            and isinstance(operand.data, np.ndarray)
            and operand.data.dtype != object
        ):
            return self.graph.constant(operand.data)
        if operand is not None and not isinstance(operand, Node):
            raise Untraceable
        return operand

    def _operand(self, port: Port, operand: Any) -> Any:
        """A mutable operand becomes numbers wherever they are known, if only as symbols."""
        if not port.mutable or operand is None:
            return self.as_node(operand)
        if port.mutable != "ints":
            return self._number(operand)
        if isinstance(operand, list | tuple):
            return [int(n) if isinstance(n, float | bool) else n for n in map(self._number, operand)]
        node = self.as_node(operand)
        return node if node.numbers is None else self._operand(port, node.numbers)

    def _number(self, operand: Any) -> Any:
        if isinstance(operand, int | float | complex | Sym | np.generic):
            return operand.item() if isinstance(operand, np.generic) else operand
        node = self.as_node(operand)
        return node.numbers[0] if node.numbers is not None and len(node.numbers) == 1 else node

    def _normalised(self, op: OpDef, operands: list[Any], attrs: dict[str, Any], key: Hashable) -> list[Any]:
        name = op.signature.name
        if (folded := self._folded(op, operands, attrs)) is not None:
            return folded
        is_composite = is_expandable(op, attrs) and name not in self._expanding
        # A derived gradient op is long, so it too stays whole unless only its parts can match.
        is_only_composite = op.kernel is None and op.signature.gradient_of is None and name not in RULES
        if is_composite and (is_only_composite or self._is_expanded(op)):
            with suppress(Untraceable):
                return self._by_composite(op, operands, attrs)
        if name in RULES:
            with suppress(Untraceable):
                return self._by_rule(op, operands, attrs, key)
        return self._as_it_is(op, operands, attrs, key)

    def _is_expanded(self, op: OpDef) -> bool:
        return op.signature.name in self._expanded or bool(
            op.signature.gradient_of and GRADIENTS in self._expanded
        )

    def _by_rule(self, op: OpDef, operands: list[Any], attrs: dict[str, Any], key: Hashable) -> list[Any]:
        inferred = self._infer(op, operands, attrs)
        if inferred is None or not inferred.is_exact or (types := self._chosen(inferred)) is None:
            raise Untraceable
        step = Match(self.graph, op.signature.name, operands, attrs, types[0])
        self._rewriting.append(key)
        try:
            returned = self.agreed(lambda: RULES[step.name](step))
        finally:
            self._rewriting.pop()
        if returned is None:
            raise Untraceable
        self.refusals += inferred.refusals
        return as_results(op, returned)

    def _by_composite(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        if any(node.type is None for node in leaves(operands)):
            raise Untraceable
        if op.infer and (inferred := self._infer(op, operands, attrs)) and not inferred.alternatives:
            raise Untraceable  # the composite need not repeat the op's own checks
        is_as_translated = op.signature.gradient_of or op.signature.name == "pd_op.reduce_as"
        emitter = Handles(self, hides_symbols=True) if is_as_translated else self

        def expanded() -> Any:
            with emitting(emitter):
                given = emitter.held(self._as_tensors(operands)) if isinstance(emitter, Handles) else operands
                return self.as_node(expand(op, given, attrs))

        self._expanding.append(op.signature.name)
        try:
            results: list[Any] = self.agreed(expanded)
        finally:
            self._expanding.pop()
        return results

    def _as_tensors(self, operand: Any) -> Any:
        """Return the operand with a tensor for each symbolic number in it."""
        if isinstance(operand, list):
            return list(map(self._as_tensors, operand))
        return self.graph.single(operand, "int64") if isinstance(operand, Sym) else operand

    def _folded(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any] | None:
        flat = [member for each in operands for member in (each if isinstance(each, list) else [each])]
        if any(isinstance(each, Sym) or (isinstance(each, Node) and each.op != "constant") for each in flat):
            return None
        # A constant has no LoD, so an op that may give one is not folded either.
        stays = op.signature.traits.random or op.signature.state or reads_lod(op.signature.name)
        inferred = None if stays else self._infer(op, operands, attrs)
        if (
            not inferred
            or len(inferred.alternatives) != 1
            or not all(map(_can_fold, inferred.alternatives[0]))
        ):
            return None
        try:
            with np.errstate(all="ignore"):
                return [_constants(self.graph, result) for result in evaluate(op, _data(operands), attrs)]
        except (*RULE_ERRORS, IndexError, ValueError):
            return None

    def _as_it_is(self, op: OpDef, operands: list[Any], attrs: dict[str, Any], key: Hashable) -> list[Any]:
        inferred = self._infer(op, operands, attrs)
        types = inferred and self._chosen(inferred)
        self.refusals += inferred.refusals if inferred else ()
        if not (inferred and inferred.is_exact):
            self.refusals.append(frozenset([key]))  # on conditions that are not known
        if types:
            types = [with_elements(op, list(map(operand_type, operands)), attrs, types[0]), *types[1:]]
            members = types[0].members if isinstance(types[0], VectorType) else types[:1]
            if len(types) == 1 and members and all(isinstance(m, TensorType) and m.known for m in members):
                found = [self.graph.integers(member) for member in members]  # type: ignore[arg-type]
                return [found] if isinstance(types[0], VectorType) else found
        types = types or [None] * len(op.signature.results)
        if not op.signature.traits.random:
            return self.graph.add(op.signature.name, operands, attrs, types)
        *results, self.draws = self.graph.add(
            op.signature.name, [*operands, self.draws], attrs, [*types, None]
        )
        return results

    def _infer(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> Inferred | None:
        if any(node.type is None for node in leaves(operands)):
            return None
        types = list(map(operand_type, operands))
        key = op.signature.name, frozen(types), frozen(attrs)
        if key not in self._inferred:
            try:
                inferred = infer_symbolic(op, types, attrs)
                # Told of no sizes, the rule of `squeeze` guesses the rank.
                self._inferred[key] = inferred if inferred.is_exact or key[0] != "pd_op.squeeze" else None
            except (Untraceable, Invalid) as error:
                if op.infer and isinstance(error.__cause__, Unsupported):
                    raise Unprovable(f"{op.signature.name}: {error.__cause__}") from None
                self._inferred[key] = None
        return self._inferred[key]

    def _chosen(self, inferred: Inferred) -> list[Type | None] | None:
        count = len(inferred.alternatives)
        if count < 2:
            return inferred.alternatives[0] if count else None
        # In a loop, the rank could be another in each iteration.
        return None if self.loop_depth else inferred.alternatives[self._cases.choose(tuple(inferred.cases))]


def is_expandable(op: OpDef, attrs: dict[str, Any]) -> bool:
    """Return whether an op's composite can stand for it in a proof."""
    signature = op.signature
    if signature.traits.collective:  # its composite holds only in a group of one
        return op.composite is not None and uses_running_statistics(**attrs)
    # The composite of a resize rounds its scales, so it is not quite the op.
    return op.composite is not None and not signature.state and signature.name not in _RESIZES


def _can_fold(type: Type | None) -> bool:
    if isinstance(type, VectorType):
        return all(map(_can_fold, type.members))
    if not isinstance(type, TensorType):
        return type is None
    return all(isinstance(size, int) for size in type.shape) and (type.size or 0) <= MOST_FOLDED


def _data(operand: Any) -> Any:
    if isinstance(operand, list):
        return list(map(_data, operand))
    return operand.data if isinstance(operand, Node) else operand


def _constants(graph: Graph, data: Any) -> Any:
    if isinstance(data, list):
        return list(map(_constants, itertools.repeat(graph), data))
    return None if data is None else graph.constant(data)
