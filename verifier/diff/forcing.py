"""Tests the arms and loop bodies that no input reaches, by reversing their conditions on both sides."""

from collections import deque
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from pirtool.ops.core.errors import PirtoolError
from pirtool.verifier.diff.pairing import Definition, Pair
from pirtool.verifier.diff.trials import Trials
from pirtool.verifier.executors.observer import Counting
from pirtool.verifier.own_side import OwnSide
from pirtool.verifier.testing import limits


class _Reversing(Counting):
    """Negates the chosen conditions, and notes each value that could be one."""

    def __init__(self, reversed_: Collection[Definition]) -> None:
        super().__init__()
        self.conditions: set[tuple[object, object]] = set()
        # Once only, so that a loop still ends.
        self._pending = {(each.entry.op, each.key) for each in reversed_}

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        super().after(op, results)
        for key, data in results.items():
            if isinstance(data, np.ndarray) and data.dtype == bool and data.size == 1:
                self.conditions.add((op, key))
                if (op, key) in self._pending:
                    self._pending.remove((op, key))
                    results[key] = np.asarray(~data)


def agree_when_forced(trials: Trials, pairs: Sequence[Pair]) -> bool:
    """Return whether every op has now run, in a trial or in a forced run on which the sides agree.

    A forced run that differs shows no fault, since no input may ever take its path. It only adds nothing.
    """
    sides = [side for side in (trials.a, trials.b) if isinstance(side, OwnSide)]
    totals = [Counting(), Counting()]
    for total, counts in zip(totals, trials.counts, strict=True):
        total.add(counts)
    pending = deque[tuple[Pair, ...]]([()])
    for _ in range(limits.FORCED_RUNS):
        if not pending:
            break
        chosen, reached = pending.popleft(), sum(len(total.entries) for total in totals)
        observers = [_Reversing([pair[side] for pair in chosen]) for side in (0, 1)]
        if not _agree(trials, sides, observers):
            continue
        for total, observer in zip(totals, observers, strict=True):
            total.add(observer)
        if all(total.coverage(side.entries).complete for total, side in zip(totals, sides, strict=True)):
            return True
        if not chosen or sum(len(total.entries) for total in totals) > reached:
            met = (pair for pair in pairs if (pair[0].entry.op, pair[0].key) in observers[0].conditions)
            pending.extend((*chosen, pair) for pair in met if pair not in chosen)
    return False


def _agree(trials: Trials, sides: Sequence[OwnSide], observers: Sequence[Counting]) -> bool:
    probe = Trials(trials.a, trials.b, trials.tolerance)
    with suppress(PirtoolError):
        ours, theirs = (side.run(trials.feeds, seen) for side, seen in zip(sides, observers, strict=True))
        probe.compare(trials.feeds, ours, theirs, allow_for_rounding=False)
        return probe.failure is None and all(each.verdict == "same" for each in probe.outputs.values())
    return False
