"""What `pirtool grad --check` does: the finite-difference check, and the search for the op at fault."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pirtool.ops.errors import UnsupportedError, warn
from pirtool.ops.registry import op_def, stop
from pirtool.ops.runtime import Runtime
from pirtool.ops.terms import leaves
from pirtool.ops.types import Array, TensorType
from pirtool.translator import progress
from pirtool.translator.backward.differentiate import Request, marked_for
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.model import Model
from pirtool.translator.weights import weight_array
from pirtool.verifier.coverage import Counting
from pirtool.verifier.execution import Outcome
from pirtool.verifier.gradient_check import OrderCheck, check_orders
from pirtool.verifier.inputs import InputChoices, InputMaker
from pirtool.verifier.observer import Observer
from pirtool.verifier.pir_executor import PirExecutor
from pirtool.verifier.sides import OwnSide, RunSettings

# The trials whose style has neither ties, where gradients jump, nor huge values, which saturate them.
_SMOOTH_TRIALS = (0, 3, 4, 7, 10, 11, 14, 17, 18)


@dataclass(frozen=True)
class GradientCheck:
    order: int
    verdict: str
    """same, different, or unchecked where the function itself is not finite at this point."""
    error: float
    gradient_slope: float
    difference_slope: float
    faulty_op: str | None
    """For a miss, the first op whose own gradient misses too."""


def points_to_check(model: Model, choices: InputChoices) -> list[dict[str, Array]]:
    """Generated inputs with finite outputs: one set, and one more for each arm or loop that it misses."""
    maker = InputMaker(model.as_pir(), choices, is_useful=lambda data: bool(np.isfinite(data).all()))
    side = OwnSide(model, model.source, RunSettings(choices.seed))
    seen, points = Counting(), []

    def run(feeds: dict[str, Array]) -> tuple[Outcome, Counting]:
        counts = Counting()
        return side.run(feeds, counts), counts

    for trial in _SMOOTH_TRIALS:
        try:
            feeds, (_, counts) = maker.attempt(trial, run, lambda ran: ran[0].outputs)
        except UnsupportedError:
            if not points:
                raise
            continue
        if not points or counts.entries.keys() - seen.entries.keys():
            points.append(feeds)
            seen.add(counts)
        if seen.coverage(side.entries).complete:
            return points
    warn(f"{model.source}: no generated input reached every arm and loop, so not all gradients are checked")
    return points


def worst_of(runs: Iterable[list[GradientCheck]]) -> list[GradientCheck]:
    """The first run that does not pass, or else each order at its largest error."""
    passed = []
    for checks in runs:
        if checks[-1].verdict != "same":
            return checks
        passed.append(checks)
    return [max(checks, key=lambda check: check.error) for checks in zip(*passed, strict=True)]


def check_gradients(
    model: Model, request: Request, feeds: Mapping[str, Array], seed: int
) -> list[GradientCheck]:
    """One entry an order, up to the first that does not pass. `model` must be in PIR."""
    marked = marked_for(model.as_pir(), request)
    point = {**{name: weight_array(weight) for name, weight in model.weights.items()}, **feeds}
    if marked.nudges:
        inputs = marked.program.inputs()
        flat = {name: np.zeros((), inputs[name].dtype) for name in marked.nudges}
        outputs = PirExecutor(marked.program, model.weights).run({**feeds, **flat}, Runtime(seed))
        point |= {name: np.zeros_like(outputs[exposed]) for name, exposed in marked.nudges.items()}
    results = []
    wrt, of = list(dict.fromkeys(marked.sources.values())), list(marked.targets.values())
    with progress.stage("checking against finite differences", request.order) as stage:
        for check in check_orders(marked.program, point, wrt, of, request.order, seed):
            verdict = (
                "same"
                if check.passed
                else "different"
                if np.isfinite(check.numeric) or check.error == np.inf
                else "unchecked"
            )
            fault = _faulty_op(check, seed) if verdict == "different" else None
            results.append(
                GradientCheck(check.order, verdict, check.error, check.analytic, check.numeric, fault)
            )
            stage.done += 1
            if not check.passed:
                break
    return results


class _Found(Exception):
    pass


class _OpByOp(Observer):
    """Checks each op alone, on the inputs that it has in the whole program."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._seen: set[Operation] = set()

    def before(self, op: Operation, inputs: dict[Any, Any]) -> None:
        definition = op_def(op.name)
        if (
            op in self._seen
            or definition.gradient is stop
            or not (definition.gradient or definition.composite)
        ):
            return
        self._seen.add(op)
        program, point, wrt = _alone(op, inputs)
        of = [name for name, value in program.outputs().items() if value.is_float]
        if wrt and of and not next(check_orders(program, point, wrt, of, 1, self._seed)).passed:
            raise _Found(op)


def _alone(op: Operation, inputs: dict[Any, Any]) -> tuple[PirProgram, dict[str, Array], list[str]]:
    program = PirProgram()
    point: dict[str, Array] = {}
    builder, signature = Builder(program.block), op_def(op.name).signature

    def fed(data: Any, is_setting: bool) -> Any:
        if isinstance(data, list):
            return [fed(member, is_setting) for member in data]
        if not isinstance(data, np.ndarray):
            return None
        if is_setting:
            return builder.create("pd_op.assign_value", [], _as_constant(data)).results[0]
        point[name := f"x{len(point)}"] = data
        return builder.input(name, TensorType(data.dtype.name, data.shape))

    operands = [
        fed(inputs.get(value), bool(port.mutable))
        for port, value in zip(signature.operands, op.operands, strict=True)
    ]
    results = builder.emit(op_def(signature.pure_name), operands, op.attrs)
    main = [
        result
        for port, result in zip(signature.results, results, strict=False)
        if port.name not in signature.auxiliary
    ]
    for column, value in enumerate(leaves(main)):
        assert isinstance(value, Value)
        builder.fetch(value, f"out{column}", column)
    return program, point, [name for name, data in point.items() if data.dtype.kind == "f"]


def _as_constant(data: Array) -> dict[str, Any]:
    return {
        "shape": list(data.shape),
        "dtype": data.dtype.name,
        "values": data.ravel().tolist(),
        "place": "any",
    }


def _faulty_op(check: OrderCheck, seed: int) -> str | None:
    weights = {name: check.point[name] for name in check.program.parameters()}
    try:
        PirExecutor(check.program, dict(weights.items()), _OpByOp(seed)).run(check.point, Runtime(seed))
    except _Found as found:
        return check.program.place(found.args[0])
    return None
