"""Keeps a diff from raising an alarm over what `svd`, `qr`, `eig` and `eigh` are free to choose.

A is run again with B's choices, and only with results that are right for A's own matrix, so no fault is
excused. B's choices are read from its own run, or else from the outputs. An output that still differs, and
depends on a choice that could not be read, is unchecked.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from pirtool.ops.core.types import Array
from pirtool.ops.definitions.signatures import traits_of
from pirtool.ops.numerics.choices import Results, choosing
from pirtool.verifier.diff.comparison import Comparison
from pirtool.verifier.own_side import OwnSide

"""In either IR, without the dialect."""

Run: TypeAlias = Callable[[], Mapping[str, Array]]
Hints: TypeAlias = Sequence[tuple[Array, Array]]
"""Arrays of A, each with its counterpart in B."""

_ALIGNED = "once A takes B's signs and order of vectors"
_UNSEEN = "it depends on the signs or the order that a decomposition chose, and B's choice cannot be seen"


def has_free_choices(side: OwnSide) -> bool:
    return any(traits_of("pd_op." + entry.type.removeprefix("pd_op.")).free_choice for entry in side.entries)


def allowing_for_choices(
    found: list[Comparison],
    theirs: Mapping[str, Array],
    run_a: Run,
    run_b: Callable[[], object] | None,
    judge: Callable[[str, Array], Comparison],
) -> list[Comparison]:
    """`run_b` is None where pirtool does not run B. `judge` compares one output of A with B's."""
    ours = run_a()
    hints = [(ours[each.name], theirs[each.name]) for each in found]
    their_results = [] if run_b is None else _recorded(run_b)
    aligned, *others = (_rerun(run_a, their_results, hints, seed) for seed in (None, 1, 2, 3))

    def judged(first: Comparison) -> Comparison:
        again = judge(first.name, aligned[first.name])
        if again.verdict == "same":
            return again if first.verdict == "same" else replace(again, reason=f"{again.reason}, {_ALIGNED}")
        is_free = any(not _alike(aligned[first.name], other[first.name]) for other in others)
        return replace(again, verdict="unchecked", reason=_UNSEEN) if is_free else again

    return list(map(judged, found))


def _recorded(run: Callable[[], object]) -> list[Results]:
    seen: list[Results] = []

    def note(_: str, results: Results) -> Results:
        seen.append(results)
        return results

    with choosing(note):
        run()
    return seen


def _rerun(run: Run, their_results: list[Results], hints: Hints, seed: int | None) -> Mapping[str, Array]:
    """With a seed, each choice that no hint settles is made at random."""
    from_outputs, remaining = _Chooser(hints, seed), iter(their_results)

    def choose(name: str, results: Results) -> Results:
        theirs = next(remaining, ())
        if len(theirs) == len(results):
            nearest = _Chooser(list(zip(results, theirs, strict=True)), None)(name, results)
            if all(map(_alike, nearest, theirs)):  # or else B has decomposed another matrix
                return nearest
        return from_outputs(name, results)

    with choosing(choose):
        return run()


def _alike(a: Array, b: Array) -> bool:
    if a.shape != b.shape or a.dtype.kind not in "fc":
        return bool(np.array_equal(a, b))
    tolerance = _rounding(a)
    return bool(np.allclose(a, b, tolerance, tolerance * np.abs(a).max(initial=0), equal_nan=True))


def _rounding(x: Array) -> float:
    return 1000 * float(np.finfo(x.dtype).eps)


def _adjoint(x: Array) -> Array:
    return np.asarray(x.conj().swapaxes(-1, -2))


