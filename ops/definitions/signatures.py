"""The signature of a PIR op, as yaml/ declares it. docs/adding-an-op.md explains the notation."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any, Final

from pirtool.ops.core.attributes import Attrs, as_attrs
from pirtool.ops.core.errors import Invalid, Unsupported, suggestion
from pirtool.ops.core.types import (
    ITEM_SIZES,
    MAX_KNOWN,
    Dim,
    TensorType,
    Type,
    VectorType,
    as_scalar,
    to_float32,
)
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.domains import Domain, parse_domain
from pirtool.ops.definitions.layouts import (
    PIR_GRADIENT_KEYS,
    Layout,
    inherited,
    read_layout,
    with_turned_names,
)
from pirtool.ops.definitions.traits import Traits, parse_traits

REQUIRED: Final = object()

_PORT = re.compile(r"([\w@.-]+)(\*?)(\??)(?:=(\w+))?")
_KEYS = frozenset(
    {"operands", "attrs", "results", "auxiliary", "in_place", "known_elements", "state", "domains", "lod"}
    | {"traits", "linear", "positions", "signed_zeros", "trusted", "note"}
    | PIR_GRADIENT_KEYS
)


@dataclass(frozen=True, slots=True)
class Port:
    """An operand, a result or a legacy slot."""

    name: str
    is_list: bool
    optional: bool
    mutable: str | None
    """For an operand that stands for an attribute, its kind: ints, i32, i64, f32 or f64."""

    def argument(self, type: Type | None) -> Any:
        """Return an operand of this type as an infermeta rule takes it."""
        if type is None:
            if self.optional:
                return None
            raise Invalid(f"operand '{self.name}' is missing")
        if self.mutable:
            return _int_list(self.name, type) if self.mutable == "ints" else _scalar(self.name, type)
        self.check_kind(type)
        return list(type.members) if isinstance(type, VectorType) else type

    def check_kind(self, type: Type) -> None:
        """Refuse a list where one value belongs, and the reverse. Integers may come in either form."""
        if self.mutable != "ints" and self.is_list != isinstance(type, VectorType):
            wanted = "a list" if self.is_list else "one value"
            raise Invalid(f"operand '{self.name}' must be {wanted}, found {type}")


def _scalar(name: str, type: Type | None) -> Any:
    if not isinstance(type, TensorType) or type.size not in (1, None):
        raise Invalid(f"operand '{name}' must hold one number, found {type}")
    return type.known[0] if type.known else None


def _int_list(name: str, type: Type) -> list[Dim]:
    if isinstance(type, VectorType):
        numbers = [_scalar(name, member) for member in type.members]
    elif not isinstance(type, TensorType) or type.rank > 1:
        raise Invalid(f"operand '{name}' must be a list of integers, found {type}")
    elif type.size is None:
        raise Unsupported(f"the length of '{name}' must be known before the program runs")
    elif type.size > MAX_KNOWN and type.known is None:
        raise Unsupported(f"'{name}' has {type.size} entries that are not known before the program runs")
    else:
        numbers = list(type.known or [None] * type.size)
    return [int(number) if isinstance(number, float | bool) else number for number in numbers]


@dataclass(frozen=True, slots=True)
class Attribute:
    kind: str
    default: Any


@dataclass(frozen=True, eq=False, repr=False)
class Signature:
    name: str
    family: str
    operands: tuple[Port, ...]
    attrs: dict[str, Attribute]
    results: tuple[Port, ...]
    auxiliary: frozenset[str]
    """Results that no gradient flows back through, such as saved statistics."""
    in_place: dict[int, int]
    """For each result that overwrites an operand, that operand's position."""
    pure_name: str
    """The op whose rules apply: for `pd_op.relu_`, `pd_op.relu`."""
    known_elements: str | None
    """Who works out the result's known elements: the infermeta `rule`, the `kernel`, or nobody."""
    traits: Traits
    linear: tuple[int, ...]
    """The positions of the operands in which, taken together, the op is linear."""
    positions: frozenset[int]
    """The results that hold positions, sizes or counts, and so nothing negative."""
    signed_zeros: tuple[int, ...]
    """The positions of the operands in which 0 and -0 give results that are not equal."""
    state: str | None
    """What the op makes, reads or changes that is no tensor: an `array` or a `stack`."""
    domains: dict[str, Domain]
    """What each operand may hold."""
    lod: int | None
    """The position of the operand whose LoD the first result shares."""
    gradient_of: str | None
    """For one of Paddle's named gradient ops, the op that it differentiates."""
    note: str

    def domain(self, position: int) -> Domain:
        """Of an operand by position. In a variadic op, the last port stands for all that follow."""
        return self.domains[self.operands[min(position, len(self.operands) - 1)].name]

    @cached_property
    def read_for_shape(self) -> frozenset[int]:
        """The positions of the operands of which only the shape counts."""
        return frozenset(at for at in range(len(self.operands)) if self.domain(at).kind == "shape")

    @cached_property
    def positions_by_name(self) -> dict[str, int]:
        return {port.name: at for at, port in enumerate(self.operands)}

    def complete(self, attrs: Mapping[str, Any]) -> Attrs:
        """All attributes in the declared order and kinds, with defaults for those left out."""
        for name in attrs:
            if name not in self.attrs:
                raise Invalid(f"unknown attribute '{name}'{suggestion(name, self.attrs)}")
        completed = {}
        for name, convert in self._converters:
            if (value := attrs.get(name, self.attrs[name].default)) is REQUIRED:
                raise Invalid(f"attribute '{name}' is missing")
            try:
                completed[name] = convert(value)
            except (TypeError, ValueError, OverflowError):
                raise Invalid(
                    f"attribute '{name}' must be {self.attrs[name].kind}, found {value!r}"
                ) from None
        return as_attrs(completed)

    @cached_property
    def _converters(self) -> list[tuple[str, Callable[[Any], Any]]]:
        return [
            (name, _CONVERTERS.get(a.kind) or partial(_as_list, a.kind)) for name, a in self.attrs.items()
        ]


