"""Parses PIR text. One operation takes one line, and `//` starts a comment."""

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from pirtool.ops.core.errors import InputError
from pirtool.ops.core.types import ArrayType, StackType, TensorType, Type, VectorType, from_paddle_dims
from pirtool.ops.definitions.signatures import find_signature
from pirtool.ops.notation.custom import DIALECT
from pirtool.translator.formats.custom_ops import define_if_custom
from pirtool.translator.formats.pir_text import PLAIN_NAME, SHORT_DTYPES, VERSION, implied_stops
from pirtool.translator.ir.core import Block, Operation, Origin, PirProgram, Region, Value
from pirtool.translator.legacy.nesting import MAX_BLOCK_DEPTH
from pirtool.translator.legacy.tool_notes import stored_notes

T = TypeVar("T")

_SPACE = re.compile(r"(?:\s|(?://|#(?!\d)).*)*")
_NUMBER = re.compile(r"\d{1,18}")
_SHAPED = re.compile(r"(tensor|array)<(\*x|(?:-?\d{1,18}x)*)(\w+)(?:,\s*lod=(\d))?>")
_DTYPES = {short: dtype for dtype, short in SHORT_DTYPES.items()}
_decode_json = json.JSONDecoder().raw_decode

Label = tuple[str | None, int]
"""A value's variable name, if it has one, and the number that tells it from others of that name."""


def read_text(text: str) -> PirProgram:
    return _Parser(text).program()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._values: dict[Label, Value] = {}

    def program(self) -> PirProgram:
        self._expect("pir")
        if (version := int(self._match(_NUMBER, "a version")[0])) != VERSION:
            raise self._error(f"PIR text version {version} is not known; a newer pirtool may read it")
        program = PirProgram()
        while self._skip_space() < len(self._text):
            program.block.ops.append(self._op(0))
        return program

    def _op(self, depth: int) -> Operation:
        labels = self._list(self._label)
        self._expect("=")
        name = self._match(PLAIN_NAME, "an op name")[0]
        operands = self._list(self._operand)
        attrs = dict(self._list(self._attribute, "{}")) if self._sees("{") else {}
        self._expect(":")
        if len(types := self._list(self._type)) != len(labels):
            raise self._error(f"{len(labels)} results have {len(types)} types")
        origin = self._origin() if self._take("from") else None
        op = Operation(name, operands, attrs, types, self._regions(depth + 1), origin)
        stops = op.take_attr("stop_gradient") or implied_stops(op)
        if not isinstance(stops, list) or len(stops) != len(labels):
            raise self._error("stop_gradient needs one flag for each result")
        for label, result, stopped in zip(labels, op.results, stops, strict=True):
            self._define(label, result, bool(stopped))
        if name.startswith(DIALECT) or find_signature(name) is None:
            define_if_custom(op, f"line {self._line()}", {})
        return op

    def _regions(self, depth: int) -> list[Region]:
        regions = [Region([self._body(depth)])] if self._sees("{") else []
        while regions and self._take("else"):
            regions.append(Region([self._body(depth)]))
        return regions

    def _body(self, depth: int) -> Block:
        if depth > MAX_BLOCK_DEPTH:
            raise self._error(f"blocks are nested more than {MAX_BLOCK_DEPTH} deep")
        self._expect("{")
        arguments = self._list(self._argument) if self._take("^") else []
        block = Block([type for _, type, _ in arguments])
        for (label, _, stopped), value in zip(arguments, block.args, strict=True):
            self._define(label, value, stopped)
        while not self._take("}"):
            block.ops.append(self._op(depth))
        return block

    def _argument(self) -> tuple[Label, Type | None, bool]:
        label = self._label()
        self._expect(":")
        return label, self._type(), self._take("stop_gradient")

    def _define(self, label: Label, value: Value, stop_gradient: bool) -> None:
        if label in self._values:
            raise self._error(f"%{label[0] or label[1]} is defined twice")
        value.name, value.stop_gradient = label[0], stop_gradient
        self._values[label] = value

    def _operand(self) -> Value | None:
        if self._take("_"):
            return None
        if (label := self._label()) not in self._values:
            raise self._error(f"%{label[0] or label[1]} is used before its definition")
        return self._values[label]

    def _label(self) -> Label:
        self._expect("%")
        if self._text[self._at : self._at + 1].isdigit():
            return None, self._number()
        return self._name(), self._number() if self._take("#") else 0

    def _name(self) -> str:
        return str(self._json()) if self._sees('"') else self._match(PLAIN_NAME, "a name")[0]

    def _number(self) -> int:
        return int(self._match(_NUMBER, "a number")[0])

    def _origin(self) -> Origin:
        block = self._number()
        self._expect(":")
        index, type = self._number(), self._name()
        try:
            return Origin(block, index, type, stored_notes(self._json()) if self._take("with") else ())
        except ValueError:
            raise self._error("expected a list of [name, kind, value] after 'with'") from None

    def _attribute(self) -> tuple[str, Any]:
        name = self._name()
        self._expect(":")
        return name, self._json()

    def _json(self) -> Any:
        try:
            value, self._at = _decode_json(self._text, self._skip_space())
        except ValueError:
            raise self._error("expected a value as JSON writes it") from None
        return value

    def _type(self) -> Type | None:
        if self._take("vec"):
            return VectorType(tuple(self._list(self._type)))
        if self._take("none"):
            return None
        if role := next((role for role in ("stack", "inlet", "outlet") if self._take(role)), None):
            return StackType(role)
        container, dims, element, lod = self._match(_SHAPED, "a type").groups()
        if element not in _DTYPES:
            raise self._error(f"unknown element type '{element}'; expected one of {', '.join(_DTYPES)}")
        shape = None if dims == "*x" else from_paddle_dims(map(int, dims.split("x")[:-1]))
        if container == "array":
            return ArrayType(_DTYPES[element], shape)
        if shape is None:
            raise self._error("a tensor needs a rank")
        return TensorType(_DTYPES[element], shape, lod_level=int(lod or 0))

    def _list(self, member: Callable[[], T], brackets: str = "()") -> list[T]:
        self._expect(brackets[0])
        members: list[T] = []
        while not self._take(brackets[1]):
            if members:
                self._expect(",")
            members.append(member())
        return members

    def _skip_space(self) -> int:
        if space := _SPACE.match(self._text, self._at):
            self._at = space.end()
        return self._at

    def _sees(self, word: str) -> bool:
        return self._text.startswith(word, self._skip_space())

    def _take(self, word: str) -> bool:
        start = self._at
        found = self._sees(word)
        # Without a match, stay on this line, so that an error names it and not the next.
        self._at = self._at + len(word) if found else start
        return found

    def _expect(self, word: str) -> None:
        if not self._take(word):
            raise self._unexpected(f"'{word}'")

    def _match(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if (match := pattern.match(self._text, self._skip_space())) is None:
            raise self._unexpected(what)
        self._at = match.end()
        return match

    def _unexpected(self, wanted: str) -> InputError:
        found = self._text[self._skip_space() :][:20].partition("\n")[0]
        return self._error(f"expected {wanted}, found {repr(found) if found else 'the end of the file'}")

    def _error(self, reason: str) -> InputError:
        return InputError(f"line {self._line()}: {reason}")

    def _line(self) -> int:
        return self._text.count("\n", 0, self._at) + 1
