"""Runs a validated legacy program with NumPy, op desc by op desc."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pirtool.ops.autodiff.gradient_slots import scopes_name
from pirtool.ops.core.eager import EAGER, TensorArray, has_lod, unwrap, wrap
from pirtool.ops.core.errors import RULE_ERRORS, Invalid, Unsupported, located
from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.legacy_lod import COUNTS, counted_slots, handed_on, with_counts
from pirtool.ops.core.op_desc import EMPTY, OpDesc, Variable
from pirtool.ops.core.ragged import fed
from pirtool.ops.core.runtime import Runtime, running
from pirtool.ops.core.terms import emitting
from pirtool.ops.core.types import Array
from pirtool.translator.legacy.gradient_blocks import copied_inputs, gradient_reads
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.legacy.scopes import empty_arrays, local_names
from pirtool.translator.names import distinct
from pirtool.translator.weights import Weights, weight_array
from pirtool.verifier.executors.faults import KERNEL_FAULTS, as_rule_error
from pirtool.verifier.executors.observer import Observer


@dataclass(frozen=True)
class _Scopes:
    """What a branch or a loop leaves for its gradient op: the variables of each pass over its block."""

    passes: list[dict[str, Any]]


class LegacyExecutor:
    def __init__(self, program: LegacyProgram, weights: Weights, observer: Observer | None = None) -> None:
        self.program = program
        self.weights = dict(weights)
        """The parameters. A run that updates one puts the new value here."""
        self.observer = observer
        self.scope: dict[str, Any] = {}
        self._block = program.blocks[0]
        self._frees = self._last_uses()
        self._gradient_reads = gradient_reads(program)

    def run(self, feeds: Mapping[str, Array], runtime: Runtime) -> dict[str, Any]:
        self.scope = {name: data for name, data in fed(feeds).items() if name in self.program.feeds}
        main = self._block = self.program.blocks[0]
        self._make_arrays(main)
        try:
            with running(runtime), emitting(EAGER):
                for op, frees in zip(main.ops, self._frees, strict=True):
                    self.run_op(main, op)
                    for name in frees:
                        self.scope.pop(name, None)
            return dict(
                zip(distinct(self.program.fetches), map(self._fetch, self.program.fetches), strict=True)
            )
        finally:
            self.scope = {}

    def run_block(self, block: Block) -> None:
        for op in block.ops:
            self.run_op(block, op)

    def run_body(self, op: OpDesc, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """One pass over a control-flow op's block. Returns what the block's own variables came to hold.

        Those in `given` are its own too, and start with these values.
        """
        outer, body = self._block, self.program.blocks[op.attrs["sub_block"]]
        if self.observer:
            self.observer.entered(op, 0)
        own = [*local_names(body), *(given or ())]
        hidden = {name: self.scope.pop(name) for name in own if name in self.scope}
        self._block = body
        self._make_arrays(body)
        self.scope.update(given or {})
        self.run_block(body)
        self._block = outer
        left = {name: self.scope.pop(name) for name in own if name in self.scope}
        self.scope.update(hidden)
        return left

    def start_scopes(self, op: OpDesc) -> None:
        if (name := scopes_name(op)) in self._gradient_reads:
            self.scope[name] = _Scopes([])

    def keep_scope(self, op: OpDesc, variables: Mapping[str, Any]) -> None:
        """Keep those variables of one pass that a gradient op will read, if there is such an op."""
        if (read := self._gradient_reads.get(name := scopes_name(op))) is not None:
            self.scope[name].passes.append({n: data for n, data in variables.items() if n in read})

    def kept_scopes(self, name: str) -> list[dict[str, Any]]:
        return scopes.passes if isinstance(scopes := self.scope.get(name), _Scopes) else []

    def copied_inputs(self, loop: OpDesc) -> list[str]:
        return copied_inputs(self.program, loop)

    def declaration(self, name: str) -> Variable | None:
        """What a name refers to in the block that is running."""
        return self.program.find_var(self._block, name)

    def run_op(self, block: Block, op: OpDesc) -> None:
        inputs = {name: data for name in op.reads() if (data := self.read(name)) is not None}
        if self.observer:
            self.observer.before(op, inputs)
        try:
            results = self._compute_with_lod(op, inputs)
        except (*RULE_ERRORS, *KERNEL_FAULTS) as error:
            raise located(as_rule_error(error), f"{self.program.source}: {block.place(op)}") from None
        if self.observer:
            if op.sub_block is not None:  # its body wrote the outputs
                results = {n: data for n in op.writes() if (data := self.read(n)) is not None} | results
            self.observer.after(op, results)
        for name, data in results.items():
            self.write(name, data)

    def read(self, name: str) -> Any:
        """A variable's data, or None. A weight is in memory only while an op works on it."""
        if name in self.scope:
            return None if isinstance(data := self.scope[name], _Scopes) else data
        return weight_array(self.weights[name]) if name in self.weights else None

    def write(self, name: str, data: Any) -> None:
        is_parameter = name in self.weights and name not in self.program.feeds
        (self.weights if is_parameter else self.scope)[name] = data

    def _make_arrays(self, block: Block) -> None:
        self.scope.update((n, TensorArray(dtype)) for n, dtype in empty_arrays(self.program, block).items())

    def _compute_with_lod(self, op: OpDesc, inputs: dict[str, Any]) -> dict[str, Any]:
        if not has_lod(inputs.values()) and not counted_slots(op, "outputs"):
            return self._compute(op, inputs)
        read = {name: wrap(data) for name, data in inputs.items()}.get
        counting, counts = with_counts(op, read)
        results = self._compute(counting, inputs | {name: unwrap(term) for name, term in counts.items()})
        terms = {name: wrap(data) for name, data in results.items()}
        results |= {name: unwrap(term) for name, term in handed_on(counting, read, terms).items()}
        return {name: data for name, data in results.items() if not name.endswith(COUNTS)}

    def _compute(self, op: OpDesc, inputs: dict[str, Any]) -> dict[str, Any]:
        kernel = legacy_kernel.find(op.type)
        if kernel is None:
            raise Unsupported(f"op '{op.type}' has no legacy kernel")
        call = Call(self, op, {name: wrap(data) for name, data in inputs.items()})
        returned = kernel(call)
        slots = (
            dict(returned) if isinstance(returned, Mapping) else {next(iter(call.schema.outputs)): returned}
        )
        if call.outputs("XShape") and "XShape" not in slots:
            x = call.input("X")
            slots["XShape"] = wrap(np.empty((0, *x.sizes), x.dtype))
        results: dict[str, Any] = {}
        for slot, terms in slots.items():
            names, data = call.outputs(slot), unwrap(terms if isinstance(terms, list | tuple) else [terms])
            if names and len(names) != len(data):
                raise Invalid(f"output slot '{slot}' names {len(names)} variables for {len(data)} results")
            results.update((n, d) for n, d in zip(names, data, strict=False) if d is not None and n != EMPTY)
        return results

    def _fetch(self, name: str) -> Any:
        if (data := self.read(name)) is None:
            reason = "it has no value: the op or branch that writes it gave none"
            raise located(Unsupported(reason), f"{self.program.source}: fetch '{name}'")
        return data

    def _last_uses(self) -> list[list[str]]:
        """For each op of the main block, the variables that nothing needs after it."""
        seen = set(self.program.fetches)
        frees = []
        for op in reversed(self.program.blocks[0].ops):
            frees.append([name for name in set(self._touched(op)) if name not in seen])
            seen.update(frees[-1])
        return frees[::-1]

    def _touched(self, op: OpDesc) -> Iterator[str]:
        yield from op.reads()
        yield from op.writes()
        if op.sub_block is not None:
            for inner in self.program.blocks[op.sub_block].ops:
                yield from self._touched(inner)
