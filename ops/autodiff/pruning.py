"""Emits only those ops of an expression that its results need."""

from collections.abc import Callable

from pirtool.ops.autodiff.gradients import Tape, substituted
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.inference.infermeta import TYPES_ONLY
from pirtool.ops.notation.terms import Term, current_emitter, emitting, leaves


def pruned(expression: Callable[[], tuple[Term | None, ...]]) -> tuple[Term | None, ...]:
    """Emit the ops that an expression's results need, which a trace on types alone finds first."""
    tape = Tape(TYPES_ONLY)
    with emitting(tape):
        results = expression()
    needed, steps = set(leaves(results)), []
    for step in reversed(tape.steps):
        if not needed.isdisjoint(leaves(step.results)):
            steps.append(step)
            needed.update(leaves(step.operands))
    real: dict[Term, Term] = {}

    for step in reversed(steps):
        made = current_emitter().emit(step.op, substituted(step.operands, real), step.attrs)
        for traced, result in zip(step.results, made, strict=True):
            if result is None and not needed.isdisjoint(leaves(traced)):
                raise Unsupported(f"the form of {step.op.signature.name} that the target runs lacks a result")
            real.update(zip(leaves(traced), leaves(result), strict=False))
    return tuple(substituted(results, real))
