"""Lets copies of a branch or a loop repeat the random numbers that its first copy drew."""

from collections.abc import Iterable, Sequence
from typing import Any

from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running import loops
from pirtool.translator.ir.core import Operation, Value
from pirtool.translator.ir.rewriter import Rewriter

_NOT_FOR_ARRAYS = ("int8", "uint8", "int16")
"""Paddle has no tensor array of these, and a dropout's mask is one of them."""


def is_random(op: Operation) -> bool:
    return bool(op_def(op.name).signature.traits.random)


class Draws:
    """A rewrite pattern. A random op first appends its results to arrays, and later reads them in turn."""

    def __init__(self, ops: Iterable[Operation]) -> None:
        self._ops = dict.fromkeys(ops)
        self._drawn: dict[Value, Term] = {}
        self._cursors: dict[Value, Term] = {}
        """Arrays of one position, since an array reaches every body without being carried."""
        self._is_recording = True

    def record(self, rewriter: Rewriter) -> None:
        """Before the first copy."""
        with rewriter.builder.at(rewriter.target.block):
            for value in (result for op in self._ops for result in op.results if result.uses):
                self._drawn[value] = pd.create_array(dtype=_stored_dtype(value))
                self._cursors[value] = pd.create_array(dtype="int64")

    def rewind(self) -> None:
        """Before each later copy."""
        self._is_recording = False
        for cursor in self._cursors.values():
            loops.write(cursor, loops.index(0), loops.index(0))

    def __call__(self, rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        if op not in self._ops:
            return None
        if not self._is_recording:
            return [self._next(value) if value in self._drawn else None for value in op.results]
        results = rewriter.copy(op)
        for old, new in zip(op.results, results, strict=True):
            if (array := self._drawn.get(old)) is not None:
                loops.write(array, pd.array_length(array), cast(new, _stored_dtype(old)))
        return results

    def _next(self, value: Value) -> Term:
        position = pd.array_read(self._cursors[value], loops.index(0))
        loops.write(self._cursors[value], loops.index(0), position + 1)
        return cast(pd.array_read(self._drawn[value], position), value.dtype)


def _stored_dtype(value: Value) -> str:
    return "int32" if value.dtype in _NOT_FOR_ARRAYS else value.dtype
