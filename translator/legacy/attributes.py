"""Brings an op desc's attributes to the kinds that its schema declares, and fills in the defaults.

Published files store flags as integers and sizes as floats, and YAML reads `1e-3` as a string.
"""

from collections.abc import Callable
from typing import Any

from pirtool.ops.core.errors import Invalid, Unsupported, suggestion
from pirtool.ops.core.types import as_scalar, to_float32
from pirtool.ops.definitions.op_desc import VarRef
from pirtool.ops.definitions.schemas import Schema
from pirtool.ops.definitions.signatures import REQUIRED, whole_number
from pirtool.translator.legacy.program import DTYPE_NAMES, DTYPE_NUMBERS

_SPELLED_BOOLS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def _number(value: Any) -> bool | int | float:
    if isinstance(value, str):
        try:
            return int(value)
        except ValueError:
            return _SPELLED_BOOLS[value.lower()] if value.lower() in _SPELLED_BOOLS else float(value)
    if not isinstance(value, int | float):
        raise TypeError(value)
    return value


def _bool(value: Any) -> bool:
    if (number := _number(value)) not in (0, 1):
        raise ValueError(value)
    return bool(number)


def _string(value: Any) -> str:
    # `str_value: 3` in YAML means the text "3".
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise TypeError(value)
    return str(value)


def _dtype(value: Any) -> str | None:
    if value is None or value in DTYPE_NUMBERS:
        return None if value is None else str(value)
    number = whole_number(_number(value), 32)
    return None if number == -1 else DTYPE_NAMES[number]


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "bool": _bool,
    "int": lambda value: whole_number(_number(value), 32),
    "long": lambda value: whole_number(_number(value), 64),
    "float": lambda value: to_float32(float(_number(value))),
    "float64": lambda value: float(_number(value)),
    "string": _string,
    "block": lambda value: whole_number(_number(value), 32),
    "scalar": lambda value: _number(value) if isinstance(value, str) else as_scalar(value),
    "dtype": _dtype,
}


def as_kind(value: Any, kind: str) -> Any:
    if kind in _CONVERTERS:
        return _CONVERTERS[kind](value)
    members = value if isinstance(value, list | tuple) else [value]
    if kind in ("ints", "longs"):
        members = [-1 if member is None else member for member in members]  # an unknown size
    return list(map(_CONVERTERS[kind[:-1]], members))


def default_of(schema: Schema, name: str) -> Any:
    attribute = schema.attrs[name]
    return REQUIRED if attribute.default is REQUIRED else as_kind(attribute.default, attribute.kind)


def settled_value(schema: Schema, name: str, given: dict[str, Any]) -> Any:
    """The value of one declared attribute."""
    if given.get(name) is None:
        if (default := default_of(schema, name)) is REQUIRED:
            raise Invalid(f"attribute '{name}' is missing, and has no default")
        return default
    value, kind = given[name], schema.attrs[name].kind
    if isinstance(value, VarRef):
        if name not in schema.tensor_attrs:
            raise Unsupported(f"attribute '{name}' must be a constant, not a variable")
        return value
    try:
        value = as_kind(value, kind)
    except (TypeError, ValueError, KeyError, OverflowError):
        if name in schema.ignored:
            return default_of(schema, name)
        hint = suggestion(value, DTYPE_NUMBERS) if kind == "dtype" and isinstance(value, str) else ""
        raise Invalid(f"attribute '{name}' must be of kind {kind}, found {value!r:.60}{hint}") from None
    if name in schema.refused and value != default_of(schema, name):
        raise Unsupported(
            f"attribute '{name}' is supported only as {default_of(schema, name)!r}, found {value!r}"
        )
    return value
