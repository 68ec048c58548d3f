"""Computes a gradient op from its parent's gradient rules, so that none is written by hand.

The parent is applied again on a tape, and the tape is swept. That works on data and in a program alike.
"""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeAlias

from pirtool.ops.autodiff.gradients import Cotangents, Tape, substituted, verbatim
from pirtool.ops.core.errors import Invalid
from pirtool.ops.definitions.layouts import Layout
from pirtool.ops.definitions.signatures import Port
from pirtool.ops.notation.algebra import reshape_like, zeros_like
from pirtool.ops.notation.terms import Term, current_emitter, emitting, leaves, pd

Slots: TypeAlias = dict[str, list[Any]]
"""The members of each slot or operand that is filled. None holds a position."""

Parent: TypeAlias = Callable[[Slots, dict[str, int]], Slots]
"""Applies the parent op to inputs, given how many members are wanted of each output."""


def derive(
    layout: Layout,
    ports: Mapping[str, Port],
    slots: Slots,
    wanted: Collection[str],
    parent: Parent,
    recovered: Slots | None = None,
    named_ops: bool = False,
    tape_type: type[Tape] = Tape,
) -> Slots:
    """Return the outputs in `wanted` of a gradient op with inputs `slots`.

    `ports` are the parent's inputs, and `recovered` has those of them that the layout cannot find.
    """
    given = dict(recovered or {})
    for slot, role in layout.parent_values.items():
        if any(leaves(slots.get(slot))):
            given.setdefault(role, slots[slot])
    incoming = {role: slots[slot] for slot, role in layout.cotangents.items() if any(leaves(slots.get(slot)))}
    inputs = _apart({role: members for role, members in given.items() if role in ports})
    inputs |= _stand_ins(layout, ports, slots, inputs)
    recorded = {role: members for role, members in given.items() if role not in ports}
    sources = {slot: inputs.get(layout.gradients[slot], []) for slot in wanted if slot in layout.gradients}

    tape = tape_type(current_emitter())
    with emitting(tape):
        outputs = parent(inputs, {role: len(members) for role, members in (recorded | incoming).items()})
    outputs = _with_recorded(tape, outputs, recorded)
    cotangents = Cotangents()
    for role, members in incoming.items():
        for result, cotangent in zip(outputs.get(role, ()), members, strict=False):
            if result is not None and cotangent is not None:
                # Before 0-D tensors, the cotangent of a loss was [1].
                cotangents.add(
                    result, cotangent if cotangent.rank == result.rank else reshape_like(cotangent, result)
                )
    tape.sweep(
        cotangents, [term for term in leaves(list(sources.values())) if term.is_differentiable], named_ops
    )
    return {
        slot: [
            cotangents.get(term) or zeros_like(term) if isinstance(term, Term) else None for term in members
        ]
        for slot, members in sources.items()
        if members
    }


def _apart(inputs: Slots) -> Slots:
    """Return the inputs with each repeated term copied.

    In x * x, each operand has a gradient of its own, so each must be a term of its own.
    """
    seen: set[Term] = set()

    def own(member: object) -> object:
        if not isinstance(member, Term) or not member.is_differentiable:
            return member
        if member in seen:
            with emitting(verbatim(current_emitter())):
                return pd.assign(member)
        seen.add(member)
        return member

    return {role: list(map(own, members)) for role, members in inputs.items()}


def stand_in(like: Term) -> Term:
    """Return a tensor of which only the shape counts. It holds NaN, to expose a rule that reads it."""
    return pd.full_like(like, math.nan if like.is_differentiable else 1, dtype=like.dtype)


def _stand_ins(layout: Layout, ports: Mapping[str, Port], slots: Slots, inputs: Slots) -> Slots:
    """Return stand-ins for the inputs that the op does not get, since its rule needs only their shape."""
    found: Slots = {}
    for role, port in ports.items():
        if role in inputs or (port.optional and role not in layout.shaped_like):
            continue
        models = (
            list(leaves(slots.get(slot)))
            for slot in layout.shaped_like.get(role) or ["XShape", *layout.cotangents, *layout.parent_values]
        )
        if model := next(filter(None, models), None):
            found[role] = list(map(stand_in, model))
        elif not port.optional:
            raise Invalid(f"'{role}' is missing, and no other input has its shape")
    return found


def _with_recorded(tape: Tape, outputs: Slots, recorded: Slots) -> Slots:
    """Put the outputs that the gradient op was given in place of those computed again."""
    twins = {
        again: original
        for role, members in recorded.items()
        for again, original in zip(outputs.get(role, ()), members, strict=False)
        if again is not None and original is not None and again.rank == original.rank and role != "XShape"
    }

    made = {term for step in tape.steps for term in leaves(step.results)}
    read = {term for step in tape.steps for term in leaves(step.operands)}
    twins = {again: original for again, original in twins.items() if again in made and original not in read}
    for step in tape.steps:
        if not twins.keys().isdisjoint(leaves(step.results)):
            results = zip(step.op.signature.results, step.results, strict=False)
            step.made_again = [port.name for port, made in results if twins.keys().isdisjoint(leaves(made))]
        step.operands, step.results = substituted(step.operands, twins), substituted(step.results, twins)
    return {role: substituted(members, twins) for role, members in outputs.items()}
