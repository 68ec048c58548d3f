"""Gives each custom op that a PIR file holds its definition: a plugin's, or else an opaque one."""

from collections.abc import Mapping, Sequence

from pirtool.ops.core.errors import RULE_ERRORS, InputError, Invalid, Unsupported
from pirtool.ops.core.types import VectorType
from pirtool.ops.definitions import plugins
from pirtool.ops.definitions.schemas import schema_of
from pirtool.ops.definitions.tables import table
from pirtool.ops.notation.custom import (
    DECLARED,
    DIALECT,
    PIR_KINDS,
    SLOT_ORDER,
    Declared,
    Slots,
    opaque_op,
    type_of,
)
from pirtool.translator.ir.core import Operation, PirProgram
from pirtool.translator.legacy.program import LegacyProgram
from pirtool.translator.legacy.tool_notes import kind_by_value
from pirtool.translator.legacy.unknown_ops import is_unknown

_LEGACY_KINDS = {pir: legacy for legacy, pir in PIR_KINDS.items()}


def define_if_custom(op: Operation, place: str, stored_kinds: Mapping[str, str]) -> None:
    """`stored_kinds` are those that the file gives the attributes, if its format has any."""
    plugins.load_installed()  # one may also define an op of Paddle's that pirtool lacks
    if not op.name.startswith(DIALECT):
        return
    type = type_of(op.name)
    try:
        stated = Declared.decode(op.take_attr(DECLARED)) if DECLARED in op.attrs else Declared([], [], {}, [])
        if type in plugins.pir_names:
            _in_plugin_order(op, type, stated)
        else:
            _make_opaque(op, type, stated, stored_kinds)
    except RULE_ERRORS as error:
        raise InputError(f"{place} ({op.name}): {error}") from None


def state_slots(program: LegacyProgram | PirProgram, slots: Mapping[str, str]) -> None:
    """Give custom ops that no plugin defines the slots that the user states, by the op's type."""
    for type, text in slots.items():
        try:
            if isinstance(program, PirProgram):
                _name_slots(program, type, Slots.parse(text))
            else:
                _order_slots(program, type, Slots.parse(text))
        except RULE_ERRORS as error:
            raise InputError(f"{program.source}: --slots {type}: {error}") from None


def _order_slots(program: LegacyProgram, type: str, slots: Slots) -> None:
    for _, op in program.all_ops():
        if op.type == type and is_unknown(type):
            op.attrs, op.kinds = op.attrs | {SLOT_ORDER: str(slots)}, op.kinds | {SLOT_ORDER: "string"}
            Slots.of(op)  # which checks them against the op's own


def _name_slots(program: PirProgram, type: str, slots: Slots) -> None:
    for op in program.walk():
        if DECLARED not in op.attrs or type_of(op.name) != type:
            continue
        stated = Declared.decode(op.take_attr(DECLARED))
        if not (set(stated.inputs) <= set(slots.inputs) and set(stated.outputs) <= set(slots.outputs)):
            raise Invalid(f"the file names the slots {Slots(stated.inputs, stated.outputs)}, found {slots}")
        _reorder(op, stated, slots.inputs, slots.outputs)
        if (len(slots.inputs), len(slots.outputs)) != (len(op.operands), len(op.results)):
            raise Invalid(
                f"the op has {len(op.operands)} inputs and {len(op.results)} outputs, found {slots}"
            )
        _make_opaque(op, type, Declared(slots.inputs, slots.outputs, stated.kinds, []), {})


def _in_plugin_order(op: Operation, type: str, stated: Declared) -> None:
    op.name, schema = plugins.pir_names[type], schema_of(type)
    _reorder(op, stated, list(schema.inputs), list(schema.outputs))


def _reorder(op: Operation, stated: Declared, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    """Where the file names the slots, its order yields to the one that is given now."""
    if len(stated.inputs) == len(op.operands) and set(stated.inputs) <= set(inputs):
        by_slot = dict(zip(stated.inputs, op.operands, strict=True))
        op.drop_uses()
        op.operands = [None] * len(inputs)
        for position, slot in enumerate(inputs):
            op.set_operand(position, by_slot.get(slot))
    if len(stated.outputs) == len(op.results) and set(stated.outputs) == set(outputs):
        op.results = [op.results[stated.outputs.index(slot)] for slot in outputs]


def _make_opaque(op: Operation, type: str, stated: Declared, stored_kinds: Mapping[str, str]) -> None:
    kinds = {}
    for name in op.attrs.keys() - table("common")["pir_irrelevant"]:
        kind = stated.kinds.get(name) or _LEGACY_KINDS.get(stored_kinds.get(name, ""))
        if (kind := kind or kind_by_value(op.attrs[name])) is None:
            raise Unsupported(f"attribute '{name}' is no number, string or list of them")
        kinds[name] = kind
    declared = Declared(stated.inputs, stated.outputs, kinds, [result.type for result in op.results])
    op.set_attrs(**{DECLARED: declared.encode()})
    op.name = opaque_op(type, [isinstance(x and x.type, VectorType) for x in op.operands], declared)
