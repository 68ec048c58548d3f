"""Finds out whether a program mixes the rows of its batch, which would make per-sample derivatives wrong."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from pirtool.ops.core.errors import InputError, PirtoolError, Unsupported, UnsupportedError
from pirtool.translator.backward.differentiate import Request, marked_for
from pirtool.translator.backward.orders import add_gradients
from pirtool.translator.model import Model
from pirtool.translator.translation import as_pir
from pirtool.verifier.gradcheck.differences import drawn_like, run_at
from pirtool.verifier.gradcheck.faults import point_of, points_to_check
from pirtool.verifier.testing.maker import Feeds, InputChoices
from pirtool.verifier.testing.weights import random_weights

_ROWS = 5


def require_separate_rows(model: Model, request: Request, feeds: Feeds | None, choices: InputChoices) -> None:
    """Refuse a PIR model unless a test, at `feeds` or at generated inputs, shows its rows to stay apart."""
    try:
        if missing := model.missing_weights():
            made_up = random_weights(as_pir(model), missing, choices.seed, choices.max_memory, model.weights)
            model = model.with_weights(made_up)
        mixing = _mixing(model, request, _generated(model, choices) if feeds is None else [feeds])
    except PirtoolError as error:
        raise UnsupportedError(
            f"{model.source}: --per-sample needs rows that stay apart, which could not be tested: {error}; "
            "choose the inputs of the test with --feed, --shape or --range"
        ) from None
    if mixing:
        raise InputError(f"{model.source}: --per-sample needs rows that stay apart, but {mixing}")


def _generated(model: Model, choices: InputChoices) -> list[Feeds]:
    inputs = model.input_types().items()
    batches = {name: [_ROWS, *x.shape[1:]] for name, x in inputs if x.rank and x.shape[0] is None}
    points = None
    with suppress(PirtoolError):  # the program may take only some numbers of rows
        points, is_complete = points_to_check(model, replace(choices, shapes={**batches, **choices.shapes}))
    if points is None:
        points, is_complete = points_to_check(model, choices)
    if not is_complete:
        raise Unsupported("no generated input reached every arm and loop")
    return points


def _mixing(model: Model, request: Request, points: Sequence[Feeds]) -> str | None:
    """Say how rows mix. The gradient of one row of the target must be exactly zero in every other row."""
    marked = marked_for(as_pir(model), request)
    ((of, target),), ((wrt, source),) = marked.targets.items(), marked.sources.items()
    feed, gradient = marked.names.fresh("cotangent"), marked.names.fresh("gradient")
    derived, _ = add_gradients(marked.program, {target: feed}, {source: gradient})
    declared_rows = (marked.program.inputs() | marked.program.parameters())[source].shape[0]
    rng = np.random.default_rng(0)
    for feeds in points:
        point = point_of(marked, model, feeds, 0)
        y, count = run_at(marked.program, point, 0)[target], len(point[source])
        if len(y) != count:
            return f"'{of}' has {len(y)} rows where '{wrt}' has {count}"
        if count < 2 and declared_rows is None:
            raise Unsupported(f"'{wrt}' has fewer than two rows")
        for row in sorted({*range(min(count, _ROWS)), count - 1}):
            cotangent = np.zeros_like(y)
            cotangent[row] = drawn_like(y[row], rng)
            found = run_at(derived, point | {feed: cotangent}, 0)[gradient]
            reached = np.flatnonzero((np.abs(found) > 0).reshape(count, -1).any(1))
            if others := [int(other) for other in reached if other != row]:
                return f"row {row} of '{of}' depends on row {others[0]} of '{wrt}'"
            if np.isnan(found).any():
                raise Unsupported("the gradient is NaN")
    return None
