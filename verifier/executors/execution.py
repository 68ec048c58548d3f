"""Runs a model with the executor of its own IR."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.core.runtime import Runtime
from pirtool.ops.core.types import Array
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.weights import Weights, same_values
from pirtool.verifier.executors.legacy import LegacyExecutor
from pirtool.verifier.executors.observer import Observer
from pirtool.verifier.executors.pir import PirExecutor


@dataclass(frozen=True)
class Outcome:
    outputs: dict[str, Array]
    """The fetches of the last step."""
    updated: Weights
    """The parameters that the program changed."""


def executor_for(model: Model, observer: Observer | None = None) -> LegacyExecutor | PirExecutor:
    if isinstance(model.program, LegacyProgram):
        return LegacyExecutor(model.program, model.weights, observer)
    return PirExecutor(model.program, model.weights, observer)


def run_steps(
    model: Model,
    feeds: Mapping[str, Array],
    runtime: Runtime,
    steps: int = 1,
    observer: Observer | None = None,
) -> Outcome:
    """Run on the same feeds `steps` times, each from the parameters that the step before left."""
    executor = executor_for(model, observer)
    outputs: dict[str, Array] = {}
    for _ in range(steps):
        outputs = executor.run(feeds, runtime)
    for name, data in outputs.items():
        if not isinstance(data, np.ndarray):
            raise UnsupportedError(
                f"{model.source}: output '{name}' is not a tensor; stack or concatenate it first"
            )
    written = {name: data for name, data in executor.weights.items() if data is not model.weights[name]}
    return Outcome(outputs, {n: w for n, w in written.items() if not same_values(w, model.weights[n])})
