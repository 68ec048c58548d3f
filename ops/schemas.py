"""The schema of a legacy op, as yaml/ declares it: slots, attribute kinds and Paddle 2.6's defaults."""

from dataclasses import dataclass
from functools import cache

from pirtool.ops import tables
from pirtool.ops.signatures import Attribute, Port, parse_attributes, parse_ports

# The last four keys are the translator's name map, which the legacy executor must never see.
ENTRY_KEYS = frozenset(
    {"inputs", "outputs", "attrs", "ignore", "refuse", "tensor_attrs", "note"}
    | {"pir", "names", "fixed", "one_way"}
)


@dataclass(frozen=True)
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


def legacy_op_types() -> list[str]:
    return [name for name in tables.families() if "." not in name]


@cache
def find_schema(type: str) -> Schema | None:
    if "." in type or type not in tables.families():
        return None
    entry = tables.checked_entry(type, ENTRY_KEYS)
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


def schema_of(type: str) -> Schema:
    """The schema of an op type that is known to be supported."""
    schema = find_schema(type)
    if schema is None:
        raise KeyError(f"legacy op '{type}' has no entry in yaml/")
    return schema
