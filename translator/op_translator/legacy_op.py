"""One legacy op on its way to PIR: what a forward handler works with."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.attributes import memo_of
from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc, VarRef
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.legacy_rules import without_scalars
from pirtool.ops.notation.terms import Ints, Scalar, Term, apply, emit, simplest
from pirtool.ops.running.legacy_call import by_variable
from pirtool.translator.legacy.program import Block
from pirtool.translator.op_translator.name_maps import NameMap, find_name_map
from pirtool.translator.op_translator.pir_writer import PirWriter


class LegacyOp:
    def __init__(self, translator: PirWriter, block: Block, desc: OpDesc) -> None:
        self.translator = translator
        self.block = block
        self.desc = desc
        self.type = desc.type
        self.schema = translator.schema_in(desc.type, desc.release)
        self.consulted = translator.consulted[desc.type]
        self.bound: dict[str, Term] = {}

    def inputs(self, slot: str) -> list[Term]:
        self.consulted.add(slot)
        return [self.translator.read(name) for name in self.desc.inputs.get(slot, ()) if name != EMPTY]

    def optional(self, slot: str) -> Term | None:
        names = self.desc.inputs.get(slot)
        if names is None or len(names) != 1 or names[0] == EMPTY:
            return next(iter(self.inputs(slot)), None)
        self.consulted.add(slot)
        return self.translator.read(names[0])

    def input(self, slot: str) -> Term:
        if (value := self.optional(slot)) is None:
            raise Invalid(f"input slot '{slot}' is missing")
        return value

    def attr(self, name: str) -> Any:
        """An attribute's value. One that names variables must turn out to be a constant."""
        self.consulted.add(name)
        if not isinstance(value := self.desc.attrs[name], VarRef):
            return value
        value = simplest(
            self.first_given(name), "ints" if self.schema.attrs[name].kind.endswith("s") else "f32"
        )
        if isinstance(value, Term) or (isinstance(value, list) and any(isinstance(m, Term) for m in value)):
            raise Unsupported(f"attribute '{name}' must be known before the program runs")
        return value

    def first_given(self, *sources: str) -> Any:
        """The first of these slots that is filled, or else the attribute among them."""
        self.consulted.update(sources)
        for source in sources:
            if source not in self.schema.inputs:
                value = self.desc.attrs[source]
                if not isinstance(value, VarRef):
                    return value
                values = [self.translator.read(name) for name in value.names]
                return values if value.is_list else values[0]
            if source in self.desc.inputs:
                read = self.inputs if self.schema.inputs[source].is_list else self.optional
                if found := read(source):
                    return found
        return None

    def ints(self, *sources: str) -> Ints:
        given: Ints = simplest(self.first_given(*sources) or [], "ints")
        return given

    def scalar(self, slot: str, attr: str) -> Scalar:
        given: Scalar = simplest(self.first_given(slot, attr), "f32")
        return given

    def operand(self, name: str) -> Any:
        """What the name map gives for one PIR operand."""
        return self.first_given(*self._name_map().operands[name])

    def outputs(self, slot: str) -> list[str]:
        return self.desc.outputs.get(slot, [])

    def readers(self, slot: str) -> list[OpDesc]:
        """Return the ops that read a variable of an output slot, with a `fetch` if one is fetched."""
        return [op for name in self.outputs(slot) for op in self.translator.readers.get(name, ())]

    def is_used(self, slot: str) -> bool:
        """Return whether an op reads, or the program fetches, a variable of an output slot."""
        return any(name in self.translator.readers for name in self.outputs(slot))

    def bind(self, slot: str, result: Term | Sequence[Term | None] | None) -> None:
        """Say what an output slot holds. A slot left unbound is refused if anything reads it."""
        if self.desc.outputs.get(slot):
            self.bound |= by_variable(self.desc, slot, without_scalars(result, self.desc))

    def by_table(self, pir_op: str | None = None, /, **overrides: Any) -> list[Any]:
        """Translate as yaml/ says, bind the outputs, and return the results.

        Overrides go by PIR operand or attribute name. `pir_op` swaps in an op with the same names.
        """
        names = self._name_map()
        operands = []
        for name, sources in names.operands.items():
            operands.append(overrides.pop(name) if name in overrides else self.first_given(*sources))
        if overrides or pir_op or (attrs := self._usual_attributes(names)) is None:
            results = emit(pir_op or names.pir.name, *operands, **self._attributes(names, overrides))
        else:
            results = apply(op_def(names.pir.name), operands, attrs)
        for position, slot in names.result_slots:
            if position < len(results):
                self.bind(slot, results[position])
        return results

    def _attributes(self, names: NameMap, overrides: dict[str, Any]) -> dict[str, Any]:
        attrs = {name: self.attr(source) for name, source in names.attrs.items() if name not in overrides}
        return attrs | names.fixed | overrides

    def _usual_attributes(self, names: NameMap) -> dict[str, Any] | None:
        """Worked out once for all ops that share theirs. None if some name variables."""
        memo, key = memo_of(self.desc.attrs), ("in PIR", self.type)
        if key in memo:
            self.consulted.update(names.attrs.values())
        elif VarRef not in map(type, self.desc.attrs.values()):
            memo[key] = names.pir.complete(self._attributes(names, {}))
        return memo.get(key)

    def _name_map(self) -> NameMap:
        if (names := find_name_map(self.type)) is None:
            raise Unsupported(f"op '{self.type}' has no translation")
        return names
