"""Reads what `print(program)` gives in Paddle 3, as the document that its `.json` would be.

That is the only dump of a training program with a branch or a loop. Its floats have six digits.
"""

import re
from typing import Any, TypeAlias

from pirtool.translator.formats import releases
from pirtool.translator.formats.pir_json_codes import DIALECT_CODES, ELEMENT_CODES, ELEMENTS, UNDEFINED_DTYPE
from pirtool.translator.formats.text_scanner import Scanner
from pirtool.translator.legacy.nesting import MAX_BLOCK_DEPTH

Entry: TypeAlias = dict[str, Any]

_LABEL = re.compile(r"%\w+")
_WORD = re.compile(r"[\w.@]+")
_QUOTED = re.compile(r'"([^"\n]*)"')
# Paddle escapes nothing, so a string ends only where the next attribute or the list does.
_STRING = re.compile(r'"(.*?)"(?=,[\w.@]+:|,"|\]|\})', re.DOTALL)
_NUMBER = r"[-+]?(?:inf|nan|[\d.]+(?:e[-+]?\d+)?)"
_COMPLEX = re.compile(rf"real:({_NUMBER}) imag:({_NUMBER})|({_NUMBER})\+({_NUMBER})i")
_ATOM = re.compile(r"Place\([^)]*\)|[^,\]}\n]+")
_ATTRIBUTE_KIND = re.compile(r"\([\w.]+\)")  # as early builds print before a value
_SHAPED = re.compile(
    r"(?:builtin\.|pd_op\.)?(tensor_array|tensor)<((?:-?\d{1,18}x)*)(\w+)>"
    r"|(?:cf\.(stack|inlet|outlet))|<<NULL TYPE>>"
)
_WORDS = {"true": True, "false": False}
_RESULT_NOTES = ("persistable", "stop_gradient")
_INT64_MAX = 2**63 - 1


def as_document(text: str) -> Entry:
    region = {"blocks": [_Parser(text).program()]}
    version = releases.file_version(releases.release_names()[-1])
    return {"base_code": {"version": version}, "program": {"regions": [region]}}


