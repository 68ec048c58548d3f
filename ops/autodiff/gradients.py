"""Applies gradient rules. The bookkeeping that every rule would otherwise repeat is done here."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeAlias

from pirtool.ops.autodiff.complex_rules import conjugated, holds_complex, needs_conjugation
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.layouts import Layout, parent_of
from pirtool.ops.definitions.registry import OpDef, op_def, stop
from pirtool.ops.definitions.signatures import pir_layout
from pirtool.ops.notation.algebra import cast, sum_like, zeros_like
from pirtool.ops.notation.terms import (
    Emitter,
    Term,
    current_emitter,
    emit,
    emitting,
    expand,
    leaves,
    rule_operands,
)

Contribution: TypeAlias = tuple[Term, Term]
"""An operand, and one part of its gradient."""


@dataclass(frozen=True)
class Broadcast:
    """What a rule returns for a gradient shaped like the result, to be summed back to its operand."""

    gradient: Term


Gradients: TypeAlias = Sequence[Term | Broadcast | Sequence[Term | Broadcast | None] | None]
"""What a rule returns. None says that the result does not vary with that operand."""


@dataclass
class Application:
    """An op with its operands and results, each a term, a list of terms, or None."""

    op: OpDef
    operands: Sequence[Any]
    attrs: dict[str, Any]
    results: Sequence[Any]
    made_again: Collection[str] = ()
    """If the op is applied again for a gradient op's sake, the results that this op was not handed."""


@dataclass
class Cotangents:
    """The gradient gathered so far for each term."""

    sums: dict[Term, Term] = field(default_factory=dict)

    def add(self, term: Term, gradient: Term) -> None:
        self.sums[term] = self.sums[term] + gradient if term in self.sums else gradient

    def get(self, term: Term) -> Term | None:
        return self.sums.get(term)


def pull_back(
    step: Application, cotangents: Cotangents, is_wanted: Callable[[Term], bool], named_ops: bool = False
) -> list[Contribution]:
    """Return what one op adds to the gradients of its wanted operands.

    With `named_ops` that is one of Paddle's gradient ops, such as `cos_grad`, where there is one.
    """
    op = step.op
    if op.gradient is stop or not any(cotangents.get(result) for result in leaves(step.results)):
        return []
    is_complex = holds_complex(step.operands, step.results)
    if (
        named_ops
        and not is_complex
        and (named := _pull_back_by_name(step, cotangents, is_wanted)) is not None
    ):
        return named
    if op.gradient is None:
        return _pull_back_composite(step, cotangents, is_wanted)
    operands = rule_operands(op, step.operands)
    out = step.results[0] if len(step.results) == 1 else list(step.results)
    flip = conjugated if is_complex and needs_conjugation(op) else lambda term: term
    gradients = op.gradient(flip(_incoming(step, cotangents)), out, *operands, **step.attrs)
    found = []
    for operand, gradient in zip(step.operands, gradients, strict=True):
        is_list = isinstance(gradient, list | tuple)
        for term, part in zip(operand, gradient, strict=True) if is_list else [(operand, gradient)]:
            if part is not None and isinstance(term, Term) and is_wanted(term):
                summed = sum_like(part.gradient, term) if isinstance(part, Broadcast) else part
                found.append((term, cast(flip(summed), term.dtype)))
    return found


@cache
def named_gradients() -> dict[str, str]:
    """Return the name of Paddle's gradient op for each op that has one."""
    return {str(parent_of(name)): name for name in tables.family_table("gradient") if "." in name}


def _pull_back_by_name(
    step: Application, cotangents: Cotangents, is_wanted: Callable[[Term], bool]
) -> list[Contribution] | None:
    """Pull back through Paddle's gradient op, or return None if none covers every cotangent and gradient."""
    parent = step.op.signature
    if (name := named_gradients().get(parent.pure_name)) is None or (layout := pir_layout(name)).is_plain:
        return None
    operands = dict(zip((port.name for port in parent.operands), step.operands, strict=True))
    for port, result in zip(parent.results, step.results, strict=True):
        if port.name not in layout.cotangents.values() and any(map(cotangents.get, leaves(result))):
            return None
    if _leaves_out_a_gradient(layout, operands, is_wanted):
        return None
    if (gradients := apply_gradient_op(name, step, cotangents)) is None:
        return None
    return [
        (term, part)
        for port, gradient in zip(op_def(name).signature.results, gradients, strict=True)
        for term, part in zip(leaves(operands[layout.gradients[port.name]]), leaves(gradient), strict=False)
        if is_wanted(term)
    ]


