"""Runs an op again without its checks, by repeating the kernel calls that it made before.

A legacy kernel or a composite decides what to call from its attributes, its operands' dtypes and shapes,
and sometimes their elements. While it is recorded, each look at an element is noted. The calls are
then repeated only for operands of the same dtypes and shapes, with the same bytes wherever it looked.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from pirtool.ops.core.types import MAX_KNOWN, Array, TensorType, Type, VectorType
from pirtool.ops.definitions.registry import OpDef
from pirtool.ops.inference.infermeta import operand_type
from pirtool.ops.notation.terms import emitting, expand, leaves
from pirtool.ops.running import bfloat16, eager
from pirtool.ops.running.eager import EAGER, Concrete, unwrap
from pirtool.ops.running.runtime import current_runtime
from pirtool.ops.running.script import Script

# A replay holds all its values until it ends. Beyond these, the checks cost little beside the arithmetic.
_MOST_CALLS, _MOST_BYTES = 256, 2**25
_MOST_FOLDED = 1024
_MOST_RECORDINGS = 6
# A recording costs about two runs, and its memory. An op that runs twice often runs no more.
_RUNS_BEFORE_RECORDING = 2

Formula: TypeAlias = Callable[["Recorder"], Sequence[Any]]
"""Computes one op's results, as terms, from the recorder's operands. It is the current emitter."""
Replay: TypeAlias = Callable[[Sequence[Any]], Sequence[Any] | None]
"""From an op's operands its results, or None if they are not like those that were recorded."""


def _declines(operands: Sequence[Any]) -> None:
    return None


class Repeatable:
    """One op of a program, which is recorded once it has run twice on alike operands."""

    __slots__ = ("_forms", "_recordings", "_replays", "_runs", "repeated")

    def __init__(self) -> None:
        self.repeated: Replay = _declines
        """The replay that was used last."""
        self._forms: tuple[Any, ...] | None = None
        self._replays: dict[tuple[Any, ...], Replay] | None = None
        self._recordings = self._runs = 0

    def evaluate(self, op: OpDef, operands: Sequence[Any], attrs: dict[str, Any]) -> Sequence[Any]:
        """For when `repeated` declines, and this is a PIR op."""
        results = self.record(operands, lambda recorder: recorder.emit(op, recorder.operands, attrs))
        return eager.evaluate(op, operands, attrs) if results is None else results

    def record(self, operands: Sequence[Any], formula: Formula) -> Sequence[Any] | None:
        """For when `repeated` declines. None if the op is not worth recording, and must be run as usual."""
        if self._recordings == _MOST_RECORDINGS and not self._replays:
            return None
        forms = tuple(map(_form, operands))
        if self._replays and (other := self._replays.get(forms, self.repeated)) is not self.repeated:
            self.repeated = other
            if (results := other(operands)) is not None:
                return results
        self._runs, self._forms = self._runs + 1 if forms == self._forms else 0, forms
        if self._runs < _RUNS_BEFORE_RECORDING or self._recordings == _MOST_RECORDINGS:
            return None
        return self._recorded(operands, forms, formula) if all(map(_is_plain, operands)) else None

    def _recorded(self, operands: Sequence[Any], forms: tuple[Any, ...], formula: Formula) -> list[Any]:
        recorder = Recorder(operands)
        try:
            with emitting(recorder):
                terms = formula(recorder)
        finally:
            recorder.operands = []  # they refer to it in turn, which would keep their data in memory
        if replay := recorder.finished(terms):
            self.repeated, self._replays = replay, {**(self._replays or {}), forms: replay}
        self._recordings = self._recordings + 1 if replay else _MOST_RECORDINGS
        return list(map(_held, terms))


class _Watched(Concrete):
    """A tensor during a recording. `name` is its expression in the script.

    `sources` are the positions of the operands that it follows from.
    """

    __slots__ = ("held", "is_sized_by_data", "name", "recorder", "sources")

    def __init__(
        self, recorder: "Recorder", held: Array, name: str, sources: frozenset[int], is_sized_by_data: bool
    ) -> None:
        self.recorder, self.held, self.name, self.sources = recorder, held, name, sources
        self.is_sized_by_data = is_sized_by_data

    @property
    def data(self) -> Array:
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

    def __eq__(self, other: object) -> bool:
        return tuple(self) == other

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __contains__(self, number: object) -> bool:
        return number is not None and number in tuple(self)


