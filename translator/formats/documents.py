"""Turns bytes into text, and YAML or JSON text into plain data, as people really save them."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pirtool.ops.core.errors import InputError
from pirtool.ops.core.lazy import yaml

MAX_NESTING = 100
MAX_ALIASED_NODES = 5_000_000

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f]")
_INTEGER = re.compile(r"[-+]?\d{1,400}")
_FLOAT = re.compile(r"[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?|[-+]?\.(inf|nan)", re.IGNORECASE)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_SURROGATE_ESCAPES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)
_ODD_SPACE = r"[\xa0\u2000-\u200b\u202f\u3000]"
_PASTE_SLIPS = (
    (r"^[ \t]*(```|~~~)", "this is a Markdown code fence; keep only the lines between the fences"),
    (rf"^[^#\n]*?{_ODD_SPACE}", "there is a no-break or other special space here; type a plain one"),
    (r"^[^#\n]*?[\u2018\u2019\u201c\u201d]", "there is a curly quote here; type a straight one"),
)
_ODD_SPACE_AFTER_KEY = re.compile(f":{_ODD_SPACE}")
# Under these keys every word is a variable name, even `no`, `true` or `1.0`.
_NAME_KEYS = frozenset({"inputs", "outputs", "feed", "fetch", "var"})


def decode(data: bytes) -> str | None:
    """The text with plain newlines, or None for a binary file."""
    encoding = json.detect_encoding(data)
    if _CONTROL.search(data[:4096].decode(encoding, errors="replace")):
        return None
    try:
        return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: the text is not UTF-8; save the file as UTF-8") from None


@contextmanager
def naming_paste_slips(text: str) -> Iterator[None]:
    """If text that was copied from a page cannot be read, that is the cause to tell, not a parser's view."""
    try:
        yield
    except InputError as error:
        for pattern, cause in _PASTE_SLIPS:
            if found := re.search(pattern, text, re.MULTILINE):
                raise InputError(f"line {_line_at(text, found.end())}: {cause} ({error})") from None
        raise


def refuse_lone_surrogates(text: str) -> None:
    """In JSON strings, an escape can spell half a character, which no file and no terminal can then take."""
    for found in _SURROGATE_ESCAPES.finditer(text) if "\\ud" in text or "\\uD" in text else ():
        if found[1]:
            line = _line_at(text, found.start())
            raise InputError(f"line {line}: {found[1]} is a lone surrogate, which is not valid Unicode")


def _line_at(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1


def parse_json(text: str, check_keys: bool = True) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            parse_yaml(text.expandtabs())  # JSON is YAML, and that parser knows the line
            raise InputError("a key is repeated")
        return mapping

    refuse_lone_surrogates(text)
    try:
        return json.loads(text, object_pairs_hook=unique if check_keys else None)
    except json.JSONDecodeError as error:
        hint = _json_hint(text, error)
        raise InputError(
            f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}{hint}"
        ) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None


def _json_hint(text: str, error: json.JSONDecodeError) -> str:
    if error.pos >= len(text.rstrip()) or "Unterminated" in error.msg:
        return "; the file seems cut short"
    if text[error.pos] in "/#":
        return "; JSON has no comments, but the YAML form has"
    is_after_comma = text[error.pos] in "]}" and text[: error.pos].rstrip().endswith(",")
    return "; JSON allows no comma after the last item" if is_after_comma else ""