def apply_gradient_op(name: str, step: Application, cotangents: Cotangents) -> list[Any] | None:
    """Return the results of a step's named gradient op, or None if an operand that it needs is not there."""
    own, layout, parent = op_def(name).signature, pir_layout(name), step.op.signature
    operands = dict(zip((port.name for port in parent.operands), step.operands, strict=True))
    results = dict(zip((port.name for port in parent.results), step.results, strict=True))
    # To read a result that was computed again would keep that second application alive.
    known = {role: result for role, result in results.items() if role not in step.made_again} | operands
    filled = {slot: known.get(role) for slot, role in layout.parent_values.items()}
    filled |= {slot: _cotangent(results[role], cotangents) for slot, role in layout.cotangents.items()}
    for port in own.operands:
        if filled.get(port.name) is None and not port.optional:
            filled[port.name] = results.get(layout.parent_values.get(port.name, ""))
            if filled[port.name] is None:
                return None
    attrs = {attr: value for attr, value in step.attrs.items() if attr in own.attrs}
    return emit(name, *(filled.get(port.name) for port in own.operands), **attrs)


def _leaves_out_a_gradient(
    layout: Layout, operands: dict[str, object], is_wanted: Callable[[Term], bool]
) -> bool:
    """Return whether Paddle's gradient op lacks a gradient that is wanted.

    Paddle has no gradient for soft labels, for one. What a higher order leaves out is zero.
    """
    others = [operand for role, operand in operands.items() if role not in layout.gradients.values()]
    return not layout.parent.endswith("_grad") and any(map(is_wanted, leaves(others)))


def _cotangent(result: Any, cotangents: Cotangents) -> Any:
    if isinstance(result, list):
        return [_cotangent(member, cotangents) for member in result]
    return None if result is None else cotangents.get(result) or zeros_like(result)


def _incoming(step: Application, cotangents: Cotangents) -> Any:
    """Return the rule's `g`: one entry for each differentiable result, with zeros where it was unused."""

    incoming = []
    for port, result in zip(step.op.signature.results, step.results, strict=True):
        if port.name not in step.op.signature.auxiliary:
            incoming.append(_cotangent(result, cotangents))
        elif any(cotangents.get(term) for term in leaves(result)):
            raise Unsupported(f"there is no gradient rule for result '{port.name}'")
    return incoming[0] if len(incoming) == 1 else incoming


def _pull_back_composite(
    step: Application, cotangents: Cotangents, is_wanted: Callable[[Term], bool]
) -> list[Contribution]:
    if step.op.composite is None:
        raise Unsupported(f"{step.op.signature.name} has no gradient rule")
    tape = Tape(current_emitter())
    with emitting(tape):
        again = expand(step.op, step.operands, step.attrs)
    seeds = Cotangents()
    for port, result, twin in zip(step.op.signature.results, step.results, again, strict=True):
        if twin is None and any(map(cotangents.get, leaves(result))):
            raise Unsupported(f"there is no gradient rule for result '{port.name}'")
        for term, twin_term in zip(leaves(result), leaves(twin), strict=False):
            if gradient := cotangents.get(term):
                seeds.add(twin_term, gradient)
    wanted = [
        term for term in dict.fromkeys(leaves(step.operands)) if term.is_differentiable and is_wanted(term)
    ]
    tape.sweep(seeds, wanted)  # Paddle's names for the parts of a composite would only be longer
    return [(term, gradient) for term in wanted if (gradient := seeds.get(term))]


def substituted(node: object, twins: dict[Term, Term]) -> Any:
    """Return a term, or nested lists of terms, with each that has a twin replaced by it."""
    if isinstance(node, list | tuple):
        return [substituted(member, twins) for member in node]
    return twins.get(node, node) if isinstance(node, Term) else node


def verbatim(emitter: Emitter) -> Emitter:
    """Return an emitter that gives a new term for every op, since a gradient belongs to a term."""
    found: Emitter = getattr(emitter, "verbatim", emitter)
    return found


class Tape:
    """An emitter that passes ops on to another and remembers them, to differentiate a short expression."""

    def __init__(self, inner: Emitter) -> None:
        self._inner = verbatim(inner)
        self.steps: list[Application] = []

    def emit(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        with emitting(self._inner):
            results = self._inner.emit(op, operands, attrs)
        self.steps.append(Application(op, operands, attrs, results))
        return results

    def sweep(self, cotangents: Cotangents, sources: Sequence[Term], named_ops: bool = False) -> None:
        """Carry `cotangents` back to `sources`, through the current emitter."""
        active = set(sources)
        reached = []
        for step in self.steps:
            if step.op.gradient is not stop and not active.isdisjoint(leaves(step.operands)):
                active.update(term for term in leaves(step.results) if term.is_differentiable)
                reached.append(step)
        for step in reversed(reached):
            for term, gradient in self._pull_back(step, cotangents, active.__contains__, named_ops):
                cotangents.add(term, gradient)

    def _pull_back(
        self, step: Application, cotangents: Cotangents, is_wanted: Callable[[Term], bool], named_ops: bool
    ) -> list[Contribution]:
        return pull_back(step, cotangents, is_wanted, named_ops)
