"""Judges a runtime on a program that draws random numbers, where the two can never draw the same ones.

The runtime runs a copy that also fetches what each random op drew. pirtool runs the program on those numbers,
and the outputs must agree. The numbers themselves must be distributed as pirtool's own are.
"""

import copy
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from pirtool.ops.core.errors import CheckError, PirtoolError, UnsupportedError
from pirtool.ops.core.types import Array
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.terms import pd
from pirtool.ops.running.runtime import Runtime, current_runtime
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.model import Model
from pirtool.translator.targets.rewrites.editing import Edit, edit_ops
from pirtool.translator.translation import as_pir
from pirtool.verifier.executors.execution import run_steps
from pirtool.verifier.executors.listing import Entry, listing
from pirtool.verifier.executors.observer import Observer

Feeds: TypeAlias = Mapping[str, Array]
Run: TypeAlias = Callable[[Model, Feeds], list[Array]]
"""Runs a model in the runtime, and returns its fetches."""
Difference: TypeAlias = Callable[[list[Array], list[Array]], str | None]
"""Says how the runtime's outputs differ from pirtool's, if they do."""

_ENOUGH_NUMBERS, _MOST_RUNS = 4000, 12
_FALSE_ALARMS = 1e-9
_FEWEST_TO_CORRELATE = 16


@dataclass(eq=False)
class _Draw:
    """One result of a random op, with all that each side has drawn for it. A repeat counts once."""

    entry: Entry
    key: Any
    ours: dict[bytes, Array] = field(default_factory=dict)
    theirs: dict[bytes, Array] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return sum(each.size for each in self.theirs.values())

    def note(self, ours: Array, theirs: Array) -> None:
        self.ours[ours.tobytes()], self.theirs[theirs.tobytes()] = ours.ravel(), theirs.ravel()

    def is_distributed_alike(self) -> bool:
        """The two-sample test of Kolmogorov and Smirnov."""
        a, b = (np.sort(np.concatenate(list(side.values()))) for side in (self.ours, self.theirs))
        if not a.size or not b.size:
            return True
        both = np.concatenate([a, b])
        gap = np.abs(a.searchsorted(both, "right") / a.size - b.searchsorted(both, "right") / b.size).max()
        return bool(gap <= math.sqrt(math.log(2 / _FALSE_ALARMS) / 2 * (1 / a.size + 1 / b.size)))


class _Finder(Observer):
    def __init__(self) -> None:
        self.ops: set[object] = set()
        self._count = 0

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        runtime = current_runtime()
        if (count := runtime.draw_count + runtime.seeded_draws) != self._count:
            self.ops.add(op)
            self._count = count


class _Replacer(Observer):
    """Puts the runtime's numbers in place of pirtool's, and keeps both."""

    def __init__(self, given: dict[_Draw, Array]) -> None:
        self._given = given
        self.pairs: dict[_Draw, tuple[Array, Array]] = {}

    def after(self, op: Any, results: dict[Any, Any]) -> None:
        for draw, theirs in self._given.items():
            if draw.entry.op is op:
                ours = results[draw.key]
                if np.atleast_1d(ours).shape != np.atleast_1d(theirs).shape:
                    shapes = f"{list(theirs.shape)} in place of {list(ours.shape)}"
                    raise CheckError(f"{draw.entry.place} draws the shape {shapes}")
                results[draw.key] = theirs.reshape(ours.shape).astype(ours.dtype)
                self.pairs[draw] = ours.astype(theirs.dtype), theirs  # rounded alike


