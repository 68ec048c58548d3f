"""One legacy op on its way to PIR: what a forward handler works with."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.core.meanings import schema_in, without_scalars
from pirtool.ops.core.op_desc import EMPTY, OpDesc, VarRef
from pirtool.ops.core.terms import Term, emit, simplest
from pirtool.translator.legacy.program import Block
from pirtool.translator.op_translator.name_maps import NameMap, find_name_map
from pirtool.translator.op_translator.pir_writer import PirWriter


class LegacyOp:
    def __init__(self, translator: PirWriter, block: Block, desc: OpDesc) -> None:
        self.translator = translator
        self.block = block
        self.desc = desc
        self.type = desc.type
        self.schema = schema_in(desc.type, desc.release)
        self.consulted: set[str] = set()
        """The attributes and input slots that were looked at. A test holds that none is passed over."""
        self.bound: dict[str, Term] = {}

    def inputs(self, slot: str) -> list[Term]:
        self.consulted.add(slot)
        return [self.translator.read(name) for name in self.desc.inputs.get(slot, ()) if name != EMPTY]

    def optional(self, slot: str) -> Term | None:
        return next(iter(self.inputs(slot)), None)

    def input(self, slot: str) -> Term:
        if (value := self.optional(slot)) is None:
            raise Invalid(f"input slot '{slot}' is missing")
        return value

    def attr(self, name: str) -> Any:
        """An attribute's value. One that names variables must turn out to be a constant."""
        value = self.first_given(name)
        if not isinstance(self.desc.attrs[name], VarRef):
            return value
        value = simplest(value, "ints" if self.schema.attrs[name].kind.endswith("s") else "f32")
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
            if found := self.inputs(source):
                return found if self.schema.inputs[source].is_list else found[0]
        return None

    def operand(self, name: str) -> Any:
        """What the name map gives for one PIR operand."""
        return self.first_given(*self._name_map().operands[name])

    def outputs(self, slot: str) -> list[str]:
        return self.desc.outputs.get(slot, [])

    def bind(self, slot: str, result: Term | Sequence[Term | None] | None) -> None:
        """Say what an output slot holds. A slot left unbound is refused if anything reads it."""
        names = self.outputs(slot)
        result = without_scalars(result, self.desc) if names else result
        values = [result] if result is None or isinstance(result, Term) else result
        if names and len(names) != len(values):
            raise Invalid(f"output slot '{slot}' names {len(names)} variables for {len(values)} results")
        self.bound.update((n, v) for n, v in zip(names, values, strict=False) if v is not None and n != EMPTY)

    def by_table(self, pir_op: str | None = None, /, **overrides: Any) -> list[Any]:
        """Translate as yaml/ says, bind the outputs, and return the results.

        Overrides go by PIR operand or attribute name. `pir_op` swaps in an op with the same names.
        """
        names = self._name_map()
        operands = [
            overrides.pop(name) if name in overrides else self.operand(name) for name in names.operands
        ]
        attrs = {name: self.attr(source) for name, source in names.attrs.items() if name not in overrides}
        results = emit(pir_op or names.pir.name, *operands, **(attrs | names.fixed | overrides))
        for port, result in zip(names.pir.results, results, strict=False):
            if port.name in names.results:
                self.bind(names.results[port.name], result)
        return results

    def _name_map(self) -> NameMap:
        if (names := find_name_map(self.type)) is None:
            raise Unsupported(f"op '{self.type}' has no translation")
        return names
