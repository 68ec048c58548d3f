"""Attributes that quantisation tools leave on ordinary ops. They change no result, but runtimes read them."""

import fnmatch
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, TypeAlias

from pirtool.ops.core.attributes import memo_of
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.op_desc import OpDesc
from pirtool.ops.definitions.schemas import find_schema
from pirtool.translator.ir.core import IN_PYLAYER
from pirtool.translator.legacy.attributes import as_kind

Note: TypeAlias = tuple[str, str, Any]
"""An attribute's name, its kind in the legacy IR, and its value."""

COUNTS_FROM_END: Note = ("negative_indices", "bool", True)
"""Marks an indexing op that Paddle 3 wrote, whose indices the way back must resolve. It is no attribute."""
KEEPS_NAN: Note = ("keeps_nan", "bool", True)
"""Marks a largest or smallest element that Paddle 3 wrote, which is NaN if any element is."""

_KINDS = {bool: "bool", int: "int", float: "float", str: "string"}
# What a translation puts around the op that does the work.
_PLUMBING = frozenset(
    {"assign", "cast", "concat", "fill_constant", "flatten_contiguous_range", "reshape2"}
    | {"scale", "shape", "slice", "squeeze2", "transpose2", "unsqueeze2"}
)


@cache
def is_note(name: str) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in tables.table("common")["tool_notes"])


def kind_by_value(value: Any) -> str | None:
    """For an attribute that nothing declares. None if a ProgramDesc cannot hold the value."""
    if not isinstance(value, list):
        is_long = type(value) is int and not -(2**31) <= value < 2**31
        return ("long" if abs(value) < 2**63 else None) if is_long else _KINDS.get(type(value))
    kinds = set(map(kind_by_value, value)) or {"int"}
    for wide in ("long", "float"):
        if kinds == {"int", wide}:
            return f"{wide}s"
    kind = kinds.pop()
    return f"{kind}s" if kind and not kinds and not kind.endswith("s") else None


def tool_notes(op: OpDesc) -> tuple[Note, ...]:
    memo, key = memo_of(op.attrs), ("notes", op.type)
    if key not in memo:
        memo[key] = _notes(op)
    notes: tuple[Note, ...] = memo[key]
    return notes


def _notes(op: OpDesc) -> tuple[Note, ...]:
    notes = [(name, value) for name, value in op.attrs.items() if is_note(name) and value is not False]
    if not notes or (schema := find_schema(op.type)) is None:
        return ()
    return tuple(
        (name, kind, value)
        for name, value in notes
        if name not in schema.attrs and (kind := op.kinds.get(name) or kind_by_value(value))
    )


def stored_notes(entries: Iterable[Any]) -> tuple[Note, ...]:
    """Notes as a PIR file holds them. One that no ProgramDesc could hold is a ValueError."""
    try:
        return tuple((str(name), str(kind), as_kind(value, kind)) for name, kind, value in entries)
    except (KeyError, OverflowError, TypeError) as error:
        raise ValueError(error) from None


def restore_notes(type: str, notes: Sequence[Note], written: Sequence[OpDesc]) -> None:
    """Put the notes of a legacy op on the one that does its work, among those that were written for it."""
    for op in written if IN_PYLAYER in notes else ():  # a gradient can pass through any of them
        name, op.kinds[name], op.attrs[name] = IN_PYLAYER
    own = [op for op in written if op.type == type]
    for op in (own or [op for op in written if op.type not in _PLUMBING] or written)[-1:]:
        schema = find_schema(op.type)
        for name, kind, value in notes:
            if is_note(name) and (schema is None or name not in schema.attrs):
                op.attrs[name], op.kinds[name] = value, kind
