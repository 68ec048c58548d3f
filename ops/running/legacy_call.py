"""One legacy op being run: what a legacy kernel works with.

A kernel reads the op's own slots and attributes, and computes with `pd`. It never sees the
translator's name maps or handlers, or a wrong translation would agree with itself.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.core.lazy import np
from pirtool.ops.definitions.meanings import schema_in
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc, Variable, VarRef
from pirtool.ops.definitions.schemas import Schema
from pirtool.ops.notation.legacy_rules import LegacyRules
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running.eager import int_list, one_number, unwrap, wrap

Slot: TypeAlias = Term | Sequence[Term | None] | None
Outputs: TypeAlias = Mapping[str, Slot]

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
    is_symbolic = False
    """Whether the prover runs the kernel, on symbols in place of numbers."""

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

    def shape_record(self) -> Term | None:
        """Return what the output `XShape` holds: no elements, and the shape of X behind a 0."""
        x = self.input("X")
        record: Term = wrap(np.empty((0, *x.sizes), x.dtype))
        return record

    def results(self) -> dict[str, Term]:
        """Run the op's kernel, and return what each variable that it writes comes to hold."""
        if (kernel := legacy_kernel.find(self.type)) is None:
            raise Unsupported(f"op '{self.type}' has no legacy kernel")
        slots = by_slot(self.schema, kernel(self))
        if self.outputs("XShape") and "XShape" not in slots:
            slots["XShape"] = self.shape_record()
        results: dict[str, Term] = {}
        for slot, terms in slots.items():
            results |= by_variable(self.desc, slot, terms)
        return results


def by_slot(schema: Schema, returned: Outputs | Slot) -> dict[str, Slot]:
    """Return what a rule gave by output slot. A rule that gives no mapping gives the first slot."""
    return dict(returned) if isinstance(returned, Mapping) else {next(iter(schema.outputs)): returned}


def by_variable(op: OpDesc, slot: str, terms: Slot) -> dict[str, Term]:
    """Pair the variables that an output slot names with its terms."""
    names, listed = op.outputs.get(slot, ()), terms if isinstance(terms, Sequence) else [terms]
    if names and len(names) != len(listed):
        raise Invalid(f"output slot '{slot}' names {len(names)} variables for {len(listed)} results")
    return {
        name: term for name, term in zip(names, listed, strict=False) if term is not None and name != EMPTY
    }
