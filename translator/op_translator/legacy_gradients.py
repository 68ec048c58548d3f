"""Writes a named gradient op as the gradient op of the legacy op that its parent goes back to.

The parent is written on trial, on variables of its own. That op shows the slots and the attributes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pirtool.ops.autodiff.named import NamedOp
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.ops.definitions.signatures import pir_layout, traits_of
from pirtool.ops.notation.terms import Term, emit, leaves
from pirtool.translator.op_translator.legacy_writer import LegacyWriter
from pirtool.translator.op_translator.pir_op import PirOp


def in_use(op: PirOp) -> list[bool]:
    """Return whether each result is used. Of an op that a rule is emitting, any may be."""
    used = [bool(result.uses) for result in op.op.results]
    return used if any(used) else [True] * len(used)


def as_legacy_gradient(op: PirOp, saved: dict[str, list[str]] | None = None) -> tuple[Any, ...] | None:
    """Write `T_grad` and return its results, or return None if the parent is not simply one op T.

    `saved` are further inputs, for what T saves and PIR has no value for.
    """
    name, writer = op.definition.signature.pure_name, op.writer
    if not pir_layout(name).has_legacy_form:
        return None
    named = NamedOp(name, op.operands(), op.attrs)
    try:
        parent, slots = _parent_on_trial(named, writer)
        inputs = _inputs(named, slots, writer) | (saved or {})
    except Unsupported:
        return None
    results = [
        writer.new_term(result.type, f"{parent.type}_grad.tmp") if is_used else None
        for result, is_used in zip(op.op.results, in_use(op), strict=True)
    ]
    if name == "pd_op.batch_norm_grad" and any(results[1:]):  # the kernel gives both or neither
        results[1:] = [
            new or writer.new_term(old.type) for new, old in zip(results[1:], op.op.results[1:], strict=True)
        ]
    outputs = {
        slots[named.layout.gradients[port.name]] + "@GRAD": list(map(writer.name, leaves(result)))
        for port, result in zip(named.own.results, results, strict=True)
        if result
    }
    writer.append(f"{parent.type}_grad", inputs, outputs, dict(parent.attrs))
    return tuple(results)


def _inputs(named: NamedOp, slots: dict[str, str], writer: LegacyWriter) -> dict[str, list[str]]:
    inputs = {}
    for roles, suffix in ((named.layout.parent_values, ""), (named.layout.cotangents, "@GRAD")):
        for operand, role in roles.items():
            if role in slots and (terms := leaves(named[operand])):
                inputs[slots[role] + suffix] = list(map(writer.name, terms))
    return inputs


def _parent_on_trial(named: NamedOp, writer: LegacyWriter) -> tuple[OpDesc, dict[str, str]]:
    """Return the parent's legacy op, and its slot for each operand and result of the parent."""
    signature = named.parent.signature
    given = named.parent_operands()
    if any(leaves(given[port.name]) for port in signature.operands if port.mutable):
        raise Unsupported("a setting is not constant")
    # In place, an op that updates its operands needs no copies of them.
    name = signature.name + "_" * ("in_place" in tables.entry(signature.name))
    with _taken_back(writer) as written:
        operands = {role: _own_variables(operand, writer) for role, operand in given.items()}
        results = emit(name, *operands.values(), **named.parent_attrs())
    # A constant setting becomes an attribute, and leaves an idle op behind.
    read = {variable for each in written for variable in each.reads()}
    written = [each for each in written if not traits_of(each.type).constant or read & set(each.writes())]
    if len(written) != 1:
        raise Unsupported("the parent is several ops")
    values = operands | dict(zip((port.name for port in signature.results), results, strict=True))
    slots = {}
    for role, value in values.items():
        names = [writer.variables[term].name for term in leaves(value) if term in writer.variables]
        side = written[0].inputs if role in operands else written[0].outputs
        if slot := next((slot for slot, members in side.items() if names and members == names), None):
            slots[role] = slot
    return written[0], slots


def _own_variables(operand: Any, writer: LegacyWriter) -> Any:
    if isinstance(operand, list):
        return [_own_variables(member, writer) for member in operand]
    return writer.new_term(operand.type) if isinstance(operand, Term) else operand


@contextmanager
def _taken_back(writer: LegacyWriter) -> Iterator[list[OpDesc]]:
    """Remove the ops and variables that are written meanwhile, and put the ops in the list."""
    block, written = writer.block, list[OpDesc]()
    ops, variables = len(block.ops), len(block.vars)
    try:
        yield written
    finally:
        written += block.ops[ops:]
        del block.ops[ops:]
        while len(block.vars) > variables:
            block.vars.popitem()
