"""PIR to legacy. Each value becomes a variable; names are settled at the end, once the fetches are known."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pirtool.ops.errors import RULE_ERRORS, Invalid, Problems, Unsupported
from pirtool.ops.loops import Arm, Body
from pirtool.ops.registry import OpDef, op_def
from pirtool.ops.schemas import schema_of
from pirtool.ops.terms import Term, as_results, emitting, leaves
from pirtool.ops.types import ArrayType, TensorType, Type, VectorType
from pirtool.translator.ir import core
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import build_branch, build_loop
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.legacy.attributes import settled_value
from pirtool.translator.legacy.program import EMPTY, Block, LegacyProgram, OpDesc, Variable, VarRef
from pirtool.translator.op_translator.bodies import remove_plumbing
from pirtool.translator.op_translator.legacy_names import (
    drop_unused_constants,
    list_body_variables,
    settle_names,
)
from pirtool.translator.op_translator.name_maps import find_way_back, reverse
from pirtool.translator.op_translator.target import Target


class ToLegacy:
    """Translates one verified program whose types were inferred. Faults end up in `problems`."""

    def __init__(self, program: PirProgram) -> None:
        self.pir = program
        self.block = Block()
        self.legacy = LegacyProgram([self.block], [], [], program.source)
        self.problems = Problems(program.source)
        self.variables: dict[Term, Variable] = {}
        self.wanted_names: dict[str, str] = {}
        """For each variable's working name, the name it should end up with if that is free."""
        self.outputs: dict[int, tuple[str, Term]] = {}
        self.stacks: dict[Term, Any] = {}
        """For each handle of a stack, the arrays that stand for it."""
        self._neighbours: Collection[Operation] = ()
        self._members: dict[Value, list[Any]] = {}
        self._lacking: dict[Term, str] = {}
        self._scratch = Builder(core.Block())
        self._failed: list[tuple[Operation, Invalid | Unsupported]] = []

    def run(self) -> LegacyProgram:
        remove_plumbing(self.pir, set())  # a legacy body copies what it hands on in any case
        with emitting(self):
            self.translate_block(self.pir.block)
            fetched = self._fetched_variables()
        places = self.pir.places() if self._failed else {}
        for op, error in self._failed:
            self.problems.add(places.get(op, op.name), error)
        drop_unused_constants(self.legacy)
        list_body_variables(self.legacy)
        settle_names(self.legacy, self.wanted_names, fetched)
        return self.legacy

    def translate_block(self, block: core.Block) -> None:
        neighbours = set(block.ops)
        for op in block.ops:
            self._neighbours = neighbours
            try:
                self.translate_op(op)
            except RULE_ERRORS as error:
                self._failed.append((op, error))
                self._bind(op, [self.new_term(result.type) for result in op.results])

    def translate_op(self, op: Operation) -> None:
        definition = op_def(op.name)
        name = definition.signature.pure_name
        handler = reverse.find(name) or (Target.by_table if find_way_back(name) else Target.decomposed)
        first_new = len(self.block.ops)
        self._bind(op, as_results(definition, handler(Target(self, op))))
        for result, operand in definition.signature.in_place.items():
            self._overwrite(op.operands[operand], op.results[result], self.block.ops[first_new:])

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

    @contextmanager
    def sub_block(self) -> Iterator[Block]:
        """Send new ops to a new block under the current one."""
        outer = self.block
        self.block = Block(len(self.legacy.blocks), outer.index)
        self.legacy.blocks.append(self.block)
        try:
            yield self.block
        finally:
            self.block = outer

    def unpack(self, value: Value | None) -> Any:
        if value is None or value.type is None:
            return None
        return self._members[value] if isinstance(value.type, VectorType) else value

    def name(self, term: Term | None) -> str:
        """The working name of a term's variable."""
        if term in self._lacking:
            raise Unsupported(self._lacking[term])
        return EMPTY if term is None else self.variables[term].name

    def can_overwrite(self, value: Value, user: Operation) -> bool:
        """Whether a value's variable was made for this one use, each time that the user runs."""
        maker = value.op
        if (
            maker is None
            or maker not in self._neighbours
            or user not in self._neighbours
            or len(value.uses) != 1
        ):
            return False
        if len(maker.results) != 1 or maker.name in ("pd_op.data", "builtin.parameter") or maker.regions:
            return False
        sources = leaves(list(map(self.unpack, maker.operands)))
        return all(self.variables.get(source) is not self.variables.get(value) for source in sources)

    def declare(self, type: Type | None, wanted_name: str = "tmp") -> Variable:
        variable = Variable(
            f"%{len(self.wanted_names)}", "array" if isinstance(type, ArrayType) else "tensor"
        )
        if isinstance(type, TensorType | ArrayType):
            variable.dtype, variable.shape = type.dtype, type.shape
        self.wanted_names[variable.name] = wanted_name
        self.block.vars[variable.name] = variable
        return variable

    def new_term(self, type: Type | None, wanted_name: str = "tmp") -> Any:
        """A term with a variable of its own, or a list of them for a vector type."""
        if isinstance(type, VectorType):
            return [self.new_term(member, wanted_name) for member in type.members]
        if type is None:
            return None
        term = Value(type, self._scratch.block)
        self.variables[term] = self.declare(type, wanted_name)
        return term

    def write(
        self, type: str, inputs: Mapping[str, Any], outputs: Mapping[str, Type | None], attrs: dict[str, Any]
    ) -> tuple[Any, ...]:
        results = {slot: self.new_term(result, f"{type}.tmp") for slot, result in outputs.items()}
        desc = self.append(type, self._slots(inputs), self._slots(results), attrs)
        # Paddle 2.6 wants a variable in every output that its schema does not mark as dispensable.
        for slot, port in schema_of(type).outputs.items():
            if not port.optional and not desc.outputs.get(slot):
                desc.outputs[slot] = [self.declare(_spare_type(slot, inputs), f"{type}.tmp").name]
        return tuple(results.values())

    def append(
        self, type: str, inputs: dict[str, list[str]], outputs: dict[str, list[str]], attrs: dict[str, Any]
    ) -> OpDesc:
        """Append an op on variables that exist already, with its full set of attributes."""
        schema = schema_of(type)
        if stray := attrs.keys() - schema.attrs.keys():
            raise KeyError(f"{type} has no attributes {sorted(stray)}")
        given = {name: self._attribute(value) for name, value in attrs.items()}
        complete = {name: settled_value(schema, name, given) for name in schema.attrs}
        self.block.ops.append(OpDesc(type, inputs, outputs, complete, len(self.block.ops)))
        return self.block.ops[-1]

    def _slots(self, slots: Mapping[str, Any]) -> dict[str, list[str]]:
        filled = {
            slot: terms if isinstance(terms, list | tuple) else [terms]
            for slot, terms in slots.items()
            if terms
        }
        return {slot: list(map(self.name, terms)) for slot, terms in filled.items()}

    def _attribute(self, value: Any) -> Any:
        if terms := list(leaves(value)):
            return VarRef(tuple(map(self.name, terms)), is_list=not isinstance(value, Term))
        return -1 if value is None else value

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
        fetched: dict[str, str] = {}
        for _, (output, term) in sorted(self.outputs.items()):
            name = self.name(term)
            if name in fetched or fixed.get(name, output) != output:
                name = self.name(self.write("assign", {"X": term}, {"Out": term.type}, {})[0])
            fetched[name] = output
            self.legacy.fetches.append(name)
        return fetched


def _spare_type(slot: str, inputs: Mapping[str, Any]) -> Type | None:
    x = inputs.get("X")
    if slot == "XShape" and isinstance(x, Term):
        return TensorType(x.dtype, (0, *x.shape))
    return TensorType(next((term.dtype for term in leaves(list(inputs.values()))), "float32"), ())
