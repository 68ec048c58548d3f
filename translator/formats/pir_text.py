"""Prints PIR as text that `pir_text_reader` parses back to an equal program. See docs/formats.md."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import ArrayType, Shape, TensorType, Type, VectorType, as_pair, to_paddle_dims
from pirtool.ops.definitions.signatures import find_signature
from pirtool.translator.formats.pir_json_codes import ELEMENT_CODES
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value

VERSION = 1
PLAIN_NAME = re.compile(r"[A-Za-z_][\w.@/-]*", re.ASCII)
SHORT_DTYPES = {dtype: code.removeprefix("0.t_") for dtype, code in ELEMENT_CODES.items()}


def write_text(program: PirProgram) -> str:
    return "".join([f"pir {VERSION}\n", *(line + "\n" for _, line in text_lines(program))])


def text_lines(program: PirProgram) -> Iterator[tuple[Operation | None, str]]:
    """Each line, with the operation that it starts."""
    return _Printer().block(program.block, "")


def numbered_values(program: PirProgram) -> dict[str, Value]:
    """Return each value under its label in the text, such as `%12` for one that has no name."""
    printer = _Printer()
    for _ in printer.block(program.block, ""):
        pass
    return {label: value for value, label in printer.labels.items() if value}


def implied_stops(op: Operation) -> list[bool]:
    """The `stop_gradient` flags that the text leaves unsaid."""
    stopped = op.name not in ("pd_op.data", "builtin.parameter") and all(v.stop_gradient for v in op.reads())
    return [stopped or (isinstance(r.type, TensorType) and not r.is_float) for r in op.results]


class _Printer:
    def __init__(self) -> None:
        self.labels: dict[Value | None, str] = {None: "_"}
        self._uses_of_name: Counter[str | None] = Counter()

    def block(self, block: Block, indent: str) -> Iterator[tuple[Operation | None, str]]:
        for op in block.ops:
            head = indent + self._op(op)
            for index, body in enumerate(op.blocks):
                opening = (op, head + " {") if index == 0 else (None, indent + "} else {")
                yield opening[0], opening[1] + self._arguments(body)
                yield from self.block(body, indent + "    ")
            yield (None, indent + "}") if op.regions else (op, head)

    def _op(self, op: Operation) -> str:
        operands = ", ".join(self.labels[operand] for operand in op.operands)
        text = f"({', '.join(map(self._define, op.results))}) = {op.name.partition('#')[0]} ({operands})"
        if attrs := list(_attributes(op)):
            text += f" {{{', '.join(attrs)}}}"
        text += f" : ({', '.join(type_text(result.type) for result in op.results)})"
        if op.origin:
            text += f" from {op.origin.block}:{op.origin.index} {_quoted(op.origin.type)}"
            text += f" with {_json(op.origin.notes)}" if op.origin.notes else ""
        return text

    def _arguments(self, block: Block) -> str:
        args = [
            f"{self._define(a)}: {type_text(a.type)}{' stop_gradient' * a.stop_gradient}" for a in block.args
        ]
        return f" ^({', '.join(args)})" if args else ""

    def _define(self, value: Value) -> str:
        count = self._uses_of_name[value.name]
        self._uses_of_name[value.name] += 1
        label = str(count) if value.name is None else _quoted(value.name) + (f"#{count}" if count else "")
        self.labels[value] = "%" + label
        return self.labels[value]


def _quoted(name: str) -> str:
    return name if PLAIN_NAME.fullmatch(name) else _json(name)


def _json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)


def _attributes(op: Operation) -> Iterator[str]:
    signature = find_signature(op.name)
    for name, value in op.attrs.items():
        attribute = signature.attrs.get(name) if signature else None
        if attribute and (attribute.kind == "place" or name == "state") and value == attribute.default:
            continue
        is_float32 = attribute is not None and attribute.kind.startswith("f32")
        yield f"{_quoted(name)}: {_json(_shortest(value) if is_float32 else as_pair(value))}"
    if (stops := [result.stop_gradient for result in op.results]) != implied_stops(op):
        yield f"stop_gradient: {_json(stops)}"


def _shortest(value: Any) -> Any:
    return list(map(_shortest, value)) if isinstance(value, list) else float(str(np.float32(value)))


def type_text(type: Type | None) -> str:
    if isinstance(type, TensorType):
        lod = f", lod={type.lod_level}" if type.lod_level else ""
        return f"tensor<{_dims(type.shape)}{SHORT_DTYPES[type.dtype]}{lod}>"
    if isinstance(type, ArrayType):
        return f"array<{'*x' if type.shape is None else _dims(type.shape)}{SHORT_DTYPES[type.dtype]}>"
    if isinstance(type, VectorType):
        return f"vec({', '.join(map(type_text, type.members))})"
    return "none" if type is None else type.role


def _dims(shape: Shape) -> str:
    return "".join(f"{dim}x" for dim in to_paddle_dims(shape))
