"""Writes a PIR program as Paddle 3's `.json`."""

import itertools
import json
import math
from collections.abc import Iterator
from functools import lru_cache
from json.encoder import encode_basestring as _quoted
from typing import Any

from pirtool.ops.core.attributes import Attrs
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import ArrayType, Shape, TensorType, Type, VectorType, to_float32, to_paddle_dims
from pirtool.ops.definitions.signatures import element_kind
from pirtool.translator.formats import releases
from pirtool.translator.formats.pir_json_codes import (
    DIALECT_CODES,
    ELEMENT_CODES,
    ORIGIN_KEY,
    UNDEFINED_DTYPE,
)
from pirtool.translator.formats.pir_storage import NAMING_OPS, SET_PARAMETER, SHADOW_OUTPUT
from pirtool.translator.ir.core import Block, Operation, Origin, PirProgram, Region, Value
from pirtool.translator.ir.state import initialisers

_encode = json.JSONEncoder(
    separators=(",", ":"), allow_nan=False, check_circular=False, ensure_ascii=False
).encode
_OPS_IN_A_CHUNK = 1000
_STOPS = ('{"#":"0.a_bool","D":false}', '{"#":"0.a_bool","D":true}')


def write_json(program: PirProgram, is_checkpoint: bool = False) -> bytes:
    return b"".join(json_chunks(program, releases.PORTABLE, is_checkpoint))


def json_chunks(program: PirProgram, release: str, is_checkpoint: bool = False) -> Iterator[bytes]:
    """Yield the file in pieces, so that a long one need not be in memory.

    Only in a checkpoint is state spelt as such, since the predictor would take it for inputs.
    """
    stores = initialisers(program)
    writer = _StartupWriter(release, stores) if stores else _Writer(release, is_checkpoint)
    # `trainable: false` would tell Paddle not to load the parameters.
    base = _encode({"magic": "pir", "trainable": True, "version": releases.file_version(release)})
    before, _, after = writer.region(Region([Block()])).rpartition('"ops":[')
    yield f'{{"base_code":{base},"program":{{"regions":[{before}"ops":['.encode()
    for start in range(0, len(ops := writer.written(program.block.ops)), _OPS_IN_A_CHUNK):
        yield ("," * bool(start) + ",".join(map(writer.op, ops[start : start + _OPS_IN_A_CHUNK]))).encode()
    yield f"{after}]}}}}".encode()


class _Writer:
    """It joins text, since most of an op is the same as in many others, and is encoded once."""

    def __init__(self, release: str, is_checkpoint: bool) -> None:
        self._release, self._is_checkpoint = release, is_checkpoint
        self._persistable: set[Value | None] = set()
        self._ids: dict[Value | None, int] = {None: 0}
        self._regions, self._blocks = itertools.count(), itertools.count()
        self._results, self._arguments = itertools.count(1), itertools.count(-1, -1)
        self._heads: dict[tuple[str, Attrs], str] = {}

    def written(self, ops: list[Operation]) -> list[Operation]:
        return ops

    def region(self, region: Region) -> str:
        return (
            f'{{"#":"region_{next(self._regions)}","blocks":[{",".join(map(self._block, region.blocks))}]}}'
        )

    def _block(self, block: Block) -> str:
        number = next(self._blocks)
        self._ids.update(zip(block.args, self._arguments, strict=False))
        args = ",".join(f'{{"#":{self._ids[arg]},"TT":{_type_text(arg.type)}}}' for arg in block.args)
        return f'{{"#":"block_{number}","args":[{args}],"ops":[{",".join(map(self.op, block.ops))}]}}'

    def op(self, op: Operation) -> str:
        ids, operands, results, stops, names = self._ids, [], [], [], []
        for result in op.results:
            ids[result] = number = next(self._results)
            results.append(f'{{"%":{number},"TT":{_type_text(result.type)}}}')
            stops.append(_STOPS[result.stop_gradient])
            names.append("null" if result.name is None else _quoted(result.name))
        if op.name == "builtin.parameter":
            if not (self._is_checkpoint and op.attrs["state"]):
                return _parameter(op, results[0])
            self._persistable.update(op.results)
            op = _as_data(op)
        for operand in op.operands:
            operands.append(f'{{"%":{ids[operand]}}}')
        text = (
            f'{self._head(op)},"I":[{",".join(operands)}],"O":[{",".join(results)}],'
            f'"OA":[{self._persistence(op) if self._persistable else ""}{_flags("stop_gradient", stops)}]'
        )
        if op.origin or any(result.name for result in op.results):
            text += f',"{ORIGIN_KEY}":[{_origin(op.origin)},[{",".join(names)}]]'
        if op.regions:
            text += f',"regions":[{",".join(map(self.region, op.regions))}]'
        return text + "}"

    def _persistence(self, op: Operation) -> str:
        flags = [result in self._persistable for result in op.results]
        return _flags("persistable", [_STOPS[flag] for flag in flags]) + "," if any(flags) else ""

    def _head(self, op: Operation) -> str:
        """The name and the attributes."""
        if (head := self._heads.get(key := (op.name, op.attrs))) is None:
            dialect, _, name = op.name.partition("#")[0].partition(".")
            kinds = releases.attribute_kinds(op.name, self._release).items()
            attrs = [{"AT": _attribute(op.attrs[attr], kind), "N": attr} for attr, kind in kinds]
            head = self._heads[key] = _encode({"#": f"{DIALECT_CODES[dialect]}.{name}", "A": attrs})[:-1]
        return head


