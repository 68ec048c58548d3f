"""Runs an op again without its checks, by repeating the kernel calls that it made before.

A legacy kernel or a composite decides what to call from its attributes, its operands' dtypes and shapes,
and sometimes their elements. While it is recorded, each look at an element is noted. The calls are
then repeated only for operands of the same dtypes and shapes, with the same bytes wherever it looked.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np

from pirtool.ops.core import bfloat16, eager
from pirtool.ops.core.eager import EAGER, Concrete, unwrap
from pirtool.ops.core.inference import operand_type
from pirtool.ops.core.registry import OpDef
from pirtool.ops.core.runtime import current_runtime
from pirtool.ops.core.terms import emitting, leaves
from pirtool.ops.core.types import MAX_KNOWN, Array, TensorType, Type, VectorType

# A replay holds all its values until it ends. Beyond these, the checks cost little beside the arithmetic.
_MOST_CALLS, _MOST_BYTES = 256, 2**25
_MOST_FOLDED = 1024
_MOST_RECORDINGS = 6
# A recording costs about two runs, and its memory. An op that runs twice often runs no more.
_RUNS_BEFORE_RECORDING = 2

Formula: TypeAlias = Callable[["Recorder"], Sequence[Any]]
"""Computes one op's results, as terms, from the recorder's operands. It is the current emitter."""
_Call: TypeAlias = tuple[Callable[..., Any], Callable[[list[Any]], Sequence[Any]], int]
"""A function, what picks its arguments from the slots, and the slot for its result."""


class Repeatable:
    """One op of a program, which is recorded once it has run twice on alike operands."""

    __slots__ = ("_forms", "_recordings", "_replay", "_replays", "_runs")

    def __init__(self) -> None:
        self._forms: list[Any] | None = None
        self._replay: Replay | None = None
        self._replays: dict[tuple[Any, ...], Replay] | None = None
        self._recordings = self._runs = 0

    def repeated(self, operands: Sequence[Any]) -> Sequence[Any] | None:
        """The results, if these operands are like those of the last recording that was used."""
        replay = self._replay
        if replay is None:
            return None
        for operand, (dtype, shape) in zip(operands, replay.forms):  # noqa: B905 (this is the hottest loop)
            if operand.__class__ is np.ndarray:
                if operand.dtype is not dtype or operand.shape != shape:
                    return None
            elif _form(operand) != (dtype, shape):
                return None
        for position, data in replay.guards:
            if _bytes(operands[position]) != data:
                return None
        slots = [*operands, *replay.slots]
        for function, arguments, target in replay.calls:
            slots[target] = function(*arguments(slots))
        return replay.results(slots)

    def evaluate(self, op: OpDef, operands: Sequence[Any], attrs: dict[str, Any]) -> Sequence[Any]:
        """For when `repeated` declines, and this is a PIR op."""
        results = self.record(operands, lambda recorder: recorder.emit(op, recorder.operands, attrs))
        return eager.evaluate(op, operands, attrs) if results is None else results

    def record(self, operands: Sequence[Any], formula: Formula) -> Sequence[Any] | None:
        """For when `repeated` declines. None if the op is not worth recording, and must be run as usual."""
        if self._recordings == _MOST_RECORDINGS and not self._replays:
            return None
        forms = list(map(_form, operands))
        if self._replays and (other := self._replays.get(tuple(forms))) not in (None, self._replay):
            self._replay = other
            if (results := self.repeated(operands)) is not None:
                return results
        self._runs, self._forms = self._runs + 1 if forms == self._forms else 0, forms
        if self._runs < _RUNS_BEFORE_RECORDING or self._recordings == _MOST_RECORDINGS:
            return None
        if not all(map(_is_plain, operands)):
            return None
        recorder = Recorder(operands)
        try:
            with emitting(recorder):
                terms = formula(recorder)
        finally:
            recorder.operands = []  # they refer to it in turn, which would keep their data in memory
        self._replay = recorder.finished(forms, terms)
        self._recordings = self._recordings + 1 if self._replay else _MOST_RECORDINGS
        if self._replay:
            self._replays = {**(self._replays or {}), tuple(forms): self._replay}
        return list(map(_held, terms))


@dataclass(slots=True, eq=False)
class Replay:
    forms: list[Any]
    guards: list[tuple[int, Any]]
    """The position and the bytes of each operand whose elements were looked at."""
    slots: list[Any]
    """Those after the operands: constants, and room for results."""
    calls: list[_Call]
    results: Callable[[list[Any]], Sequence[Any]]


class _Watched(Concrete):
    """A tensor during a recording. `sources` are the positions of the operands that it follows from."""

    __slots__ = ("held", "is_sized_by_data", "recorder", "slot", "sources")

    def __init__(
        self, recorder: "Recorder", held: Array, slot: int, sources: frozenset[int], is_sized_by_data: bool
    ) -> None:
        self.recorder, self.held, self.slot, self.sources = recorder, held, slot, sources
        self.is_sized_by_data = is_sized_by_data

    @property
    def data(self) -> Array:  # type: ignore[override]
        self.recorder.looked_at |= self.sources
        return self.held

    @property
    def type(self) -> TensorType:  # type: ignore[override]
        array = self.data if self.is_sized_by_data else self.held
        known: Any = _Elements(self) if array.size <= MAX_KNOWN else None
        return TensorType(eager.dtype_name(array.dtype), array.shape, known)


class _Elements(Sequence[Any]):
    """The known elements in a watched tensor's type."""

    def __init__(self, term: _Watched) -> None:
        self._term = term

    def __len__(self) -> int:
        return self._term.held.size

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._term.data.ravel().tolist())

    def __contains__(self, number: object) -> bool:
        return number is not None and number in tuple(self)


