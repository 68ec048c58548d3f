"""Emits only those ops of an expression that its results need."""

from collections.abc import Callable
from typing import Any

from pirtool.ops.autodiff.gradients import Tape
from pirtool.ops.inference.infermeta import TYPES_ONLY
from pirtool.ops.notation.terms import Term, current_emitter, emitting, leaves


def pruned(expression: Callable[[], tuple[Any, ...]]) -> tuple[Any, ...]:
    """The expression is traced on types alone. Only then are its ops applied."""
    tape = Tape(TYPES_ONLY)
    with emitting(tape):
        results = expression()
    needed, steps = set(leaves(results)), []
    for step in reversed(tape.steps):
        if not needed.isdisjoint(leaves(step.results)):
            steps.append(step)
            needed.update(leaves(step.operands))
    real: dict[Term, Term] = {}

    def realised(node: Any) -> Any:
        if isinstance(node, list | tuple):
            return list(map(realised, node))
        return real.get(node, node) if isinstance(node, Term) else node

    for step in reversed(steps):
        made = current_emitter().emit(step.op, realised(step.operands), step.attrs)
        for traced, result in zip(step.results, made, strict=True):
            real.update(zip(leaves(traced), leaves(result), strict=False))
    return tuple(realised(results))
