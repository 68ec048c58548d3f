"""How a legacy op's slots and attributes pair with a PIR op's. One map serves both directions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from pirtool.ops.definitions import tables
from pirtool.ops.definitions.registry import Rule, RuleTable, op_def
from pirtool.ops.definitions.schemas import Schema, schema_of
from pirtool.ops.definitions.signatures import Signature
from pirtool.ops.notation.legacy_rules import LegacyRules
from pirtool.ops.running.legacy_call import by_slot


def _as_handler(formula: Rule) -> Rule:
    def handler(op: Any) -> None:
        for slot, terms in by_slot(op.schema, formula(op)).items():
            op.bind(slot, terms)

    return handler


forward = LegacyRules(
    "pirtool.translator.op_translator.handlers", "pirtool.translator.op_translator.releases", _as_handler
)
"""handler(op: LegacyOp) -> None, by legacy op type. It binds the op's outputs."""

reverse = RuleTable("pirtool.translator.op_translator.handlers", "pd_op.")
"""handler(op: PirOp) -> results, by PIR op. Several results come as a tuple."""


@dataclass(frozen=True, eq=False, repr=False)
class NameMap:
    legacy: Schema
    pir: Signature
    operands: dict[str, tuple[str, ...]]
    """For each operand, the slots and the attribute that can give it. The first one present wins."""
    attrs: dict[str, str]
    fixed: dict[str, Any]
    """PIR attributes that always have one value for this legacy op."""
    results: dict[str, str]

    @cached_property
    def result_slots(self) -> list[tuple[int, str]]:
        """The same as `results`, by position."""
        return [
            (at, self.results[port.name])
            for at, port in enumerate(self.pir.results)
            if port.name in self.results
        ]


def _entry(type: str) -> dict[str, Any]:
    return tables.entry(type) if type in tables.families() else {}


@cache
def find_name_map(type: str) -> NameMap | None:
    entry = _entry(type)
    if "pir" not in entry:
        return None
    legacy, pir = schema_of(type), op_def(entry["pir"]).signature
    renames = entry.get("names", {})
    if stray := renames.keys() - {*(port.name for port in pir.operands + pir.results), *pir.attrs}:
        raise KeyError(f"the names of {type} mention {sorted(stray)}, which {pir.name} lacks")

    def sources(name: str, candidates: Iterable[str]) -> tuple[str, ...]:
        if name not in renames:
            return tuple(other for other in candidates if _folded(other) == _folded(name))
        listed = renames[name] if isinstance(renames[name], list) else [renames[name]]
        return tuple(other for other in listed if other in candidates)

    fixed = entry.get("fixed", {})
    name_map = NameMap(
        legacy,
        pir,
        operands={
            p.name: sources(p.name, [*legacy.inputs, *(legacy.attrs if p.mutable else ())])
            for p in pir.operands
        },
        attrs={
            name: found[0]
            for name in pir.attrs
            if name not in fixed and (found := sources(name, legacy.attrs))
        },
        fixed=fixed,
        results={p.name: found[0] for p in pir.results if (found := sources(p.name, legacy.outputs))},
    )
    _check_renames(type, renames, legacy)
    return name_map


def _folded(name: str) -> str:
    return name.lower().replace("_", "")


def _check_renames(type: str, renames: dict[str, Any], legacy: Schema) -> None:
    used = {name for value in renames.values() for name in (value if isinstance(value, list) else [value])}
    if stray := used - {None, *legacy.inputs, *legacy.outputs, *legacy.attrs}:
        raise KeyError(f"the names of {type} mention {sorted(stray)}, which it does not declare")


@cache
def find_way_back(name: str) -> NameMap | None:
    """Return the map that turns a PIR op back: that of its one legacy op that is not `one_way`."""
    family = tables.families().get(name)
    for type, entry in tables.family_table(family).items() if family else ():
        if entry and entry.get("pir") == name and not entry.get("one_way"):
            return find_name_map(type)
    return None
