"""The things that a diff can compare: a model run by pirtool, recorded outputs, and real Paddle."""

import copy
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol, TypeAlias

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.core.runtime import DEFAULT_MAX_ITERATIONS, DEFAULT_MAX_MEMORY, Runtime
from pirtool.ops.core.types import Array
from pirtool.translator import progress
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.weights import Weights, weight_array
from pirtool.verifier.executors.coverage import Counting
from pirtool.verifier.executors.execution import Outcome, run_steps
from pirtool.verifier.executors.listing import Entry, listing
from pirtool.verifier.executors.observer import Observer
from pirtool.verifier.executors.plans import Plan, plan_for


@dataclass(frozen=True, eq=False, repr=False)
class RunSettings:
    seed: int = 0
    steps: int = 1
    max_iterations: int = DEFAULT_MAX_ITERATIONS
    max_memory: int = DEFAULT_MAX_MEMORY

    def runtime(self) -> Runtime:
        return Runtime(self.seed, self.max_iterations, self.max_memory)


class RunningSide(Protocol):
    """A model that is run on each trial's inputs, by pirtool or by something else."""

    label: str
    model: Model
    input_names: dict[str, str]

    def run(self, feeds: Mapping[str, Array]) -> Outcome: ...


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
            return self.model.as_pir()

    @cached_property
    def plan(self) -> Plan:
        return plan_for(self.model.program)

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
            return run_steps(
                self.model, renamed, self.settings.runtime(), self.settings.steps, observer, self.plan
            )

    def state(self, outcome: Outcome, name: str) -> Array | None:
        """A parameter after the run, whether or not the run changed it."""
        weight = outcome.updated.get(name, self.model.weights.get(name))
        return None if weight is None else weight_array(weight)


class RecordedSide:
    def __init__(self, outputs: Mapping[str, Array], label: str) -> None:
        self.label = label
        self._outputs = dict(outputs)

    def run(self, feeds: Mapping[str, Array]) -> Outcome:
        return Outcome(self._outputs, {})


Side: TypeAlias = RunningSide | RecordedSide


class PaddleSide(ExitStack):
    """A model run by real Paddle, in another Python. Use it as a context manager."""

    def __init__(self, model: Model, python: str) -> None:
        from pirtool.verifier.runtimes.stock_paddle import StockPaddle

        super().__init__()
        self.label = f"{model.source} in Paddle ({python})"
        self.input_names: dict[str, str] = {}
        self.model = model
        self._file = self._model_file()
        self._paddle = self.enter_context(StockPaddle(python))

    def run(self, feeds: Mapping[str, Array]) -> Outcome:
        renamed = {self.input_names.get(name, name): array for name, array in feeds.items()}
        with progress.stage("running Paddle"):
            arrays = self._paddle.run(self._file, renamed)
        if len(arrays) != len(names := self.model.output_names()):
            raise UnsupportedError(
                f"{self.label}: Paddle gave {len(arrays)} outputs for {len(names)} fetches"
            )
        return Outcome(dict(zip(names, arrays, strict=True)), {})

    def _model_file(self) -> Path:
        """The file itself where Paddle can read it as it is, and otherwise a copy that it can."""
        import tempfile

        from pirtool.translator.export import save

        model = self.model
        suffix = ".pdmodel" if isinstance(model.program, LegacyProgram) else ".json"
        if model.is_as_read and model.files and model.files[0].suffix == suffix:
            needed = (model.files[0].with_suffix(".pdiparams"),) if model.weights else ()
            if model.files[1:] == needed:
                return model.files[0]
        path = Path(self.enter_context(tempfile.TemporaryDirectory()), "model" + suffix)
        save(model, path)
        return path
