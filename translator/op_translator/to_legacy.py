"""PIR to legacy. Each value becomes a variable; names are settled at the end, once the fetches are known."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.errors import RULE_ERRORS, Invalid, Problems, Unsupported
from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.ops.definitions.registry import OpDef, op_def
from pirtool.ops.notation.terms import Term, as_results, emitting
from pirtool.ops.running.loops import Arm, Body
from pirtool.translator.ir import core
from pirtool.translator.ir.control_flow import build_branch, build_loop
from pirtool.translator.ir.core import Operation, Origin, PirProgram, Value
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.legacy.tool_notes import restore_notes
from pirtool.translator.op_translator.bodies import remove_plumbing
from pirtool.translator.op_translator.legacy_names import (
    drop_superseded,
    drop_unused_constants,
    list_body_variables,
    settle_names,
)
from pirtool.translator.op_translator.legacy_writer import LegacyWriter
from pirtool.translator.op_translator.name_maps import find_way_back, reverse
from pirtool.translator.op_translator.pir_op import PirOp


class ToLegacy(LegacyWriter):
    """Translates one verified program whose types were inferred. Faults end up in `problems`."""

    def __init__(self, program: PirProgram) -> None:
        super().__init__(program.source)
        self.pir = program
        self.problems = Problems(program.source)
        self.failed: list[tuple[Operation, Invalid | Unsupported]] = []
        self._noted: dict[Origin, list[OpDesc]] = {}
        """What was written for each legacy op on which a quantisation tool had left notes."""

    def run(self) -> LegacyProgram:
        remove_plumbing(self.pir, set())  # a legacy body copies what it hands on in any case
        with emitting(self):
            self.translate_block(self.pir.block)
            fetched = self._fetched_variables()
        places = self.pir.places() if self.failed else {}
        for op, error in self.failed:
            self.problems.add(places.get(op, op.name), error)
        for origin, written in self._noted.items():
            restore_notes(origin.type, origin.notes, written)
        drop_superseded(self.legacy, self.superseded)
        drop_unused_constants(self.legacy)
        list_body_variables(self.legacy)
        settle_names(self.legacy, self.wanted_names, fetched)
        return self.legacy

    def translate_block(self, block: core.Block) -> None:
        neighbours = set(block.ops)
        for op in block.ops:
            self._neighbours = neighbours
            first_new = len(self.block.ops)
            try:
                self.translate_op(op)
            except RULE_ERRORS as error:
                self.failed.append((op, error))
                self._bind(op, [self.new_term(result.type) for result in op.results])
            if op.origin and op.origin.notes:
                self._noted.setdefault(op.origin, []).extend(self.block.ops[first_new:])

    def translate_op(self, op: Operation) -> None:
        definition = op_def(op.name)
        first_new = len(self.block.ops)
        self._bind(op, self.results_of(PirOp(self, op)))
        for result, operand in definition.signature.in_place.items():
            self._overwrite(op.operands[operand], op.results[result], self.block.ops[first_new:])

    def results_of(self, op: PirOp) -> list[Any]:
        """Write the legacy ops for one PIR op."""
        name = op.definition.signature.pure_name
        handler = reverse.find(name) or (PirOp.by_table if find_way_back(name) else PirOp.decomposed)
        return as_results(op.definition, handler(op))

    def emit(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        """Apply an op for a handler: build it in PIR to infer its types, then translate it."""
        return self._translated(self._scratch.emit(op, operands, attrs))

    def loop(self, condition: Term, state: Sequence[Term], body: Body) -> list[Term]:
        return self._translated(build_loop(self._scratch, condition, state, body))

    def branch(self, condition: Term, then: Arm, otherwise: Arm) -> list[Term]:
        return self._translated(build_branch(self._scratch, condition, then, otherwise))

    def _translated(self, results: list[Any]) -> list[Any]:
        made, self._scratch.block.ops = self._scratch.block.ops, []
        for new in made:
            self.translate_op(new)
        return results

    def _bind(self, op: Operation, results: Sequence[Any]) -> None:
        for position, value in enumerate(op.results):
            result = results[position] if position < len(results) else None
            if isinstance(result, list):
                self._members[value] = result
            elif result is None or result in self._lacking:
                self._lacking[value] = f"result {position} of {op.name} has no legacy form"
            else:
                self.variables[value] = variable = self.variables[result]
                if self.wanted_names[variable.name].endswith("tmp"):
                    variable.stop_gradient = value.stop_gradient
                    self.wanted_names[variable.name] = value.name or self.wanted_names[variable.name]

    def _overwrite(self, operand: Value | None, result: Value, written: list[OpDesc]) -> None:
        """Make an in-place op's result land in its operand's variable."""
        if operand not in self.variables or result not in self.variables:
            return
        old, new = self.variables[operand], self.variables[result]
        if old is new:
            return
        if written and new.name in written[-1].writes():
            last = written[-1]
            last.outputs = {
                s: [old.name if n == new.name else n for n in names] for s, names in last.outputs.items()
            }
            del self.block.vars[new.name]
        else:
            self.append("assign", {"X": [new.name]}, {"Out": [old.name]}, {})
        self.variables[result] = old

    def _fetched_variables(self) -> dict[str, str]:
        """The output name for each fetched variable. One that already has a fixed name is copied."""
        fixed = {name: self.wanted_names[name] for name in [*self.legacy.feeds, *self.legacy.parameters()]}
        last_writers = {name: op for op in self.block.ops for name in op.writes() if name in fixed}
        # A value that ends up in the parameter whose name its output has is fetched from there.
        updates = {
            (op.inputs["X"][0], fixed[name]): name for name, op in last_writers.items() if op.type == "assign"
        }
        fetched: dict[str, str] = {}
        for _, (output, term) in sorted(self.outputs.items()):
            name = self.name(term)
            name = updates.get((name, output), name)
            if name in fetched or fixed.get(name, output) != output:
                name = self.name(self.write("assign", {"X": term}, {"Out": term.type}, {})[0])
            fetched[name] = output
            self.legacy.fetches.append(name)
        return fetched
