"""Holds Jacobians, their kin and series against finite differences, each against the order below it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from pirtool.ops.core.types import Array
from pirtool.translator.backward.differentiate import FIRST_ORDER_BY_SERIES
from pirtool.translator.backward.directions import add_series
from pirtool.translator.backward.marking import Marked
from pirtool.translator.backward.matrices import Form, add_form
from pirtool.translator.backward.orders import add_gradients
from pirtool.translator.ir.core import PirProgram
from pirtool.verifier.gradcheck.differences import (
    TOLERANCE,
    OrderCheck,
    drawn_like,
    gap_of,
    run_at,
    summed_slopes,
    widened,
)


def check_series(marked: Marked, point: Mapping[str, Array], order: int, seed: int) -> Iterator[OrderCheck]:
    """Orders 2 to `order` of each variable that gets them from a series.

    Cotangents and the series' direction are random. With ones, all that follows a `softmax` would cancel.
    """
    if order < FIRST_ORDER_BY_SERIES:
        return
    rng = np.random.default_rng(seed)
    program, point = widened(marked.program, point)
    feeds = {target: marked.names.fresh("cotangent") for target in marked.targets.values()}
    outputs = run_at(program, point, seed)
    point |= {feed: drawn_like(outputs[target], rng) for target, feed in feeds.items()}
    for source in marked.sources.values():
        along, *names = (marked.names.fresh("series") for _ in range(order + 1))
        first, _ = add_gradients(program, feeds, {source: names[0]})
        if derived := add_series(first, names[0], source, along, dict(enumerate(names[1:], 1))):
            at = point | {along: drawn_like(point[source], rng)}
            outputs = run_at(derived, at, seed)
            for k in range(1, order):
                below, direction = {names[k - 1]: at[along]}, {source: drawn_like(point[source], rng)}
                gap = gap_of(derived, at, below, direction, {source: outputs[names[k]]}, seed)
                yield OrderCheck(k + 1, *gap, derived, at, below, direction)


def check_form(marked: Marked, form: Form, point: Mapping[str, Array], seed: int) -> Iterator[OrderCheck]:
    program, point = widened(marked.program, point)
    ladder = _Ladder(replace(marked, program=program), form, point, seed)
    if form.kind == "partial":
        yield from ladder.partials()
        return
    jacobian = ladder.rung(replace(form, kind="jacobian"))
    yield ladder.matrix(1, ladder.target(), jacobian)
    if form.kind == "hessian":
        yield ladder.matrix(2, jacobian, ladder.rung(form))
    elif form.kind == "laplacian":
        yield ladder.trace(jacobian, ladder.rung(form))


_Rung = tuple[PirProgram, str, Array]
"""A program, one of its outputs, and the value of that."""


class _Ladder:
    def __init__(self, marked: Marked, form: Form, point: Mapping[str, Array], seed: int) -> None:
        self._marked, self._form, self._point, self._seed = marked, form, point, seed
        self._rng = np.random.default_rng(seed)
        self._source = next(iter(marked.sources.values()))
        self._x = point[self._source]
        self._rows = len(self._x) if form.per_sample else 1
        self._width = int(np.prod(self._x.shape[form.per_sample :]))

    def target(self) -> _Rung:
        name = next(iter(self._marked.targets.values()))
        return self._marked.program, name, run_at(self._marked.program, self._point, self._seed)[name]

    def rung(self, form: Form) -> _Rung:
        program = add_form(self._marked, form, name := self._marked.names.fresh(form.kind))
        return program, name, run_at(program, self._point, self._seed)[name]

    def matrix(self, order: int, below: _Rung, above: _Rung) -> OrderCheck:
        """`above` has the axes of `below`, and then those of the variable."""
        cotangent = drawn_like(below[2], self._rng)
        gradient = np.einsum("ny,nyx->nx", self._by_row(cotangent), self._by_row(above[2], self._width))
        return self._held(order, below, cotangent, drawn_like(self._x, self._rng), gradient)

    def partials(self) -> Iterator[OrderCheck]:
        form, below = self._form, self.target()
        for order, at in enumerate(form.partial, 1):
            above = self.rung(replace(form, partial=form.partial[:order]))
            cotangent = drawn_like(above[2], self._rng)
            gradient = self._by_row(cotangent * above[2]).sum(1, keepdims=True) * self._unit(at)
            if order == 1 and form.component is not None:
                chosen = np.arange(self._by_row(below[2]).shape[1]) == form.component
                cotangent = (self._by_row(cotangent) * chosen).reshape(below[2].shape)
            direction = self._rng.standard_normal((self._rows, 1)) * self._unit(at)
            yield self._held(order, below, cotangent, direction, gradient)
            below = above

    def trace(self, jacobian: _Rung, laplacian: _Rung) -> OrderCheck:
        """The sum, over the components, of the slope of each column of the Jacobian along its own one."""
        program, name, matrix = jacobian
        weights = drawn_like(laplacian[2], self._rng)

        def terms() -> Iterator[tuple[dict[str, Array], dict[str, Array]]]:
            for at in range(self._width):
                cotangent = (weights[..., None] * self._unit(at)[0]).reshape(matrix.shape)
                yield {name: cotangent}, {self._source: self._unit(at).reshape(self._x.shape)}

        analytic, norm = float(np.vdot(weights, laplacian[2])), float(np.linalg.norm(laplacian[2].ravel()))
        tried = []
        for numeric, noise in summed_slopes(program, self._point, terms, self._seed):
            tried.append((abs(analytic - numeric) / (max(abs(numeric), norm) + noise / TOLERANCE), numeric))
            if tried[-1][0] <= TOLERANCE:
                break
        error, numeric = min(tried, key=lambda pair: np.nan_to_num(pair[0], nan=np.inf))
        probes = {name: drawn_like(matrix, self._rng)}, {self._source: drawn_like(self._x, self._rng)}
        return OrderCheck(2, error, analytic, numeric, program, self._point, *probes)

    def _by_row(self, array: Array, *last: int) -> Array:
        return array.reshape(self._rows, -1, *last) if array.size else np.zeros((self._rows, 0, *last))

    def _unit(self, at: int) -> Array:
        return np.asarray(np.tile(np.eye(1, self._width, at), (self._rows, 1)))

    def _held(self, order: int, below: _Rung, cotangent: Array, way: Array, gradient: Array) -> OrderCheck:
        program, name, _ = below
        direction, found = ({self._source: each.reshape(self._x.shape)} for each in (way, gradient))
        gap = gap_of(program, self._point, {name: cotangent}, direction, found, self._seed)
        return OrderCheck(order, *gap, program, self._point, {name: cotangent}, direction)
