"""Puts two programs into one graph, and says whether each output of one is the same node as the other's."""

import hashlib
from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pirtool.ops.core.notices import without_warnings
from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.lod_sharing import is_ragged
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import find_signature
from pirtool.ops.lod.offsets import ATTACH
from pirtool.ops.notation.terms import emitting, leaves
from pirtool.ops.symbols.paths import Conditions
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.lod.usage import uses_lod
from pirtool.translator.model import Model
from pirtool.translator.names import paired_names
from pirtool.translator.weights import Weight, weight_chunks, weight_type
from pirtool.verifier.proof.graph import AtLeast, Graph, Node, Unprovable, cone
from pirtool.verifier.proof.legacy_trace import LegacyTrace
from pirtool.verifier.proof.lod_tracer import LodTracer, rows_of
from pirtool.verifier.proof.pir_trace import PirTrace
from pirtool.verifier.proof.scope import Scope
from pirtool.verifier.proof.tracer import GRADIENTS, Cases, Tracer, is_expandable
from pirtool.verifier.proof.zero_signs import LooseZero, sign_reader

UPDATED = " (updated)"
"""Makes the name of an output of that of a stored value."""

_MOST_CASES = 16
_MOST_EXPANSIONS = 5
_CONTROL_FLOW = frozenset(
    {"conditional_block", "select_input", "while", "pd_op.if", "pd_op.select_input", "pd_op.while"}
)


@dataclass(eq=False, repr=False)
class Traced:
    """One program in the graph."""

    outputs: dict[str, Node] = field(default_factory=dict)
    updates: dict[str, Node] = field(default_factory=dict)
    """The last value of each parameter that the program changes."""
    parameters: dict[str, Node] = field(default_factory=dict)
    results: dict[object, list[Node]] = field(default_factory=dict)
    """What each op of the program gives."""
    named: dict[str, Node] = field(default_factory=dict)
    """The last value of each variable."""
    refusals: set[Conditions] = field(default_factory=set)
    loose_zeros: list[LooseZero] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class Proof:
    a: Traced = field(default_factory=Traced)
    b: Traced = field(default_factory=Traced)
    inputs: dict[str, Node] = field(default_factory=dict)
    """By their names in A."""
    goals: dict[str, tuple[Node, Node]] = field(default_factory=dict)
    """For each output of A and each updated parameter, the two nodes that must be one."""
    failure: str | None = None
    """Why nothing is proved, where that is not a difference between nodes."""
    excluded: set[Conditions] = field(default_factory=set)
    """Where a rank depends on sizes, the conditions under which they belong to another case than this."""
    other_cases: list["Proof"] = field(default_factory=list)
    """Those that are not proved either."""

    @property
    def holds(self) -> bool:
        return self.failure is None and all(a is b for a, b in self.goals.values())

    def proves(self, output: str) -> bool:
        a, b = self.goals[output]
        return self.failure is None and a is b and all(case.proves(output) for case in self.other_cases)


def prove(
    a: Model, b: Model, input_types: Mapping[str, TensorType], names_in_b: Mapping[str, str] | None = None
) -> Proof:
    """For inputs of these types, with every unknown size at least 1.

    A parameter that has no value stands for any value, the same in both programs where its name is.
    """
    follows_lod = uses_lod(a.program) or uses_lod(b.program)
    if follows_lod and not _CONTROL_FLOW.isdisjoint([*a.op_types(), *b.op_types()]):
        return Proof(failure="the prover does not follow sequences (LoD) through branches and loops")
    with without_warnings():  # running or translating says the same
        try:
            return _Prover(a, b, input_types, names_in_b or {}, follows_lod).best_attempt()
        except Unprovable as reason:
            return Proof(failure=str(reason))


