"""The tracer for programs that read a LoD. It follows each LoD from op to op, as the executors do.

A ragged value is always `lod.attach` of rows that have no LoD, and of one vector of offsets a level.
An ordinary op sees the rows alone, so every rule holds for it as it does elsewhere.
"""

from dataclasses import replace
from itertools import count, takewhile
from typing import Any

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.lod_sharing import first_member, is_ragged, reads_lod, shared_results
from pirtool.ops.definitions.registry import OpDef, op_def
from pirtool.ops.inference.infermeta import operand_type
from pirtool.ops.lod.offsets import ATTACH, OFFSETS
from pirtool.ops.notation.terms import leaves
from pirtool.ops.symbols.symbolic import Untraceable
from pirtool.verifier.proof.graph import AtLeast, Node
from pirtool.verifier.proof.tracer import Tracer

_SOME_OFFSETS = TensorType("int64", (AtLeast(2),))  # type: ignore[arg-type]
"""Each level has a sequence, or a feed and every sequence op would be refused."""


class LodTracer(Tracer):
    def emit(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        op = op_def(op.signature.pure_name)
        name = op.signature.name
        if op.signature.state or any(term.type is None for term in leaves(operands)):
            raise Untraceable  # nothing says whether an array's elements, or such a value, have a LoD
        if op.signature.family == tables.OPAQUE:
            raise Untraceable  # an op that nothing defines may read a LoD, or give one
        if name == OFFSETS:
            return [_level(operands[0], attrs["level"])]
        if name == ATTACH:
            return [
                self._attached(self.as_node(rows_of(operands[0])), self.as_node(rows_of(operands[1] or [])))
            ]
        if reads_lod(name):
            return list(map(self.taken_apart, super().emit(op, operands, attrs)))
        results = list(super().emit(op, rows_of(operands), attrs))
        if any(is_ragged(term.type) for term in leaves(operands)):
            self._hand_on(op, operands, op.signature.complete(attrs), results)
        return results

    def taken_apart(self, node: Any) -> Any:
        """An input, or a result of an op that has its own rule for LoD, in the form of any ragged value."""
        if isinstance(node, list):
            return list(map(self.taken_apart, node))
        if node is None or not is_ragged(node.type) or node.op == ATTACH:
            return node
        rows = self.graph.one(ATTACH, [node, None], {}, node.type.with_lod(0))
        levels = [
            self.graph.one(OFFSETS, [node], {"level": level}, _SOME_OFFSETS)
            for level in range(-node.type.lod_level, 0)
        ]
        return self._attached(rows, levels)

    def joined(self, outputs: dict[str, Any]) -> dict[str, Any]:
        """The outputs of a program for a runtime without LoD, each NAME with NAME.lod0 and so on attached."""
        found, taken = {}, set[str]()
        for name, rows in outputs.items():
            levels = list(takewhile(outputs.__contains__, (f"{name}.lod{level}" for level in count())))
            if all(getattr(outputs[level].type, "dtype", None) == "int64" for level in levels):
                found[name] = self._attached(rows, [outputs[level] for level in levels])
                taken.update(levels)
        return {name: found.get(name, outputs[name]) for name in outputs if name not in taken}

    def _attached(self, rows: Node, levels: list[Node]) -> Node:
        if any(level.dtype != "int64" for level in levels):
            raise Untraceable  # they would be read back as int64
        levels = list(map(self._never_narrowed, levels))
        attached: Node = super().emit(op_def(ATTACH), [rows, levels], {})[0] if levels else rows
        return attached

    def _never_narrowed(self, level: Node) -> Node:
        """Return offsets without the trip through int32 that `lod_reset` needs. They stay below 2**31."""
        narrow = level.formula.operands[0] if level.op == "pd_op.cast" else level
        if level.op == "integers":
            narrow = self.graph.integers(replace(level.tensor_type, dtype="int32"))
        if narrow.op == "pd_op.cast" and narrow.dtype == "int32":
            source: Node = narrow.formula.operands[0]
            return source if source.dtype == "int64" else level
        return level

    def _hand_on(self, op: OpDef, operands: list[Any], attrs: dict[str, Any], results: list[Any]) -> None:
        types = [list(map(operand_type, side)) for side in (operands, results)]
        source, shared = self.agreed(lambda: shared_results(op.signature, types[0], attrs, types[1]))
        for position in shared:
            results[position] = self._attached(results[position], _levels(first_member(operands[source])))


def rows_of(operand: Any) -> Any:
    if isinstance(operand, list | tuple):
        return list(map(rows_of, operand))
    return operand.formula.operands[0] if _levels(operand) else operand


def _levels(operand: Any) -> list[Node]:
    return operand.formula.operands[1] if isinstance(operand, Node) and is_ragged(operand.type) else []


def _level(x: Any, level: int) -> Node:
    if not -len(levels := _levels(x)) <= level < 0:
        raise Untraceable
    return levels[level]
