"""Compares the outputs of whole programs, allowing for what rounding is seen to do to them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from pirtool.ops.core.errors import PirtoolError
from pirtool.ops.core.types import Array
from pirtool.ops.definitions.signatures import find_signature
from pirtool.ops.formulas.quantizing import leaning
from pirtool.translator.weights import weight_array, weight_type
from pirtool.verifier.diff.comparison import Comparison, Tolerance, compare
from pirtool.verifier.executors.execution import Outcome
from pirtool.verifier.executors.observer import Observer
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.testing import limits
from pirtool.verifier.testing.rounding import movement, scrambled

Rerun = Callable[[int], Mapping[str, Array]]
"""One side's results with the rounding of this number."""

_MOST_IN_A_WEIGHT = 2**20  # a larger one would be copied for nothing: the sums that it is in are long
_SWAMPED = "it differs widely, but so it does when one quantisation step flips"


class _Scrambling(Observer):
    def __init__(self, number: int) -> None:
        self._number = number

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        results.update({key: scrambled(data, self._number) for key, data in results.items()})


def run_scrambled(side: OwnSide, feeds: Mapping[str, Array], number: int) -> Outcome:
    weights = {
        name: scrambled(weight_array(weight), number)
        for name, weight in side.model.weights.items()
        if (type := weight_type(weight)).dtype in limits.MOST_SHARE and (type.size or 0) <= _MOST_IN_A_WEIGHT
    }
    feeds = {name: scrambled(array, number) for name, array in feeds.items()}
    # By chance, few values at the edge of a quantiser's step would cross it. So all do, each way in turn.
    with leaning((1, -1, 0)[number % 3]):
        return side.with_weights(weights).run(feeds, _Scrambling(number))


def has_steps(side: OwnSide) -> bool:
    """Whether the program quantises, so that rounding may move a result by whole steps."""
    signatures = (find_signature(type if "." in type else f"pd_op.{type}") for type in side.model.op_types())
    return any(signature and signature.traits.rounds for signature in signatures)


def allowing_for_rounding(
    name: str,
    a: Array,
    b: Array,
    tolerance: Tolerance,
    reruns: tuple[Rerun, Rerun | None],
    stepped: bool = False,
) -> Comparison:
    """Compare, and where that fails narrowly, allow each element what rounding is seen to do to it."""
    found = compare(name, a, b, tolerance)
    if found.verdict != "different" or tolerance.atol is not None or a.dtype.name not in limits.MOST_SHARE:
        return found
    flat = tolerance.for_dtype(a.dtype.name)[1]
    share = 1.0 if stepped else limits.MOST_SHARE[a.dtype.name]
    most = max(flat, share * float(np.abs(a[np.isfinite(a)]).max(initial=0.0)))
    if found.max_abs_error is None or found.max_abs_error > most:
        return found
    margin, slack = limits.OUTSIDE_MARGIN if tolerance.outside else limits.MARGIN, np.zeros(a.shape)
    for number in range(limits.ROUNDING_RUNS):
        # A is the reference. That B is less stable excuses no more than a difference in the last digits of 1.
        for rerun, values, limit in zip(reruns, (a, b), (most, flat), strict=True):
            for moved in _movement(rerun, number, name, values):
                slack = np.maximum(slack, np.minimum(margin * moved, limit))
        if (again := compare(name, a, b, tolerance, slack)).verdict != "different":
            return (
                replace(again, verdict="unchecked", reason=_SWAMPED) if stepped and _is_far(a, b) else again
            )
    return found


def _is_far(a: Array, b: Array) -> bool:
    finite = np.isfinite(a) & np.isfinite(b)
    return bool(np.abs(a[finite] - b[finite]).sum() > limits.MOST_FROM_STEPS * np.abs(a[finite]).sum())


def _movement(rerun: Rerun | None, number: int, name: str, values: Array) -> Iterator[Array]:
    """Nothing, if there is no such run or it ends otherwise."""
    with suppress(PirtoolError), np.errstate(all="ignore"):
        other = rerun(number).get(name) if rerun else None
        if other is not None and other.shape == values.shape:
            yield movement(values, other)
