"""Declares other shapes for a model's inputs, and refuses those that its ops cannot take.

Inference accepts an unknown size anywhere, so a size that is freed is also tried at other values.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

from pirtool.ops.core.errors import CheckError, InputError
from pirtool.ops.core.types import Shape, product, show_shape
from pirtool.ops.definitions.op_desc import Variable
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.model import Model
from pirtool.translator.op_translator.declarations import infer_declarations

Shapes: TypeAlias = dict[str, Shape]
_Axis: TypeAlias = tuple[str, int]

_TRIAL_SIZES = ((3, 96), (1, 96), (3, 3))
"""For the sizes that stay unknown: one for each first axis, and one for the others."""


def with_shapes(model: Model, shapes: Shapes) -> Model:
    """Return the model in its own IR, with these inputs declared anew and every other type inferred again."""
    old = {name: type.shape for name, type in model.input_types().items()}
    new = old | shapes
    if new == old:
        return _inferred(model, old)[0]
    try:
        result, _ = _inferred(model, new)
        _try_out(model, old, new)
    except CheckError as error:
        _inferred(model, old)  # a fault that the program had before is not the shape's
        shown = ", ".join(f"{name} {show_shape(shape)}" for name, shape in shapes.items())
        reason = str(error).removeprefix(f"{model.source}: ")
        raise InputError(f"--shape: {model.source} cannot take {shown}: {reason}") from None
    return result


def _inferred(model: Model, shapes: Shapes) -> tuple[Model, PirProgram]:
    """A legacy program is changed before it is translated, since a translation builds known sizes in."""
    program = model.program
    if isinstance(program, PirProgram):

        def declared(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
            if op.name != "pd_op.data":
                return None
            name, old = op.attrs["name"], op.results[0]
            new = rewriter.builder.input(name, replace(old.tensor_type, shape=shapes[name]))
            new.stop_gradient = old.stop_gradient
            return [new]

        typed = rewrite(program, declared)
        return model.holding(typed), typed
    is_changed = any(type.shape != shapes[name] for name, type in model.input_types().items())

    def redeclared(variable: Variable) -> Variable:
        is_outdated = is_changed and variable.shape and not variable.persistable
        unknown = (None,) * len(variable.shape or ()) if is_outdated else variable.shape
        return replace(variable, shape=shapes.get(variable.name, unknown))

    blocks = [replace(b, vars={name: redeclared(v) for name, v in b.vars.items()}) for b in program.blocks]
    copy = replace(program, blocks=blocks)
    return model.holding(copy), infer_declarations(copy, model.stored_types())


def _try_out(model: Model, old: Shapes, new: Shapes) -> None:
    """Raise a `CheckError` if the program has a size built in that the new shapes change or free."""
    if any(len(old[name]) != len(new[name]) for name in old):
        return
    pairs = {
        (name, at): pair for name in old for at, pair in enumerate(zip(old[name], new[name], strict=True))
    }
    before = {axis: will_be if was is None else was for axis, (was, will_be) in pairs.items()}
    freed = [axis for axis, (was, will_be) in pairs.items() if was and will_be is None]
    changed = {axis: will_be for axis, (was, will_be) in pairs.items() if was and will_be not in (None, was)}
    if freed or changed:
        trial = _Trial(model, old, before)
        trial.attempt(changed)
        for axis in freed:
            trial.vary(axis, freed, changed)


class _Trial:
    """Infers a program at other sizes, and holds that against the sizes that it was made for."""

    def __init__(self, model: Model, declared: Shapes, sizes: Mapping[_Axis, int | None]) -> None:
        self._model, self._declared = model, declared
        self._open = [axis for axis, size in sizes.items() if size is None]
        self._sizes, self._reshapes = dict(sizes), dict[Hashable, Operation]()
        for filled in self._fillings(sizes):
            with suppress(CheckError):
                self._sizes, self._reshapes = filled, self._reshapes_at(filled)[1]
                break

    def _fillings(self, sizes: Mapping[_Axis, int | None]) -> Iterator[dict[_Axis, int | None]]:
        known = dict.fromkeys(size for size in sizes.values() if size)
        for first, other in [*_TRIAL_SIZES, *((size, size) for size in known)] if self._open else ():
            yield {**sizes, **{axis: other if axis[1] else first for axis in self._open}}
        yield dict(sizes)

    def vary(self, axis: _Axis, freed: Sequence[_Axis], changed: Mapping[_Axis, int]) -> None:
        """An axis must take some other size: alone, with those that had its size, or with all freed ones."""
        sizes = {each: size for each, size in self._sizes.items() if size}
        alike = [each for each in (*freed, *self._open) if sizes.get(each) == sizes[axis]]
        # A sequence may have a longest length, that of its table of positions. A size of 1 would broadcast.
        is_sequence = axis[1] == 1 and len(self._declared[axis[0]]) < 4 and sizes[axis] > 3
        factors = [2, 0.5] if is_sequence else [2]
        tries = [
            {each: max(int(sizes[each] * factor), 1) for each in group}
            for factor in factors
            for group in dict.fromkeys(map(tuple, ([axis], alike, freed)))
        ]
        tries += [{axis: sizes[each]} for each in self._open if sizes.get(each, 1) not in (1, sizes[axis])]
        errors = []
        for other in tries:
            try:
                return self.attempt({**changed, **other})
            except CheckError as error:
                errors.append(str(error).removeprefix(f"{self._model.source}: "))
        raise CheckError(f"axis {axis[1]} of {axis[0]} cannot be unknown; at {tries[0][axis]}, {errors[0]}")

    def attempt(self, changes: Mapping[_Axis, int]) -> None:
        try:
            program, reshapes = self._reshapes_at({**self._sizes, **changes})
        except CheckError:
            # The sizes that were filled in may have to follow those that changed.
            tied = {
                axis: size
                for axis in self._open
                for other, size in changes.items()
                if self._sizes[other] == self._sizes[axis] or other[1] == axis[1]
            }
            if not tied:
                raise
            program, reshapes = self._reshapes_at({**self._sizes, **tied, **changes})
        for key, op in reshapes.items():
            if key in self._reshapes and not _groups_alike(self._reshapes[key], op):
                was, now = (" to ".join(map(show_shape, _ends(each))) for each in (self._reshapes[key], op))
                place = program.place(op) if self._model.is_pir else op.origin
                raise CheckError(
                    f"{place}: it has the old size built in; it took {was}, and would take {now}"
                )

    def _reshapes_at(self, sizes: Mapping[_Axis, int | None]) -> tuple[PirProgram, dict[Hashable, Operation]]:
        shapes = {n: tuple(sizes[n, at] for at in range(len(shape))) for n, shape in self._declared.items()}
        _, program = _inferred(self._model, shapes)
        ops = program.ops_where(lambda name: name.rstrip("_") == "pd_op.reshape")
        if self._model.is_pir:
            return program, dict(enumerate(ops))
        return program, {op.origin: op for op in ops if op.origin and op.origin.type.startswith("reshape")}


def _ends(reshape: Operation) -> tuple[Shape, Shape]:
    return reshape.reads()[0].shape, reshape.results[0].shape


def _groups_alike(before: Operation, after: Operation) -> bool:
    """Return whether a reshape still parts its axes where it did.

    One with a -1 beside an old size fails on nothing. It moves elements into another axis, such as the batch.
    """
    (old_x, old_out), (new_x, new_out) = _ends(before), _ends(after)
    if None in (*old_x, *old_out, *new_x, *new_out):
        return True
    for end in range(1, len(old_out)):
        places = [at for at in range(len(old_x) + 1) if product(old_x[:at]) == product(old_out[:end])]
        is_new_axis = len(old_out) > len(old_x) and 0 in places
        places = places if is_new_axis else [at for at in places if at]
        if places and all(product(new_x[:at]) != product(new_out[:end]) for at in places):
            return False
    return True
