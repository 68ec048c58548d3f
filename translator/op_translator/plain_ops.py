"""For handlers that write an op in plain ops, such as its composite, or in a wider dtype."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import Term, emit, expand
from pirtool.translator.ir.core import Value
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import NameMap, find_name_map

# For forward handlers that write a legacy op in plain ops, such as the composite of its PIR op.


def bind_all(op: LegacyOp, slots: str, results: Sequence[Any]) -> None:
    for slot, result in zip(slots.split(), results, strict=True):
        op.bind(slot, result)


def _mapped(op: LegacyOp) -> tuple[NameMap, dict[str, Any], dict[str, Any]]:
    names = find_name_map(op.type)
    assert names is not None
    attrs = {name: op.attr(source) for name, source in names.attrs.items()}
    return names, {name: op.operand(name) for name in names.operands}, names.pir.complete(attrs | names.fixed)


def _composed(names: NameMap, operands: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """What each output slot holds."""
    expanded = expand(op_def(names.pir.name), list(operands.values()), attrs)
    results = zip(names.pir.results, expanded, strict=True)
    return {names.results[port.name]: result for port, result in results if port.name in names.results}


def decomposed(op: LegacyOp) -> None:
    """For an op that Paddle 3 runs only on some devices."""
    for slot, result in _composed(*_mapped(op)).items():
        op.bind(slot, result)


def step(op: LegacyOp, left_alone: tuple[str, ...] = ()) -> None:
    """A step that writes each parameter back to itself becomes the in-place op; any other, plain ops."""
    names, operands, attrs = _mapped(op)
    if "learning_rate" in operands:
        operands["learning_rate"] = cast(operands["learning_rate"], operands["param"].dtype)
    state = {
        names.results[names.pir.results[result].name]: slot
        for result, operand in names.pir.in_place.items()
        for slot in names.operands[names.pir.operands[operand].name]
        if op.optional(slot) and slot not in left_alone
    }
    new: dict[str, Term]
    if all(_is_written_back(op, slot, output) for output, slot in state.items()):
        emit(names.pir.name, *operands.values(), **attrs)
        new = {output: op.input(slot) for output, slot in state.items()}
    else:
        new = _composed(names, operands, attrs)
    for output in state:
        op.bind(output, new[output])


def _is_written_back(op: LegacyOp, slot: str, output: str) -> bool:
    """Inside a body the update has to be a value, which the `if` or the `while` hands on."""
    value = op.input(slot)
    return (
        op.block.index == 0
        and isinstance(value, Value)
        and value.made_by("builtin.parameter") is not None
        and value.dtype not in ("float16", "bfloat16")
        and op.desc.inputs[slot] == op.outputs(output) == [value.name]
    )