def parse_yaml(text: str) -> Any:
    """YAML with the scalars of version 1.2, no tags, no repeated keys, and bounded aliases."""
    composer = _Composer()
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            composer.take(event)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        found = text[error.problem_mark.index :][:1] if error.problem_mark else ""
        hint = "; YAML is indented with spaces, not tabs" if found == "\t" else ""
        raise InputError(f"{line}not valid YAML: {error.problem}{hint}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from None
    if len(documents := [document for document in composer.documents if document is not None]) > 1:
        raise InputError(f"the file holds {len(documents)} YAML documents; expected one")
    return documents[0] if documents else None


@dataclass
class _Open:
    """A list or mapping whose end has not come yet."""

    data: Any
    anchor: str | None
    holds_names: bool
    size: int = 1
    key: str | None = None


class _Composer:
    """Builds data from PyYAML's parser events.

    PyYAML's own composer recurses, so deep input crashes the process. It also keeps the last of two equal
    keys, has no bound on aliases, and reads scalars by YAML 1.1, where `no` is false and `1e-3` is text.
    """

    def __init__(self) -> None:
        self.documents: list[Any] = []
        self._open = [_Open(self.documents, None, holds_names=False)]
        self._anchors: dict[str | None, tuple[Any, int]] = {}
        self._aliased = 0

    def take(self, event: Any) -> None:
        try:
            self._take(event)
        except InputError as error:
            raise InputError(f"line {event.start_mark.line + 1}: {error}") from None

    def _take(self, event: Any) -> None:
        parent = self._open[-1]
        holds_names = parent.holds_names or (parent.key in _NAME_KEYS and not self._in_declarations())
        if getattr(event, "tag", None) and "python" in event.tag:
            raise InputError(f"the YAML tag {event.tag} is not allowed")
        if isinstance(event, yaml.ScalarEvent):
            if not (event.style or event.value) and _ODD_SPACE_AFTER_KEY.search(parent.key or ""):
                raise InputError(f"{parent.key!r} would be read as a key without a value")
            if event.style == '"' and re.search(r"[\ud800-\udfff]", event.value):
                raise InputError(f"{event.value!a} has a lone surrogate, which is not valid Unicode")
            is_key = isinstance(parent.data, dict) and parent.key is None
            is_text = is_key or bool(event.style) or (event.tag or "").endswith(":str")
            self._add(event.value if is_text else _scalar(event.value, holds_names), 1, event.anchor)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(self._open) > MAX_NESTING:
                raise InputError(f"the YAML is nested more than {MAX_NESTING} deep")
            self._open.append(
                _Open({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor, holds_names)
            )
        elif isinstance(event, yaml.CollectionEndEvent):
            done = self._open.pop()
            self._add(_merged(done.data), done.size, done.anchor)
        elif isinstance(event, yaml.AliasEvent):
            self._add(*self._alias(event.anchor), None)

    def _in_declarations(self) -> bool:
        """Whether the open mapping is `vars`, whose keys are names that mean nothing special."""
        return len(self._open) > 1 and self._open[-2].key == "vars"

    def _alias(self, anchor: str | None) -> tuple[Any, int]:
        if anchor not in self._anchors:
            raise InputError(f"alias *{anchor} is not defined, or refers to itself")
        self._aliased += self._anchors[anchor][1]
        if self._aliased > MAX_ALIASED_NODES:
            raise InputError(f"aliases expand to more than {MAX_ALIASED_NODES:,} values")
        return self._anchors[anchor]

    def _add(self, value: Any, size: int, anchor: str | None) -> None:
        if anchor:
            self._anchors[anchor] = value, size
        parent = self._open[-1]
        parent.size += size
        if isinstance(parent.data, list):
            parent.data.append(value)
        elif parent.key is not None:
            parent.data[parent.key], parent.key = value, None
        elif not isinstance(value, str):
            raise InputError("a key must be a plain word")
        elif value in parent.data:
            raise InputError(f"key '{value}' is repeated")
        else:
            parent.key = value


def _merged(data: Any) -> Any:
    if not isinstance(data, dict) or "<<" not in data:
        return data
    sources = data.pop("<<")
    for source in sources if isinstance(sources, list) else [sources]:
        if not isinstance(source, dict):
            raise InputError("`<<` merges only mappings")
        data = source | data
    return data


def _scalar(text: str, is_name: bool) -> Any:
    if is_name:
        return None if text in ("", "~", "null") else text
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text.replace(".", "") if text[-1].isalpha() else text)
    return text
