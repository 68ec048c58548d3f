"""The tables in yaml/. Each is decoded when it is first used."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from pirtool.ops.definitions.table_files import read_tables

ADDED = "added"
"""The family of the entries that come from no file."""
OPAQUE = "opaque"
"""The family of the custom ops that programs have held, and that nothing defines."""
_added: dict[str, dict[str, Any]] = {ADDED: {}, OPAQUE: {}}

opaque_types: set[str] = set()
"""The legacy ops of that family. They have no entry, since each may have any slots and attributes."""


@cache
def _texts() -> dict[str, str]:
    return read_tables(Path(__file__).resolve().parents[2] / "yaml")


@cache
def table(name: str) -> dict[str, Any]:
    entries: dict[str, Any] = json.loads(_texts()[name])
    return entries


def family_table(family: str) -> dict[str, Any]:
    return _added[family] if family in _added else table(f"families/{family}")


@cache
def families() -> dict[str, str]:
    """The family of every entry. Names with a dot are PIR ops; the others are legacy op types."""
    return table("families")


def add_entry(name: str, new: dict[str, Any], family: str = ADDED) -> None:
    """Take an entry as if a file held it. A name keeps the entry that it got first."""
    if name not in families():
        families()[name], _added[family][name] = family, new
    elif entry(name) != new:
        raise KeyError(f"{name} is declared already, and otherwise")


def family_of(name: str) -> str | None:
    """A legacy op `T_grad` needs no entry where T has one."""
    is_derived = "." not in name and name.endswith("_grad") and name.removesuffix("_grad") in families()
    return families().get(name, "gradient" if is_derived else OPAQUE if name in opaque_types else None)


def entry(name: str) -> dict[str, Any]:
    return family_table(families()[name])[name] or {}


def checked_entry(name: str, keys: frozenset[str]) -> dict[str, Any]:
    """Return one op's entry, if it has only these keys. A misspelt one would change the op without a word."""
    if unknown := entry(name).keys() - keys:
        raise KeyError(f"the entry of {name} has unknown keys: {sorted(unknown)}")
    return entry(name)