class Recorder:
    """An emitter that computes as `EAGER` does, and notes each call."""

    def __init__(self, operands: Sequence[Any]) -> None:
        self.looked_at: frozenset[int] = frozenset()
        self.is_spoilt = False
        """Whether something happened that a replay would not repeat."""
        self._given = operands
        self._slots: list[Any] = [None] * len(operands)
        self._calls: list[_Call] = []
        self._bytes = 0
        self._draws = current_runtime().draw_count
        self.operands = [self._term(data, at, frozenset([at]), None) for at, data in enumerate(operands)]

    def emit(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        signature = op.signature
        if self.is_spoilt or signature.state or signature.effect or not _is_plain(_held(operands)):
            return self._unrecorded(op, operands, attrs)
        arguments = [
            eager.kernel_argument(port, unwrap(operand) if port.mutable else _renewed(operand))
            for port, operand in zip(signature.operands, operands, strict=True)
        ]
        types = list(map(operand_type, arguments))
        inferred = eager.checked_results(op, types, attrs)
        if op.kernel is None:
            with emitting(self):
                return list(map(_renewed, eager.expanded(op, arguments, attrs)))
        if bfloat16.is_among(inferred):
            return self._unrecorded(op, operands, attrs)
        return self._call(op, arguments, attrs, inferred)

    def finished(self, forms: list[Any], results: Sequence[Any]) -> Replay | None:
        slots = list(map(self._slot_of, results))
        seen = [self._given[position] for position in self.looked_at]
        if self.is_spoilt or self._draws != current_runtime().draw_count or not all(map(_is_small, seen)):
            return None
        if not _is_plain(_held(results)):
            return None
        guards = [(position, _bytes(self._given[position])) for position in self.looked_at]
        return Replay(forms, guards, self._slots[len(forms) :], self._calls, picker(slots))

    def _unrecorded(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        self.is_spoilt = True
        return EAGER.emit(op, operands, attrs)

    def _call(
        self, op: OpDef, arguments: list[Any], attrs: dict[str, Any], inferred: list[Type | None]
    ) -> list[Any]:
        assert op.kernel is not None
        kernel = partial(op.kernel, **attrs) if attrs else op.kernel
        returned = kernel(*map(_held, arguments))
        results = eager.as_data(op, returned)
        sources = frozenset().union(*(t.sources for t in leaves(arguments) if isinstance(t, _Watched)))
        self._bytes += _size(results) if self._calls else 0
        self.is_spoilt |= (
            not _is_plain(results) or self._bytes > _MOST_BYTES or len(self._calls) > _MOST_CALLS
        )
        if self.is_spoilt or (not sources and op.signature.known_elements and _size(results) <= _MOST_FOLDED):
            return list(map(eager.wrap, results))
        slots, inferred = list(map(self._slot_of, arguments)), inferred or [None] * len(results)
        if len(results) == 1 and returned is results[0] and getattr(inferred[0], "shape", None):
            return [self._term(returned, self._append(kernel, slots), sources, inferred[0] or False)]
        slot = self._append(lambda *data: eager.as_data(op, kernel(*data)), slots)
        return self._members(results, slot, sources, [type or False for type in inferred])

    def _term(self, data: Any, slot: int, sources: frozenset[int], inferred: Any) -> Any:
        """`inferred` is None for an operand, and False for a result of which infermeta says nothing."""
        if isinstance(data, list):
            is_typed = isinstance(inferred, VectorType) and len(inferred.members) == len(data)
            types = inferred.members if is_typed else [None if inferred is None else False] * len(data)
            if inferred is not None and not is_typed:
                self.looked_at |= sources  # they decide how many there are
            return self._members(data, slot, sources, types)
        is_sized_by_data = inferred is not None and getattr(inferred, "shape", None) != np.shape(data)
        return _Watched(self, data, slot, sources, is_sized_by_data) if isinstance(data, np.ndarray) else data

    def _members(
        self, data: list[Any], slot: int, sources: frozenset[int], types: Sequence[Any]
    ) -> list[Any]:
        return [
            self._term(member, self._append(itemgetter(at), [slot]), sources, type)
            if isinstance(member, np.ndarray | list)
            else member
            for at, (member, type) in enumerate(zip(data, types, strict=True))
        ]

    def _slot_of(self, operand: Any) -> int:
        if isinstance(operand, _Watched):
            return operand.slot
        if any(isinstance(term, _Watched) for term in leaves(operand)):
            return self._append(lambda *members: list(members), list(map(self._slot_of, operand)))
        self._slots.append(unwrap(operand))
        return len(self._slots) - 1

    def _append(self, function: Callable[..., Any], arguments: list[int]) -> int:
        self._calls.append((function, picker(arguments), len(self._slots)))
        self._slots.append(None)
        return len(self._slots) - 1


def picker(slots: list[int]) -> Callable[[list[Any]], Sequence[Any]]:
    """`itemgetter` gives a sequence only for a slice, or for two positions and more."""
    if len(slots) > 1:
        return itemgetter(*slots)
    return itemgetter(slice(slots[0], slots[0] + 1) if slots else slice(0))


def _form(data: Any) -> tuple[Any, Any]:
    """The dtype and the shape. A plain number, as a mutable operand may be, is a form of its own."""
    if data.__class__ is np.ndarray:
        return data.dtype, data.shape
    if data.__class__ is list:
        return None, tuple(map(_form, data))
    return None, repr(data) if isinstance(data, int | float | complex | np.generic) else data.__class__


def _is_plain(data: Any) -> bool:
    """Whether it is tensors alone, with no LoD and not of bfloat16."""
    if isinstance(data, list):
        return all(map(_is_plain, data))
    if data.__class__ is np.ndarray:
        return bool(data.dtype.kind != "V")
    return data is None or isinstance(data, int | float | complex | np.generic)


def _is_small(data: Any) -> bool:
    return all(map(_is_small, data)) if isinstance(data, list) else np.size(data) <= MAX_KNOWN


def _size(data: Any) -> int:
    return sum(map(_size, data)) if isinstance(data, list) else getattr(data, "nbytes", 0)


def _bytes(data: Any) -> Any:
    if data.__class__ is np.ndarray:
        return data.tobytes()
    return list(map(_bytes, data)) if data.__class__ is list else None


def _held(operand: Any) -> Any:
    """`unwrap`, where that is no look at the elements."""
    if isinstance(operand, list | tuple):
        return list(map(_held, operand))
    return operand.held if isinstance(operand, _Watched) else unwrap(operand)


def _renewed(operand: Any) -> Any:
    """Another term for the same data. A gradient belongs to a term, so no op may return its operand."""
    if isinstance(operand, list | tuple):
        return list(map(_renewed, operand))
    if isinstance(operand, _Watched):
        return _Watched(
            operand.recorder, operand.held, operand.slot, operand.sources, operand.is_sized_by_data
        )
    return eager.wrap(unwrap(operand))