class Recorder:
    """An emitter that computes as `EAGER` does, and notes each call."""

    def __init__(self, operands: Sequence[Any]) -> None:
        self.looked_at: frozenset[int] = frozenset()
        self.is_spoilt = False
        """Whether something happened that a replay would not repeat."""
        self._given = operands
        self._script = Script(len(operands))
        self._bytes = 0
        self._draws = current_runtime().draw_count
        self.operands = [
            self._term(data, self._script.operands[at], frozenset([at]), eager.type_of(data))
            for at, data in enumerate(operands)
        ]

    def emit(self, op: OpDef, operands: list[Any], attrs: dict[str, Any]) -> list[Any]:
        signature = op.signature
        if self.is_spoilt or signature.state or signature.traits.effect or not _is_plain(_held(operands)):
            return self._unrecorded(op, operands, attrs)
        arguments = [
            eager.kernel_argument(port, unwrap(operand) if port.mutable else _renewed(operand))
            for port, operand in zip(signature.operands, operands, strict=True)
        ]
        types = list(map(operand_type, arguments))
        inferred = eager.checked_results(op, types, attrs)
        if op.kernel is None:
            with emitting(self):
                return list(map(_renewed, expand(op, arguments, attrs)))
        if bfloat16.is_among(inferred):
            return self._unrecorded(op, operands, attrs)
        return self._call(op, arguments, attrs, inferred)

    def finished(self, results: Sequence[Any]) -> Replay | None:
        seen = [self._given[position] for position in self.looked_at]
        if self.is_spoilt or self._draws != current_runtime().draw_count or not all(map(_is_small, seen)):
            return None
        if not _is_plain(_held(results)):
            return None
        script = self._script
        for position, (name, data) in enumerate(zip(script.operands, self._given, strict=True)):
            if isinstance(data, np.ndarray):
                script.expect_tensor(name, data)
            else:
                script.expect(_form, name, data)
            if position in self.looked_at:
                script.expect(_bytes, name, data)
        return script.function(list(map(self._name_of, results)))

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
        self._bytes += _size(results) if self._script.call_count else 0
        self.is_spoilt |= (
            not _is_plain(results) or self._bytes > _MOST_BYTES or self._script.call_count > _MOST_CALLS
        )
        if self.is_spoilt or (not sources and op.signature.known_elements and _size(results) <= _MOST_FOLDED):
            return list(map(eager.wrap, results))
        names, inferred = list(map(self._name_of, arguments)), inferred or [None] * len(results)
        if len(results) == 1 and returned is results[0] and getattr(inferred[0], "shape", None):
            return [self._term(returned, self._script.call(kernel, names), sources, inferred[0])]
        name = self._script.call(lambda *data: eager.as_data(op, kernel(*data)), names)
        return self._members(results, name, sources, inferred)

    def _term(self, data: Any, name: str, sources: frozenset[int], inferred: Type | None) -> Any:
        """What `inferred` does not say of the data's shape follows from the elements of the sources."""
        if not isinstance(data, np.ndarray | list):
            return data
        if isinstance(data, np.ndarray):
            is_sized_by_data = getattr(inferred, "shape", None) != data.shape
            return _Watched(self, data, name, sources, is_sized_by_data)
        if isinstance(inferred, VectorType) and len(inferred.members) == len(data):
            return self._members(data, name, sources, inferred.members)
        self.looked_at |= sources
        return self._members(data, name, sources, [None] * len(data))

    def _members(
        self, data: list[Any], name: str, sources: frozenset[int], types: Sequence[Any]
    ) -> list[Any]:
        return [self._term(member, f"{name}[{at}]", sources, types[at]) for at, member in enumerate(data)]

    def _name_of(self, operand: Any) -> str:
        if isinstance(operand, _Watched):
            return operand.name
        if any(isinstance(term, _Watched) for term in leaves(operand)):
            return f"[{', '.join(map(self._name_of, operand))}]"
        return self._script.constant(unwrap(operand))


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
            operand.recorder, operand.held, operand.name, operand.sources, operand.is_sized_by_data
        )
    return eager.wrap(unwrap(operand))
