"""Gives each custom op that a PIR file holds its definition: a plugin's, or else an opaque one."""

from collections.abc import Mapping

from pirtool.ops.core import plugins
from pirtool.ops.core.custom import DECLARED, DIALECT, PIR_KINDS, Declared, opaque_op, type_of
from pirtool.ops.core.errors import RULE_ERRORS, InputError, Unsupported
from pirtool.ops.core.schemas import schema_of
from pirtool.ops.core.tables import table
from pirtool.ops.core.types import VectorType
from pirtool.translator.ir.core import Operation
from pirtool.translator.legacy.tool_notes import kind_by_value

_LEGACY_KINDS = {pir: legacy for legacy, pir in PIR_KINDS.items()}


def define_if_custom(op: Operation, place: str, stored_kinds: Mapping[str, str]) -> None:
    """`stored_kinds` are those that the file gives the attributes, if its format has any."""
    plugins.load_installed()  # one may also define an op of Paddle's that pirtool lacks
    if not op.name.startswith(DIALECT):
        return
    type = type_of(op.name)
    try:
        stated = Declared.decode(op.attrs.pop(DECLARED)) if DECLARED in op.attrs else Declared([], [], {}, [])
        if type in plugins.pir_names:
            _in_plugin_order(op, type, stated)
        else:
            _make_opaque(op, type, stated, stored_kinds)
    except RULE_ERRORS as error:
        raise InputError(f"{place} ({op.name}): {error}") from None


def _in_plugin_order(op: Operation, type: str, stated: Declared) -> None:
    """A file that was written without the plugin has the slots in the order of their names."""
    op.name, schema = plugins.pir_names[type], schema_of(type)
    if len(stated.inputs) == len(op.operands) and set(stated.inputs) <= schema.inputs.keys():
        by_slot = dict(zip(stated.inputs, op.operands, strict=True))
        op.drop_uses()
        op.operands = [None] * len(schema.inputs)
        for position, slot in enumerate(schema.inputs):
            op.set_operand(position, by_slot.get(slot))
    if len(stated.outputs) == len(op.results) and set(stated.outputs) == schema.outputs.keys():
        op.results = [op.results[stated.outputs.index(slot)] for slot in schema.outputs]


def _make_opaque(op: Operation, type: str, stated: Declared, stored_kinds: Mapping[str, str]) -> None:
    kinds = {}
    for name in op.attrs.keys() - table("common")["pir_irrelevant"]:
        kind = stated.kinds.get(name) or _LEGACY_KINDS.get(stored_kinds.get(name, ""))
        if (kind := kind or kind_by_value(op.attrs[name])) is None:
            raise Unsupported(f"attribute '{name}' is no number, string or list of them")
        kinds[name] = kind
    declared = Declared(stated.inputs, stated.outputs, kinds, [result.type for result in op.results])
    op.attrs[DECLARED] = declared.encode()
    op.name = opaque_op(type, [isinstance(x and x.type, VectorType) for x in op.operands], declared)
