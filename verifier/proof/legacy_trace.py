"""Traces a legacy program through its legacy kernels. The translator has no part in it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.legacy_lod import COUNTS, handed_on, with_counts
from pirtool.ops.core.meanings import schema_in
from pirtool.ops.core.op_desc import EMPTY, OpDesc, Variable, VarRef
from pirtool.ops.core.symbolic import Untraceable
from pirtool.ops.core.terms import Term, current_emitter, pd
from pirtool.ops.core.types import ArrayType, TensorType
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.legacy.scopes import empty_arrays, local_names
from pirtool.translator.names import distinct
from pirtool.verifier.proof.graph import Node, Unprovable
from pirtool.verifier.proof.lod_tracer import LodTracer
from pirtool.verifier.proof.scope import Scope


class _TracedCall(Call):
    """Where a kernel asks for the numbers in a tensor it gets symbols."""

    def integers(self, terms: Term | list[Term]) -> Any:
        numbers = (
            terms.tensor_type.known if isinstance(terms, Term) else [self.number(term, "") for term in terms]
        )
        if numbers is None:
            raise Untraceable
        return [int(number) if isinstance(number, float | bool) else number for number in numbers]

    def int32_vector(self, numbers: Any) -> Term:
        tracer: Any = current_emitter()
        node: Node = tracer.graph.integers(TensorType("int32", (len(numbers),), tuple(numbers)))
        return node

    def number(self, term: Term, name: str) -> Any:
        known = term.tensor_type.known
        if known is None or len(known) != 1:
            raise Untraceable
        return known[0]


class LegacyTrace:
    def __init__(
        self,
        program: LegacyProgram,
        scope: Scope,
        given: Mapping[str, Node],
        note: Callable[[Any, list[tuple[str | None, Any]]], None],
    ) -> None:
        """`given` holds the inputs and parameters. `note` is told what each op gives, with the names."""
        self._program = program
        self._scope = scope
        self._given = given
        self._note = note
        self._block = program.blocks[0]
        self._used = {*program.fetches, *(name for _, op in program.all_ops() for name in op.reads())}

    def run(self) -> dict[str, Node]:
        """The outputs. The scope is left with each parameter's last value, under its name."""
        for name, node in self._given.items():
            self._scope.write(name, node)
        self._trace(self._block)
        fetches = self._program.fetches
        return dict(zip(distinct(fetches), map(self._scope.read, fetches), strict=True))

    # These two are all that a kernel being traced can ask of its executor.

    def read(self, name: str) -> Node | None:
        return None if (node := self._scope.read(name)) is self._scope.unset else node

    def declaration(self, name: str) -> Variable | None:
        return self._program.find_var(self._block, name)

    def _trace(self, block: Block) -> None:
        outer, self._block = self._block, block
        for name in empty_arrays(self._program, block):
            self._scope.write(name, self._scope.tracer.as_node(pd.create_array()))
        flow = {"conditional_block": self._branch, "while": self._loop, "select_input": self._select}
        for op in block.ops:
            flow.get(op.type, self._compute)(op)
            self._note(op, [(name, self.read(name)) for name in op.writes() if name in self._used])
        self._block = outer

    def _body(self, op: OpDesc) -> None:
        body = self._program.blocks[op.attrs["sub_block"]]
        with self._scope.own(local_names(body)):
            self._trace(body)

    def _branch(self, op: OpDesc) -> None:
        if not op.attrs["is_scalar_condition"] or len(op.inputs.get("Cond", ())) != 1:
            raise Unprovable("a branch runs unless a tensor is empty")
        condition = self._scope.condition(self._scope.read(op.inputs["Cond"][0]))
        self._scope.branch(condition, lambda: self._body(op), lambda: None)

    def _loop(self, op: OpDesc) -> None:
        self._scope.loop(op.inputs["Condition"][0], lambda: self._body(op))

    def _select(self, op: OpDesc) -> None:
        def take(position: int) -> None:
            for name in op.writes():
                self._scope.write(name, self._scope.read(op.inputs["X"][position]))

        if len(op.inputs["X"]) != 2 or not self._scope.select(self._scope.read(op.inputs["Mask"][0]), take):
            self._opaque(op)

    def _compute(self, op: OpDesc) -> None:
        if op.sub_block is not None or op.type == "select_output":
            raise Unprovable(f"the prover does not follow {op.type}")
        follows_lod = isinstance(self._scope.tracer, LodTracer)
        try:
            written = self._scope.tracer.agreed(
                lambda: self._with_lod(op) if follows_lod else self._through_kernel(op, {})
            )
        except Untraceable:
            if follows_lod:
                raise Unprovable(f"the prover does not follow sequences (LoD) through {op.type}") from None
            self._opaque(op)
        else:
            for name, node in written.items():
                self._scope.write(name, node)

    def _with_lod(self, op: OpDesc) -> dict[str, Any]:
        counting, counts = with_counts(op, self.read)
        results = self._through_kernel(counting, counts)
        written = {**results, **handed_on(counting, self.read, results)}
        return {name: node for name, node in written.items() if not name.endswith(COUNTS)}

    def _through_kernel(self, op: OpDesc, made_up: Mapping[str, Any]) -> dict[str, Node]:
        values = {name: made_up.get(name) or self._scope.read(name) for name in op.reads()}
        kernel = legacy_kernel.find(op.type)
        if kernel is None or any(node.type is None for node in values.values()):
            raise Untraceable
        if op.type.endswith("_grad") and any(isinstance(node.type, ArrayType) for node in values.values()):
            raise Unprovable("it has the gradient of a tensor array")
        executor: Any = self
        call = _TracedCall(executor, op, values)
        returned = kernel(call)
        slots = (
            dict(returned) if isinstance(returned, Mapping) else {next(iter(call.schema.outputs)): returned}
        )
        if "XShape" not in slots and not self._used.isdisjoint(call.outputs("XShape")):
            slots["XShape"] = self._shape_record(values[op.inputs["X"][0]])
        written: dict[str, Node] = {}
        for slot, terms in slots.items():
            names = call.outputs(slot)
            nodes = self._scope.tracer.as_node(terms if isinstance(terms, list | tuple) else [terms])
            if names and len(names) != len(nodes):
                raise Untraceable
            written |= {n: node for n, node in zip(names, nodes, strict=False) if node and n != EMPTY}
        return written

    def _shape_record(self, x: Node) -> Node:
        graph, shape = self._scope.tracer.graph, (0, *x.shape)
        zero = graph.constant(np.zeros((), x.dtype))
        return graph.one("fill", [zero, list(shape)], {}, x.tensor_type.with_shape(shape))

    def _opaque(self, op: OpDesc) -> None:
        """An op that cannot be traced is an unknown function of all that it gets, and may draw numbers."""
        tracer, schema = self._scope.tracer, schema_in(op.type, op.release)
        outputs = [name for slot in sorted(op.outputs) for name in op.outputs[slot]]
        reads = [name for slot in sorted(op.inputs) for name in op.inputs[slot]]
        settings = {name: op.attrs.get(name) for name in sorted(schema.attrs) if name not in schema.ignored}
        reads += [name for value in settings.values() if isinstance(value, VarRef) for name in value.names]
        reads += [name for name in outputs if self.read(name)]  # it may read these, or leave them as they are
        attrs = {
            "type": op.type,
            "release": op.release,
            "settings": {
                n: ("variables", len(v.names)) if isinstance(v, VarRef) else v for n, v in settings.items()
            },
            "slots": [
                {slot: [n == EMPTY for n in names] for slot, names in s.items() if names}
                for s in (op.inputs, op.outputs)
            ],
            "kinds": [(variable := self.declaration(name)) and variable.kind for name in [*reads, *outputs]],
            "were set": [self.read(name) is not None for name in outputs],
        }
        operands = [*map(self._scope.read, reads), tracer.draws]
        detail = self._program, self._block, op, reads, outputs
        *results, tracer.draws = tracer.graph.add(
            "legacy", operands, attrs, [None] * (len(outputs) + 1), detail
        )
        tracer.refusals.append(frozenset([tracer.draws]))
        for name, node in zip(outputs, results, strict=True):
            if name != EMPTY:
                self._scope.write(name, node)
