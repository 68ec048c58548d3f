"""Traces a legacy program through its legacy kernels. The translator has no part in it."""

from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np

from pirtool.ops.autodiff.gradient_slots import GRAD, is_summand, scopes_name, wanted_gradients
from pirtool.ops.core.types import ArrayType, TensorType
from pirtool.ops.definitions.meanings import schema_in
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc, Variable, VarRef
from pirtool.ops.lod.legacy_lod import applied_with_lod
from pirtool.ops.notation.algebra import zeros_like
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running.legacy_call import Call, Executor
from pirtool.ops.symbols.symbolic import Integer, Untraceable
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.legacy.scopes import empty_arrays, gradient_reads, local_names
from pirtool.translator.names import distinct
from pirtool.verifier.proof.graph import Node, Unprovable
from pirtool.verifier.proof.lod_tracer import LodTracer
from pirtool.verifier.proof.scope import Scope


class _TracedCall(Call):
    """Where a kernel asks for the numbers in a tensor it gets symbols."""

    is_symbolic = True

    def __init__(self, trace: "LegacyTrace", desc: OpDesc, values: Mapping[str, Term]) -> None:
        super().__init__(cast(Executor, trace), desc, values)
        self._graph, self._used = trace.graph, trace.used

    def shape_record(self) -> Term | None:
        if self._used.isdisjoint(self.outputs("XShape")):
            return None
        x = self.input("X")
        zero, shape = self._graph.constant(np.zeros((), x.dtype)), (0, *x.shape)
        return self._graph.one("fill", [zero, list(shape)], {}, x.tensor_type.with_shape(shape))

    def integers(self, terms: Term | list[Term]) -> Any:
        numbers = (
            terms.tensor_type.known if isinstance(terms, Term) else [self.number(term, "") for term in terms]
        )
        if numbers is None:
            raise Untraceable
        return [int(number) if isinstance(number, float | bool) else number for number in numbers]

    def int32_vector(self, numbers: Any) -> Term:
        return self._graph.integers(TensorType("int32", (len(numbers),), tuple(numbers)))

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
        self._gradient_reads = gradient_reads(program)
        self._kept: dict[str, list[str]] = {}
        """For each scopes variable, the names that its block owns."""
        self.graph = scope.tracer.graph
        self.used = program.used_names()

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
        flow = {
            "conditional_block": self._branch,
            "conditional_block_grad": self._branch_gradient,
            "select_input": self._select,
            "select_output": self._hand_out,
            "while": self._loop,
        }
        for op in block.ops:
            flow.get(op.type, self._compute)(op)
            self._note(op, [(name, self.read(name)) for name in op.writes() if name in self.used])
        self._block = outer

    def _body(self, op: OpDesc) -> None:
        body, scopes = self._program.blocks[op.attrs["sub_block"]], scopes_name(op)
        with self._scope.own(own := local_names(body)):
            self._trace(body)
            for name in own if scopes in self._gradient_reads else ():
                self._scope.write((scopes, name), self._scope.read(name))
        self._kept[scopes] = own

    def _condition(self, op: OpDesc) -> Integer:
        if not op.attrs["is_scalar_condition"] or len(op.inputs.get("Cond", ())) != 1:
            raise Unprovable("a branch runs unless a tensor is empty")
        return self._scope.condition(self._scope.read(op.inputs["Cond"][0]))

    def _branch(self, op: OpDesc) -> None:
        self._scope.branch(self._condition(op), lambda: self._body(op), lambda: None)

    def _branch_gradient(self, op: OpDesc) -> None:
        """Trace the gradient block among the variables that the forward block left."""
        scope, scopes, body = self._scope, scopes_name(op), self._program.blocks[op.attrs["sub_block"]]
        if scope.tracer.loop_depth or scopes not in self._kept:
            raise Unprovable("the prover does not follow the gradient of a branch in a loop")

        def give(left: Mapping[str, Node | None]) -> None:
            for output, name in wanted_gradients(op).items():
                scope.write(output, left.get(name + GRAD) or self._zeros(name))

        def taken() -> None:
            with scope.own(own := [*local_names(body), *self._kept[scopes]]):
                for name in self._kept[scopes]:
                    scope.write(name, scope.read((scopes, name)))
                self._trace(body)
                left = {name: self.read(name) for name in own}
            give(left)

        scope.branch(self._condition(op), taken, lambda: give({}))

    def _zeros(self, like: str) -> Node:
        if not isinstance((node := self._scope.read(like)).type, TensorType):
            raise Unprovable(f"'{like}' gets a gradient of zeros, and its type is not certain")
        zeros: Node = self._scope.tracer.as_node(zeros_like(node))
        return zeros

    def _hand_out(self, op: OpDesc) -> None:
        names, (source, *_) = op.outputs["Out"], op.inputs["X"]

        def give(position: int) -> None:
            if is_summand(names[1 - position]):
                self._scope.write(names[1 - position], self._zeros(source))
            self._scope.write(names[position], self._scope.read(source))

        if len(names) != 2 or not self._scope.select(self._scope.read(op.inputs["Mask"][0]), give):
            raise Unprovable("the prover does not follow a select_output with a mask other than 0 or 1")

    def _loop(self, op: OpDesc) -> None:
        self._scope.loop(op.inputs["Condition"][0], lambda: self._body(op))

    def _select(self, op: OpDesc) -> None:
        def take(position: int) -> None:
            for name in op.writes():
                self._scope.write(name, self._scope.read(op.inputs["X"][position]))

        if len(op.inputs["X"]) != 2 or not self._scope.select(self._scope.read(op.inputs["Mask"][0]), take):
            self._opaque(op)

    def _compute(self, op: OpDesc) -> None:
        if op.sub_block is not None:
            raise Unprovable(f"the prover does not follow {op.type}")
        follows_lod = isinstance(self._scope.tracer, LodTracer)
        try:
            written = self._scope.tracer.agreed(
                lambda: (
                    applied_with_lod(op, self.read, self._through_kernel)
                    if follows_lod
                    else self._through_kernel(op, {})
                )
            )
        except Untraceable:
            if follows_lod:
                raise Unprovable(f"the prover does not follow sequences (LoD) through {op.type}") from None
            self._opaque(op)
        else:
            for name, node in written.items():
                self._scope.write(name, node)

    def _through_kernel(self, op: OpDesc, made_up: Mapping[str, Term]) -> dict[str, Term]:
        values = {name: made_up.get(name) or self._scope.read(name) for name in op.reads()}
        is_gradient = schema_in(op.type, op.release).layout is not None
        if is_gradient:  # it is handed scratch space that no kernel fills
            values = {name: node for name, node in values.items() if node is not self._scope.unset}
        if any(node.type is None for node in values.values()):
            raise Untraceable
        if op.type.endswith("_grad") and any(isinstance(node.type, ArrayType) for node in values.values()):
            raise Unprovable("it has the gradient of a tensor array")
        if is_gradient:
            values = {name: self._scope.tracer.verbatim.held(node) for name, node in values.items()}
        results = _TracedCall(self, op, values).results()
        return {name: self._scope.tracer.as_node(term) for name, term in results.items()}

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
