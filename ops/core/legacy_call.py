"""One legacy op being run: what a legacy kernel works with.

A kernel reads the op's own slots and attributes, and computes with `pd`. It never sees the
translator's name maps or handlers, or a wrong translation would agree with itself.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from pirtool.ops.core.eager import int_list, one_number, unwrap
from pirtool.ops.core.errors import Invalid
from pirtool.ops.core.meanings import LegacyRules, schema_in
from pirtool.ops.core.op_desc import EMPTY, OpDesc, Variable, VarRef
from pirtool.ops.core.terms import Term, pd

Outputs: TypeAlias = Mapping[str, Term | Sequence[Term | None] | None]

legacy_kernel = LegacyRules("pirtool.ops.legacy", "pirtool.ops.releases")
"""kernel(op: Call) -> the contents of the op's first output slot, or `Outputs`."""


class Executor(Protocol):
    """What the kernels of branches, loops and tensor arrays need from whoever runs the program."""

    def read(self, name: str) -> Any:
        """What a variable holds now, or None."""

    def declaration(self, name: str) -> Variable | None:
        """What a name refers to in the block that is running."""

    def run_body(self, op: OpDesc, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """One pass over a control-flow op's block. Returns what the block's own variables came to hold."""

    def copied_inputs(self, loop: OpDesc) -> list[str]:
        """The outer variables that a loop keeps for its gradient, as they were when an iteration began."""

    def start_scopes(self, op: OpDesc) -> None:
        """Forget the passes that an earlier run of a branch or a loop kept."""

    def keep_scope(self, op: OpDesc, variables: Mapping[str, Any]) -> None:
        """Keep the variables of one pass, if a gradient op will read them."""

    def kept_scopes(self, name: str) -> list[dict[str, Any]]:
        """The passes kept under a scopes variable, the first one first."""


class Call:
    def __init__(self, executor: Executor, desc: OpDesc, values: Mapping[str, Term]) -> None:
        self.executor = executor
        self.desc = desc
        self.type = desc.type
        self.schema = schema_in(desc.type, desc.release)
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
        terms = list(map(self.value, value.names))
        if self.schema.attrs[name].kind.endswith("s"):
            return self.integers(terms if value.is_list else terms[0])
        return self.number(terms[0], name)

    def ints(self, *sources: str) -> list[int]:
        """An integer list from the first of these slots that is filled, or else the attribute."""
        for source in sources:
            if source not in self.schema.inputs:
                return list(self.attr(source))
            if terms := self.inputs(source):
                return self.integers(terms if self.schema.inputs[source].is_list else terms[0])
        return []

    def scalar(self, slot: str, attr: str) -> Any:
        """A number from the slot if it is filled, or else the attribute."""
        tensor = self.optional(slot)
        return self.attr(attr) if tensor is None else self.number(tensor, slot)

    def integers(self, terms: Term | list[Term]) -> list[int]:
        """Those in a tensor, or in a list of one-element tensors. The prover answers with symbols."""
        return int_list(unwrap(terms))

    def int32_vector(self, numbers: list[int]) -> Term:
        """The way back from `integers`."""
        return pd.assign_value(shape=[len(numbers)], dtype="int32", values=numbers)

    def number(self, term: Term, name: str) -> Any:
        return one_number(unwrap(term), name)

    def value(self, name: str) -> Term:
        if name not in self.values:
            raise Invalid(f"variable '{name}' has no value: the op or branch that writes it gave none")
        return self.values[name]