class DrawJudge:
    def __init__(self, model: Model, run: Run, difference: Difference, runtime: Runtime) -> None:
        self._model = model
        self._run = run
        self._difference = difference
        self._runtime = runtime
        self._may_draw = _has_random_op(model)
        self._draws: list[_Draw] = []
        self._runs = 0

    @property
    def note(self) -> str | None:
        """What was done, if any numbers were drawn."""
        if not self._draws:
            return None
        fewest = min(draw.count for draw in self._draws)
        return (
            "the outputs were compared on the runtime's own random numbers, and at least "
            f"{fewest:,} of each random op were tested for their distribution"
        )

    def outputs(self, feeds: Feeds) -> dict[str, Array] | None:
        """Return pirtool's outputs, for which the runtime has answered, or None if nothing was drawn.

        If the runtime is wrong, this raises `CheckError`.
        """
        if not self._may_draw:
            return None
        outcome = run_steps(self._model, feeds, replace(self._runtime), observer=(finder := _Finder()))
        entries = [entry for entry in listing(self._model.program) if entry.op in finder.ops]
        for entry in entries:
            if entry.block:
                reason = "random numbers that a runtime draws in a branch or a loop cannot be compared"
                raise UnsupportedError(f"{self._model.source}: {entry.place}: {reason}")
        self._draws = self._draws or [_Draw(entry, key) for entry in entries for key in entry.results]
        if not self._draws:
            return None
        self._trial(feeds)
        while self._runs < _MOST_RUNS and any(draw.count < _ENOUGH_NUMBERS for draw in self._draws):
            self._trial(feeds)
        for draw in self._draws:
            if not draw.is_distributed_alike():
                raise CheckError(f"{draw.entry.place} draws from another distribution")
        return outcome.outputs

    def _trial(self, feeds: Feeds) -> None:
        self._runs += 1
        program = self._model.program
        exposed = (
            _legacy_with_draws(program, self._draws)
            if isinstance(program, LegacyProgram)
            else _pir_with_draws(program, self._draws)
        )
        arrays = self._run(self._model.holding(exposed), feeds)
        outputs, drawn = arrays[: -len(self._draws)], arrays[-len(self._draws) :]
        replacer = _Replacer(dict(zip(self._draws, drawn, strict=True)))
        runtime = replace(self._runtime, seed=self._runtime.seed + self._runs)
        ours = run_steps(self._model, feeds, runtime, observer=replacer).outputs
        if fault := self._difference(outputs, list(ours.values())):
            raise CheckError(f"on the same random numbers, {fault}")
        for (first, a), (second, b) in itertools.combinations(replacer.pairs.items(), 2):
            if _correlation(a[1], b[1]) > 0.999 and _correlation(a[0], b[0]) < 0.9:
                raise CheckError(f"{first.entry.place} and {second.entry.place} draw the same numbers")
        for draw, pair in replacer.pairs.items():
            draw.note(*pair)


def _has_random_op(model: Model) -> bool:
    try:
        return any(op_def(name).signature.traits.random for name in as_pir(model).op_names())
    except PirtoolError:
        return False  # only the runtime can run it


def _correlation(a: Array, b: Array) -> float:
    """Of their first elements. It is 0 if those are too few, or take too few values, to tell."""
    heads = [each.ravel()[: min(a.size, b.size, 256)] for each in (a, b)]
    if min(np.unique(head).size for head in heads) < _FEWEST_TO_CORRELATE:
        return 0.0
    return float(np.corrcoef(heads[0], heads[1])[0, 1])


def _fetched_dtype(dtype: str) -> str:
    return "float32" if dtype.startswith("float") else "int64"


def _legacy_with_draws(program: LegacyProgram, draws: Sequence[_Draw]) -> LegacyProgram:
    """Each draw is copied at once, since a later op may write over it."""
    program = copy.deepcopy(program)

    def fetch_copies(edit: Edit) -> None:
        for draw in draws:
            if (edit.block.index, edit.op.index) == (0, draw.entry.index):
                type = edit.type_of(draw.key)
                dtypes = {"in_dtype": type.dtype, "out_dtype": _fetched_dtype(type.dtype)}
                name = edit.declared(type.with_dtype(dtypes["out_dtype"]))
                edit.after.append(edit.made("cast", {"X": [draw.key]}, {"Out": [name]}, dtypes))
                program.fetches = [*program.fetches, name]

    edit_ops(program, fetch_copies)
    return program


def _pir_with_draws(program: PirProgram, draws: Sequence[_Draw]) -> PirProgram:
    rewriter = Rewriter(program)
    exposed = rewriter.run()
    with rewriter.builder.at(exposed.block):
        for column, draw in enumerate(draws, len(program.outputs())):
            value: Value = rewriter.values[draw.key]
            copied = as_value(pd.cast(value, dtype=_fetched_dtype(value.dtype)))
            rewriter.builder.fetch(copied, f"drawn_{column}", column)
    return exposed
