"""Runs the two sides of one region on the same inputs. No later layer can hide a difference there."""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from pirtool.ops.core.errors import PirtoolError, UnsupportedError
from pirtool.ops.core.types import Array
from pirtool.ops.definitions.lod_sharing import reads_lod
from pirtool.ops.running.bfloat16 import widened
from pirtool.ops.running.eager import TensorArray
from pirtool.ops.running.runtime import Runtime, running
from pirtool.translator.ir.stand_ins import is_not_set
from pirtool.verifier.executors.faults import KERNEL_FAULTS
from pirtool.verifier.proof.evaluation import Evaluator, Runners, Watcher
from pirtool.verifier.proof.graph import Node
from pirtool.verifier.regions.cutting import Span
from pirtool.verifier.regions.gaps import unreached_limit
from pirtool.verifier.regions.inputs import RegionInputs, Trial
from pirtool.verifier.testing import limits
from pirtool.verifier.testing.rounding import movement, scrambled

Tolerances = Callable[[str], tuple[float, float]]
"""For a dtype, the relative and the absolute tolerance."""


@dataclass(frozen=True)
class Result:
    status: str
    """tested, differs or untested."""
    reason: str
    gap: str | None = None
    """What the trials left out, so that outputs which agree are not enough."""
    follows_inputs: bool = False
    """Whether it was tested and gave more than one number, which a saturated layer does not."""


class RegionTester:
    def __init__(self, inputs: RegionInputs, tolerances: Tolerances, runtime: Runtime) -> None:
        self._inputs = inputs
        self._tolerances = tolerances
        self._runtime = runtime
        self._runners = Runners()
        self._passed: dict[Hashable, Result] = {}

    def test(self, span: Span, is_short: bool = False) -> Result:
        """A network repeats its layers. A region like one that passed gets only its own first trial."""
        pattern, trips = self._inputs.pattern(span), limits.FEW_TRIPS if is_short else math.inf
        trials = (replace(trial, most_trips=trips) for trial in self._inputs.trials(span))
        if (earlier := self._passed.get(pattern)) is None:
            result = self._tested(span, trials)
            if pattern is not None and result.status == "tested":
                self._passed[pattern] = result
            return result
        result = self._tested(span, itertools.islice(trials, 1))
        return result if result.status == "differs" else earlier

    def _tested(self, span: Span, trials: Iterable[Trial]) -> Result:
        reached: set[Node] = set()
        telling, computed, extremes = 0, 0, set[Any]()
        own = set(span.a) ^ set(span.b)
        has_loop = span.has_loop

        def note(node: Node, data: Any) -> Any:
            nonlocal computed
            computed += 1 + getattr(data, "size", 0) // limits.ELEMENTS_OF_A_VALUE
            reached.add(node)
            return data

        for trial in trials:
            if has_loop and computed > limits.MOST_VALUES and telling >= limits.FEWEST_TRIALS:
                break
            ours, difference = self._compared(span, trial, note)
            if difference:
                return Result("differs", difference)
            telling += any(np.isfinite(widened(each)).any() for each in ours)
            extremes.update(end(each).item() for each in ours if each.size for end in (np.min, np.max))
        if not telling:
            return Result("untested", "no input that was tried gives a finite number")
        if any(node not in reached for node in own if node.op != "argument"):
            gap = "the programs are not proved equal in an arm or a loop that no input reached"
            return Result("untested", "no input that was tried reaches each of its arms and loops", gap)
        if unreached := unreached_limit(span, has_loop and trial.most_trips == math.inf):
            return Result("untested", unreached, unreached)
        is_varied = len({number for number in extremes if number == number}) > 1
        return Result("tested", f"equal on {telling} inputs", follows_inputs=is_varied)

    def _compared(self, span: Span, trial: Trial, watch: Watcher) -> tuple[list[Array], str | None]:
        """A's result, and how B's differs. There is neither if the trial says nothing."""
        try:
            ours = _stacked(a := self._run(span.top[0], trial, watch))
        except (PirtoolError, *KERNEL_FAULTS):
            return [], None
        if len(ours) == 1 and ours[0].size == 1 and ours[0].dtype == "float32" and is_not_set(ours[0].item()):
            return [], None  # nothing reads a placeholder, so B may hold it in another dtype
        try:
            theirs = _stacked(b := self._run(span.top[1], trial, watch))
        except (PirtoolError, *KERNEL_FAULTS) as error:
            says_little = trial.has_wild_integers or isinstance(error, UnsupportedError)
            if says_little or not self._inputs.can_occur(span, trial, is_refused=True):
                return [], None
            return ours, f"B fails on {_shown(span, trial)}, which A accepts: {error}"
        if (gap := self._gap(span, trial, ours, theirs) or _lod_gap(span, a, b)) is None:
            return ours, None
        is_real = self._inputs.can_occur(span, trial, is_refused=False)
        return (ours, f"on {_shown(span, trial)}, {gap}") if is_real else ([], None)

    def _run(self, node: Node, trial: Trial, watch: Watcher) -> Any:
        usual = self._runtime
        seed = usual.seed + trial.seed_offset
        memory = min(usual.max_memory, trial.most_bytes)
        with running(Runtime(seed, min(usual.max_iterations, limits.MOST_REGION_ITERATIONS), memory)):
            evaluator = Evaluator(trial.values, trial.sizes, watch, None, self._runners, trial.most_trips)
            return evaluator.sparing([node]).value(node)

    def _gap(self, span: Span, trial: Trial, ours: list[Array], theirs: list[Array]) -> str | None:
        kinds = [", ".join(f"{each.dtype}{list(each.shape)}" for each in side) for side in (ours, theirs)]
        if kinds[0] != kinds[1]:
            return f"A gives {kinds[0] or 'nothing'} and B gives {kinds[1] or 'nothing'}"
        for position, (a, b) in enumerate(zip(ours, theirs, strict=True)):
            rtol, atol = self._tolerances(a.dtype.name)
            a, b = widened(a), widened(b)
            with np.errstate(all="ignore"):
                wrong = ~((a == b) | ((a != a) & (b != b)))
                if wrong.any() and a.dtype.kind in "fc":
                    error, size = np.abs(a - b), np.nan_to_num(np.abs(a), posinf=0.0)
                    allowed = atol + rtol * (size + _local(size)) + np.finfo(a.dtype).tiny
                    if (wrong := wrong & ~(error <= allowed)).any():
                        wrong &= ~(error <= allowed + self._excused(span, trial, position, a, b))
            if wrong.any():
                at = np.unravel_index(np.argmax(wrong), a.shape)
                count = f"{int(wrong.sum()):,} of {a.size:,}"
                return f"{count} elements differ; A has {a[at]!s} where B has {b[at]!s}"
        return None

    def _rounding(self, node: Node, trial: Trial, position: int, result: Array) -> tuple[Any, float]:
        """How far rounding alone moves each element of a result, and the largest value on the way."""
        moved, largest = np.zeros(result.shape), 0.0

        def scramble(number: int, node: Node, data: Any) -> Any:
            nonlocal largest
            if isinstance(data, np.ndarray) and data.dtype.kind in "fc" and data.size:
                largest = max(largest, float(np.nan_to_num(np.abs(data), posinf=0.0).max()))
            return scrambled(data, number)

        for number in range(limits.REGION_ROUNDING_RUNS):
            watch = partial(scramble, number)
            nudged = replace(trial, values={cut: watch(cut, data) for cut, data in trial.values.items()})
            with suppress(PirtoolError, *KERNEL_FAULTS):
                again = widened(_stacked(self._run(node, nudged, watch))[position])
                moved = np.maximum(moved, movement(result, again))
        return limits.MARGIN * (moved + _local(moved)), largest

    def _excused(self, span: Span, trial: Trial, position: int, a: Array, b: Array) -> Any:
        """A is the reference. That B is less stable excuses no more than the last digits of 1."""
        ours, largest = self._rounding(span.top[0], trial, position, a)
        theirs, _ = self._rounding(span.top[1], trial, position, b)
        unit = float(np.finfo(a.dtype).eps)
        return np.minimum(ours, limits.MOST_UNITS_IN_A * unit * largest) + np.minimum(
            theirs, limits.MOST_UNITS_IN_B * unit
        )


