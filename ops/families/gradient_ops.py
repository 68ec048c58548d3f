"""Paddle 3's named gradient ops, each a composite derived from its layout."""

from functools import partial
from typing import Any

from pirtool.ops import tables
from pirtool.ops.derivation import Slots, derive
from pirtool.ops.gradients import named_ops
from pirtool.ops.registry import composite, op_def
from pirtool.ops.signatures import Port, pir_layout
from pirtool.ops.terms import emit


def _members(port: Port, operand: Any) -> list[Any]:
    return operand if port.is_list else [operand]


def _derived(name: str, *operands: Any, **attrs: Any) -> tuple[Any, ...]:
    own, layout = op_def(name).signature, pir_layout(name)
    parent = op_def(layout.parent).signature

    def apply_parent(inputs: Slots, _: dict[str, int]) -> Slots:
        filled = [
            inputs[p.name] if p.is_list else inputs[p.name][0] if p.name in inputs else None
            for p in parent.operands
        ]
        results = emit(parent.name, *filled, **{n: value for n, value in attrs.items() if n in parent.attrs})
        return {
            port.name: _members(port, result) for port, result in zip(parent.results, results, strict=True)
        }

    slots = {
        p.name: _members(p, operand)
        for p, operand in zip(own.operands, operands, strict=True)
        if operand is not None
    }
    with named_ops(False):
        found = derive(
            layout, {port.name: port for port in parent.operands}, slots, layout.gradients, apply_parent
        )
    return tuple(
        found.get(port.name) if port.is_list else found.get(port.name, [None])[0] for port in own.results
    )


for _name in tables.family_table("gradient_ops"):
    composite(_name)(partial(_derived, _name))
