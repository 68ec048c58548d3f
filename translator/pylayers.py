"""Makes the backward block that a `pylayer` has kept the gradient rule of its outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from pirtool.ops.autodiff.gradient_slots import GRAD
from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import without_values
from pirtool.ops.definitions.op_desc import Variable
from pirtool.ops.definitions.registry import define_op, op_def
from pirtool.ops.notation.terms import Term, apply, emit
from pirtool.translator.ir.core import IN_PYLAYER, Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.legacy.pylayers import BACKWARD_NOTE, Backward
from pirtool.translator.legacy.validation import find_problems
from pirtool.translator.translation import to_pir

_LAYER = "pirtool.pylayer"
"""Hands on `outputs`, and has the backward block for its gradient. No file ever holds it."""


def with_backward_rules(program: PirProgram) -> PirProgram:
    """Return the program with each kept block in force. A layer that cannot be found again stays as it is."""
    if not any(map(_note, program.walk())):
        return program
    _define()
    return _Attacher(program).run()


def without_backward_rules(program: PirProgram, source: PirProgram) -> PirProgram:
    """Undo `with_backward_rules` in a program that was derived from `source`."""
    if _LAYER not in program.op_names():
        return program
    plain = rewrite(program, lambda r, op: r.rule_operands(op)[:1] if op.name == _LAYER else None)
    # A further derivative could not tell the layer's own uses of its outputs from those of the gradient.
    marked = {op.origin for op in source.walk() if op.is_in_pylayer}
    for op in plain.walk():
        if op.origin and op.origin in marked:
            op.origin = replace(op.origin, notes=(*op.origin.notes, IN_PYLAYER))
    return plain


def _note(op: Operation) -> str | None:
    return (
        next((value for name, _, value in op.origin.notes if name == BACKWARD_NOTE), None)
        if op.origin
        else None
    )


class _Attacher(Rewriter):
    def __init__(self, program: PirProgram) -> None:
        super().__init__(program)
        self._ends = set({op.origin: op for op in program.walk() if _note(op)}.values())
        self._named: dict[str, Value] = {}
        self._inside: list[Operation] = []

    def replacement(self, op: Operation) -> Sequence[Any]:
        results = list(self.copy(op))
        self._named |= {value.name: value for value in op.results if value.name}
        self._inside = [*self._inside, self.builder.block.ops[-1]] if op.is_in_pylayer else []
        if op not in self._ends or (note := _note(op)) is None:
            return results
        self.values.update(zip(op.results, results, strict=True))
        backward = Backward.from_note(note)
        ends = backward.outputs, backward.inputs, backward.forward_values()
        if not all(name in self._named for names in ends for name in names):
            return results
        for inner in (inner for each in self._inside for inner in [each, *_nested(each)] if inner.origin):
            inner.origin = inner.origin and replace(inner.origin, notes=())
        self.builder.origin, self._inside = None, []
        (outputs,) = emit(
            _LAYER, *([self.values[self._named[n]] for n in names] for names in ends), backward=note
        )
        for name, output in zip(backward.outputs, outputs, strict=True):
            self.values[self._named[name]] = output
        return [self.values[result] for result in op.results]


def _nested(op: Operation) -> list[Operation]:
    return [inner for block in op.blocks for inner in block.walk()]


@cache
def _define() -> None:
    entry = {"operands": "outputs* inputs* saved*", "attrs": {"backward": "str"}, "results": "out*"}
    define_op(
        _LAYER,
        entry,
        infer=lambda outputs, *_, **__: list(map(without_values, outputs)),
        kernel=lambda outputs, *_, **__: list(outputs),
        gradient=_gradient,
    )


def _gradient(
    g: list[Term],
    out: list[Term],
    outputs: list[Term],
    inputs: list[Term],
    saved: list[Term],
    *,
    backward: str,
) -> Gradients:
    layer = Backward.from_note(backward)
    given = dict(zip(layer.forward_values(), saved, strict=True))
    given |= {name: term for name, term in zip(layer.outputs, out, strict=True) if name in given}
    given |= {name + GRAD: term for name, term in zip(layer.outputs, g, strict=True)}
    found = _inlined(_as_program(layer, given), given)
    return [None, [found.get(name + GRAD) for name in layer.inputs], None]


def _as_program(layer: Backward, given: Mapping[str, Term]) -> PirProgram:
    block = layer.block
    block.vars = {name: Variable(name, "tensor", term.dtype, term.shape) for name, term in given.items()}
    written = {name for op in block.ops for name in op.writes()}
    fetches = [name + GRAD for name in layer.inputs if name + GRAD in written]
    program = LegacyProgram([block], list(given), fetches, "the backward block of a pylayer")
    find_problems(program).raise_any()
    return to_pir(program)


def _inlined(program: PirProgram, given: Mapping[str, Term]) -> dict[str, Term]:
    """Apply a program's ops through the current emitter, and return its outputs."""
    if program.has_bodies():
        raise Unsupported("the backward block of a pylayer needs a branch or a loop")
    terms: dict[Value | None, Any] = {None: None} | {v: given[name] for name, v in program.inputs().items()}
    for op in program.block.ops:
        operands = [terms[value] for value in op.operands]
        if op.name == "builtin.combine":
            terms[op.results[0]] = operands
        elif op.name == "builtin.split":
            terms.update(zip(op.results, operands[0], strict=True))
        elif op.name not in ("pd_op.data", "pd_op.fetch"):
            terms.update(zip(op.results, apply(op_def(op.name), operands, op.attrs), strict=True))
    return {name: terms[value] for name, value in program.outputs().items()}
