"""Running programs with NumPy."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from pirtool._programs import PathLike, Program, listed, load
from pirtool.ops.core.errors import InputError
from pirtool.ops.core.types import Array
from pirtool.ops.running.ragged import flattened
from pirtool.ops.running.runtime import DEFAULT_MAX_ITERATIONS, DEFAULT_MAX_MEMORY
from pirtool.verifier.curves import curve_names, with_curves
from pirtool.verifier.executors.plans import Plan, plan_for
from pirtool.verifier.own_side import OwnSide, RunSettings
from pirtool.verifier.testing.feeds import checked_feeds

Arrays: TypeAlias = Mapping[str, ArrayLike] | PathLike
"""Arrays by name, or the path of an `.npz` that holds them."""

_plans: WeakKeyDictionary[Program, tuple[int, Plan]] = WeakKeyDictionary()


def _plan(program: Program, max_memory: int) -> Plan:
    """Kept with the program, which makes later runs quicker. What it repeats was held to one limit."""
    if program not in _plans or _plans[program][0] != max_memory:
        _plans[program] = max_memory, plan_for(program._model.program)
    return _plans[program][1]


def read_arrays(arrays: Arrays, label: str, max_memory: int) -> tuple[dict[str, Array], str]:
    """The arrays, and what to call them in a message."""
    if isinstance(arrays, Mapping):
        return {name: np.asarray(array) for name, array in arrays.items()}, label
    if not isinstance(arrays, str | os.PathLike):
        found = type(arrays).__name__
        raise InputError(f"{label}: expected arrays by name, or the path of an .npz; found {found}")
    from pirtool.translator.formats.npz import read_npz

    return read_npz(Path(arrays), max_memory), str(arrays)


def run(
    program: Program | PathLike,
    feeds: Arrays | None = None,
    *,
    seed: int = 0,
    max_iterations: int = DEFAULT_MAX_ITERATIONS,
    max_memory: int = DEFAULT_MAX_MEMORY,
    keep_lod: bool = False,
) -> dict[str, Array]:
    """Run a program in its own IR, and return its outputs by name, in fetch order.

    A ragged feed has its offsets under NAME.lod0, NAME.lod1. With `keep_lod` a ragged output does too.
    """
    return train(
        program, feeds, seed=seed, max_iterations=max_iterations, max_memory=max_memory, keep_lod=keep_lod
    )[0]


def train(
    program: Program | PathLike,
    feeds: Arrays | None = None,
    *,
    steps: int = 1,
    fetch: str | Sequence[str] = (),
    seed: int = 0,
    max_iterations: int = DEFAULT_MAX_ITERATIONS,
    max_memory: int = DEFAULT_MAX_MEMORY,
    keep_lod: bool = False,
) -> tuple[dict[str, Array], Program]:
    """Run a program that updates its parameters `steps` times on the same feeds.

    Returns the last step's outputs, and the program with the parameters that it ended with. Each
    value in `fetch`, such as "loss", is a further output, with one entry for each step.
    """
    if steps < 1:
        raise InputError(f"steps must be at least 1, found {steps}")
    program = program if isinstance(program, Program) else load(program)
    model = program._model
    model.require_weights()
    given, source = read_arrays({} if feeds is None else feeds, model.source, max_memory)
    curves = curve_names(model, listed(fetch))
    settings = RunSettings(seed, steps, max_iterations, max_memory, len(curves))
    side = OwnSide(with_curves(model, curves), model.source, settings)
    side.plan = side.plan if curves else _plan(program, max_memory)
    with checked_feeds(given, model, source) as checked:
        outcome = side.run(checked)
    # A kernel may return a view of a feed or of the mapped weights, which the caller must not get.
    found = dict(zip([*model.output_names(), *curves], outcome.outputs.values(), strict=True))
    found = flattened(found) if keep_lod else found
    outputs = {name: np.array(array, order="C") for name, array in found.items()}
    return outputs, Program(model.with_weights(outcome.updated))
