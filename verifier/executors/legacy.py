"""Runs a validated legacy program with NumPy, op desc by op desc."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pirtool.ops.autodiff.gradient_slots import scopes_name
from pirtool.ops.core.errors import RULE_ERRORS, Unsupported, located
from pirtool.ops.core.types import Array
from pirtool.ops.definitions.op_desc import OpDesc, Variable
from pirtool.ops.lod.legacy_lod import applied_with_lod, counted_slots
from pirtool.ops.notation.terms import Term, emitting
from pirtool.ops.running.eager import EAGER, TensorArray, has_lod, unwrap, wrap
from pirtool.ops.running.legacy_call import Call
from pirtool.ops.running.ragged import fed
from pirtool.ops.running.replay import Recorder
from pirtool.ops.running.runtime import Runtime, running
from pirtool.translator.legacy.program import Block, LegacyProgram
from pirtool.translator.legacy.scopes import copied_inputs
from pirtool.translator.names import distinct
from pirtool.translator.weights import Weights, weight_array
from pirtool.verifier.executors.faults import KERNEL_FAULTS, as_rule_error
from pirtool.verifier.executors.observer import Observer
from pirtool.verifier.executors.plans import LegacyPlan, LegacyStep

_FAULTS = (*RULE_ERRORS, *KERNEL_FAULTS)


@dataclass(frozen=True, eq=False, repr=False)
class _Scopes:
    """What a branch or a loop leaves for its gradient op: the variables of each pass over its block."""

    passes: list[dict[str, Any]]


class LegacyExecutor:
    def __init__(
        self,
        program: LegacyProgram,
        weights: Weights,
        observer: Observer | None = None,
        plan: LegacyPlan | None = None,
    ) -> None:
        self.program = program
        self.weights = dict(weights)
        """The parameters. A run that updates one puts the new value here."""
        self.observer = observer
        self.scope: dict[str, Any] = {}
        self._block = program.blocks[0]
        self._plan = plan or LegacyPlan(program)
        self._recorder: Recorder | None = None

    def run(self, feeds: Mapping[str, Array], runtime: Runtime) -> dict[str, Any]:
        self.scope = {name: data for name, data in fed(feeds).items() if name in self.program.feeds}
        main = self._block = self.program.blocks[0]
        self._make_arrays(main)
        try:
            with running(runtime), emitting(EAGER):
                self._run_steps(main, self._plan.steps(main))
            return dict(
                zip(distinct(self.program.fetches), map(self._fetch, self.program.fetches), strict=True)
            )
        finally:
            self.scope = {}

    def run_body(self, op: OpDesc, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """One pass over a control-flow op's block. Returns what the block's own variables came to hold.

        Those in `given` are its own too, and start with these values.
        """
        outer, body = self._block, self.program.blocks[op.attrs["sub_block"]]
        if self.observer:
            self.observer.entered(op, 0)
        own = [*self._plan.local_names[body.index], *(given or ())]
        hidden = {name: self.scope.pop(name) for name in own if name in self.scope}
        self._block = body
        self._make_arrays(body)
        self.scope.update(given or {})
        self._run_steps(body, self._plan.steps(body))
        self._block = outer
        left = {name: self.scope.pop(name) for name in own if name in self.scope}
        self.scope.update(hidden)
        return left

    def start_scopes(self, op: OpDesc) -> None:
        if (name := scopes_name(op)) in self._plan.gradient_reads:
            self.scope[name] = _Scopes([])

    def keep_scope(self, op: OpDesc, variables: Mapping[str, Any]) -> None:
        """Keep those variables of one pass that a gradient op will read, if there is such an op."""
        if (read := self._plan.gradient_reads.get(name := scopes_name(op))) is not None:
            self.scope[name].passes.append({n: data for n, data in variables.items() if n in read})

    def kept_scopes(self, name: str) -> list[dict[str, Any]]:
        return scopes.passes if isinstance(scopes := self.scope.get(name), _Scopes) else []

    def copied_inputs(self, loop: OpDesc) -> list[str]:
        return copied_inputs(self.program, loop)

    def declaration(self, name: str) -> Variable | None:
        """What a name refers to in the block that is running."""
        return self.program.find_var(self._block, name)

    def run_op(self, block: Block, op: OpDesc) -> None:
        self._run_steps(block, [self._plan.step(op)])

    def read(self, name: str) -> Any:
        """A variable's data, or None. A weight is in memory only while an op works on it."""
        if self._recorder:
            self._recorder.is_spoilt = True  # a kernel reads behind its operands' back
        if name in self.scope:
            return None if isinstance(data := self.scope[name], _Scopes) else data
        return weight_array(self.weights[name]) if name in self.weights else None

    def write(self, name: str, data: Any) -> None:
        is_parameter = name in self.weights and name not in self.program.feeds
        (self.weights if is_parameter else self.scope)[name] = data

    def _run_steps(self, block: Block, steps: Sequence[LegacyStep]) -> None:
        scope, weights, observer = self.scope, self.weights, self.observer
        for step in steps:
            operands = [scope[name] if name in scope else self.read(name) for name in step.reads]
            if observer:
                observer.before(step.op, _named(step.reads, operands))
            try:
                results = step.repeated(operands) or self._results(step, operands)
            except _FAULTS as error:
                raise located(
                    as_rule_error(error), f"{self.program.source}: {block.place(step.op)}"
                ) from None
            for name, data in self._observed(step, results) if observer else zip(step.writes, results):  # noqa: B905
                if data is not None:
                    if name in weights:
                        self.write(name, data)
                    else:
                        scope[name] = data
            for name in step.frees:
                scope.pop(name, None)

    def _observed(self, step: LegacyStep, results: Sequence[Any]) -> Iterable[tuple[str, Any]]:
        assert self.observer is not None
        named = _named(step.writes, results)
        if step.op.sub_block is not None:  # its body wrote the outputs
            named = _named(step.writes, list(map(self.read, step.writes))) | named
        self.observer.after(step.op, named)
        return named.items()

    def _results(self, step: LegacyStep, operands: list[Any]) -> Sequence[Any]:
        def formula(recorder: Recorder) -> list[Term | None]:
            self._recorder = recorder
            try:
                return list(
                    map(Call(self, step.op, _named(step.reads, recorder.operands)).results().get, step.writes)
                )
            finally:
                self._recorder = None

        if step.is_repeatable and (results := step.record(operands, formula)) is not None:
            return results
        return list(map(self._compute(step.op, _named(step.reads, operands)).get, step.writes))

    def _make_arrays(self, block: Block) -> None:
        self.scope.update(
            (name, TensorArray(dtype)) for name, dtype in self._plan.arrays[block.index].items()
        )

    def _compute(self, op: OpDesc, inputs: dict[str, Any]) -> dict[str, Any]:
        terms = {name: wrap(data) for name, data in inputs.items()}
        if has_lod(inputs.values()) or counted_slots(op, "outputs"):
            results = applied_with_lod(
                op, terms.get, lambda op, more: Call(self, op, {**terms, **more}).results()
            )
        else:
            results = Call(self, op, terms).results()
        return {name: unwrap(term) for name, term in results.items()}

    def _fetch(self, name: str) -> Any:
        if (data := self.read(name)) is None:
            reason = "it has no value: the op or branch that writes it gave none"
            raise located(Unsupported(reason), f"{self.program.source}: fetch '{name}'")
        return data


def _named(names: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
    """Those that are set."""
    pairs = zip(names, values, strict=True)
    return {name: value for name, value in pairs if value is not None and not isinstance(value, _Scopes)}
