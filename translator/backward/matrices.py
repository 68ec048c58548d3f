"""Jacobians, Hessians, Laplacians and single partials of one output by one variable.

Each is one derivative along seeds that are inputs, which is then repeated with unit vectors for the seeds.
"""

import math
from collections import Counter
from dataclasses import dataclass

from pirtool.ops.core.errors import InputError
from pirtool.ops.notation.algebra import cast, dims, size_product
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.ops.running import loops
from pirtool.translator.backward.components import Repeater, unit
from pirtool.translator.backward.directions import add_derivative
from pirtool.translator.backward.marking import Marked, unmark
from pirtool.translator.backward.orders import add_gradients, before_updates
from pirtool.translator.ir.core import PirProgram
from pirtool.translator.passes.cleanup import clean

KINDS = ("jacobian", "hessian", "laplacian", "partial")


@dataclass(frozen=True)
class Form:
    """Which derivatives are wanted. Components are counted in row-major order, without the batch."""

    kind: str
    per_sample: bool = False
    partial: tuple[int, ...] = ()
    """The components of the variable to differentiate by, one for each order."""
    component: int | None = None
    """For a partial, the one component of the target that is wanted."""

    @property
    def order(self) -> int:
        return len(self.partial) if self.kind == "partial" else 1 if self.kind == "jacobian" else 2


def add_form(marked: Marked, form: Form, name: str) -> PirProgram:
    """The marked program with one more output. It must have one target and one source."""
    if len(marked.targets) != 1 or len(marked.sources) != 1:
        found = f"{', '.join(marked.targets)} by {', '.join(marked.sources)}"
        raise InputError(f"--{form.kind} takes one --of and one --wrt, found {found}")
    maker = _Maker(marked, form)
    maker.check()
    return getattr(maker, form.kind)(name)  # type: ignore[no-any-return]


class _Maker:
    def __init__(self, marked: Marked, form: Form) -> None:
        self._program, self._names, self._form = marked.program, marked.names, form
        ((self._of, self._target),), ((self._wrt, self._source),) = (
            marked.targets.items(),
            marked.sources.items(),
        )
        self._batch = int(form.per_sample)

    def _ends(self, program: PirProgram) -> tuple[Term, Term]:
        return program.outputs()[self._target], (program.parameters() | program.inputs())[self._source]

    def _static_size(self, term: Term) -> float:
        return math.prod(math.inf if size is None else size for size in term.shape[self._batch :])

    def _size(self, term: Term) -> Size:
        return size_product(dims(term)[self._batch :])

    def check(self) -> None:
        form, (y, x) = self._form, self._ends(self._program)
        both = f"'{self._of}' is {y.type} and '{self._wrt}' is {x.type}"
        if not (x.is_float and y.is_float) or 0 in (*x.shape, *y.shape):
            raise InputError(f"--{form.kind} needs real tensors that are not empty, but {both}")
        if form.per_sample and (not x.rank or not y.rank or len({x.shape[0], y.shape[0]} - {None}) > 1):
            raise InputError(f"--per-sample needs the batch on axis 0 of both, but {both}")
        chosen = [("--partial", self._wrt, x, at) for at in form.partial]
        chosen += [] if form.component is None else [("--component", self._of, y, form.component)]
        for option, label, term, at in chosen:
            if (size := self._static_size(term)) == math.inf:
                hint = "" if form.per_sample else "; if axis 0 is the batch, pass --per-sample"
                raise InputError(
                    f"{option}: '{label}' is {term.type}, so its components have no numbers{hint}"
                )
            if not 0 <= at < size:
                raise InputError(f"{option}: '{label}' has components 0 to {size - 1}, found {at}")

    def jacobian(self, name: str) -> PirProgram:
        """By rows or by columns, whichever are fewer."""
        y, x = self._ends(self._program)
        by_columns = self._static_size(x) < self._static_size(y)
        seed = self._names.fresh("seed")
        program, piece = (
            self._slope(self._program, self._target, seed) if by_columns else self._gradient(seed)
        )
        repeater, y, x = self._repeater(program, [seed], piece)
        with before_updates(repeater.program), repeater.emitting():
            side = x if by_columns else y
            pieces = repeater.stacked(self._size(side), lambda at: {seed: unit(side, at, self._batch)})
            place = pieces.rank - 1 if by_columns else self._batch
            repeater.fetch(self._shaped(pieces, place, y, [x]), name)
        return self._finished(repeater, name)

    def hessian(self, name: str) -> PirProgram:
        row, column = self._names.fresh("seed"), self._names.fresh("seed")
        program, piece = self._slope(*self._gradient(row), column)
        repeater, y, x = self._repeater(program, [row, column], piece)
        with before_updates(repeater.program), repeater.emitting():
            width = self._size(x)

            def seeds(at: Size) -> dict[str, Term]:
                above = at // width
                return {row: unit(y, above, self._batch), column: unit(x, at - above * width, self._batch)}

            pieces = repeater.stacked(size_product([self._size(y), width]), seeds)
            repeater.fetch(self._shaped(pieces, self._batch, y, [x, x]), name)
        return self._finished(repeater, name)

    def laplacian(self, name: str) -> PirProgram:
        seed = self._names.fresh("seed")
        program, piece = self._slope(self._program, self._target, seed, 2)
        repeater, y, x = self._repeater(program, [seed], piece)
        with before_updates(repeater.program), repeater.emitting():
            total = repeater.summed(self._size(x), lambda at: {seed: unit(x, at, self._batch)}, y)
            repeater.fetch(cast(total, x.dtype), name)
        return self._finished(repeater, name)

    def partial(self, name: str) -> PirProgram:
        program, piece, seeds = self._program, self._target, {}
        for at, order in Counter(self._form.partial).items():
            seeds[seed := self._names.fresh("seed")] = at
            program, piece = self._slope(program, piece, seed, order)
        repeater, y, x = self._repeater(program, list(seeds), piece)
        with before_updates(repeater.program), repeater.emitting():
            found = repeater.once({seed: unit(x, at, self._batch) for seed, at in seeds.items()})
            if self._form.component is not None:
                flat = pd.reshape(found, [*dims(y)[: self._batch], self._size(y)])
                found = loops.item(flat, self._form.component, self._batch)
            repeater.fetch(cast(found, x.dtype), name)
        return self._finished(repeater, name)

    def _gradient(self, seed: str) -> tuple[PirProgram, str]:
        name = self._names.fresh("gradient")
        return add_gradients(self._program, {self._target: seed}, {self._source: name})[0], name

    def _slope(self, program: PirProgram, target: str, seed: str, order: int = 1) -> tuple[PirProgram, str]:
        return add_derivative(program, target, self._source, seed, order, self._names)

    def _repeater(self, program: PirProgram, seeds: list[str], piece: str) -> tuple[Repeater, Term, Term]:
        repeater = Repeater(program, seeds, piece)
        return repeater, *self._ends(repeater.program)

    def _shaped(self, pieces: Term, place: int, y: Term, variables: list[Term]) -> Term:
        """Move the axis of the pieces to `place`, and give the whole the axes of y and of each variable."""
        if place:
            pieces = pd.transpose(pieces, perm=[*range(1, place + 1), 0, *range(place + 1, pieces.rank)])
        shape = [*dims(y), *(size for x in variables for size in dims(x)[self._batch :])]
        return cast(pd.reshape(pieces, shape), variables[0].dtype)

    def _finished(self, repeater: Repeater, name: str) -> PirProgram:
        return clean(unmark(repeater.program, {}, [*self._program.outputs(), name]))