def _lod_gap(span: Span, a: Any, b: Any) -> str | None:
    """A LoD that the prover does not follow is one that nothing reads."""
    if not any(reads_lod(node.op) for node in span.top):
        return None
    ours, theirs = ([level.tolist() for level in getattr(data, "lod", ())] for data in (a, b))
    return None if ours == theirs else f"A has the LoD {ours!s:.60} and B has {theirs!s:.60}"


def _local(sizes: Array) -> Any:
    """The typical size around each element: that of its smallest row, column or channel that is not all zero.

    So a channel of small values is held to its own scale, which a later layer may enlarge.
    """
    axes = [axis for axis, length in enumerate(sizes.shape) if 1 < length < sizes.size]
    whole = sizes.mean(dtype=np.float64) if sizes.size else 0.0
    others = (tuple(other for other in range(sizes.ndim) if other != axis) for axis in axes)
    means = (sizes.mean(axis=each, keepdims=True, dtype=np.float64) for each in others)
    return reduce(np.minimum, (np.where(mean > 0, mean, whole) for mean in means), whole)


def _stacked(data: Any) -> list[Array]:
    items = data.items if isinstance(data, TensorArray) else [data]
    return [np.asarray(item) for item in items if item is not None]


def _shown(span: Span, trial: Trial) -> str:
    arrays = [data for node, _ in span.cuts if isinstance(data := trial.values[node], np.ndarray)]
    shown = [
        f"{data.dtype}{list(data.shape)}"
        + (f" up to {np.abs(widened(data)).max():.3g}" if data.size and data.dtype != bool else "")
        for data in arrays[:3]
    ]
    return " and ".join(shown) or "its constants"
