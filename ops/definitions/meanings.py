"""Where releases differ on a legacy op, as yaml/meanings.yaml says."""

import re
from dataclasses import replace
from functools import cache

from pirtool.ops.core.errors import InputError
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.op_desc import BASELINE, Release
from pirtool.ops.definitions.schemas import Schema, schema_of
from pirtool.ops.definitions.signatures import parse_attributes, parse_ports

FIRST_WITH_SCALARS = (2, 5)
"""Before it, a reduction or a pick of one element gave shape [1]."""


def parse_release(text: object) -> Release:
    """`1.8.5` and `1.8` are the same release here."""
    match = re.fullmatch(r"v?([123])\.(\d{1,2})(\.\w+)*", str(text).strip())
    if match is None:
        raise InputError(f"expected a Paddle release such as 1.8, 2.4 or 3.0, found {text!r:.40}")
    return int(match[1]), int(match[2])


def show_release(release: Release) -> str:
    return f"{release[0]}.{release[1]}"


def may_differ(type: str) -> bool:
    """Whether some release has a rule of its own for the op."""
    table = tables.table("meanings")
    return type in table["until"] or type in table["since"]


@cache
def is_revised(type: str, release: Release) -> bool:
    table = tables.table("meanings")
    if release < BASELINE:
        return type in table["until"] and release < parse_release(table["until"][type])
    return type in table["since"] and release >= parse_release(table["since"][type])


def schema_in(type: str, release: Release) -> Schema:
    """The op's schema with the slots and attributes that only this release has."""
    schema = schema_of(type)
    section = "paddle1" if release < (2, 0) else "paddle3" if release >= (3, 0) else None
    if section is None:
        return schema
    entry = tables.table("meanings")[section].get(schema.layout.parent if schema.layout else type)
    if entry is None:
        return schema
    added = {side: {p.name: p for p in parse_ports(entry.get(side, ""))} for side in ("inputs", "outputs")}
    return replace(
        schema,
        inputs=schema.inputs | added["inputs"],
        outputs=schema.outputs | added["outputs"],
        attrs=schema.attrs | parse_attributes(entry.get("attrs", {})),
        refused=schema.refused | frozenset(entry.get("refuse", "").split()),
    )


@cache
def scalar_makers() -> frozenset[str]:
    return frozenset(tables.table("meanings")["scalar_makers"].split())