def parse_ports(text: str) -> tuple[Port, ...]:
    ports = []
    for word in text.split():
        match = _PORT.fullmatch(word)
        if match is None:
            raise ValueError(f"'{word}' in yaml/ is not of the form name*?=kind")
        ports.append(Port(match[1], bool(match[2]), bool(match[3]), match[4]))
    return tuple(ports)


def parse_attributes(entries: dict[str, Any]) -> dict[str, Attribute]:
    return {
        name: Attribute(entry, REQUIRED) if isinstance(entry, str) else Attribute(*entry)
        for name, entry in entries.items()
    }


def pir_op_names() -> list[str]:
    return [name for name, family in tables.families().items() if "." in name and family != tables.OPAQUE]


def traits_of(name: str) -> Traits:
    """Return the traits of an op of either IR, in place or not. One that is not known has none."""
    if "." in name:
        return signature.traits if (signature := find_signature(name)) else Traits()
    return _legacy_traits(name) if name in tables.families() else Traits()


def quantises(name: str) -> bool:
    """Return whether an op of either IR turns floats into whole steps, or those back."""
    return "quantize_" in name


@cache
def _legacy_traits(type: str) -> Traits:
    return parse_traits(tables.entry(type).get("traits", ""))


def ops_where(test: Callable[[Signature], object]) -> list[str]:
    """Return the names of Paddle's PIR ops whose signatures pass a test."""
    return [name for name in pir_op_names() if name.startswith("pd_op.") and test(_signature(name, name))]


def find_signature(name: str) -> Signature | None:
    """The signature of an op, or of its in-place variant, whose name ends in an underscore."""
    if "." not in name:
        return None
    if name in tables.families():
        return _signature(name, name)
    if name.endswith("_") and not name.endswith("__") and name[:-1] in tables.families():
        return _signature(name, name[:-1])
    return None


@cache
def _signature(name: str, declared_as: str) -> Signature:
    return replace(_declared(declared_as, overwrites=name.endswith("_")), name=name)


