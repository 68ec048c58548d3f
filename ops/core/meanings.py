"""A legacy op means what the release that wrote it computed. yaml/meanings.yaml says where releases differ.

Schemas, kernels and handlers state Paddle 2.6's meaning. The rules for other releases are kept apart,
and take over only for the ops that the table names.
"""

import importlib
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeAlias

from pirtool.ops.core import tables
from pirtool.ops.core.errors import InputError
from pirtool.ops.core.op_desc import BASELINE, OpDesc, Release
from pirtool.ops.core.registry import Rule, RuleTable
from pirtool.ops.core.schemas import Schema, schema_of
from pirtool.ops.core.signatures import parse_attributes, parse_ports
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import TensorType

FIRST_WITH_SCALARS = (2, 5)
"""Before it, a reduction or a pick of one element gave shape [1]."""

Revised: TypeAlias = Callable[[Any, Rule | None], Any]
"""rule(op, the rule for Paddle 2.6), which stands in for the latter."""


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


def _gave_vectors(op: OpDesc) -> bool:
    if op.type in ("arg_max", "arg_min"):
        return bool(op.attrs["flatten"])
    return op.type in scalar_makers() and (op.type != "p_norm" or op.release >= (2, 0))


def without_scalars(results: Any, op: OpDesc) -> Any:
    """What an op gives, as terms in lists and dicts, with each 0-D tensor as its release would have it."""
    if op.release >= FIRST_WITH_SCALARS or not _gave_vectors(op):
        return results
    if isinstance(results, dict):
        return {slot: without_scalars(terms, op) for slot, terms in results.items()}
    if isinstance(results, list | tuple):
        return [without_scalars(term, op) for term in results]
    is_scalar = isinstance(results, Term) and isinstance(results.type, TensorType) and not results.rank
    return pd.reshape(results, [1]) if is_scalar else results


class LegacyRules(RuleTable):
    """Kernels or handlers of legacy ops, which choose by the release of the op that they are given."""

    def __init__(self, package: str, revisions: str) -> None:
        super().__init__(package)
        self._revisions = revisions
        self._revised: dict[tuple[str, bool], Revised] = {}

    def older(self, *types: str) -> Callable[[Revised], Revised]:
        """Register the rule for the releases that `until` in the table gives."""
        return partial(self._register, [(type, True) for type in types])

    def newer(self, *types: str) -> Callable[[Revised], Revised]:
        return partial(self._register, [(type, False) for type in types])

    def _register(self, keys: list[tuple[str, bool]], rule: Revised) -> Revised:
        self._revised.update(dict.fromkeys(keys, rule))
        return rule

    def find(self, name: str) -> Rule | None:
        usual = super().find(name)
        return partial(self._apply, usual) if usual or may_differ(name) else None

    def _apply(self, usual: Rule | None, op: Any) -> Any:
        release = op.desc.release
        if release != BASELINE and is_revised(op.type, release):
            is_older = release < BASELINE
            importlib.import_module(f"{self._revisions}.{'older' if is_older else 'newer'}")
            return without_scalars(self._revised[op.type, is_older](op, usual), op.desc)
        if usual is None:
            return op.by_table()
        return usual(op) if release >= FIRST_WITH_SCALARS else without_scalars(usual(op), op.desc)