class _Parser(Scanner):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._ids: dict[str, int] = {}
        self._types: dict[int, Entry] = {}

    def program(self) -> Entry:
        if self.sees("{"):
            block = self._body([], 0)
        else:  # pasted without its braces
            block = {"args": [], "ops": []}
            while self.sees("("):
                block["ops"].append(self._op(0))
        if self.sees("{"):
            raise self.error("a second program starts here; put each in a file of its own")
        if not self.is_at_end():
            raise self.unexpected("the end of the program")
        return block

    def _body(self, carried: list[Entry], depth: int) -> Entry:
        if depth > MAX_BLOCK_DEPTH:
            raise self.error(f"blocks are nested more than {MAX_BLOCK_DEPTH} deep")
        self.expect("{")
        args, ops = [], []
        if self.take("^"):
            for position, type in enumerate(carried):
                if position:
                    self.expect(",")
                args.append({"#": self._define(self.match(_LABEL, "an argument")[0], type), "TT": type})
                self._attributes()
        while not self.take("}"):
            ops.append(self._op(depth))
        return {"args": args, "ops": ops}

    def _op(self, depth: int) -> Entry:
        labels = self.listed(lambda: self.match(_LABEL, "a result")[0])
        self.expect("=")
        dialect, _, name = self.match(_QUOTED, "an op name in quotes")[1].partition(".")
        if dialect not in DIALECT_CODES:
            raise self.error(f"the dialect '{dialect}' is not known; print the program before it is lowered")
        operands = self.listed(self._operand)
        if name == "while":
            operands = list(filter(None, operands))
            attrs, types = {}, [self._types[each] for each in operands[1:]]
            bodies = [self._body(types, depth + 1)]
        else:
            attrs, types = self._attributes(), self._result_types()
            bodies = self._arms(depth + 1)
        if len(types) != len(labels):
            raise self.error(f"{len(labels)} results have {len(types)} types")
        results = [{"%": self._define(label, t), "TT": t} for label, t in zip(labels, types, strict=True)]
        if name == "parameter":
            return self._parameter(attrs, results)
        entry = {
            "#": f"{DIALECT_CODES[dialect]}.{name}",
            "I": [{"%": each} for each in operands],
            "O": results,
        }
        notes = {note: attrs.pop(note) for note in _RESULT_NOTES if note in attrs}
        regions = [{"blocks": [body]} for body in bodies]
        return entry | {"A": _entries(_exact(attrs)), "OA": _entries(notes), "regions": regions}

    def _arms(self, depth: int) -> list[Entry]:
        bodies = [self._body([], depth)] if self.sees_on_this_line("{") else []
        return [*bodies, self._body([], depth)] if bodies and self.take("else") else bodies

    def _parameter(self, attrs: Entry, results: list[Entry]) -> Entry:
        if "parameter_name" not in attrs or len(results) != 1:
            raise self.error("a parameter needs a parameter_name and one result")

        def flag(name: str, default: bool) -> bool:
            return any(given) if isinstance(given := attrs.get(name), list) else default

        notes = [flag("persistable", True), flag("stop_gradient", False), flag("trainable", True)]
        return {
            "#": "p",
            "A": [0, 1, flag("need_clip", True), attrs["parameter_name"]],
            "O": results[0],
            "OA": notes,
        }

    def _define(self, label: str, type: Entry) -> int:
        self._ids[label] = number = len(self._types) + 1
        self._types[number] = type
        return number

    def _operand(self) -> int:
        if self.take("<<NULL VALUE>>") or (self.take("inputs=") and self.sees(")")):
            return 0
        self.take("cond=")
        if (label := self.match(_LABEL, "an operand")[0]) not in self._ids:
            raise self.error(f"{label} is used before its definition")
        return self._ids[label]

    def _result_types(self) -> list[Entry]:
        if self.take(":"):
            self.listed(self._type)
        self.expect("->")
        if self.sees_on_this_line("{") or self.sees_on_this_line("\n") or self.is_at_end():
            return []
        types = [self._type()]
        while self.take(","):
            types.append(self._type())
        return types

    def _type(self) -> Entry:
        if self.take("vec"):
            return {"#": "0.t_vec", "D": self.listed(self._type, "[]")}
        container, dims, element, role = self.match(_SHAPED, "a type").groups()
        if container is None:
            return {"#": f"2.t_{role}" if role else "NULL"}
        code = ELEMENT_CODES["bool"] if element == "b" else f"0.t_{element.replace('u8', 'ui8')}"
        if code not in ELEMENTS:
            raise self.error(f"unknown element type '{element}'")
        shape = list(map(int, dims.split("x")[:-1]))
        if container == "tensor":
            return {"#": "0.t_dtensor", "D": [{"#": code}, shape, "NCHW", []]}
        return {"#": "1.t_dense_tensor_array", "D": [{"#": code}, shape or [0]]}

    def _attributes(self) -> Entry:
        def attribute() -> tuple[str, object]:
            name = self.match(_WORD, "an attribute")[0]
            self.expect(":")
            return name, self._value()

        return dict(self.listed(attribute, "{}")) if self.sees("{") else {}

    def _value(self) -> object:
        self.found(_ATTRIBUTE_KIND)
        if self.sees("["):
            return self.listed(self._value, "[]")
        if string := self.found(_STRING):
            return string[1]
        if parts := self.found(_COMPLEX):
            return complex(*(float(part) for part in parts.groups() if part))
        word = self.match(_ATOM, "a value")[0].strip()
        if re.fullmatch(_NUMBER, word):
            try:
                return int(word) if re.fullmatch(r"-?[1-9]\d{0,19}|0", word) else float(word)
            except ValueError:
                raise self.error(f"'{word}' is no number") from None
        if word.startswith("Place("):
            return "cpu" if "cpu" in word else "any"
        return None if UNDEFINED_DTYPE.startswith(word) else _WORDS.get(word, word)


def _exact(attrs: Entry) -> Entry:
    """Mend a constant that was rounded beyond its dtype, as the largest int64 is."""
    value = attrs.get("value")
    if attrs.get("dtype") == "int64" and isinstance(value, float) and f"{abs(value):g}" == f"{_INT64_MAX:g}":
        return attrs | {"value": _INT64_MAX if value > 0 else -_INT64_MAX - 1}
    return attrs


def _entries(attrs: Entry) -> list[Entry]:
    return [{"N": name, "AT": {"#": "", "D": value}} for name, value in attrs.items()]
