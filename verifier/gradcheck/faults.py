"""What `pirtool grad --check` does: the finite-difference check, and the search for the op at fault."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pirtool.ops.core.errors import UnsupportedError
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.definitions.registry import op_def, stop
from pirtool.ops.notation.terms import leaves
from pirtool.ops.running.runtime import Runtime
from pirtool.translator import progress
from pirtool.translator.backward.differentiate import Request, marked_for
from pirtool.translator.backward.marking import Marked
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir
from pirtool.translator.weights import weight_array
from pirtool.verifier.executors.execution import Outcome
from pirtool.verifier.executors.observer import Counting, Observer
from pirtool.verifier.executors.pir import PirExecutor
from pirtool.verifier.gradcheck.differences import OrderCheck, check_orders, is_at_kink, run_at
from pirtool.verifier.gradcheck.forms import check_form, check_series
from pirtool.verifier.own_side import OwnSide, RunSettings
from pirtool.verifier.testing.maker import Aim, Feeds, InputChoices, InputMaker
from pirtool.verifier.testing.values import STYLES

# The styles that have neither ties, where gradients jump, nor huge values, which saturate them.
_SMOOTH_STYLES = (STYLES[0], STYLES[3], STYLES[4])


@dataclass(frozen=True)
class GradientCheck:
    order: int
    verdict: str
    """same, different, or unchecked where the function has no slope at this point."""
    error: float
    gradient_slope: float
    difference_slope: float
    faulty_op: str | None
    """For a miss, the first op whose own gradient misses too."""
    reason: str = ""
    """Why it is unchecked."""


class _Watching(Counting):
    """Also notes a NaN that a `where` hides from the outputs, but not from their gradient."""

    saw_nan = False

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        super().after(op, results)
        arrays = (data for data in results.values() if isinstance(data, np.ndarray))
        self.saw_nan |= any(data.dtype.kind in "fc" and np.isnan(data).any() for data in arrays)


def points_to_check(model: Model, choices: InputChoices) -> tuple[list[Feeds], bool]:
    """Generate inputs with finite outputs: one set, and one more for each arm or loop that it misses.

    Also returns whether they reach every arm and loop.
    """
    maker = InputMaker(as_pir(model), choices)
    side = OwnSide(model, model.source, RunSettings(choices.seed))
    seen = Counting()
    points: list[Feeds] = []

    def run(feeds: Feeds) -> tuple[Outcome, _Watching]:
        counts = _Watching()
        return side.run(feeds, counts), counts

    def is_finite(_: Feeds, ran: tuple[Outcome, _Watching]) -> bool:
        return not ran[1].saw_nan and all(np.isfinite(data).all() for data in ran[0].outputs.values())

    for trial, style in enumerate(_SMOOTH_STYLES * 3):
        try:
            feeds, (_, counts) = maker.attempt(trial, run, is_finite, Aim(style))
        except UnsupportedError:
            if not points:
                raise
            continue
        if not points or counts.entries.keys() - seen.entries.keys():
            points.append(feeds)
            seen.add(counts)
        if seen.coverage(side.entries).complete:
            return points, True
    return points, False


def check_at_generated_inputs(model: Model, request: Request, choices: InputChoices) -> list[GradientCheck]:
    """Return one entry an order, up to the first that does not pass."""
    points, is_complete = points_to_check(model, choices)
    checks = _worst_of(check_gradients(model, request, point, choices.seed) for point in points)
    if is_complete or checks[-1].verdict != "same":
        return checks
    return [replace(checks[0], verdict="unchecked", reason="an arm or a loop body never ran")]


def _worst_of(runs: Iterable[list[GradientCheck]]) -> list[GradientCheck]:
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
    marked = marked_for(as_pir(model), request)
    point = point_of(marked, model, feeds, seed)
    if request.form:
        return _until_a_miss(check_form(marked, request.form, point, seed), request.form.order, seed)
    wrt, of = list(dict.fromkeys(marked.sources.values())), list(marked.targets.values())
    order = request.order
    results = _until_a_miss(check_orders(marked.program, point, wrt, of, order, seed), order, seed)
    if results[-1].verdict == "same":
        # The sweeps have tried the rules. What is written for high orders is put together in another way.
        for check in check_series(marked, point, order, seed):
            if not check.passed:
                return [*results[: check.order - 1], _judged(check, seed)]
    return results


def point_of(marked: Marked, model: Model, feeds: Mapping[str, Array], seed: int) -> dict[str, Array]:
    """All that the marked program reads: the feeds, the weights, and zeros for each nudge."""
    point = {**{name: weight_array(weight) for name, weight in model.weights.items()}, **feeds}
    if marked.nudges:
        inputs = marked.program.inputs()
        flat = {name: np.zeros((), inputs[name].dtype) for name in marked.nudges}
        outputs = PirExecutor(marked.program, model.weights).run({**feeds, **flat}, Runtime(seed))
        point |= {name: np.zeros_like(outputs[exposed]) for name, exposed in marked.nudges.items()}
    return point


def _until_a_miss(checks: Iterable[OrderCheck], count: int, seed: int) -> list[GradientCheck]:
    results = []
    with progress.stage("checking against finite differences", count) as stage:
        for check in checks:
            results.append(_judged(check, seed))
            stage.done += 1
            if results[-1].verdict != "same":
                break
    return results


def _judged(check: OrderCheck, seed: int) -> GradientCheck:
    reason = _why_unchecked(check, seed)
    verdict = "unchecked" if reason else "same" if check.passed else "different"
    fault = _faulty_op(check, seed) if verdict == "different" else None
    return GradientCheck(check.order, verdict, check.error, check.analytic, check.numeric, fault, reason)


def _why_unchecked(check: OrderCheck, seed: int) -> str:
    if not all(any(data.size for data in each.values()) for each in (check.direction, check.cotangents)):
        return "the variables or the targets are empty"
    if check.error == np.inf or (check.passed and check.analytic):
        return ""
    outputs = run_at(check.program, check.point, seed, watching := _Watching())
    if not any(np.isfinite(outputs[name]).any() for name in check.cotangents):
        return "the function is not finite"
    if check.passed:
        return ""
    if not np.isfinite(check.numeric):
        return "the function is not finite"
    if watching.saw_nan and np.isnan(check.analytic):
        return "a value inside the program is NaN"
    return "the function has a kink or a jump" if is_at_kink(check, seed) else ""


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
        of = [name for name, value in program.outputs().items() if value.is_differentiable]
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
    return program, point, [name for name, data in point.items() if data.dtype.kind in "fc"]


def _as_constant(data: Array) -> dict[str, Any]:
    return {
        "shape": list(data.shape),
        "dtype": data.dtype.name,
        "values": data.ravel().tolist(),
        "place": "any",
    }


def _faulty_op(check: OrderCheck, seed: int) -> str | None:
    try:
        run_at(check.program, check.point, seed, _OpByOp(seed))
    except _Found as found:
        return check.program.place(found.args[0])
    return None
