"""Cuts a PIR program."""

from collections.abc import Mapping, Sequence
from typing import Any

from pirtool.ops.definitions.signatures import find_signature, traits_of
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.dataflow import stack_of
from pirtool.translator.ir.effects import overwritten_operands
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.ir.state import STORE, is_frozen
from pirtool.translator.passes.dce import remove_dead_code, remove_unused
from pirtool.translator.passes.purify import with_updates_last


def with_ends(program: PirProgram, inputs: Mapping[str, Value], outputs: Mapping[str, Value]) -> PirProgram:
    """Return a copy in which `inputs` are given, and just `outputs` are fetched. No other op is dropped."""
    own = program.outputs()
    fed = {value: name for name, value in inputs.items()}
    columns = {name: col for col, name in enumerate(outputs)}
    # An in-place op may change a value later, so a new output is fetched as soon as it is made.
    fetched = {name: value for name, value in outputs.items() if own.get(name) is not value}

    def at_ends(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        if op.name == "pd_op.fetch":
            if (name := op.attrs["name"]) in columns and name not in fetched:
                rewriter.builder.fetch(rewriter.values[own[name]], name, columns[name])
            return []
        results = list(rewriter.copy(op))
        for position, old in enumerate(op.results):
            if old in fed and op.name != "pd_op.data":
                type = results[position].tensor_type
                results[position] = rewriter.builder.input(fed[old], type)
            for name in (name for name, value in fetched.items() if value is old):
                rewriter.builder.fetch(results[position], name, columns[name])
        return results

    cut = rewrite(program, at_ends)
    order = {name: position for position, name in enumerate(inputs)}
    data = sorted(cut.ops_where("pd_op.data".__eq__), key=lambda op: order.get(op.attrs["name"], len(order)))
    cut.block.ops = data + [op for op in cut.block.ops if op.name != "pd_op.data"]
    return cut


def pir_part(program: PirProgram, keeps_updates: bool) -> PirProgram:
    """Return the ops that compute the outputs, with the updates that they make themselves.

    With `keeps_updates`, also the other ops that update the stored values which that part reads.
    """
    program = rewrite(with_updates_last(program))
    top = program.block.ops
    roots = [op for op in top if op.name == "pd_op.fetch"]
    while True:
        needed = _needed(program, roots)
        more = [op for op in top if op not in needed and _is_update_of(op, needed, keeps_updates)]
        if not more:
            break
        roots += more
    for op in top:
        if op not in needed:
            op.drop_uses()
    program.block.ops = sorted(filter(needed.__contains__, top), key=lambda op: op.name == "pd_op.fetch")
    return without_unused(remove_dead_code(program))


def _is_update_of(op: Operation, part: set[Operation], keeps_updates: bool) -> bool:
    if op.name != STORE:
        return keeps_updates and any(x.made_by("builtin.parameter") in part for x in overwritten_operands(op))
    value, stored = op.reads()
    if value.op is None or (traits_of(value.op.name).has_test_mode and is_frozen(value.op)):
        return False
    if value.op in part and traits_of(value.op.name).rounds:
        return True  # runtimes look for the scale that a quantiser stores
    return stored.op in part and (keeps_updates or (value.op in part and not value.op.regions))


def _needed(program: PirProgram, roots: Sequence[Operation]) -> set[Operation]:
    """Return the roots with the ops that make what they read, or that change it before they read it."""
    buffers = _buffers(program)
    needed, live = set(roots), set[Value]()
    for op in reversed(program.block.ops):
        inside = [op, *(inner for block in op.blocks for inner in block.walk())]
        changed = (buffers.get(x, x) for each in inside for x in _changed(each))
        if op in needed or not live.isdisjoint(op.results) or not live.isdisjoint(changed):
            needed.add(op)
            live.update(reads := op.reads(), (buffers.get(x, x) for x in reads))
    return needed


def _changed(op: Operation) -> list[Value]:
    if op.name == "cf.tuple_push":
        return stack.results if (stack := stack_of(op)) else op.reads()[:1]
    return overwritten_operands(op)


def _buffers(program: PirProgram) -> dict[Value, Value]:
    """Return, for the result of each in-place op, the first value that lived in its memory."""
    first: dict[Value, Value] = {}
    for op in program.walk():
        for result, position in signature.in_place.items() if (signature := find_signature(op.name)) else ():
            if (operand := op.operands[position]) is not None:
                first[op.results[result]] = first.get(operand, operand)
    return first


def without_unused(program: PirProgram) -> PirProgram:
    """Drop the inputs and stored values that nothing reads, in the program itself."""
    remove_unused(program, "pd_op.data", "builtin.parameter")
    return program