@dataclass(eq=False, repr=False)
class _Prover:
    a: Model
    b: Model
    input_types: Mapping[str, TensorType]
    names_in_b: Mapping[str, str]
    follows_lod: bool
    _digests: dict[int, bytes] = field(default_factory=dict)

    def best_attempt(self) -> Proof:
        proof = self._in_all_cases(by_name=True, expanded=())
        # Equal parameters of other names would part ways once a program changed one of them.
        by_name = bool(proof.a.updates or proof.b.updates) or self._share_weights()
        if not proof.holds and not by_name:
            proof = self._in_all_cases(by_name, ())
        # An op stays whole unless only its parts can match: that is quicker, and keeps regions small.
        attempt, expanded = proof, set[str]()
        for _ in range(_MOST_EXPANSIONS):
            if attempt.holds or not (uneven := _to_expand(attempt) - expanded):
                break
            expanded |= uneven
            attempt = self._in_all_cases(by_name, expanded)
            if expanded == {GRADIENTS} and not attempt.failure:
                proof = attempt
        return attempt if attempt.holds else proof

    def _in_all_cases(self, by_name: bool, expanded: Collection[str]) -> Proof:
        proofs: list[Proof] = []
        untried: list[list[int]] = [[]]
        while untried:
            if len(proofs) == _MOST_CASES:
                raise Unprovable("too many ranks depend on sizes")
            proofs.append(self._attempt(Cases(untried.pop(), untried), by_name, expanded))
        # In some cases A runs on no input.
        if not (possible := [proof for proof in proofs if frozenset() not in proof.a.refusals]):
            return replace(proofs[0], failure="A refuses every input")
        first, *others = [proof for proof in possible if not proof.holds] or possible[:1]
        return replace(first, other_cases=others)

    def _attempt(self, cases: Cases, by_name: bool, expanded: Collection[str]) -> Proof:
        tracer = (LodTracer if self.follows_lod else Tracer)(Graph(), cases, expanded)
        inputs = {name: _input(tracer.graph, name, type) for name, type in self.input_types.items()}
        given = (
            {n: tracer.taken_apart(x) for n, x in inputs.items()} if isinstance(tracer, LodTracer) else inputs
        )
        renamed = {self.names_in_b.get(name, name): node for name, node in given.items()}
        if not renamed.keys() >= self.b.input_types().keys():
            raise Unprovable("the programs have different inputs")
        start = tracer.draws
        a = self._trace(self.a, tracer, given, by_name)
        tracer.draws = start
        b = self._trace(self.b, tracer, renamed, by_name)
        if isinstance(tracer, LodTracer) and len(b.outputs) > len(a.outputs):
            b.outputs = tracer.joined(b.outputs)
        if len(a.outputs) != len(b.outputs) or not (a.outputs or a.updates or b.updates):
            raise Unprovable("the programs have no outputs, or not equally many")
        pairs = paired_names(a.outputs, b.outputs).items()
        goals = {name: _goal(a.outputs[name], b.outputs[other]) for name, other in pairs}
        for name in sorted({*a.updates, *b.updates}):
            if name not in a.parameters or name not in b.parameters:
                raise Unprovable(f"parameter '{name}' is updated on one side and missing on the other")
            goals[name + UPDATED] = (
                a.updates.get(name, a.parameters[name]),
                b.updates.get(name, b.parameters[name]),
            )
        proof = Proof(a, b, inputs, goals, excluded=cases.excluded())
        if any(node.op == "unset" for pair in goals.values() for node in pair):
            proof.failure = "an output is never set"
        elif self.follows_lod and any(node.type is None for pair in goals.values() for node in pair):
            proof.failure = "it is not known whether an output has a LoD"
        elif proof.holds and not all(_is_covered(refusal, a.refusals) for refusal in b.refusals):
            proof.failure = "B may refuse sizes that A accepts"
        elif proof.holds and (
            reader := sign_reader((x for x, _ in goals.values()), a.loose_zeros, b.loose_zeros)
        ):
            proof.failure = f"a zero may have another sign in B, and {reader} would show that"
        return proof

    def _trace(self, model: Model, tracer: Tracer, inputs: Mapping[str, Node], by_name: bool) -> Traced:
        traced, scope = Traced(), Scope(tracer)
        tracer.refusals, tracer.loose_zeros = [], traced.loose_zeros
        for name, declared in model.parameter_types().items():
            weight = model.weights.get(name)
            identity = self._identity(name, weight, by_name)
            type = declared if weight is None else weight_type(weight)
            attrs = {"identity": identity, "type": type}
            traced.parameters[name] = tracer.graph.one("parameter", (), attrs, type, weight)

        def note(op: Any, results: list[tuple[str | None, Any]]) -> None:
            traced.results[op] = leaves([result for _, result in results])  # type: ignore[assignment]
            named = ((name, node) for name, node in results if name and isinstance(node, Node))
            traced.named.update((name, rows_of(node) if self.follows_lod else node) for name, node in named)

        program, given = model.program, {**traced.parameters, **inputs}
        with emitting(tracer):
            is_legacy = isinstance(program, LegacyProgram)
            traced.outputs = (LegacyTrace if is_legacy else PirTrace)(program, scope, given, note).run()  # type: ignore[arg-type]
        last = {name: scope.read(name) for name in traced.parameters if name not in inputs}
        traced.updates = {name: node for name, node in last.items() if node is not traced.parameters[name]}
        traced.refusals = set(tracer.refusals)
        return traced

    def _share_weights(self) -> bool:
        ours, theirs = self.a.weights, self.b.weights
        return ours.keys() == theirs.keys() and all(ours[name] is theirs[name] for name in ours)

    def _identity(self, name: str, weight: Weight | None, by_name: bool) -> Hashable:
        """Parameters are equal when their bytes are."""
        if weight is None:
            return name
        if by_name and self.a.weights.get(name) is self.b.weights.get(name):
            return name, "shared"  # as a translation's are, so there is no need to read them
        if id(weight) not in self._digests:
            digest = hashlib.sha256()
            for chunk in weight_chunks(weight):
                digest.update(chunk)
            self._digests[id(weight)] = digest.digest()
        return name if by_name else None, self._digests[id(weight)]


def _to_expand(proof: Proof) -> set[str]:
    """Return the ops of which one side has more than the other, and that can be written in other ops."""
    a, b = (
        {node.formula for node in cone(pair[side] for pair in proof.goals.values())[0]} for side in (0, 1)
    )
    ours, theirs = (
        Counter(f.op for f in own if find_signature(f.op) and is_expandable(op_def(f.op), f.attrs))
        for own in (a - b, b - a)
    )
    # Equal gradients have many spellings, since each reads only some of what its op is given.
    if any(op_def(name).signature.gradient_of for name in ours | theirs):
        return {GRADIENTS}
    return {*(ours - theirs), *(theirs - ours)}


def _input(graph: Graph, name: str, type: TensorType) -> Node:
    shape: Any = tuple(AtLeast(1) if size is None else size for size in type.shape)
    return graph.one("input", (), {"name": name}, TensorType(type.dtype, shape, lod_level=type.lod_level))


def _is_covered(refusal: Conditions, others: set[Conditions]) -> bool:
    return refusal in others or any(other and other <= refusal for other in others)


def _goal(ours: Node, theirs: Node) -> tuple[Node, Node]:
    """Return what must be equal of two outputs. Nothing is lost if only B's has a LoD."""
    return ours, theirs if is_ragged(ours.type) or theirs.op != ATTACH else rows_of(theirs)
