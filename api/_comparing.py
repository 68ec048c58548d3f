"""Comparing two programs."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeGuard

from pirtool._programs import PathLike, Program, listed, model_of
from pirtool._running import Arrays, read_arrays
from pirtool.ops.core.errors import InputError
from pirtool.ops.core.notices import logging_warnings
from pirtool.ops.running.runtime import DEFAULT_MAX_ITERATIONS, DEFAULT_MAX_MEMORY
from pirtool.translator.formats.npz import npz_files
from pirtool.translator.formats.recognition import is_pickle
from pirtool.translator.targets import target_named
from pirtool.translator.weights import weight_array
from pirtool.verifier.curves import sides_with_curves
from pirtool.verifier.diff.comparison import Tolerance
from pirtool.verifier.diff.options import DiffOptions, Given
from pirtool.verifier.diff.result import DiffReport
from pirtool.verifier.diff.whole import Diff, run_diff
from pirtool.verifier.own_side import RunSettings
from pirtool.verifier.testing.maker import InputChoices


@logging_warnings()  # for the HTML page
def diff(
    a: Program | PathLike,
    b: Program | PathLike | None = None,
    *,
    feeds: Arrays | Sequence[Arrays] | None = None,
    expected: Arrays | None = None,
    paddle: PathLike | None = None,
    runtime: str | None = None,
    target: str | None = None,
    prove: bool = False,
    rtol: float | None = None,
    atol: float | None = None,
    min_cosine: float | None = None,
    min_top1: float | None = None,
    seed: int = 0,
    trials: int | None = None,
    shapes: Mapping[str, Sequence[int | None]] | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    random_params: bool = False,
    isolate: bool = False,
    require_coverage: bool = False,
    grad_order: int = 0,
    steps: int = 1,
    fetch: str | Sequence[str] = (),
    max_iterations: int = DEFAULT_MAX_ITERATIONS,
    max_memory: int = DEFAULT_MAX_MEMORY,
    html: PathLike | None = None,
    repro: PathLike | None = None,
    save_inputs: PathLike | None = None,
) -> DiffReport:
    """Compare `a` with `b`, or with its own translation after a save and reload.

    The keywords are those of `pirtool diff`, and a list or a folder of `feeds` is one trial each.
    A difference is a verdict, not an exception.
    """
    if min(steps, 1 if trials is None else trials) < 1 or grad_order < 0 or seed < 0:
        raise InputError("steps and trials must be at least 1, and seed and grad_order at least 0")
    if not all(tolerance is None or tolerance >= 0 for tolerance in (rtol, atol)):
        raise InputError("a tolerance must be a number that is not negative")
    if feeds is not None and (shapes or ranges or trials):
        raise InputError("--shape, --range and --trials are for generated inputs, so not for use with --feed")
    needs_a_run = feeds, expected, paddle, runtime, rtol, atol, trials, repro, save_inputs
    if prove and (
        any(each is not None for each in needs_a_run) or ranges or isolate or require_coverage or grad_order
    ):
        raise InputError(
            "--prove runs nothing, so it does not go with options for inputs, tolerances or runs"
        )
    each_feeds: list[Any] = (
        [] if feeds is None else list(feeds) if isinstance(feeds, list | tuple) else [feeds]
    )
    if feeds is not None and not each_feeds:
        raise InputError("feeds: the list is empty; leave it out to have inputs generated")
    each_feeds = [
        file for each in each_feeds for file in (npz_files(Path(each)) if _is_path(each) else [each])
    ]
    run: Callable[..., tuple[Diff, DiffReport]] = run_diff
    if (min_cosine, min_top1) != (None, None):
        others = {"rtol": rtol is not None, "atol": atol is not None, "prove": prove, "isolate": isolate}
        others |= {"grad-order": grad_order > 0, "repro": repro is not None, "steps": steps > 1}
        run = _measured_by(min_cosine, min_top1, [flag for flag, is_given in others.items() if is_given])
    first, second, curves = sides_with_curves(model_of(a), None if b is None else model_of(b), listed(fetch))
    options = DiffOptions(
        feeds=_Feeds(each_feeds, max_memory),
        expected=None if expected is None else _recorded(expected, max_memory),
        paddle=None if paddle is None else str(paddle),
        runtime=runtime,
        target=None if target is None else target_named(target).name,
        tolerance=Tolerance(rtol, atol),
        run=RunSettings(seed, steps, max_iterations, max_memory, len(curves)),
        curves=curves,
        inputs=InputChoices(seed, shapes or {}, ranges or {}, max_memory),
        trials=trials,
        random_params=random_params,
        isolate=isolate,
        require_coverage=require_coverage,
        grad_order=grad_order,
        prove=prove,
        is_verifying=second is not None and second.is_translation,
        keeps_a_run=save_inputs is not None,
    )
    result, report = run(first, second, options)
    if (html, repro, save_inputs) == (None, None, None):
        return report
    from pirtool.verifier.reports.artifacts import write_artifacts

    read = [Path(each) for each in (*each_feeds, expected) if _is_path(each)]
    return write_artifacts(
        result, report, read, *(None if path is None else Path(path) for path in (html, repro, save_inputs))
    )


def _is_path(arrays: object) -> TypeGuard[PathLike]:
    return isinstance(arrays, str | os.PathLike)


class _Feeds(Sequence[Given]):
    """Reads each trial's inputs when they are wanted, so that a folder of them need not fit in memory."""

    def __init__(self, sources: Sequence[Arrays], max_memory: int) -> None:
        self._sources, self._max_memory = sources, max_memory
        self._first = self._read(0) if sources else None  # a slip in it is told before any work

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, index: Any) -> Any:
        return self._first if index == 0 and self._first else self._read(index)

    def _read(self, index: int) -> Given:
        label = f"feeds[{index}]" if len(self._sources) > 1 else "feeds"
        return Given(*read_arrays(self._sources[index], label, self._max_memory))


def _measured_by(
    cosine: float | None, top1: float | None, clashing: Sequence[str]
) -> Callable[..., tuple[Diff, DiffReport]]:
    from pirtool.verifier.similarity.judging import run_measured_diff
    from pirtool.verifier.similarity.measures import Minimums

    if not all(least is None or 0 <= least <= 1 for least in (cosine, top1)):
        raise InputError("--min-cosine and --min-top1 take a number from 0 to 1")
    if clashing:
        raise InputError(f"--min-cosine and --min-top1 judge by other measures, so not with --{clashing[0]}")
    return partial(run_measured_diff, least=Minimums(cosine, top1))


def _recorded(expected: Arrays, max_memory: int) -> Given:
    """Return the arrays of an `.npz`, or those of the checkpoint that training ended with."""
    if not isinstance(expected, str | os.PathLike) or not (
        Path(expected).is_file() and is_pickle(Path(expected))
    ):
        return Given(*read_arrays(expected, "expected", max_memory))
    from pirtool.translator.formats.pickled_arrays import read_arrays as read_pickled
    from pirtool.translator.formats.weight_search import checkpoint_files

    files = map(read_pickled, checkpoint_files(Path(expected)))
    arrays = {file.variable_names.get(key, key): each for file in files for key, each in file.arrays.items()}
    return Given({name: weight_array(weight) for name, weight in arrays.items()}, str(expected))
