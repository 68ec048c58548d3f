"""What one run of both programs showed: each node's value, and which values of the two agree."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.types import DTYPES, Array
from pirtool.ops.running.bfloat16 import widened
from pirtool.ops.running.runtime import Runtime, current_runtime, running
from pirtool.ops.symbols.symbolic import Atom, symbols_of, value_of
from pirtool.verifier.executors.faults import KERNEL_FAULTS
from pirtool.verifier.proof.evaluation import Evaluator, Watcher
from pirtool.verifier.proof.graph import Formula, Node, nodes_in
from pirtool.verifier.proof.prover import Proof
from pirtool.verifier.regions.cutting import Pair, Partners, Regions

_PROBED = 512
_MOST_KEPT = 2**15
_AGREEMENT = 1e-3
_MOST_RIVALS = 64


@dataclass(frozen=True)
class _Probe:
    """Enough of a value to tell it from others."""

    kind: tuple[str, tuple[int, ...]]
    elements: Array
    lod: tuple[Array, ...]

    @property
    def tells(self) -> bool:
        """A tensor that holds one number throughout agrees with too many others."""
        return self.elements.size == 1 or bool((self.elements != self.elements[:1]).any())

    def agrees(self, other: "_Probe") -> bool:
        if self.kind != other.kind:
            return False
        slack = (
            _AGREEMENT * np.abs(self.elements).mean()
            if DTYPES[self.kind[0]].is_differentiable and self.elements.size
            else 0
        )
        return bool((np.abs(self.elements - other.elements) <= slack).all())


class Observations:
    def __init__(self, proof: Proof, feeds: Mapping[str, Array], runtime: Runtime) -> None:
        given = {proof.inputs[name]: data for name, data in feeds.items() if name in proof.inputs}
        self.values: dict[Node, Any] = dict(given)
        """Of the floats, only those that are small."""
        self._probes = {node: _probe(data) for node, data in given.items()}
        self._given, self._runtime = given, runtime
        self._roots = [a for a, _ in proof.goals.values()]
        self._resized: dict[tuple[int, ...], dict[Node, Any]] = {}
        self._drew: dict[Formula, bool] = {}
        """For each legacy op that could not be traced and was reached, whether it drew random numbers."""
        self._draws = 0
        self._updated: set[Node] = set()
        self.partners = Partners()

    def observe(self, proof: Proof, regions: Regions) -> None:
        """Run both programs, and pair the values that agree. A loop's variable is seen as it ends."""
        self._updated = regions.updated
        for side in (0, 1):
            self._draws = 0
            self._run([pair[side] for pair in proof.goals.values()], self._given, self._note)
        _bypass({formula for formula, drew in self._drew.items() if not drew}, regions.a + regions.b)
        self.partners = Partners(self._paired(proof, regions).items())

    def agree(self, pair: Pair) -> bool | None:
        a, b = map(self._probes.get, pair)
        return a.agrees(b) if a and b else None

    def kind(self, node: Node) -> tuple[str, tuple[int, ...]] | None:
        """The dtype and the shape, if the node was reached and is a tensor."""
        return self._probes[node].kind if node in self._probes else None

    def lod(self, node: Node) -> tuple[Array, ...]:
        return self._probes[node].lod if node in self._probes else ()

    def input_sizes(self) -> dict[Atom, int]:
        inputs = [node for node in self.values if node.op == "input"]
        pairs = (pair for node in inputs for pair in zip(node.shape, self.values[node].shape, strict=False))
        return {symbol: size for formula, size in pairs for symbol in symbols_of(formula)}

    def shapes_at(self, sizes: dict[Atom, int]) -> dict[Node, Any]:
        """The shape of each of A's nodes, in a run on the same elements at other sizes."""
        if (key := tuple(sizes.values())) not in self._resized:
            shapes = self._resized[key] = {}

            def note(node: Node, data: Any) -> Any:
                shapes[node] = getattr(data, "shape", None)
                return data

            def resized(data: Array, formulas: Any) -> Array:
                return np.resize(data, [value_of(size, sizes.__getitem__, {}) for size in formulas])

            given = {node: resized(data, node.shape) for node, data in self._given.items()}
            self._run(self._roots, given, note)
        return self._resized[key]

    def _run(self, roots: list[Node], given: Mapping[Node, Any], watch: Watcher) -> None:
        evaluator = Evaluator(given, watch=watch).sparing(roots)
        with running(replace(self._runtime)):
            for root in roots:
                with suppress(PirtoolError, *KERNEL_FAULTS):  # the run of the whole programs reports it
                    evaluator.value(root)

    def _note(self, node: Node, data: Any) -> Any:
        before, self._draws = self._draws, current_runtime().draw_count
        if node.op == "legacy":
            self._drew[node.formula] = self._drew.get(node.formula) or self._draws != before
        if (node.formula.arguments and node.op != "argument") or (
            node.op == "parameter" and node not in self._updated
        ):
            return data
        is_tensor = isinstance(data, np.ndarray)
        if is_tensor:
            self._probes[node] = _probe(data)
        if not is_tensor or data.dtype.kind != "f" or data.size <= _MOST_KEPT or node in self._updated:
            self.values[node] = data
        return data

    def _paired(self, proof: Proof, regions: Regions) -> dict[Node, Node]:
        def is_own(node: Node) -> bool:
            return node in self._probes and node not in regions.common and regions.can_cut(node)

        # Deep in a network, values may vanish or repeat. Only their names then tell which belong together.
        twins = ((node, proof.b.named.get(name)) for name, node in proof.a.named.items())
        by_name = {b: a for a, b in twins if b and is_own(a) and is_own(b) and self.agree((a, b))}
        partners = {a: b for b, a in by_name.items()}
        taken = {*partners, *partners.values()}

        def own(nodes: list[Node]) -> list[Node]:
            return [node for node in nodes if is_own(node) and node not in taken and self._probes[node].tells]

        waiting: dict[Any, list[Node]] = defaultdict(list)
        for node in own(regions.b):
            waiting[self._probes[node].kind].append(node)
        for node in own(regions.a):
            rivals = waiting[self._probes[node].kind]
            if partner := next((b for b in rivals[:_MOST_RIVALS] if self.agree((node, b))), None):
                partners[node] = partner
                # Both programs mostly keep one order, so those far behind will find no partner.
                del rivals[: max(0, rivals.index(partner) - _MOST_RIVALS // 2)]
                rivals.remove(partner)
        return partners


def _bypass(quiet: set[Formula], nodes: list[Node]) -> None:
    """To the prover an op that it cannot trace may draw numbers, and so follows all such ops before it.

    Those that drew none leave that chain here, or each region would reach back through all of them.
    """
    for formula in dict.fromkeys(node.formula for node in sorted(nodes, key=lambda node: node.serial)):
        last = formula.operands[-1] if formula.operands else None
        if isinstance(last, Node) and last.formula in quiet and last is last.formula.results[-1]:
            formula.operands = [*formula.operands[:-1], last.formula.operands[-1]]
            formula.inputs = tuple(dict.fromkeys(nodes_in([formula.operands, list(formula.attrs.values())])))


def _probe(data: Array) -> _Probe:
    kind, lod, data = (data.dtype.name, data.shape), getattr(data, "lod", ()), widened(data)
    # A stride that shares no factor with the usual sizes does not keep to one column.
    positions = (
        np.arange(min(data.size, _PROBED)) * (1 if data.size <= _PROBED else 1_000_003) % max(data.size, 1)
    )
    elements = np.asarray(data).flat[positions].astype(np.result_type(data.dtype, np.float64))
    return _Probe(kind, np.nan_to_num(elements, posinf=0.0, neginf=0.0), lod)
