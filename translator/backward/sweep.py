"""One reverse sweep: appends to a program the ops that carry gradients from targets back to sources."""

from collections.abc import Collection, Sequence

from pirtool.ops.errors import RULE_ERRORS, located
from pirtool.ops.gradients import Application, Cotangents, pull_back
from pirtool.ops.registry import op_def, stop
from pirtool.ops.terms import Term, leaves
from pirtool.ops.types import TensorType
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Operation, PirProgram, Value

_PACKING = ("builtin.combine", "builtin.split", "builtin.slice")


class Sweep:
    """The program must be pure, with each vector result read through one `builtin.split`."""

    def __init__(self, program: PirProgram, builder: Builder, sources: Collection[Value]) -> None:
        self.program = program
        self.builder = builder
        self.active: set[Term] = set(sources)
        """The values that vary with a source."""

    def run(self, ops: Sequence[Operation], cotangents: Cotangents) -> None:
        self.mark_active(ops)
        self.pull_back(ops, cotangents)

    def mark_active(self, ops: Sequence[Operation]) -> None:
        for op in ops:
            if op_def(op.name).gradient is not stop and not self.active.isdisjoint(op.reads()):
                self.active.update(r for r in op.results if _can_vary(r))

    def pull_back(self, ops: Sequence[Operation], cotangents: Cotangents) -> None:
        for op in reversed(ops):
            if op.name not in _PACKING and not self.active.isdisjoint(op.reads()):
                self.builder.origin = op.origin
                try:
                    self.pull_back_op(op, cotangents)
                except RULE_ERRORS as error:
                    raise located(
                        error, f"{self.program.source}: gradient of {self.program.place(op)}"
                    ) from None

    def pull_back_op(self, op: Operation, cotangents: Cotangents) -> None:
        results = list(map(self.members, op.results))
        if not any(term in self.active and cotangents.get(term) for term in leaves(results)):
            return
        step = Application(op_def(op.name), list(map(self.members, op.operands)), op.attrs, results)
        for term, gradient in pull_back(step, cotangents, self.active.__contains__):
            cotangents.add(term, gradient)

    def members(self, value: Value | None) -> object:
        """A value as rules see it. A vector is the very values that the program reads from it."""
        for user, _ in value.uses if value is not None and not value.made_by("builtin.combine") else ():
            if user.name == "builtin.split":
                return [result if result.type else None for result in user.results]
        return self.builder.unpack(value)


def _can_vary(value: Value) -> bool:
    return value.is_float or (value.type is not None and not isinstance(value.type, TensorType))