@cache
def pir_layout(name: str) -> Layout:
    """The layout of a named gradient op."""
    entry = inherited(name)
    own, parent = (_declared(op, overwrites=False) for op in (name, entry["gradient_of"]))
    names = [([port.name for port in s.operands], [port.name for port in s.results]) for s in (own, parent)]
    return read_layout(with_turned_names(entry, *names), names[0], names[1], "_grad")


def _declared(name: str, overwrites: bool) -> Signature:
    entry = tables.checked_entry(name, _KEYS) | inherited(name)
    operands = parse_ports(entry.get("operands", ""))
    results = parse_ports(entry.get("results", "out"))
    overwrites |= {"state", "in_place"} <= entry.keys()  # as `array_pop` does, with no underscore
    return Signature(
        name=name,
        family=tables.families()[name],
        operands=operands,
        attrs=parse_attributes(entry.get("attrs", {})),
        results=results,
        auxiliary=frozenset(entry.get("auxiliary", "").split()),
        in_place=_overwritten(entry, operands, results) if overwrites else {},
        pure_name=name,
        known_elements=entry.get("known_elements"),
        traits=parse_traits(entry.get("traits", "") + " effect" * ("state" in entry)),
        linear=_positions(entry.get("linear", ""), operands),
        signed_zeros=_positions(entry.get("signed_zeros", ""), operands),
        positions=frozenset(_positions(entry.get("positions", ""), results)),
        state=entry.get("state"),
        domains=_domains(name, entry.get("domains", {}), operands),
        lod=[port.name for port in operands].index(entry["lod"]) if "lod" in entry else None,
        gradient_of=entry.get("gradient_of"),
        note=entry.get("note", ""),
    )


def _positions(names: str, ports: Sequence[Port]) -> tuple[int, ...]:
    return tuple(map([port.name for port in ports].index, names.split()))


def _domains(name: str, entries: dict[str, Any], operands: tuple[Port, ...]) -> dict[str, Domain]:
    defaults = {port.name: "positive" if port.mutable else "any" for port in operands}
    if stray := entries.keys() - defaults.keys():
        raise KeyError(f"the domains of {name} mention {sorted(stray)}, which are no operands")
    return {operand: parse_domain(entry) for operand, entry in (defaults | entries).items()}


def _overwritten(
    entry: dict[str, Any], operands: tuple[Port, ...], results: tuple[Port, ...]
) -> dict[int, int]:
    if "in_place" not in entry:
        return {0: 0}
    operand_names, result_names = [p.name for p in operands], [p.name for p in results]
    return {result_names.index(r): operand_names.index(o) for r, o in entry["in_place"].items()}


def whole_number(value: Any, bits: int) -> int:
    if isinstance(value, str) or int(value) != value or not -(limit := 1 << bits - 1) <= value < limit:
        raise ValueError(value)
    return int(value)


def _number(value: Any) -> bool | int | float:
    number = value.item() if hasattr(value, "item") else value
    if not isinstance(number, int | float):
        raise TypeError(value)
    return number


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def _dtype(value: Any) -> str | None:
    if value is not None and value not in ITEM_SIZES:
        raise ValueError(value)
    return None if value is None else str(value)


_CONVERTERS: dict[str, Any] = {
    "bool": lambda value: value if value is True or value is False else bool(whole_number(value, 2)),
    "i32": lambda value: whole_number(value, 32),
    "i64": lambda value: whole_number(value, 64),
    "f32": lambda value: to_float32(_number(value)),
    "f64": lambda value: float(_number(value)),
    "str": _text,
    "place": _text,
    "dtype": _dtype,
    "scalar": as_scalar,
}


def element_kind(kind: str) -> str | None:
    """The kind of a list attribute's elements, or None for an attribute that is no list."""
    if kind == "intarray":
        return "i64"
    return kind[:-1] if kind.endswith("s") else None


def _as_list(kind: str, value: Any) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise TypeError(value)
    return list(map(_CONVERTERS[str(element_kind(kind))], value))