class _StartupWriter(_Writer):
    """Names each value that is to be stored, where other programs write to a value that is there."""

    def __init__(self, release: str, stores: dict[Operation, Value]) -> None:
        super().__init__(release, is_checkpoint=True)
        self._stores = stores
        self._persistable.update(op.operands[0] for op in stores)

    def written(self, ops: list[Operation]) -> list[Operation]:
        return [op for op in ops if op.name != "builtin.parameter"]

    def op(self, op: Operation) -> str:
        if op not in self._stores or (declared := self._stores[op].op) is None:
            return super().op(op)
        name = SHADOW_OUTPUT if declared.attrs["state"] else SET_PARAMETER
        attrs = [{"AT": _attribute(declared.attrs["name"], "str"), "N": NAMING_OPS[name]}]
        operands = [{"%": self._ids[op.operands[0]]}]
        return _encode({"#": name.replace("builtin", "0"), "A": attrs, "I": operands, "O": [], "OA": []})


def _as_data(state: Operation) -> Operation:
    type = state.results[0].tensor_type
    attrs = {"name": state.attrs["name"], "shape": to_paddle_dims(type.shape), "dtype": type.dtype}
    data = Operation("pd_op.data", [], attrs | {"place": "any"}, [])
    data.results = state.results
    return data


def _flags(name: str, flags: list[str]) -> str:
    return f'{{"AT":{{"#":"0.a_array","D":[{",".join(flags)}]}},"N":"{name}"}}'


def _origin(origin: Origin | None) -> str:
    if origin is None or origin.notes:
        return _encode(origin and [origin.block, origin.index, origin.type, *origin.notes])
    return f"[{origin.block},{origin.index},{_quoted(origin.type)}]"


def _parameter(op: Operation, result: str) -> str:
    flags = [op.attrs["persistable"], op.results[0].stop_gradient, op.attrs["trainable"]]
    attrs = _encode([0, 1, int(op.attrs["need_clip"]), op.attrs["name"]])
    return f'{{"#":"p","A":{attrs},"DA":[],"O":{result},"OA":{_encode(list(map(int, flags)))},"QA":[]}}'


def _type_text(type: Type | None) -> str:
    if isinstance(type, TensorType):
        return _tensor_text(type.dtype, type.shape, type.lod_level)
    return _encode(_type(type))


@lru_cache(maxsize=1024)
def _tensor_text(dtype: str, shape: Shape, lod_level: int) -> str:
    return _encode(_type(TensorType(dtype, shape, lod_level=lod_level)))


def _type(type: Type | None) -> dict[str, Any]:
    if type is None:
        return {"#": "NULL"}
    if isinstance(type, TensorType):
        lod: list[list[int]] = [[]] * type.lod_level  # the offsets come with the data
        element = {"#": ELEMENT_CODES[type.dtype]}
        return {"#": "0.t_dtensor", "D": [element, to_paddle_dims(type.shape), "NCHW", lod, 0]}
    if isinstance(type, VectorType):
        return {"#": "0.t_vec", "D": list(map(_type, type.members))}
    if isinstance(type, ArrayType):
        dims = [0] if type.shape is None else to_paddle_dims(type.shape)
        return {"#": "1.t_dense_tensor_array", "D": [{"#": ELEMENT_CODES[type.dtype]}, dims, "NCHW"]}
    return {"#": f"2.t_{type.role}"}


def _attribute(value: Any, kind: str) -> dict[str, Any]:
    if kind == "intarray":
        return {"#": "1.a_intarray", "D": value}
    if inner := element_kind(kind):
        return {"#": "0.a_array", "D": [_attribute(member, inner) for member in value]}
    if kind == "dtype":
        return {"#": "1.a_dtype", "D": value or UNDEFINED_DTYPE}
    if kind == "place":
        return {"#": "1.a_place", "D": [int(value == "cpu"), 0, ""]}
    if kind == "scalar":
        if isinstance(value, complex):
            if not (math.isfinite(value.real) and math.isfinite(value.imag)):
                raise Unsupported("a complex constant must be finite in a .json")
            return {"#": "0.a_c128", "D": [value.real, value.imag]}
        # Paddle writes a double. An integer that a double would round goes as it is.
        kind, value = (
            ("i64", value) if isinstance(value, int) and abs(value) > 2**53 else ("f64", float(value))
        )
    if kind == "f32":
        value = to_float32(value)
    if isinstance(value, float) and not math.isfinite(value):
        return {"#": f"0.a_{kind}", "VD": "NAN" if math.isnan(value) else "INF" if value > 0 else "-INF"}
    return {"#": f"0.a_{kind}", "D": value}
