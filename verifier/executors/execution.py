"""Runs a model with the executor of its own IR."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.running.bfloat16 import numpy_dtype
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
    """The parameters and the state that the program changed."""


def executor_for(
    model: Model, observer: Observer | None = None, plan: Plan | None = None
) -> LegacyExecutor | PirExecutor:
    plan = plan or plan_for(model.program)
    if isinstance(plan, LegacyPlan):
        return LegacyExecutor(plan.program, _first_values(model), observer, plan)
    return PirExecutor(plan.program, _first_values(model), observer, plan)


def _first_values(model: Model) -> Weights:
    """Return the weights or, for a startup program, something for it to overwrite."""
    if not model.is_startup:
        return model.weights
    types = {name: type or TensorType("float32", ()) for name, type in model.parameter_types().items()}
    return {
        name: np.broadcast_to(np.zeros((), numpy_dtype(type.dtype)), [size or 0 for size in type.shape])
        for name, type in types.items()
    }


def run_steps(
    model: Model,
    feeds: Mapping[str, Array],
    runtime: Runtime,
    steps: int = 1,
    observer: Observer | None = None,
    plan: Plan | None = None,
    curves: int = 0,
) -> Outcome:
    """Run on the same feeds `steps` times, each from the parameters that the step before left.

    The last `curves` outputs are kept at every step, along a new first axis.
    """
    check_readable(model.weights.values())
    executor = executor_for(model, observer, plan)
    outputs: dict[str, Array] = {}
    history: dict[str, list[Array]] = {}
    for _ in range(steps):
        outputs = executor.run(feeds, runtime)
        for name in list(outputs)[len(outputs) - curves :]:
            history.setdefault(name, []).append(outputs[name])
    for name, data in outputs.items():
        if not isinstance(data, np.ndarray):
            raise UnsupportedError(
                f"{model.source}: output '{name}' is not a tensor; stack or concatenate it first"
            )
    for name, values in history.items():
        if len({value.shape for value in values}) > 1:
            raise UnsupportedError(f"{model.source}: '{name}' changes its shape from step to step")
        outputs[name] = np.stack(values)
    if model.is_startup:
        return Outcome(outputs, executor.weights)
    written = {name: data for name, data in executor.weights.items() if data is not model.weights[name]}
    return Outcome(outputs, {n: w for n, w in written.items() if not same_values(w, model.weights[n])})
