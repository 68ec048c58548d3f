"""The things that a diff can compare: a model run by pirtool, recorded outputs, and real Paddle."""

from collections.abc import Mapping
from typing import Protocol, TypeAlias

from pirtool.ops.core.errors import InputError, suggestion
from pirtool.ops.core.types import Array
from pirtool.translator.model import Model
from pirtool.verifier.diff.options import Given
from pirtool.verifier.executors.execution import Outcome


class RunningSide(Protocol):
    """A model that is run on each trial's inputs, by pirtool or by something else."""

    label: str
    model: Model
    input_names: dict[str, str]

    def run(self, feeds: Mapping[str, Array]) -> Outcome: ...


class RecordedSide:
    def __init__(self, recorded: Given, model: Model) -> None:
        """`recorded` has the outputs of `model`, and may have its stored values after the run."""
        self.label = recorded.source
        count, stored = len(model.output_names()), model.parameter_types()
        has_stored = len(recorded.arrays) != count or not count
        updated = {name: array for name, array in recorded.arrays.items() if has_stored and name in stored}
        outputs = {n: a for n, a in recorded.arrays.items() if n not in updated or n in model.output_names()}
        if outputs and not count:
            name = next(iter(outputs))
            raise InputError(f"{self.label}: {model.source} stores no '{name}'{suggestion(name, stored)}")
        self._outcome = Outcome(outputs, dict(updated))

    def run(self, feeds: Mapping[str, Array]) -> Outcome:
        return self._outcome


Side: TypeAlias = RunningSide | RecordedSide
