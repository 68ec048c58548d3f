"""Writes a PIR program as Paddle 3's `.json`."""

import json
import math
from functools import lru_cache
from typing import Any

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.signatures import element_kind
from pirtool.ops.core.types import ArrayType, Shape, TensorType, Type, VectorType, to_float32, to_paddle_dims
from pirtool.translator.formats import releases
from pirtool.translator.formats.pir_json_codes import (
    DIALECT_CODES,
    ELEMENT_CODES,
    ORIGIN_KEY,
    UNDEFINED_DTYPE,
)
from pirtool.translator.ir.core import Block, Operation, PirProgram, Region, Value

_encode = json.JSONEncoder(
    separators=(",", ":"), allow_nan=False, check_circular=False, ensure_ascii=False
).encode


def write_json(program: PirProgram, release: str = releases.PORTABLE) -> bytes:
    writer = _Writer(release)
    # `trainable: false` would tell Paddle not to load the parameters.
    base = {"magic": "pir", "trainable": True, "version": releases.file_version(release)}
    frame = _encode({"base_code": base, "program": {"regions": [writer.region(Region([Block()]))]}})
    before, _, after = frame.rpartition('"ops":[')
    # Op by op, since the whole program as dicts would take many times the memory of its text.
    ops = ",".join(_encode(writer.op(op)) for op in program.block.ops)
    return f'{before}"ops":[{ops}{after}'.encode()


class _Writer:
    def __init__(self, release: str) -> None:
        self._release = release
        self._ids: dict[Value | None, int] = {None: 0}
        self._counts = {"region": 0, "block": 0, "result": 1, "argument": 1}

    def region(self, region: Region) -> dict[str, Any]:
        return {"#": f"region_{self._next('region')}", "blocks": list(map(self._block, region.blocks))}

    def _block(self, block: Block) -> dict[str, Any]:
        label = f"block_{self._next('block')}"
        self._ids.update((arg, -self._next("argument")) for arg in block.args)
        args = [{"#": self._ids[arg], "TT": _type(arg.type)} for arg in block.args]
        return {"#": label, "args": args, "ops": list(map(self.op, block.ops))}

    def op(self, op: Operation) -> dict[str, Any]:
        self._ids.update((result, self._next("result")) for result in op.results)
        results = [{"%": self._ids[result], "TT": _type(result.type)} for result in op.results]
        if op.name == "builtin.parameter":
            return _parameter(op, results[0])
        dialect, _, name = op.name.partition("#")[0].partition(".")
        kinds = releases.attribute_kinds(op.name, self._release)
        entry: dict[str, Any] = {
            "#": f"{DIALECT_CODES[dialect]}.{name}",
            "A": [{"AT": _attribute(op.attrs[attr], kind), "N": attr} for attr, kind in kinds.items()],
            "I": [{"%": self._ids[operand]} for operand in op.operands],
            "O": results,
            "OA": [{"AT": _attribute([r.stop_gradient for r in op.results], "bools"), "N": "stop_gradient"}],
        }
        names = [result.name for result in op.results]
        if op.origin or any(names):
            entry[ORIGIN_KEY] = [
                op.origin and [op.origin.block, op.origin.index, op.origin.type, *op.origin.notes],
                names,
            ]
        if op.regions:
            entry["regions"] = list(map(self.region, op.regions))
        return entry

    def _next(self, counter: str) -> int:
        self._counts[counter] += 1
        return self._counts[counter] - 1


def _parameter(op: Operation, result: dict[str, Any]) -> dict[str, Any]:
    flags = [op.attrs["persistable"], op.results[0].stop_gradient, op.attrs["trainable"]]
    attrs = [0, 1, int(op.attrs["need_clip"]), op.attrs["name"]]
    return {"#": "p", "A": attrs, "DA": [], "O": result, "OA": list(map(int, flags)), "QA": []}


@lru_cache(maxsize=1024)
def _tensor_type(dtype: str, shape: Shape, lod_level: int) -> dict[str, Any]:
    lod: list[list[int]] = [[]] * lod_level  # the offsets come with the data
    return {"#": "0.t_dtensor", "D": [{"#": ELEMENT_CODES[dtype]}, to_paddle_dims(shape), "NCHW", lod, 0]}


def _type(type: Type | None) -> dict[str, Any]:
    if type is None:
        return {"#": "NULL"}
    if isinstance(type, TensorType):
        return _tensor_type(type.dtype, type.shape, type.lod_level)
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
