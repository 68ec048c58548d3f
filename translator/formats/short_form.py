"""The legacy short form: a program as a person writes it, in YAML or JSON. See docs/formats.md."""

from collections.abc import Collection
from typing import Any

from pirtool.ops.core.attributes import Attrs
from pirtool.ops.core.errors import InputError, suggestion
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Shape, from_paddle_dims, shapes_compatible, show_shape
from pirtool.ops.definitions.meanings import parse_release
from pirtool.ops.definitions.op_desc import OpDesc, Variable, VarRef
from pirtool.ops.definitions.schemas import find_schema
from pirtool.translator.legacy.attributes import as_kind
from pirtool.translator.legacy.program import DTYPE_NUMBERS, Block, LegacyProgram
from pirtool.translator.legacy.unfolding import unfold
from pirtool.translator.weights import Weights, can_exist

VERSION = 1

_BLOCK_KEYS = ("parent", "forward_block", "vars", "ops")
_PROGRAM_KEYS = ("version", "paddle", "blocks", "vars", "ops", "feed", "fetch")
_VARIABLE_KEYS = (
    "shape",
    "dtype",
    "persistable",
    "state",
    "stop_gradient",
    "need_clip",
    "need_check_feed",
    "value",
    "type",
    "lod_level",
)
_OP_KEYS = ("type", "inputs", "outputs", "attrs")
_KINDS = ("tensor", "array", "step_scopes", "lod_rank_table", "selected_rows")
_PADDLE_KINDS = {"lod_tensor": "tensor", "lod_tensor_array": "array", "tensor_array": "array"}


def read_short_form(document: Any) -> tuple[LegacyProgram, Weights]:
    """The program, and the parameter values that it gives inline."""
    top = _mapping(document, "the program", _PROGRAM_KEYS)
    if top.get("version") not in (None, VERSION):
        raise InputError(f"short form version {top['version']!r} is not known; a newer pirtool may read it")
    if top.get("blocks") and (top.get("vars") or top.get("ops")):
        raise InputError("give either `blocks`, or `vars` and `ops`, not both")
    entries = _sequence(top.get("blocks"), "blocks") or [{key: top.get(key) for key in ("vars", "ops")}]
    values: Weights = {}
    program = LegacyProgram([_block(index, entry, values) for index, entry in enumerate(entries)], [], [])
    feeds, fetches = program.blocks[0].take_feeds_and_fetches()
    program.feeds = _names(top["feed"], "feed") if "feed" in top else feeds or program.implied_feeds()
    program.fetches = _names(top["fetch"], "fetch") if "fetch" in top else fetches or _unread_results(program)
    if len(set(program.feeds)) < len(program.feeds):
        raise InputError("feed: a variable is listed twice")
    unfold(program)
    if top.get("paddle") is not None:
        program.set_release(parse_release(top["paddle"]))
    return program, values


def _unread_results(program: LegacyProgram) -> list[str]:
    """For a program that lists no fetches: the main result of each op, if nothing reads it."""
    read = {name for _, op in program.all_ops() for name in op.reads()}
    found = []
    for op in program.blocks[0].ops:
        schema = find_schema(op.type)
        main_slot = next(iter(schema.outputs if schema else op.outputs), "")
        found += [name for name in op.outputs.get(main_slot, []) if name not in read]
    return list(dict.fromkeys(found))


def _mapping(node: Any, where: str, keys: Collection[str] | None = None) -> dict[str, Any]:
    if node is None or node == []:
        return {}
    if not isinstance(node, dict):
        raise InputError(f"{where} must be a mapping, found {node!r:.60}")
    for key in node:
        if keys is not None and key not in keys:
            raise InputError(
                f"{where}: unknown key '{key}'{suggestion(str(key), keys)}; expected {', '.join(keys)}"
            )
    return {str(key): value for key, value in node.items()}


def _sequence(node: Any, where: str) -> list[Any]:
    if node is not None and node != {} and not isinstance(node, list):
        raise InputError(f"{where} must be a list, found {node!r:.60}")
    return node or []


def _names(node: Any, where: str) -> list[str]:
    names = node if isinstance(node, list) else [] if node is None else [node]
    if not all(isinstance(name, str | int) and not isinstance(name, bool) for name in names):
        raise InputError(f"{where} must be a variable name or a list of names, found {node!r:.60}")
    return list(map(str, names))


def _converted(entry: dict[str, Any], key: str, kind: str, default: Any, where: str) -> Any:
    try:
        return default if entry.get(key) is None else as_kind(entry[key], kind)
    except (TypeError, ValueError, KeyError, OverflowError):
        hint = suggestion(str(entry[key]), DTYPE_NUMBERS) if kind == "dtype" else ""
        raise InputError(f"{where}: {entry[key]!r:.60} is not a valid {key}{hint}") from None


