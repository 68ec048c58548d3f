"""Reads plain data from a pickle, in time and memory that are linear in its size.

Python's own unpickler cannot be bounded: a few bytes make it hash a tuple of 2**60 leaves, or overflow
its stack. This one knows only the opcodes for numbers, strings, lists, tuples and dicts, and calls nothing
that a pickle names. A caller may say what some of those names stand for.
"""

import itertools
import mmap
import pickletools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pirtool.ops.core.errors import InputError

MAX_OPCODES = 2_000_000
MAX_DEPTH = 32

_LITERALS = frozenset(
    {"INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "FLOAT", "BINFLOAT"}
    | {"UNICODE", "SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8", "SHORT_BINBYTES"}
)
_BYTES_HEADERS = {"BINBYTES": 5, "BINBYTES8": 9, "BYTEARRAY8": 9}
_PYTHON2_STRINGS = frozenset({"STRING", "BINSTRING", "SHORT_BINSTRING"})
_FRESH: dict[str, Callable[[], object]] = {
    "NONE": lambda: None,
    "NEWTRUE": lambda: True,
    "NEWFALSE": lambda: False,
    "EMPTY_DICT": dict,
    "EMPTY_LIST": list,
}
_TUPLE_LENGTHS = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


class Extent(NamedTuple):
    """Where a long string of bytes lies in the pickle. It is given in the string's place."""

    offset: int
    size: int


class _Name(NamedTuple):
    maker: Callable[..., object]


def read_plain_data(data: bytes | mmap.mmap, makers: Mapping[str, Callable[..., object]] = {}) -> Any:
    """Return what a pickle holds. Raises `InputError` if that is more than plain data, or past the limits.

    `makers` stand in for the classes and functions of their names. What one makes is handed its pickled
    state through the method `restore`.
    """
    machine = _Machine(makers)
    try:
        for count, (opcode, argument, position) in enumerate(pickletools.genops(data)):  # type: ignore[arg-type]
            if count == MAX_OPCODES:
                raise InputError(f"it has more than {MAX_OPCODES:,} opcodes")
            if opcode.name in _BYTES_HEADERS:
                machine.stack.append(Extent(position + _BYTES_HEADERS[opcode.name], len(argument)))  # type: ignore[arg-type, operator]
            else:
                machine.execute(opcode.name, argument)
        (result,) = machine.stack
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise InputError("it is damaged, or is no pickle") from None
    _check_extent(result)
    return result


class _Machine:
    def __init__(self, makers: Mapping[str, Callable[..., object]]) -> None:
        self.stack: list[Any] = []
        self._makers = makers
        self._marks: list[int] = []
        self._memo: dict[int, object] = {}

    def execute(self, opcode: str, argument: Any) -> None:
        if opcode in _LITERALS:
            self.stack.append(argument)
        elif opcode in _PYTHON2_STRINGS:  # which may be text or bytes
            self.stack.append(argument.encode("latin-1").decode(errors="surrogateescape"))
        elif opcode in _FRESH:
            self.stack.append(_FRESH[opcode]())
        elif opcode in ("PUT", "BINPUT", "LONG_BINPUT", "MEMOIZE"):
            self._memo[len(self._memo) if argument is None else argument] = self.stack[-1]
        elif opcode in ("GET", "BINGET", "LONG_BINGET"):
            self.stack.append(self._memo[argument])
        elif opcode == "MARK":
            self._marks.append(len(self.stack))
        elif opcode in ("GLOBAL", "STACK_GLOBAL", "INST", "REDUCE", "BUILD"):
            self._make(opcode, argument)
        elif opcode not in ("PROTO", "FRAME", "STOP"):
            self._build(opcode)

    def _make(self, opcode: str, argument: Any) -> None:
        if opcode == "REDUCE":
            name, arguments = self._pop(2)
            self.stack.append(name.maker(*arguments))
        elif opcode == "BUILD":
            (state,) = self._pop(1)
            self.stack[-1].restore(state)
        else:
            dotted = ".".join(argument.split() if argument else self._pop(2))
            if dotted not in self._makers or opcode == "INST":
                raise InputError(f"it names {dotted:.80}, and pirtool runs no code from a pickle")
            self.stack.append(_Name(self._makers[dotted]))

    def _build(self, opcode: str) -> None:
        if opcode in ("TUPLE", *_TUPLE_LENGTHS):
            self.stack.append(tuple(self._pop(_TUPLE_LENGTHS.get(opcode))))
        elif opcode == "LIST":
            self.stack.append(self._pop())
        elif opcode == "DICT":
            self.stack.append(_as_dict(self._pop()))
        elif opcode in ("APPEND", "APPENDS"):
            items = self._pop(1 if opcode == "APPEND" else None)
            self.stack[-1].extend(items)
        elif opcode in ("SETITEM", "SETITEMS"):
            entries = _as_dict(self._pop(2 if opcode == "SETITEM" else None))
            self.stack[-1].update(entries)
        else:
            raise InputError(f"it holds more than plain data (the opcode {opcode})")

    def _pop(self, count: int | None = None) -> list[Any]:
        """Remove and return the last `count` items, or else those since the last mark."""
        start = self._marks.pop() if count is None else len(self.stack) - count
        if start < 0:
            raise IndexError
        items = self.stack[start:]
        del self.stack[start:]
        return items


def _as_dict(items: list[Any]) -> dict[str, Any]:
    # Hashing a tuple walks all of it, and integers can be chosen to collide.
    if not all(isinstance(key, str) for key in items[::2]):
        raise InputError("it has a key that is no string")
    return dict(zip(items[::2], items[1::2], strict=True))


def _check_extent(data: object) -> None:
    """Refuse data that is small only because it holds one container many times, or holds itself."""
    level, left = [data], MAX_OPCODES
    for _ in range(MAX_DEPTH):
        containers = (each for each in level if isinstance(each, list | tuple | dict))
        members = itertools.chain.from_iterable(c.values() if isinstance(c, dict) else c for c in containers)
        if not (level := list(itertools.islice(members, left + 1))):
            return
        if (left := left - len(level)) < 0:
            raise InputError(f"it holds more than {MAX_OPCODES:,} values")
    raise InputError(f"it is nested more than {MAX_DEPTH} deep")
