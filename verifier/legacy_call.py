"""One legacy op being run: what a legacy kernel works with.

A kernel reads the op's own slots and attributes, and computes with `pd`. It never sees the
translator's name maps or handlers, or a wrong translation would agree with itself.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from pirtool.ops.eager import int_list, one_number, unwrap
from pirtool.ops.errors import Invalid
from pirtool.ops.registry import RuleTable
from pirtool.ops.schemas import schema_of
from pirtool.ops.terms import Term
from pirtool.translator.legacy.program import EMPTY, OpDesc, VarRef

if TYPE_CHECKING:
    from pirtool.verifier.legacy_executor import LegacyExecutor

Outputs: TypeAlias = Mapping[str, Term | Sequence[Term | None] | None]

legacy_kernel = RuleTable("pirtool.verifier.legacy_kernels")
"""kernel(op: Call) -> the contents of the op's first output slot, or `Outputs`."""


class Call:
    def __init__(self, executor: "LegacyExecutor", desc: OpDesc, values: Mapping[str, Term]) -> None:
        self.executor = executor
        self.desc = desc
        self.type = desc.type
        self.schema = schema_of(desc.type)
        self.values = values

    def inputs(self, slot: str) -> list[Term]:
        return [self.value(name) for name in self.desc.inputs.get(slot, ()) if name != EMPTY]

    def optional(self, slot: str) -> Term | None:
        return next(iter(self.inputs(slot)), None)

    def input(self, slot: str) -> Term:
        if (value := self.optional(slot)) is None:
            raise Invalid(f"input slot '{slot}' is missing")
        return value

    def outputs(self, slot: str) -> list[str]:
        return self.desc.outputs.get(slot, [])

    def attr(self, name: str) -> Any:
        """An attribute as plain numbers, also where it names variables."""
        value = self.desc.attrs[name]
        if not isinstance(value, VarRef):
            return value
        data = [unwrap(self.value(variable)) for variable in value.names]
        if self.schema.attrs[name].kind.endswith("s"):
            return int_list(data if value.is_list else data[0])
        return one_number(data[0], name)

    def ints(self, *sources: str) -> list[int]:
        """An integer list from the first of these slots that is filled, or else the attribute."""
        for source in sources:
            if source not in self.schema.inputs:
                return list(self.attr(source))
            if data := unwrap(self.inputs(source)):
                return int_list(data if self.schema.inputs[source].is_list else data[0])
        return []

    def scalar(self, slot: str, attr: str) -> Any:
        """A number from the slot if it is filled, or else the attribute."""
        tensor = self.optional(slot)
        return self.attr(attr) if tensor is None else one_number(unwrap(tensor), slot)

    def value(self, name: str) -> Term:
        if name not in self.values:
            raise Invalid(f"variable '{name}' has no value: the op or branch that writes it gave none")
        return self.values[name]
