"""Reads plain data from a pickle, in time and memory that are linear in its size.

Python's own unpickler cannot be bounded: a few bytes make it hash a tuple of 2**60 leaves, or overflow
its stack. This one knows only the opcodes for numbers, strings, lists, tuples and dicts, and calls nothing.
"""

import itertools
import pickletools
from collections.abc import Callable
from typing import Any

from pirtool.ops.core.errors import InputError

MAX_OPCODES = 2_000_000
MAX_DEPTH = 32

_LITERALS = frozenset(
    {"INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "FLOAT", "BINFLOAT"}
    | {"UNICODE", "SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8", "SHORT_BINBYTES", "BINBYTES", "BINBYTES8"}
)
_PYTHON2_STRINGS = frozenset({"STRING", "BINSTRING", "SHORT_BINSTRING"})
_FRESH: dict[str, Callable[[], object]] = {
    "NONE": lambda: None,
    "NEWTRUE": lambda: True,
    "NEWFALSE": lambda: False,
    "EMPTY_DICT": dict,
    "EMPTY_LIST": list,
}
_TUPLE_LENGTHS = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


def read_plain_data(data: bytes) -> Any:
    """Return what a pickle holds. Raises `InputError` if that is more than plain data, or past the limits."""
    machine = _Machine()
    try:
        for count, (opcode, argument, _) in enumerate(pickletools.genops(data)):
            if count == MAX_OPCODES:
                raise InputError(f"it has more than {MAX_OPCODES:,} opcodes")
            machine.execute(opcode.name, argument)
        (result,) = machine.stack
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        raise InputError("it is damaged, or is no pickle") from None
    _check_extent(result)
    return result


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self._marks: list[int] = []
        self._memo: dict[int, object] = {}

    def execute(self, opcode: str, argument: Any) -> None:
        if opcode in _LITERALS:
            self.stack.append(argument)
        elif opcode in _PYTHON2_STRINGS:
            self.stack.append(argument.encode("latin-1").decode())
        elif opcode in _FRESH:
            self.stack.append(_FRESH[opcode]())
        elif opcode in ("PUT", "BINPUT", "LONG_BINPUT", "MEMOIZE"):
            self._memo[len(self._memo) if argument is None else argument] = self.stack[-1]
        elif opcode in ("GET", "BINGET", "LONG_BINGET"):
            self.stack.append(self._memo[argument])
        elif opcode == "MARK":
            self._marks.append(len(self.stack))
        elif opcode not in ("PROTO", "FRAME", "STOP"):
            self._build(opcode, argument)

    def _build(self, opcode: str, argument: Any) -> None:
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
        elif opcode in ("GLOBAL", "STACK_GLOBAL", "INST"):
            parts = argument.split() if argument else self._pop(2)
            raise InputError(f"it names {'.'.join(parts):.80}, and pirtool runs no code from a pickle")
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
