"""Holds generated gradients against float64 finite differences, along random directions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pirtool.ops.core.types import DTYPES, Array
from pirtool.ops.definitions.signatures import traits_of
from pirtool.ops.formulas.quantizing import leaning
from pirtool.ops.running.runtime import Runtime
from pirtool.translator.backward.orders import add_gradients
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.names import Names
from pirtool.translator.passes.purify import purify
from pirtool.translator.passes.widen import widen
from pirtool.translator.weights import Weights
from pirtool.verifier.executors.observer import Observer
from pirtool.verifier.executors.pir import PirExecutor

TOLERANCE = 1e-5


# A step can straddle a kink or drown in rounding, so a miss must persist at every step to count.
_STEPS = (1e-6, 1e-5, 1e-7, 1e-4, 1e-8)


@dataclass(frozen=True)
class OrderCheck:
    order: int
    error: float
    """The gap between gradient and finite difference, relative to their size. NaN if either is."""
    analytic: float
    numeric: float
    program: PirProgram
    """The program that was differentiated: the original at order 1, then each gradient program."""
    point: Mapping[str, Array]
    cotangents: Mapping[str, Array]
    direction: Mapping[str, Array]

    @property
    def passed(self) -> bool:
        return self.error <= TOLERANCE


def check_orders(
    program: PirProgram,
    point: Mapping[str, Array],
    wrt: Sequence[str],
    of: Sequence[str],
    order: int,
    seed: int = 0,
) -> Iterator[OrderCheck]:
    """Check orders 1 to `order`. `point` holds the feeds and the parameters.

    Each order differentiates the one before with a random cotangent: with ones, a wrong rule for
    `softmax` or a transposition would go unseen.
    """
    rng = np.random.default_rng(seed)
    program, point = widened(program, point)
    names = Names([*point, *program.outputs()])
    outputs = run_at(program, point, seed)
    for current in range(1, order + 1):
        cotangents = {name: drawn_like(outputs[name], rng) for name in of}
        feeds = {name: names.fresh("cotangent") for name in of}
        gradients = {name: names.fresh("gradient") for name in wrt}
        derived, _ = add_gradients(program, feeds, gradients)
        at = point | {feeds[name]: cotangents[name] for name in of}
        outputs = run_at(derived, at, seed)
        direction = {name: drawn_like(point[name], rng) for name in wrt}
        found = {name: outputs[gradients[name]] for name in wrt}
        gap = gap_of(program, point, cotangents, direction, found, seed)
        yield OrderCheck(current, *gap, program, point, cotangents, direction)
        program, point, of = derived, at, list(gradients.values())


def widened(program: PirProgram, point: Mapping[str, Array]) -> tuple[PirProgram, dict[str, Array]]:
    wide = {name: data.astype(DTYPES[data.dtype.name].widest, copy=False) for name, data in point.items()}
    return widen(purify(program)), wide


def drawn_like(data: Array, rng: np.random.Generator) -> Array:
    real = np.asarray(rng.standard_normal(data.shape))
    return np.asarray(real + 1j * rng.standard_normal(data.shape)) if data.dtype.kind == "c" else real


def _inner(a: Array, b: Array) -> float:
    """A complex number counts as a pair of real ones."""
    return float(np.vdot(a, b).real)


def is_at_kink(check: OrderCheck, seed: int) -> bool:
    """Whether the slopes on the two sides of the point differ, by a gap that no shorter step closes."""
    barriers = _Barriers()
    middle = run_at(check.program, check.point, seed, barriers)
    gaps = []
    for step in (1e-6, 1e-7):
        ahead, behind = _around(check.program, check.point, check.direction, step, seed, barriers)
        if not _same_shapes(ahead, behind, check.cotangents):
            return True
        right, left = (
            _slope(*ends, check.cotangents, step)[0] for ends in ((ahead, middle), (middle, behind))
        )
        gaps.append(abs(right - left))
    return gaps[1] > gaps[0] / 2 and gaps[0] > abs(check.analytic - check.numeric) / 100


class _Barriers(Observer):
    """To a gradient, a value behind a stop is a constant, so finite differences must not move it."""

    def __init__(self, recorded: Sequence[dict[Any, Any]] = ()) -> None:
        self.seen: list[dict[Any, Any]] = []
        self._recorded = iter(recorded)

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        if traits_of(op.name).detaches:
            results.update(next(self._recorded, {}))
            self.seen.append(dict(results))


def run_at(
    program: PirProgram, point: Mapping[str, Array], seed: int, observer: Observer | None = None
) -> dict[str, Array]:
    weights: Weights = {name: point[name] for name in program.parameters()}
    with leaning(None):  # a quantiser's gradient is that of the op without its rounding
        return PirExecutor(program, weights, observer).run(point, Runtime(seed))


def _around(
    program: PirProgram,
    point: Mapping[str, Array],
    direction: Mapping[str, Array],
    step: float,
    seed: int,
    barriers: _Barriers,
) -> Iterator[dict[str, Array]]:
    """The outputs one step ahead, and one step behind."""
    for length in (step, -step):
        moved = {name: np.asanyarray(point[name] + length * way) for name, way in direction.items()}
        yield run_at(program, {**point, **moved}, seed, _Barriers(barriers.seen))


def _same_shapes(
    ahead: Mapping[str, Array], behind: Mapping[str, Array], cotangents: Mapping[str, Array]
) -> bool:
    """A step can change a shape that depends on the data."""
    return all(ahead[name].shape == behind[name].shape == c.shape for name, c in cotangents.items())


def gap_of(
    program: PirProgram,
    point: Mapping[str, Array],
    cotangents: Mapping[str, Array],
    direction: Mapping[str, Array],
    gradients: Mapping[str, Array],
    seed: int,
) -> tuple[float, float, float]:
    """The smallest relative error over the steps, with the two slopes that it compares."""
    if any(gradients[name].shape != direction[name].shape for name in direction):
        return float("inf"), float("nan"), float("nan")
    analytic = sum(_inner(gradients[name], direction[name]) for name in direction)
    # The slope along a random direction can be near zero by chance; the gradient's norm is its usual size.
    norm = float(np.sqrt(sum(_inner(gradient, gradient) for gradient in gradients.values())))
    best = float("nan"), analytic, float("nan")
    barriers = _Barriers()
    if any(traits_of(op.name).detaches for op in program.walk()):
        run_at(program, point, seed, barriers)
    for step in _STEPS:
        ahead, behind = _around(program, point, direction, step, seed, barriers)
        if not _same_shapes(ahead, behind, cotangents):
            continue
        numeric, noise = _slope(ahead, behind, cotangents, step)
        error = abs(analytic - numeric) / (max(abs(numeric), norm) + noise / TOLERANCE)
        if not error >= best[0] and (np.isnan(best[2]) or not np.isnan(error)):
            best = error, analytic, numeric
        if error <= TOLERANCE:
            break
    return best


def _slope(
    ahead: Mapping[str, Array], behind: Mapping[str, Array], cotangents: Mapping[str, Array], step: float
) -> tuple[float, float]:
    """The central difference, and how much of it rounding alone can explain."""
    slope = size = 0.0
    for name, cotangent in cotangents.items():
        moved = ahead[name] != behind[name]  # which leaves out a constant infinity, such as a mask
        slope += _inner(ahead[name][moved] - behind[name][moved], cotangent[moved])
        size += _inner(ahead[name][moved], ahead[name][moved])
    # Measured at the first step for all of them, or the smallest step would excuse a real error.
    noise = 1e-15 * max(size**0.5, 1.0) / _STEPS[0]
    return slope / (2 * step), noise


def summed_slopes(
    program: PirProgram,
    point: Mapping[str, Array],
    terms: Callable[[], Iterable[tuple[Mapping[str, Array], Mapping[str, Array]]]],
    seed: int,
) -> Iterator[tuple[float, float]]:
    """For each step, the sum of the slopes for pairs of cotangents and a direction, and its noise."""
    barriers = _Barriers()
    run_at(program, point, seed, barriers)
    for step in _STEPS:
        total = noise = 0.0
        for cotangents, direction in terms():
            ahead, behind = _around(program, point, direction, step, seed, barriers)
            is_alike = _same_shapes(ahead, behind, cotangents)
            slope, rounding = _slope(ahead, behind, cotangents, step) if is_alike else (float("nan"), 0.0)
            total, noise = total + slope, noise + rounding
        yield total, noise
