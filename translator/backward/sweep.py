"""One reverse sweep: appends to a program the ops that carry gradients from targets back to sources.

Forward bodies change too: they push what their backward bodies need, and loops count their iterations.
"""

from collections.abc import Collection, Sequence
from contextlib import nullcontext

from pirtool.ops.autodiff.gradients import Application, Cotangents, pull_back
from pirtool.ops.core.errors import RULE_ERRORS, located
from pirtool.ops.core.types import ArrayType, VectorType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.terms import leaves, pd
from pirtool.translator.backward import inlining
from pirtool.translator.backward.activity import active_nodes, walk
from pirtool.translator.backward.arrays import new_adjoint, pull_back_array_op
from pirtool.translator.backward.bodies import pull_back_if, pull_back_while
from pirtool.translator.backward.stacks import Stacks, inserting
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.dataflow import Node

_PACKING = ("builtin.combine", "builtin.split", "builtin.slice")


class Sweep:
    """The program must be pure, with each vector result read through one `builtin.split`."""

    def __init__(
        self, program: PirProgram, builder: Builder, sources: Collection[Value], named_ops: bool = False
    ) -> None:
        self.program = program
        self.builder = builder
        self.stacks = Stacks(builder)
        self.active: set[Node] = set()
        """What varies with a source and affects a target."""
        self._sources = sources
        self._named_ops = named_ops

    def run(self, ops: Sequence[Operation], cotangents: Cotangents) -> None:
        """`ops` are in the builder's block, and `cotangents` starts with the targets'."""
        ops = self._inlined(ops, cotangents)
        self.add_adjoints([result for op in ops for result in op.results], cotangents)
        self.pull_back(self.builder.block, ops, cotangents)

    def add_adjoints(
        self, values: Sequence[Value], cotangents: Cotangents, body: Block | None = None
    ) -> None:
        """Give each active array an adjoint, as long as the array is at the end of its block."""
        for value in values:
            if isinstance(value.type, ArrayType) and value in self.active:
                with inserting(self.builder, body, -1) if body else nullcontext():
                    length = pd.array_length(value)
                cotangents.sums[value] = new_adjoint(value, length)

    def pull_back(self, block: Block, ops: Sequence[Operation], cotangents: Cotangents) -> None:
        for op in reversed(ops):
            if op in self.active and op.name not in _PACKING:
                self.builder.origin = op.origin
                try:
                    self._pull_back_op(block, op, cotangents)
                except RULE_ERRORS as error:
                    place = self.program.places().get(op, op.name)
                    raise located(error, f"{self.program.source}: gradient of {place}") from None

    def members(self, value: Value | None) -> object:
        """A value as rules see it. A vector is the very values that the program reads from it."""
        if value is not None and isinstance(value.type, VectorType) and not value.made_by("builtin.combine"):
            for user, _ in value.uses:
                if user.name == "builtin.split":
                    return [result if result.type else None for result in user.results]
        return self.builder.unpack(value)

    def _pull_back_op(self, block: Block, op: Operation, cotangents: Cotangents) -> None:
        definition = op_def(op.name)
        if op.name == "pd_op.if":
            pull_back_if(self, op, cotangents)
        elif op.name == "pd_op.while":
            pull_back_while(self, block, op, cotangents)
        elif definition.signature.state == "stack":
            self.stacks.pull_back(op, cotangents, self.active)
        elif definition.signature.state == "array":
            pull_back_array_op(op, cotangents, self.active.__contains__)
        elif any(map(cotangents.get, leaves(results := list(map(self.members, op.results))))):
            step = Application(definition, list(map(self.members, op.operands)), op.attrs, results)
            for term, gradient in pull_back(step, cotangents, self.active.__contains__, self._named_ops):
                cotangents.add(term, gradient)

    def _inlined(self, ops: Sequence[Operation], cotangents: Cotangents) -> Sequence[Operation]:
        """Find what is active, and put composites in place of the active ops that need it."""
        tried: set[Operation] = set()
        while True:
            self.active = active_nodes(ops, self._sources, cotangents.sums)
            replacements: dict[Operation, Sequence[Operation]] = {}
            for op in [op for op in walk(ops) if op in self.active and op not in tried]:
                tried.add(op)
                if op not in replacements and (expanded := inlining.expansion(op)):
                    new_values, splits = inlining.take_over(op, expanded)
                    replacements.update(
                        {op: [op] * inlining.is_still_read(op) + expanded.block.ops}
                        | dict.fromkeys(splits, ())
                    )
                    for old in filter(cotangents.get, new_values):
                        cotangents.add(new_values[old], cotangents.sums.pop(old))
            if not replacements:
                return ops
            self.builder.forget_ops()
            self.builder.block.ops = inlining.spliced(self.builder.block.ops, replacements)
            ops = [new for op in ops for new in replacements.get(op, [op])]
