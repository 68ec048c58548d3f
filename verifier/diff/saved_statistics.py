"""Finds a normalisation's gradient op that is not given the statistics which its forward op saved.

Paddle's kernel reads them. pirtool computes them again, and so would not notice.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import TypeAlias

from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import traits_of
from pirtool.translator.ir.core import PirProgram, Value
from pirtool.translator.legacy.program import LegacyProgram

Source: TypeAlias = tuple[Hashable, str] | None
"""The op that made a value and its port there, or None for a value that comes from outside."""

_SAVED = {
    "batch_norm": ("SavedMean", "SavedVariance"),
    "group_norm": ("Mean", "Variance"),
    "instance_norm": ("SavedMean", "SavedVariance"),
    "layer_norm": ("Mean", "Variance"),
    "sync_batch_norm": ("SavedMean", "SavedVariance"),
}
_LEGACY_MOVES = ("assign", "cast", "reshape2")


def miswired_ops(program: LegacyProgram | PirProgram) -> Iterator[str]:
    """Yield the place of each."""
    return _in_pir(program) if isinstance(program, PirProgram) else _in_legacy(program)


def _slots(name: str) -> Sequence[str]:
    return _SAVED.get(name.removeprefix("pd_op.").removesuffix("_grad"), ()) if name.endswith("_grad") else ()


def _is_miswired(sources: Sequence[Source], ports: Sequence[str]) -> bool:
    made = [source for source in sources if source]
    return bool(made) and sources != [(made[0][0], port) for port in ports]


def _in_legacy(program: LegacyProgram) -> Iterator[str]:
    sources: dict[str, Source] = {}
    for block, op in program.all_ops():
        slots = [slot for slot in _slots(op.type) if op.inputs.get(slot)]
        if _is_miswired([sources.get(op.inputs[slot][0]) for slot in slots], slots):
            yield block.place(op)
        for slot, names in op.outputs.items():
            moved = sources.get(op.inputs["X"][0]) if op.type in _LEGACY_MOVES else (op, slot)
            sources.update(dict.fromkeys(names, None if op.type == "feed" else moved))


def _in_pir(program: PirProgram) -> Iterator[str]:
    for op in program.ops_where(lambda name: bool(_slots(name))):
        ports = [re.sub(r"(?<=.)([A-Z])", r"_\1", slot).lower() for slot in _slots(op.name)]
        positions = op_def(op.name).signature.positions_by_name
        if _is_miswired([_source(op.operands[positions[port]]) for port in ports], ports):
            yield program.place(op)


def _source(value: Value | None) -> Source:
    while value and value.op and (traits_of(value.op.name).moves_elements or value.op.name == "pd_op.cast"):
        value = value.op.operands[0]
    if value is None or value.op is None or value.op.name in ("pd_op.data", "builtin.parameter"):
        return None
    results = zip(op_def(value.op.name).signature.results, value.op.results, strict=False)
    return value.op, next((port.name for port, each in results if each is value), "")
