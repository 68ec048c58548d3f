"""Runs a model with the executor of its own IR."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.core.types import Array
from pirtool.ops.running.runtime import Runtime
from pirtool.translator.model import Model
from pirtool.translator.weights import Weights, check_readable, same_values
from pirtool.verifier.executors.legacy import LegacyExecutor
from pirtool.verifier.executors.observer import Observer
from pirtool.verifier.executors.pir import PirExecutor
from pirtool.verifier.executors.plans import LegacyPlan, Plan, plan_for

# glibc returns free memory to the system once there is twice as much as the largest block ever freed, and
# the next op then waits for fresh pages. Freeing the largest block that counts, untouched, raises that bound.
np.empty(2**25 - 2**16, np.uint8)


@dataclass(frozen=True, eq=False, repr=False)
class Outcome:
    outputs: dict[str, Array]
    """The fetches of the last step."""
    updated: Weights
    """The parameters that the program changed."""


def executor_for(
    model: Model, observer: Observer | None = None, plan: Plan | None = None
) -> LegacyExecutor | PirExecutor:
    plan = plan or plan_for(model.program)
    if isinstance(plan, LegacyPlan):
        return LegacyExecutor(plan.program, model.weights, observer, plan)
    return PirExecutor(plan.program, model.weights, observer, plan)


def run_steps(
    model: Model,
    feeds: Mapping[str, Array],
    runtime: Runtime,
    steps: int = 1,
    observer: Observer | None = None,
    plan: Plan | None = None,
) -> Outcome:
    """Run on the same feeds `steps` times, each from the parameters that the step before left."""
    check_readable(model.weights.values())
    executor = executor_for(model, observer, plan)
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