def _block(index: int, node: Any, values: Weights) -> Block:
    where = f"block {index}"
    entry = _mapping(node, where, _BLOCK_KEYS)
    block = Block(index, _converted(entry, "parent", "int", 0, where) if index else None)
    block.forward_block = _converted(entry, "forward_block", "int", None, where)
    for name, declaration in _mapping(entry.get("vars"), f"{where}: vars").items():
        block.vars[name] = _variable(name, declaration, f"{where}, variable '{name}'", values)
    shared: dict[Attrs, Attrs] = {}
    for position, node in enumerate(_sequence(entry.get("ops"), f"{where}: ops")):
        block.ops.append(op := _op(position, node, f"{where}, op {position}"))
        op.attrs = shared.setdefault(attrs := Attrs(op.attrs), attrs)
    return block


def _variable(name: str, node: Any, where: str, values: Weights) -> Variable:
    entry = _mapping(node, where, _VARIABLE_KEYS)
    kind = str(entry.get("type") or "tensor").lower()
    if (kind := _PADDLE_KINDS.get(kind, kind)) not in _KINDS:
        raise InputError(f"{where}: type must be one of {', '.join(_KINDS)}, found {entry['type']!r:.60}")
    dims = _converted(entry, "shape", "longs", None, where)
    has_value, is_state = entry.get("value") is not None, _converted(entry, "state", "bool", False, where)
    variable = Variable(
        name,
        kind,
        dtype=_converted(entry, "dtype", "dtype", None, where),
        shape=None if dims is None else from_paddle_dims(dims),
        persistable=_converted(entry, "persistable", "bool", has_value, where) or is_state,
        state=is_state,
        stop_gradient=_converted(entry, "stop_gradient", "bool", False, where),
        need_clip=_converted(entry, "need_clip", "bool", True, where),
        need_check_feed=_converted(entry, "need_check_feed", "bool", True, where),
        lod_level=_converted(entry, "lod_level", "int", 0, where),
    )
    if has_value:
        if not variable.persistable:
            raise InputError(f"{where}: only a persistable variable can have a value")
        variable.dtype = variable.dtype or "float32"
        values[name] = value = _value(entry["value"], variable.dtype, variable.shape, where)
        variable.shape = value.shape
    return variable


def _value(node: Any, dtype: str, shape: Shape | None, where: str) -> Array:
    try:
        cells = np.array(node, object)
        numbers = as_kind(cells.ravel().tolist(), "scalars")
        with np.errstate(over="ignore"):
            value = np.array(numbers, dtype).reshape(cells.shape)
        if value.dtype.kind in "biu" and value.ravel().tolist() != numbers:
            raise ValueError
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{where}: value must be a number or evenly nested lists of {dtype}") from None
    if shape is None or shapes_compatible(value.shape, shape):
        return value
    sizes = [dim for dim in shape if dim is not None]
    if not can_exist(sizes):
        raise InputError(f"{where}: {show_shape(shape)} is too large a shape")
    if len(sizes) == len(shape) and value.ndim == 1 and value.size == np.prod(sizes, dtype=object):
        return value.reshape(sizes)
    raise InputError(
        f"{where}: value has shape {show_shape(value.shape)}, but {show_shape(shape)} is declared"
    )


def _op(index: int, node: Any, where: str) -> OpDesc:
    entry = _mapping(node, where, _OP_KEYS)
    if not isinstance(entry.get("type"), str):
        raise InputError(f"{where}: an op needs a `type`")
    where += f" ({entry['type']})"

    def slots(side: str) -> dict[str, list[str]]:
        given = _mapping(entry.get(side), f"{where}: {side}").items()
        return {slot: names for slot, node in given if (names := _names(node, f"{where}: {side} '{slot}'"))}

    attrs = {
        name: _attribute(value, where)
        for name, value in _mapping(entry.get("attrs"), f"{where}: attrs").items()
    }
    if "sub_block" in attrs:
        attrs["sub_block"] = _converted(attrs, "sub_block", "block", None, where)
    return OpDesc(entry["type"], slots("inputs"), slots("outputs"), attrs, index)


def _attribute(value: Any, where: str) -> Any:
    if not isinstance(value, dict):
        return value
    key = next(iter(_mapping(value, where, ("var", "vars"))), "var")
    names = _names(value.get(key), f"{where}: {key}")
    if len(value) != 1 or (key == "var" and len(names) != 1):
        raise InputError(
            f"{where}: an attribute that names variables is {{var: NAME}} or {{vars: [NAME, ...]}}"
        )
    return VarRef(tuple(names), is_list=key == "vars")
