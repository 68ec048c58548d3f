"""Parses PIR text. One operation takes one line, and `//` starts a comment."""

import json
import re
from typing import Any

from pirtool.ops.core.types import ArrayType, StackType, TensorType, Type, VectorType, from_paddle_dims
from pirtool.ops.definitions.signatures import find_signature
from pirtool.ops.notation.custom import DIALECT
from pirtool.translator.formats.custom_ops import define_if_custom
from pirtool.translator.formats.pir_text import PLAIN_NAME, SHORT_DTYPES, VERSION, implied_stops
from pirtool.translator.formats.text_scanner import Scanner
from pirtool.translator.ir.core import Block, Operation, Origin, PirProgram, Region, Value
from pirtool.translator.legacy.nesting import MAX_BLOCK_DEPTH
from pirtool.translator.legacy.tool_notes import stored_notes

_NUMBER = re.compile(r"\d{1,18}")
_SHAPED = re.compile(r"(tensor|array)<(\*x|(?:-?\d{1,18}x)*)(\w+)(?:,\s*lod=(\d))?>")
_DTYPES = {short: dtype for dtype, short in SHORT_DTYPES.items()}
_decode_json = json.JSONDecoder().raw_decode

Label = tuple[str | None, int]
"""A value's variable name, if it has one, and the number that tells it from others of that name."""


def read_text(text: str) -> PirProgram:
    return _Parser(text).program()


class _Parser(Scanner):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._values: dict[Label, Value] = {}

    def program(self) -> PirProgram:
        self.expect("pir")
        if (version := int(self.match(_NUMBER, "a version")[0])) != VERSION:
            raise self.error(f"PIR text version {version} is not known; a newer pirtool may read it")
        program = PirProgram()
        while not self.is_at_end():
            program.block.ops.append(self._op(0))
        return program

    def _op(self, depth: int) -> Operation:
        labels = self.listed(self._label)
        self.expect("=")
        name = self.match(PLAIN_NAME, "an op name")[0]
        operands = self.listed(self._operand)
        attrs = dict(self.listed(self._attribute, "{}")) if self.sees("{") else {}
        self.expect(":")
        if len(types := self.listed(self._type)) != len(labels):
            raise self.error(f"{len(labels)} results have {len(types)} types")
        origin = self._origin() if self.take("from") else None
        op = Operation(name, operands, attrs, types, self._regions(depth + 1), origin)
        stops = op.take_attr("stop_gradient") or implied_stops(op)
        if not isinstance(stops, list) or len(stops) != len(labels):
            raise self.error("stop_gradient needs one flag for each result")
        for label, result, stopped in zip(labels, op.results, stops, strict=True):
            self._define(label, result, bool(stopped))
        if name.startswith(DIALECT) or find_signature(name) is None:
            define_if_custom(op, f"line {self.line()}", {})
        return op

    def _regions(self, depth: int) -> list[Region]:
        regions = [Region([self._body(depth)])] if self.sees("{") else []
        while regions and self.take("else"):
            regions.append(Region([self._body(depth)]))
        return regions

    def _body(self, depth: int) -> Block:
        if depth > MAX_BLOCK_DEPTH:
            raise self.error(f"blocks are nested more than {MAX_BLOCK_DEPTH} deep")
        self.expect("{")
        arguments = self.listed(self._argument) if self.take("^") else []
        block = Block([type for _, type, _ in arguments])
        for (label, _, stopped), value in zip(arguments, block.args, strict=True):
            self._define(label, value, stopped)
        while not self.take("}"):
            block.ops.append(self._op(depth))
        return block

    def _argument(self) -> tuple[Label, Type | None, bool]:
        label = self._label()
        self.expect(":")
        return label, self._type(), self.take("stop_gradient")

    def _define(self, label: Label, value: Value, stop_gradient: bool) -> None:
        if label in self._values:
            raise self.error(f"%{label[0] or label[1]} is defined twice")
        value.name, value.stop_gradient = label[0], stop_gradient
        self._values[label] = value

    def _operand(self) -> Value | None:
        if self.take("_"):
            return None
        if (label := self._label()) not in self._values:
            raise self.error(f"%{label[0] or label[1]} is used before its definition")
        return self._values[label]

    def _label(self) -> Label:
        self.expect("%")
        if self.text[self.at : self.at + 1].isdigit():
            return None, self._number()
        return self._name(), self._number() if self.take("#") else 0

    def _name(self) -> str:
        return str(self._json()) if self.sees('"') else self.match(PLAIN_NAME, "a name")[0]

    def _number(self) -> int:
        return int(self.match(_NUMBER, "a number")[0])

    def _origin(self) -> Origin:
        block = self._number()
        self.expect(":")
        index, type = self._number(), self._name()
        try:
            return Origin(block, index, type, stored_notes(self._json()) if self.take("with") else ())
        except ValueError:
            raise self.error("expected a list of [name, kind, value] after 'with'") from None

    def _attribute(self) -> tuple[str, Any]:
        name = self._name()
        self.expect(":")
        return name, self._json()

    def _json(self) -> Any:
        try:
            value, self.at = _decode_json(self.text, self.skip_space())
        except ValueError:
            raise self.error("expected a value as JSON writes it") from None
        return value

    def _type(self) -> Type | None:
        if self.take("vec"):
            return VectorType(tuple(self.listed(self._type)))
        if self.take("none"):
            return None
        if role := next((role for role in ("stack", "inlet", "outlet") if self.take(role)), None):
            return StackType(role)
        container, dims, element, lod = self.match(_SHAPED, "a type").groups()
        if element not in _DTYPES:
            raise self.error(f"unknown element type '{element}'; expected one of {', '.join(_DTYPES)}")
        shape = None if dims == "*x" else from_paddle_dims(map(int, dims.split("x")[:-1]))
        if container == "array":
            return ArrayType(_DTYPES[element], shape)
        if shape is None:
            raise self.error("a tensor needs a rank")
        return TensorType(_DTYPES[element], shape, lod_level=int(lod or 0))