class _Chooser:
    def __init__(self, hints: Hints, seed: int | None) -> None:
        self._hints = [(a, b) for a, b in hints if a.shape == b.shape and a.dtype.kind in "fc"]
        self._rng = None if seed is None else np.random.default_rng(seed)

    def __call__(self, name: str, results: Results) -> Results:
        if not all(np.isfinite(result).all() and result.size for result in results):
            return results
        chosen: Results = getattr(self, f"_{name}")(*results)
        return tuple(new.astype(old.dtype) for new, old in zip(chosen, results, strict=True))

    def _theirs(self, ours: Array) -> Array | None:
        return next((theirs for hint, theirs in self._spellings() if _alike(ours, hint)), None)

    def _spellings(self) -> Iterator[tuple[Array, Array]]:
        for ours, theirs in self._hints:
            if np.isfinite(theirs).all():
                yield ours, theirs
                if ours.ndim >= 2:
                    yield _adjoint(ours), _adjoint(theirs)

    def _turn(self, vectors: Array, goal: Array | None, may_mix: Array) -> Array:
        """The unitary matrix that brings the columns nearest to the goal, mixing only those that may."""
        size = vectors.shape[-1]
        if goal is None and self._rng is not None:
            parts = self._rng.standard_normal((2, *vectors.shape))
            goal = parts[0] + 1j * parts[1] if vectors.dtype.kind == "c" else parts[0]
        overlap = np.eye(size) if goal is None else _adjoint(vectors) @ goal
        # The nudge leaves a column as it is where the goal says nothing of it.
        nudge = np.eye(size) * (1e-12 * np.abs(overlap).max() or 1.0)
        left, _, right = np.linalg.svd(overlap * may_mix + nudge)
        return np.asarray(left @ right * may_mix)

    def _pair(self, sides: list[Array], may_mix: list[Array], is_bound: Array) -> list[Array]:
        """Two sets of columns, of which the leading ones must turn together where `is_bound`."""
        goals = list(map(self._theirs, sides))
        turns = list(map(self._turn, sides, goals, may_mix))
        leader, follower = turns if goals[0] is not None or goals[1] is None else turns[::-1]
        count = is_bound.shape[-1]
        both = is_bound[..., None] & is_bound[..., None, :]
        np.copyto(follower[..., :count, :count], leader[..., :count, :count], where=both)
        return [side @ turn for side, turn in zip(sides, turns, strict=True)]

    def _svd(self, u: Array, s: Array, vh: Array) -> Results:
        sides, is_bound = [u, _adjoint(vh)], s > _rounding(s) * s[..., :1]
        padding = [[(0, 0)] * (s.ndim - 1) + [(0, side.shape[-1] - s.shape[-1])] for side in sides]
        u, v = self._pair(sides, [_are_equal(np.pad(s * is_bound, each)) for each in padding], is_bound)
        return u, s, _adjoint(v)

    def _qr(self, q: Array, r: Array) -> Results:
        """Only the columns that the mode `complete` adds may mix."""
        labels = np.minimum(np.arange(r.shape[-2]), r.shape[-1])
        may_mix = np.broadcast_to(labels[:, None] == labels, (*r.shape[:-1], len(labels)))
        q, rows = self._pair([q, _adjoint(r)], [may_mix, may_mix], np.ones(r.shape[:-1], bool))
        return q, _adjoint(rows)

    def _eigh(self, values: Array, vectors: Array) -> Results:
        return values, vectors @ self._turn(vectors, self._theirs(vectors), _are_equal(values))

    def _eig(self, values: Array, vectors: Array) -> Results:
        from scipy.optimize import linear_sum_assignment

        goal, size = self._theirs(vectors), values.shape[-1]
        if (their_values := self._theirs(values)) is not None:
            costs = np.abs(their_values[..., None] - values[..., None, :])
        elif goal is not None:
            costs = -np.abs(_adjoint(goal) @ vectors)
        else:
            costs = (
                self._rng.random(vectors.shape)
                if self._rng
                else np.broadcast_to(-np.eye(size), vectors.shape)
            )
        order = np.reshape(
            [linear_sum_assignment(one)[1] for one in costs.reshape(-1, size, size)], values.shape
        )
        vectors = np.take_along_axis(vectors, order[..., None, :], -1)
        return np.take_along_axis(values, order, -1), vectors @ self._turn(vectors, goal, np.eye(size))


def _are_equal(values: Array) -> Array:
    """Which of the sorted values are equal but for rounding, so that their vectors span one space."""
    limit = _rounding(values) * np.abs(values).max(-1, keepdims=True) / 10
    groups = np.cumsum(np.abs(np.diff(values, prepend=values[..., :1])) > limit, -1)
    return np.asarray(groups[..., None] == groups[..., None, :])
