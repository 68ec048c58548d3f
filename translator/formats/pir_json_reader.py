"""Reads Paddle 3's `.json`, versions 1 to 4. Attributes take their signature's kinds, whatever the file's."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pirtool.ops.core.attributes import Attrs
from pirtool.ops.core.errors import InputError
from pirtool.ops.core.types import ArrayType, StackType, TensorType, Type, VectorType, from_paddle_dims
from pirtool.ops.definitions.signatures import find_signature
from pirtool.ops.notation.custom import DIALECT
from pirtool.translator.formats import releases
from pirtool.translator.formats.custom_ops import define_if_custom
from pirtool.translator.formats.pir_json_codes import DIALECTS, ELEMENTS, ORIGIN_KEY, UNDEFINED_DTYPE
from pirtool.translator.formats.pir_storage import NAMING_OPS, SHADOW_OUTPUT, adopt_stored_values, as_state
from pirtool.translator.formats.translator_forms import name_outputs_apart
from pirtool.translator.ir.core import (
    IN_PYLAYER,
    PIR_PYLAYER,
    Block,
    Operation,
    Origin,
    PirProgram,
    Region,
    Value,
)
from pirtool.translator.legacy.nesting import MAX_BLOCK_DEPTH
from pirtool.translator.legacy.tool_notes import stored_notes

_MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError)
_NON_FINITE = {"NAN": "nan", "NaN": "nan", "INF": "inf", "-INF": "-inf"}


def read_json(document: dict[str, Any]) -> PirProgram:
    """The program as the file states it. `verify` then checks it and completes the attributes."""
    reader = _Reader()
    try:
        version = document["base_code"]["version"]
        if version not in map(releases.file_version, releases.release_names()):
            raise InputError(f"PIR file version {version!r} is not known; a newer pirtool may read it")
        reader.renamed = releases.present_names(version)
        (region,) = document["program"]["regions"]
        program = PirProgram()
        (program.block,) = reader.region(region, 0).blocks
        adopt_stored_values(program)
        name_outputs_apart(program)
    except _MALFORMED as error:
        what = (
            f"key {error} is missing or unknown"
            if isinstance(error, KeyError)
            else "a field has the wrong form"
        )
        raise InputError(f"not a valid PIR program: {reader.place}: {what}") from None
    if not reader.is_ours:
        _restore_need_clip(program)
    return program


def _restore_need_clip(program: PirProgram) -> None:
    """Paddle's translator does not carry the flag over, and writes 0 on every parameter."""
    parameters = [op for op in program.walk() if op.name == "builtin.parameter" and not op.attrs["state"]]
    if not any(op.attrs["need_clip"] for op in parameters):
        for op in parameters:
            op.set_attrs(need_clip=True)


class _Reader:
    def __init__(self) -> None:
        self.place = "the top level"
        self._values: dict[int, Value | None] = {0: None}
        self._persistable: set[Value] = set()
        self._blocks = 0
        self.is_ours = False
        self.renamed: dict[str, str] = {}

    def region(self, entry: dict[str, Any], depth: int) -> Region:
        if depth > MAX_BLOCK_DEPTH:
            raise InputError(f"{self.place}: blocks are nested more than {MAX_BLOCK_DEPTH} deep")
        return Region([self._block(block, depth) for block in entry["blocks"]])

    def _block(self, entry: dict[str, Any], depth: int) -> Block:
        number, self._blocks = self._blocks, self._blocks + 1
        block = Block([_type(arg["TT"]) for arg in entry["args"]])
        self._define([arg["#"] for arg in entry["args"]], block.args)
        for index, op in enumerate(entry["ops"]):
            self.place = f"block {number}, op {index}"
            if op["#"] == "1.pylayer":
                block.ops += self._inlined(op, depth, Origin(number, index, PIR_PYLAYER, (IN_PYLAYER,)))
            else:
                block.ops.append(self._parameter(op) if op["#"] == "p" else self._op(op, depth))
        return block

    def _inlined(self, entry: dict[str, Any], depth: int, origin: Origin) -> list[Operation]:
        """A `pylayer` wraps its forward ops. Its backward function is Python code, which no file holds."""
        (region,) = entry["regions"]
        (body,) = self.region(region, depth + 1).blocks
        if (end := body.ops.pop()).name != "cf.yield":
            raise ValueError
        made = {result for op in body.ops for result in op.results}
        results = [x if x in made else _copied(x, body) for x in end.operands]
        self._define([result["%"] for result in entry["O"]], results)
        end.drop_uses()
        for op in body.walk():
            op.origin = origin
        return body.ops

    def _define(self, ids: list[int], values: Sequence[Value | None]) -> None:
        for number, value in zip(ids, values, strict=True):
            if number in self._values:
                raise InputError(f"{self.place}: value {number} is defined twice")
            self._values[number] = value

    def _operand(self, entry: dict[str, Any]) -> Value | None:
        if entry["%"] not in self._values:
            raise InputError(f"{self.place}: value {entry['%']} is used before its definition")
        return self._values[entry["%"]]

    def _parameter(self, entry: dict[str, Any]) -> Operation:
        _, _, need_clip, name = entry["A"]
        persistable, stop_gradient, trainable = entry.get("OA") or (1, 0, 1)
        attrs = {"name": name, "persistable": persistable, "trainable": trainable, "need_clip": need_clip}
        attrs["state"] = False
        op = Operation("builtin.parameter", [], attrs, [_type(entry["O"]["TT"])])
        op.results[0].stop_gradient, op.results[0].name = bool(stop_gradient), str(name)
        self._define([entry["O"]["%"]], op.results)
        return op

    def _op(self, entry: dict[str, Any], depth: int) -> Operation:
        code, _, name = entry["#"].partition(".")
        operands = list(map(self._operand, entry["I"]))
        attrs = {str(attr["N"]): _attribute(attr["AT"]) for attr in entry["A"]}
        types = [_type(result["TT"]) for result in entry["O"]]
        regions = [self.region(region, depth + 1) for region in entry.get("regions", ())]
        name = f"{DIALECTS[code]}.{name}"
        if (position := releases.position_of_later_operand(name, len(operands))) is not None:
            operands.insert(position, None)
        op = Operation(self.renamed.get(name, name), operands, attrs, types, regions)
        self._define([result["%"] for result in entry["O"]], op.results)
        notes = {attr["N"]: _attribute(attr["AT"]) for attr in entry.get("OA", ())}
        _read_notes(entry, notes, op)
        if op.name.startswith(DIALECT) or (find_signature(op.name) is None and op.name not in NAMING_OPS):
            define_if_custom(op, self.place, {str(attr["N"]): _kind(attr["AT"]) for attr in entry["A"]})
        self.is_ours |= ORIGIN_KEY in entry
        for body in op.blocks:
            # The file has no flags for a loop's arguments. Each is what its result is.
            for arg, result in zip(body.args, op.results, strict=False):
                arg.stop_gradient = result.stop_gradient
        if op.name == "pd_op.feed":
            _as_data_op(op)
        if op.name == "pd_op.data":
            op.results[0].name = str(attrs["name"])
            if any(notes.get("persistable", ())):
                as_state(op)
        elif op.name == SHADOW_OUTPUT:
            op.set_attrs(persistable=operands[0] in self._persistable)
        self._persistable.update(r for r, is_so in zip(op.results, notes.get("persistable", ())) if is_so)  # noqa: B905
        return op


