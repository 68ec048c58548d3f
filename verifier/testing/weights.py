"""Stand-in weights for a model that has none.

Scales guessed from shapes are a little off in each layer, and after thirty layers the outputs no longer
depend on the inputs. So the program is run once, and each weight is scaled by what its op is seen to give.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from pirtool.ops.core.errors import RULE_ERRORS, PirtoolError
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.running.eager import evaluate
from pirtool.ops.running.runtime import Runtime
from pirtool.translator import progress
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.weights import Weights, weight_array
from pirtool.verifier.executors.observer import Observer
from pirtool.verifier.executors.pir import PirExecutor
from pirtool.verifier.testing.maker import Aim, Feeds, InputChoices, InputMaker
from pirtool.verifier.testing.uses import final_uses, parameter_behind
from pirtool.verifier.testing.values import Draw, draw, generator, picture, require_room

_LAYER_SIZE = 1.5
"""The root mean square of a layer's result: past the bend of an activation, and short of saturation."""
_MOST_ITERATIONS = 1000
_SHIFTS = ("pd_op.add", "pd_op.subtract")
_FACTORS = ("pd_op.multiply", "pd_op.divide")


def random_weights(
    program: PirProgram, names: list[str], seed: int, max_memory: int, others: Weights | None = None
) -> Weights:
    """Values for the parameters in `names`. `others` has those of the rest.

    They depend on no input of the caller's, so that saved inputs show a difference again.
    """
    parameters, weights = program.parameters(), {}
    for name in names:
        value = parameters[name]
        shape = tuple(size or 1 for size in value.shape)
        require_room(f"{program.source}: parameter '{name}'", TensorType(value.dtype, shape), max_memory)
        weights[name] = draw(generator(seed, 0, name), shape, value.dtype, _first_guess(value), (0, 1))
    layers = {name for name, array in weights.items() if array.dtype.kind == "f" and array.ndim > 1}

    def run(feeds: Feeds) -> Weights:
        calibration = _Calibration(program, (others or {}) | weights, layers)
        calibration.executor.run(feeds, Runtime(seed, _MOST_ITERATIONS, max_memory))
        return calibration.scaled

    # A program that takes no generated input keeps the first guess.
    with suppress(PirtoolError), progress.stage(f"scaling random weights for {program.source}"):
        if layers:
            maker = InputMaker(program, InputChoices(seed, max_memory=max_memory))
            return weights | maker.attempt(0, run, lambda *_: True, Aim(picture))[1]
    return dict(weights)


def _first_guess(value: Value) -> Draw:
    uses = list(final_uses(value))
    kinds, users = {domain.kind for _, domain in uses}, {user.name for user, _ in uses}
    is_vector = sum(size != 1 for size in value.shape) <= 1
    is_shift = users.issubset(_SHIFTS)
    if not kinds.isdisjoint(("positive", "probability")):
        return lambda rng, shape: rng.uniform(0.3, 0.95, shape)
    if (
        "gain" in kinds
        or (value.tensor_type.size == 1 and not is_shift)
        or (is_vector and users <= {*_FACTORS})
    ):
        return lambda rng, shape: rng.uniform(0.7, 1.1, shape)
    if value.rank <= 1 or (is_vector and is_shift):
        return lambda rng, shape: rng.uniform(-0.2, 0.2, shape)
    summed = value.shape[:1] if value.rank == 2 else value.shape[1:]
    fan_in = 1 if "table" in kinds else value.tensor_type.with_shape(summed).size
    return lambda rng, shape: rng.standard_normal(shape, np.float32) / np.sqrt(fan_in or 1, dtype=np.float32)


class _Calibration(Observer):
    """Scales each weight at its first use, if the op's result is seen to grow in proportion to it."""

    def __init__(self, program: PirProgram, weights: Weights, names: set[str]) -> None:
        self.executor = PirExecutor(program, weights, self)
        self.scaled: Weights = {}
        self._pending = set(names)
        self._inputs: dict[Any, Any] = {}

    def before(self, op: Any, inputs: dict[Any, Any]) -> None:
        self._inputs = inputs

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        signature = op_def(op.name).signature
        if (
            op.regions
            or not results
            or signature.traits.moves_elements
            or signature.traits.effect
            or signature.in_place
        ):
            return
        for operand in filter(None, op.operands):
            if (name := parameter_behind(operand)) in self._pending:
                self._pending.remove(name)
                self._scale(op, operand, name, results)

    def _scale(self, op: Operation, operand: Value, name: str, results: dict[Any, Any]) -> None:
        if not (size := _size(results[op.results[0]])) or not isinstance(self._inputs[operand], np.ndarray):
            return
        factor = _LAYER_SIZE / size
        inputs = self._inputs | {operand: _times(self._inputs[operand], factor)}
        with suppress(*RULE_ERRORS):
            again = evaluate(op_def(op.name), [inputs[value] for value in op.operands], op.attrs)
            if abs(_size(again[0]) / _LAYER_SIZE - 1) < 0.1:
                results.update(zip(op.results, again, strict=False))
                weight = _times(weight_array(self.executor.weights[name]), factor)
                self.executor.weights[name] = self.scaled[name] = weight
                self._inputs = inputs


def _times(array: Array, factor: float) -> Array:
    return np.asarray(array * factor, array.dtype)


def _size(data: Any) -> float:
    """The root mean square, or 0 for what has none."""
    if not isinstance(data, np.ndarray) or data.dtype.kind != "f" or not data.size:
        return 0.0
    size = float(np.sqrt(np.mean(np.square(data, dtype=np.float64))))
    return size if np.isfinite(size) else 0.0
