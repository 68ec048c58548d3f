"""What a runtime runs, from yaml/targets/NAME.yaml. An op that the file does not list is refused.

    title: OpenVINO
    every_op: {dtypes: bool int32 int64 float32}
    ops:
      relu:
      pool2d:
        slots: {X: {dtypes: float32, ranks: [4], static: [2, 3]}}
        attrs: {data_format: [NCHW]}
        without: Mask

| Key | Limits |
|---|---|
| `dtypes`, `ranks` | Every tensor that the op reads, or writes for another op to use |
| `static` | The axes of those whose sizes must be known, or `true` for all |
| `empty` | Whether one may have no elements. It may not, unless this is `true`. |
| `slots` | The four keys above for one slot, in place of the op's |
| `attrs` | The values allowed for an attribute; for a list, whole or member by member. Others are free. |
| `without` | Inputs that must be absent, outputs that must be unused, and attributes that must be constants |
| `needs` | Inputs that must be there |

An op's keys take the place of those in `every_op`. A limit that is not data is a function in `Table.limits`.
Beside `ops`, the keys `inputs` and `outputs` limit the program's own, and may ask for `at_least` so many.
The key `as_float32` lists, for a dtype, the ops that take it wherever they take float32.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions import tables
from pirtool.translator.targets.written import Ports, WrittenOp

Limit: TypeAlias = Callable[[WrittenOp], str | None]
"""Gives the words that complete "cannot run OP ...", or None if all is well."""

_TENSOR_KEYS = frozenset({"dtypes", "ranks", "static", "empty"})
_OP_KEYS = _TENSOR_KEYS | {"slots", "attrs", "without", "needs"}


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    limits: Mapping[str, Limit] = field(default_factory=dict)
    """By op type. The one under `*` is asked about every op."""
    hazards: Mapping[str, Limit] = field(default_factory=dict)
    """Limits that only some inputs meet."""
    only_once: Mapping[str, Limit] = field(default_factory=dict)
    """Limits that one op of a program may break, but not a second."""

    @property
    def title(self) -> str:
        return str(tables.table(f"targets/{self.name}")["title"])

    @cached_property
    def entries(self) -> dict[str, dict[str, Any]]:
        document = tables.table(f"targets/{self.name}")
        entries = {
            type: document.get("every_op", {}) | (entry or {}) for type, entry in document["ops"].items()
        }
        for dtype, types in document.get("as_float32", {}).items():
            entries |= {type: _with_dtype(entries[type], dtype) for type in types.split()}
        for type, entry in entries.items():
            in_slots = {key for limits in entry.get("slots", {}).values() for key in limits}
            if unknown := (entry.keys() - _OP_KEYS) | (in_slots - _TENSOR_KEYS):
                raise KeyError(f"the entry of {type} for {self.name} has unknown keys: {sorted(unknown)}")
        return entries

    def lack(self, type: str) -> str | None:
        return (
            None
            if type in self.entries
            else f"{self.title} lacks the op {type}, or is not known to get it right"
        )

    def interface_faults(self, inputs: Ports, outputs: Ports) -> Iterator[tuple[str, str]]:
        """Each with its place."""
        for side, ports in (("input", inputs), ("output", outputs)):
            limits = {"empty": True} | tables.table(f"targets/{self.name}").get(f"{side}s", {})
            if len(ports) < limits.get("at_least", 0):
                yield "the program", f"{self.title} needs at least {limits['at_least']} {side}"
            for name, type in ports.items():
                if type and (fault := _tensor_fault(type, limits)):
                    yield f"{side} '{name}'", f"{self.title} cannot run a program whose {side} {fault}"

    def refusal(self, op: WrittenOp) -> str | None:
        """Return why the runtime cannot run the op as it is, or gets it wrong on some inputs."""
        if reason := self.lack(op.type):
            return reason
        if fault := next(filter(None, self._faults(op, self.entries[op.type])), None):
            return f"{self.title} cannot run {op.type} {fault}"
        fault = self.hazards[op.type](op) if op.type in self.hazards else None
        return fault and f"{self.title} may get {op.type} wrong {fault}"

    def repeats(self, ops: Iterable[tuple[str, WrittenOp]]) -> Iterator[tuple[str, str]]:
        """Yield the place and the fault of each op that `only_once` refuses."""
        seen = set[str]()
        for place, op in ops:
            if op.type in self.only_once and (fault := self.only_once[op.type](op)):
                if op.type in seen:
                    yield place, f"{self.title} cannot run a second {op.type} {fault}"
                seen.add(op.type)

    def _faults(self, op: WrittenOp, entry: dict[str, Any]) -> Iterator[str | None]:
        filled = op.inputs | op.outputs
        yield from (f"with a tensor in '{s}'" for s in entry.get("without", "").split() if s in filled)
        yield from (f"without a tensor in '{s}'" for s in entry.get("needs", "").split() if s not in filled)
        for name, allowed in entry.get("attrs", {}).items():
            if name in op.attrs and not _is_among(op.attrs[name], allowed):
                yield f"with {name} = {op.attrs[name]!r:.60}"
        for slot, types in [*op.inputs.items(), *op.outputs.items()]:
            limits = entry | entry.get("slots", {}).get(slot, {})
            for type in types:
                if type and (fault := _tensor_fault(type, limits)):
                    yield f"where '{slot}' {fault}"
        for key in (op.type, "*"):
            if key in self.limits:
                yield self.limits[key](op)


def _with_dtype(limits: dict[str, Any], dtype: str) -> dict[str, Any]:
    """Return limits that allow a dtype wherever these allow float32."""
    more: dict[str, Any] = {}
    if "float32" in limits.get("dtypes", ""):
        more["dtypes"] = f"{limits['dtypes']} {dtype}"
    if "slots" in limits:
        more["slots"] = {slot: _with_dtype(own, dtype) for slot, own in limits["slots"].items()}
    return limits | more


def _is_among(value: Any, allowed: list[Any]) -> bool:
    if isinstance(value, list | tuple):
        return list(value) in allowed or all(member in allowed for member in value)
    return value in allowed


def _tensor_fault(type: TensorType, limits: dict[str, Any]) -> str | None:
    if "dtypes" in limits and type.dtype not in limits["dtypes"].split():
        return f"is {type.dtype}"
    if "ranks" in limits and type.rank not in limits["ranks"]:
        return f"has rank {type.rank}"
    if 0 in type.shape and not limits.get("empty"):
        return "has no elements"
    axes = range(type.rank) if limits.get("static") is True else limits.get("static") or ()
    unknown = [axis for axis in axes if -type.rank <= axis < type.rank and type.shape[axis] is None]
    return f"has an unknown size on axis {unknown[0]}" if unknown else None