def _copied(value: Value | None, body: Block) -> Value | None:
    """A `pylayer` that hands its input on needs an op all the same, to bear its note."""
    if value is None or not isinstance(value.type, TensorType):
        return value
    body.ops.append(copy := Operation("pd_op.assign", [value], {}, [value.type]))
    copy.results[0].stop_gradient = value.stop_gradient
    return copy.results[0]


def _read_notes(entry: dict[str, Any], notes: dict[str, Any], op: Operation) -> None:
    for result, stopped in zip(op.results, notes.get("stop_gradient", ()), strict=False):
        result.stop_gradient = bool(stopped)
    origin, names = entry.get(ORIGIN_KEY, (None, ()))
    if origin is not None:
        op.origin = Origin(int(origin[0]), int(origin[1]), str(origin[2]), stored_notes(origin[3:]))
    for result, name in zip(op.results, names, strict=False):
        result.name = str(name) if name else None


def _as_data_op(op: Operation) -> None:
    """Paddle's own translator writes `feed`, which means the same as `data`."""
    value = op.results[0]
    if not isinstance(value.type, TensorType):
        raise TypeError
    shape = [-1 if dim is None else dim for dim in value.shape]
    op.name, op.attrs = "pd_op.data", Attrs({"name": op.attrs["name"], "shape": shape, "dtype": value.dtype})


def _dims(dims: Sequence[int]) -> tuple[int | None, ...]:
    if not all(type(dim) is int for dim in dims):
        raise TypeError
    return from_paddle_dims(dims)


@lru_cache(maxsize=1024, typed=True)
def _tensor_type(element: str, lod_level: int, *dims: int) -> TensorType:
    return TensorType(ELEMENTS[element], _dims(dims), lod_level=lod_level)


def _type(entry: dict[str, Any]) -> Type | None:
    code = entry["#"]
    if code == "0.t_dtensor":
        element, dims, _, lod = entry["D"][:4]
        return _tensor_type(element["#"], len(lod), *dims)
    if code == "0.t_vec":
        return VectorType(tuple(map(_type, entry["D"])))
    if code == "1.t_dense_tensor_array":
        return ArrayType(ELEMENTS[entry["D"][0]["#"]], None if entry["D"][1] == [0] else _dims(entry["D"][1]))
    if code in ("2.t_stack", "2.t_inlet", "2.t_outlet"):
        return StackType(code.removeprefix("2.t_"))
    if code == "NULL":
        return None
    raise KeyError(code)


def _kind(entry: dict[str, Any]) -> str:
    """As signatures name it. An empty list does not tell."""
    if entry["#"] == "0.a_array":
        return f"{_kind(entry['D'][0])}s" if entry["D"] else ""
    return str(entry["#"]).removeprefix("0.a_")


def _attribute(entry: dict[str, Any]) -> Any:
    code = entry["#"]
    if "VD" in entry:
        return float(_NON_FINITE[entry["VD"]])
    if code == "0.a_array":
        return list(map(_attribute, entry["D"]))
    if code == "1.a_dtype":
        return None if entry["D"] == UNDEFINED_DTYPE else entry["D"]
    if code == "1.a_place":
        return "cpu" if entry["D"][0] == 1 else "any"
    if code == "1.a_scalar":
        return entry["D"][1] if len(entry["D"]) == 2 else entry["D"][1:]  # a complex one has two parts
    return entry.get("D")
