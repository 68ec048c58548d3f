"""Custom ops that no plugin defines. Each is an opaque function, whose results have their declared types.

In PIR such an op gets a signature of its own when it is first met. What the legacy IR knows of it
beyond that travels in one attribute, which Paddle passes over.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pirtool.ops.core.attributes import Attrs
from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.core.types import ITEM_SIZES, TensorType, Type, VectorType, from_paddle_dims, to_paddle_dims
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.op_desc import EMPTY, OpDesc, Variable
from pirtool.ops.definitions.registry import define_op
from pirtool.ops.notation.terms import Term, emit

DIALECT = "custom_op."
DECLARED = "pirtool.declared"
SLOT_ORDER = "pirtool.slots"
"""The attribute in which a legacy op keeps the order of its slots, as `Slots` spells it."""
OUR_ATTRIBUTES = (SLOT_ORDER, "in_pylayer")
"""What pirtool notes on a legacy op."""

_ELEMENT_KINDS = {
    "bool": "bool",
    "int": "i32",
    "long": "i64",
    "float": "f32",
    "float64": "f64",
    "string": "str",
}
PIR_KINDS = _ELEMENT_KINDS | {f"{legacy}s": f"{pir}s" for legacy, pir in _ELEMENT_KINDS.items()}
"""The kinds that a custom op's attribute can have, in the legacy IR and in PIR."""

_BOOKKEEPING = ("op_callstack", "op_device", "op_namescope", "op_role", "op_role_var", "with_quant_attr")

_names: dict[tuple[str, Attrs], str] = {}


@dataclass(frozen=True)
class Slots:
    """The names of an op's inputs and outputs, in the order of its `PD_BUILD_OP`."""

    inputs: list[str]
    outputs: list[str]

    def __str__(self) -> str:
        return f"{','.join(self.inputs)}:{','.join(self.outputs)}"

    @property
    def has_several(self) -> bool:
        return len(self.inputs) > 1 or len(self.outputs) > 1

    @staticmethod
    def parse(text: object) -> "Slots":
        sides = [side.replace(",", " ").split() for side in str(text).split(":")]
        if len(sides) != 2 or any(len(set(side)) < len(side) for side in sides):
            raise Invalid(f"expected slots such as X,Weight:Out, each named once, found {text!r}")
        return Slots(*sides)

    @staticmethod
    def of(op: OpDesc) -> "Slots":
        """In the order that was stated for the op, or else in that of their names."""
        if SLOT_ORDER not in op.attrs:
            return Slots(sorted(op.inputs), sorted(op.outputs))
        slots = Slots.parse(op.attrs[SLOT_ORDER])
        for side, stated in ((op.inputs, slots.inputs), (op.outputs, slots.outputs)):
            if left_out := [slot for slot in side if side[slot] and slot not in stated]:
                raise Invalid(f"the slots {slots} leave out {', '.join(left_out)}")
        return slots


@dataclass(frozen=True)
class Declared:
    inputs: list[str]
    outputs: list[str]
    """The legacy slots in the order of the operands and results. Empty if the op came from a `.json`."""
    kinds: dict[str, str]
    types: list[Type | None]

    def encode(self) -> str:
        fields = [self.inputs, self.outputs, self.kinds, list(map(_encoded_type, self.types))]
        return json.dumps(fields, sort_keys=True, separators=(",", ":"))

    @staticmethod
    def decode(text: Any) -> "Declared":
        try:
            inputs, outputs, kinds, types = json.loads(text)
            if not PIR_KINDS.keys() >= set(kinds.values()):
                raise ValueError
            return Declared([*map(str, inputs)], [*map(str, outputs)], kinds, [*map(_decoded_type, types)])
        except (AttributeError, KeyError, TypeError, ValueError):
            raise Invalid(f"attribute '{DECLARED}' is damaged") from None


