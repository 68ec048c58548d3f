"""Finds out whether a program mixes the rows of its batch, which would make per-sample derivatives wrong."""

import warnings

import numpy as np

from pirtool.ops.core.errors import InputError, PirtoolError, PirtoolWarning, warn
from pirtool.translator.backward.differentiate import Request, marked_for
from pirtool.translator.backward.orders import add_gradients
from pirtool.translator.model import Model
from pirtool.verifier.gradcheck.differences import drawn_like, run_at
from pirtool.verifier.gradcheck.faults import point_of, points_to_check
from pirtool.verifier.inputs.maker import InputChoices
from pirtool.verifier.inputs.weights import random_weights

_ROWS = 5


def require_separate_rows(model: Model, request: Request) -> None:
    """It is a test on generated inputs. Where none can be run, the program is let through with a warning."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", PirtoolWarning)
            mixing = _mixing(model, request)
    except PirtoolError as error:
        warn(f"{model.source}: could not test that the rows of the batch stay apart: {error}")
        return
    if mixing:
        raise InputError(f"{model.source}: --per-sample needs rows that stay apart, but {mixing}")


def _mixing(model: Model, request: Request) -> str | None:
    """The gradient of one row of the target must be exactly zero in every other row of the variable."""
    program = model.as_pir()
    batched = {name: x for name, x in program.inputs().items() if x.rank and x.shape[0] is None}
    choices = InputChoices(shapes={name: [_ROWS, *x.shape[1:]] for name, x in batched.items()})
    if missing := model.missing_weights():
        model = model.with_weights(random_weights(program, missing, 0, choices.max_memory, model.weights))
    marked = marked_for(program, request)
    ((of, target),), ((wrt, source),) = marked.targets.items(), marked.sources.items()
    feed, gradient = marked.names.fresh("cotangent"), marked.names.fresh("gradient")
    derived, _ = add_gradients(marked.program, {target: feed}, {source: gradient})
    rng = np.random.default_rng(0)
    for feeds in points_to_check(model, choices):
        point = point_of(marked, model, feeds, 0)
        y, count = run_at(marked.program, point, 0)[target], len(point[source])
        if len(y) != count:
            return f"'{of}' has {len(y)} rows where '{wrt}' has {count}"
        for row in sorted({*range(min(count, _ROWS)), count - 1}):
            cotangent = np.zeros_like(y)
            cotangent[row] = drawn_like(y[row], rng)
            found = run_at(derived, point | {feed: cotangent}, 0)[gradient]
            reached = np.flatnonzero((np.abs(found) > 0).reshape(count, -1).any(1))
            if others := [int(other) for other in reached if other != row]:
                return f"row {row} of '{of}' depends on row {others[0]} of '{wrt}'"
    return None
