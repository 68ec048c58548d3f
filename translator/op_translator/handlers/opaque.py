"""Custom ops that no plugin defines pass through. Each IR leaves out something that the other needs."""

from functools import partial

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.definitions import tables
from pirtool.ops.notation.custom import DECLARED, SLOT_ORDER, Declared, Slots, apply_opaque, type_of
from pirtool.ops.notation.terms import Term
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@forward.for_the_rest(tables.OPAQUE)
def opaque(op: LegacyOp) -> None:
    if SLOT_ORDER not in op.desc.attrs and (slots := Slots.of(op.desc)).has_several:
        raise Unsupported(
            "the file does not give the order of this custom op's slots; define the op with --plugin, "
            f"or pass --slots '{op.type}={slots}' with the names in the order of its PD_BUILD_OP"
        )
    for slot, result in apply_opaque(
        op.desc, op.inputs, partial(op.translator.legacy.find_var, op.block)
    ).items():
        op.bind(slot, result)


@reverse.for_the_rest(tables.OPAQUE)
def opaque_back(op: PirOp) -> tuple[Term, ...]:
    type, declared, operands = type_of(op.op.name), Declared.decode(op.attrs[DECLARED]), op.operands()
    inputs, outputs = declared.inputs, declared.outputs
    if (len(inputs), len(outputs)) != (len(operands), len(declared.types)):
        example = Slots(_numbered("X", len(operands)), _numbered("Out", len(declared.types)))
        raise Unsupported(
            "the file does not name this custom op's slots; define the op with --plugin, "
            f"or pass --slots '{type}={example}' with the names that its PD_BUILD_OP gives them"
        )
    tables.opaque_types.add(type)
    if tables.family_of(type) != tables.OPAQUE:
        raise Unsupported(f"the legacy IR has another op of the name '{type}'")
    results = op.write(
        type, dict(zip(inputs, operands, strict=True)), dict(zip(outputs, declared.types, strict=True))
    )
    written = op.writer.block.ops[-1]
    written.attrs, written.kinds = {name: op.attrs[name] for name in declared.kinds}, dict(declared.kinds)
    if (slots := Slots(inputs, outputs)).has_several:
        written.attrs[SLOT_ORDER], written.kinds[SLOT_ORDER] = str(slots), "string"
    return results


def _numbered(slot: str, count: int) -> list[str]:
    return [slot] if count == 1 else [f"{slot}{index}" for index in range(count)]