def _encoded_type(type: Type | None) -> Any:
    if isinstance(type, VectorType):
        return list(map(_encoded_type, type.members))
    if isinstance(type, TensorType):
        return f"{type.dtype} {' '.join(map(str, to_paddle_dims(type.shape)))}".strip()
    if type is not None:
        raise Unsupported(f"a custom op can give only tensors, found {type}")
    return None


def _decoded_type(entry: Any) -> Type | None:
    if not isinstance(entry, str):
        return None if entry is None else VectorType(tuple(map(_decoded_type, entry)))
    dtype, *dims = entry.split()
    if dtype not in ITEM_SIZES:
        raise ValueError
    return TensorType(dtype, from_paddle_dims(map(int, dims)))


def free_name(type: str) -> str:
    """Two programs may give one name different operands. Files hold only what is before the `#`."""
    name, count = DIALECT + type, 1
    while name in tables.families():
        count += 1
        name = f"{DIALECT}{type}#{count}"
    return name


def type_of(name: str) -> str:
    return name.removeprefix(DIALECT).partition("#")[0]


def opaque_op(type: str, operands_are_lists: Sequence[bool], declared: Declared) -> str:
    """The name of a PIR op that has these operands, attributes and results."""
    results_are_lists = [isinstance(each, VectorType) for each in declared.types]
    entry = {
        "operands": " ".join(f"x{i}{'*' * is_list}?" for i, is_list in enumerate(operands_are_lists)),
        "results": " ".join(f"out{i}{'*' * is_list}?" for i, is_list in enumerate(results_are_lists)),
        "attrs": {name: PIR_KINDS[kind] for name, kind in sorted(declared.kinds.items())} | {DECLARED: "str"},
        "traits": "effect",  # for all we know
    }
    if (key := (type, Attrs(entry))) not in _names:
        _names[key] = name = free_name(type)
        tables.add_entry(name, entry, tables.OPAQUE)
        define_op(name, entry, infer=_declared_types, kernel=partial(_refuse_to_run, type))
    return _names[key]


def _declared_types(*_: object, **attrs: Any) -> tuple[Any, ...]:
    types = Declared.decode(attrs[DECLARED]).types
    return tuple(list(type.members) if isinstance(type, VectorType) else type for type in types)


def _refuse_to_run(type: str, /, *_: object, **__: object) -> None:
    raise Unsupported(f"the custom op '{type}' cannot be run until a plugin defines it; see --plugin")


def own_attributes(op: OpDesc) -> dict[str, Any]:
    return {name: value for name, value in op.attrs.items() if name not in (*_BOOKKEEPING, *OUR_ATTRIBUTES)}


def apply_opaque(
    op: OpDesc, inputs: Callable[[str], list[Term]], declaration: Callable[[str], Variable | None]
) -> Mapping[str, Any]:
    """Emit a validated legacy op as an opaque one, and return what each output slot holds."""
    slots = Slots.of(op)
    reads, writes = slots.inputs, slots.outputs
    operands = [_one_or_list(slot, inputs(slot) if op.inputs.get(slot) else []) for slot in reads]
    types: list[Type | None] = []
    for slot in writes:
        variables = (None if name == EMPTY else declaration(name) for name in op.outputs.get(slot, ()))
        found = _one_or_list(slot, [variable and variable.tensor_type for variable in variables])
        types.append(VectorType(tuple(found)) if isinstance(found, list) else found)
    attrs = own_attributes(op)
    declared = Declared(reads, writes, {name: op.kinds[name] for name in attrs}, types)
    name = opaque_op(op.type, [isinstance(operand, list) for operand in operands], declared)
    results = emit(name, *operands, **attrs, **{DECLARED: declared.encode()})
    return {slot: result for slot, result in zip(writes, results, strict=True) if op.outputs.get(slot)}


def _one_or_list(slot: str, members: list[Any]) -> Any:
    if not members:
        return None
    return members[0] if len(members) == 1 and "@VECTOR" not in slot else members
