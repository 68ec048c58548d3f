"""What one run of both programs showed: each node's value, and which values of the two agree."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from pirtool.ops.core.bfloat16 import widened
from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.runtime import Runtime, running
from pirtool.ops.core.symbolic import Atom, symbols_of
from pirtool.ops.core.types import Array
from pirtool.verifier.executors.faults import KERNEL_FAULTS
from pirtool.verifier.proof.evaluation import Evaluator
from pirtool.verifier.proof.graph import Node, SizeOf
from pirtool.verifier.proof.prover import Proof
from pirtool.verifier.proof.regions import Pair, Regions

_PROBED = 512
_AGREEMENT = 1e-3
_MOST_RIVALS = 64


@dataclass(frozen=True)
class _Probe:
    """Enough of a value to tell it from others."""

    kind: tuple[str, tuple[int, ...]]
    elements: Array

    @property
    def tells(self) -> bool:
        """A tensor that holds one number throughout agrees with too many others."""
        return self.elements.size == 1 or bool((self.elements != self.elements[:1]).any())

    def agrees(self, other: "_Probe") -> bool:
        if self.kind != other.kind:
            return False
        slack = (
            _AGREEMENT * np.abs(self.elements).mean() if self.kind[0] in "fc" and self.elements.size else 0
        )
        return bool((np.abs(self.elements - other.elements) <= slack).all())


class Sightings:
    def __init__(self, proof: Proof, regions: Regions, feeds: Mapping[str, Array], runtime: Runtime) -> None:
        self.values: dict[Node, Any] = {proof.inputs[name]: data for name, data in feeds.items()}
        for side in (0, 1):
            evaluator = Evaluator(self.values, watch=self._note)
            with running(Runtime(runtime.seed, runtime.max_iterations, runtime.max_memory)):
                for pair in proof.goals.values():
                    with suppress(PirtoolError, *KERNEL_FAULTS):  # the run of the whole programs reports it
                        evaluator.value(pair[side])
        self._probes = {
            node: _probe(data) for node, data in self.values.items() if isinstance(data, np.ndarray)
        }
        self.partners = self._paired(regions)
        """For a node that only A has, the node of B that had the same value."""

    def agree(self, pair: Pair) -> bool | None:
        a, b = map(self._probes.get, pair)
        return a.agrees(b) if a and b else None

    def size(self, symbol: Atom) -> int | None:
        label = symbol.label
        is_seen = isinstance(label, SizeOf) and label.node in self._probes
        return self.values[label.node].shape[label.axis] if is_seen else None  # type: ignore[attr-defined]

    def input_sizes(self) -> dict[Atom, int]:
        shapes = (node.shape for node in self.values if node.op == "input")
        return {s: self.size(s) or 0 for shape in shapes for size in shape for s in symbols_of(size)}

    def _note(self, node: Node, data: Any) -> Any:
        if not node.formula.arguments and node.op != "parameter":
            self.values[node] = data
        return data

    def _paired(self, regions: Regions) -> dict[Node, Node]:
        def own(nodes: list[Node]) -> list[Node]:
            seen = (node for node in nodes if node in self._probes and node not in regions.common)
            return [node for node in seen if regions.can_cut(node) and self._probes[node].tells]

        waiting: dict[Any, list[Node]] = defaultdict(list)
        for node in own(regions.b):
            waiting[self._probes[node].kind].append(node)
        partners = {}
        for node in own(regions.a):
            rivals = waiting[self._probes[node].kind]
            if partner := next((b for b in rivals[:_MOST_RIVALS] if self.agree((node, b))), None):
                partners[node] = partner
                # Both programs mostly keep one order, so those far behind will find no partner.
                del rivals[: max(0, rivals.index(partner) - _MOST_RIVALS // 2)]
                rivals.remove(partner)
        return partners


def _probe(data: Array) -> _Probe:
    data = widened(data)
    # A stride that shares no factor with the usual sizes does not keep to one column.
    positions = (
        np.arange(min(data.size, _PROBED)) * (1 if data.size <= _PROBED else 1_000_003) % max(data.size, 1)
    )
    elements = np.asarray(data).flat[positions].astype(np.result_type(data.dtype, np.float64))
    return _Probe((data.dtype.kind, data.shape), np.nan_to_num(elements, posinf=0.0, neginf=0.0))
