"""The schema of a legacy op, as yaml/ declares it: slots, attribute kinds and Paddle 2.6's defaults."""

from dataclasses import dataclass, replace
from typing import Any

from pirtool.ops.definitions import tables
from pirtool.ops.definitions.layouts import LAYOUT_KEYS, Layout, read_layout
from pirtool.ops.definitions.signatures import Attribute, Port, parse_attributes, parse_ports

# The last four keys are the translator's name map, which the legacy executor must never see.
ENTRY_KEYS = frozenset(
    {"inputs", "outputs", "attrs", "ignore", "refuse", "tensor_attrs", "traits", "trusted", "note"}
    | {"pir", "names", "fixed", "one_way"}
    | LAYOUT_KEYS
)


@dataclass(frozen=True, eq=False, repr=False)
class Schema:
    type: str
    family: str
    inputs: dict[str, Port]
    outputs: dict[str, Port]
    attrs: dict[str, Attribute]
    ignored: frozenset[str]
    """Attributes and slots that do not change what the op computes."""
    refused: frozenset[str]
    """Attributes supported only at their default, and slots supported only when empty."""
    tensor_attrs: frozenset[str]
    """Attributes that may name variables in place of holding a value."""
    note: str
    layout: Layout | None = None
    """For a gradient op, how it relates to the op that it differentiates."""


def legacy_op_types() -> list[str]:
    return [name for name in tables.families() if "." not in name]


_known: dict[str, Schema] = {}


def find_schema(type: str) -> Schema | None:
    if known := _known.get(type):
        return known
    if "." in type or (family := tables.family_of(type)) is None:
        return None
    if family == tables.OPAQUE:
        usual = {port.name: port for port in parse_ports("Out?")}
        return Schema(type, family, {}, usual, {}, frozenset(), frozenset(), frozenset(), "")
    return _known.setdefault(type, _schema(type))


def _schema(type: str) -> Schema:
    is_listed = type in tables.families()
    entry: dict[str, Any] = (
        tables.checked_entry(type, ENTRY_KEYS) if is_listed else {"gradient_of": type.removesuffix("_grad")}
    )
    if "gradient_of" in entry:
        return _gradient_schema(type, entry)
    return Schema(
        type=type,
        family=tables.families()[type],
        inputs={port.name: port for port in parse_ports(entry.get("inputs", ""))},
        outputs={port.name: port for port in parse_ports(entry.get("outputs", "Out"))},
        attrs=parse_attributes(entry.get("attrs", {})),
        ignored=frozenset(entry.get("ignore", "").split()),
        refused=frozenset(entry.get("refuse", "").split()),
        tensor_attrs=frozenset(entry.get("tensor_attrs", "").split()),
        note=entry.get("note", ""),
    )


def _gradient_schema(type: str, entry: dict[str, Any]) -> Schema:
    """A first-order op may get any of its parent's slots. A higher-order one lists all that it gets."""
    parent = schema_of(entry["gradient_of"])
    roles = {role: replace(port, optional=True) for role, port in (parent.outputs | parent.inputs).items()}
    inputs = {
        slot: roles[role]
        for key in ("parent_values", "cotangents")
        for slot, role in entry.get(key, {}).items()
    }
    outputs = {slot: roles[role] for slot, role in entry.get("gradients", {}).items()}
    if parent.layout is None:
        inputs = roles | {f"{role}@GRAD": roles[role] for role in parent.outputs} | inputs
        outputs = {f"{role}@GRAD": roles[role] for role in parent.inputs} | outputs
    inputs |= {port.name: port for port in parse_ports(entry.get("inputs", ""))}
    outputs |= {port.name: port for port in parse_ports(entry.get("outputs", ""))}
    return replace(
        parent,
        type=type,
        family=tables.family_of(type) or parent.family,
        inputs={slot: replace(port, name=slot) for slot, port in inputs.items()},
        outputs={slot: replace(port, name=slot) for slot, port in outputs.items()},
        attrs=parent.attrs | parse_attributes(entry.get("attrs", {})),
        ignored=parent.ignored | frozenset(entry.get("ignore", "").split()),
        refused=parent.refused | frozenset(entry.get("refuse", "").split()),
        note=entry.get("note", ""),
        layout=read_layout(entry, (inputs, outputs), (parent.inputs, parent.outputs), "@GRAD"),
    )


def schema_of(type: str) -> Schema:
    """The schema of an op type that is known to be supported."""
    schema = find_schema(type)
    if schema is None:
        raise KeyError(f"legacy op '{type}' has no entry in yaml/")
    return schema
