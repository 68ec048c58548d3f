"""Reads several attributes or slots of a legacy op at once, to hand them on to `pd`."""

from collections.abc import Iterable
from typing import Any

from pirtool.ops.notation.legacy_rules import LegacyView
from pirtool.ops.notation.terms import emit
from pirtool.ops.running.legacy_call import Call, Outputs, Slot


def attrs_of(op: LegacyView, names: str = "", /, **renamed: str) -> dict[str, Any]:
    """Return attributes by name: `attrs_of(op, "eta size", top="topN")` has the keys eta, size and top."""
    return {key: op.attr(name) for key, name in ({name: name for name in names.split()} | renamed).items()}


def settings(op: Call) -> dict[str, Any]:
    """Return every attribute that has an effect."""
    without_effect = op.schema.ignored | op.schema.refused
    return {name: op.attr(name) for name in op.schema.attrs if name not in without_effect}


def same_op(op: Call, name: str) -> list[Any]:
    """Return the results of the PIR op whose operands are this op's input slots, in their order."""
    operands = [
        op.inputs(slot) if port.is_list else op.optional(slot) for slot, port in op.schema.inputs.items()
    ]
    return emit(
        name, *operands, **{attr: op.attr(attr) for attr in op.schema.attrs if attr not in op.schema.ignored}
    )


def in_slots(op: LegacyView, results: Iterable[Slot]) -> Outputs:
    """Pair results with the op's output slots, in their order. Any further slots stay unset."""
    return dict(zip(op.schema.outputs, results, strict=False))
