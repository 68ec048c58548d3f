"""A model that pirtool runs itself, as one side of a diff or for a check of its gradients."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from pirtool.ops.core.types import Array
from pirtool.ops.definitions.signatures import traits_of
from pirtool.ops.running.runtime import DEFAULT_MAX_ITERATIONS, DEFAULT_MAX_MEMORY, Runtime
from pirtool.translator import progress
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.ir.state import updated_names
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir
from pirtool.translator.weights import Weights
from pirtool.verifier.executors.execution import Outcome, run_steps
from pirtool.verifier.executors.listing import Entry, listing
from pirtool.verifier.executors.observer import Counting, Observer
from pirtool.verifier.executors.plans import Plan, plan_for


@dataclass(frozen=True, eq=False, repr=False)
class RunSettings:
    seed: int = 0
    steps: int = 1
    max_iterations: int = DEFAULT_MAX_ITERATIONS
    max_memory: int = DEFAULT_MAX_MEMORY
    curves: int = 0
    """How many of the last outputs are kept at each step."""

    def runtime(self) -> Runtime:
        return Runtime(self.seed, self.max_iterations, self.max_memory)


class OwnSide:
    """A model that pirtool runs, and can look inside."""

    def __init__(self, model: Model, label: str, settings: RunSettings) -> None:
        self.model = model
        self.label = label
        self.settings = settings
        self.input_names: dict[str, str] = {}
        """Its name for each of the other side's inputs, where they differ."""

    @cached_property
    def entries(self) -> list[Entry]:
        return listing(self.model.program)

    @cached_property
    def pir(self) -> PirProgram:
        with progress.stage(f"translating {self.model.source}"):
            return as_pir(self.model)

    @property
    def computes_in_half(self) -> bool:
        """Weights that are only stored in float16 do not count."""
        made = (result for op in self.pir.walk() if op.operands for result in op.results)
        return any(getattr(result.type, "dtype", None) == "float16" for result in made)

    @cached_property
    def plan(self) -> Plan:
        return plan_for(self.model.program)

    @cached_property
    def updated_names(self) -> list[str]:
        """The stored values that a run may write to."""
        program = self.model.program
        if isinstance(program, PirProgram):
            return updated_names(program)
        written = {name for _, op in program.all_ops() for name in op.changes()}
        return [name for name in program.parameters() if name in written and name not in program.feeds]

    @property
    def may_draw(self) -> bool:
        return any(traits_of(name).random for name in self.pir.op_names())

    def with_settings(self, settings: RunSettings) -> "OwnSide":
        other = copy.copy(self)
        other.settings = settings
        return other

    def with_weights(self, weights: Weights) -> "OwnSide":
        other = copy.copy(self)
        vars(other).pop("plan", None)  # it may be run with other rounding
        other.model = self.model.with_weights(weights)
        return other

    def run(self, feeds: Mapping[str, Array], observer: Observer | None = None) -> Outcome:
        renamed = {self.input_names.get(name, name): array for name, array in feeds.items()}
        total = len(self.entries) * self.settings.steps if progress.is_watched else None
        with progress.stage(f"running {self.label}", total):
            observer = observer or (Counting() if progress.is_watched else None)
            how = self.settings
            return run_steps(self.model, renamed, how.runtime(), how.steps, observer, self.plan, how.curves)
