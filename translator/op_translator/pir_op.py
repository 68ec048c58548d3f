"""One PIR op on its way to the legacy IR: what a reverse handler works with."""

from collections.abc import Mapping, Sequence
from typing import Any

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import Type, fits_float32
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.schemas import Schema
from pirtool.ops.definitions.signatures import Port
from pirtool.ops.notation.algebra import as_tensor, cast, entries
from pirtool.ops.notation.terms import Term, expand, leaves, pd, simplest
from pirtool.translator.ir.core import Operation
from pirtool.translator.op_translator.legacy_writer import LegacyWriter
from pirtool.translator.op_translator.name_maps import NameMap, find_name_map, find_way_back

_INT32_MAX = 2**31 - 1


class PirOp:
    """Ops that a handler emits with `pd` are turned into legacy ops in their turn."""

    def __init__(self, writer: LegacyWriter, op: Operation) -> None:
        self.writer = writer
        self.op = op
        self.definition = op_def(op.name)
        self.attrs = op.attrs

    def operand(self, name: str) -> Any:
        """An operand by name: a term, a list, None, or plain numbers for a constant mutable one."""
        return self._operand(self.definition.signature.positions_by_name[name])

    def operands(self) -> list[Any]:
        return list(map(self._operand, range(len(self.definition.signature.operands))))

    def _operand(self, position: int) -> Any:
        operand = self.writer.unpack(self.op.operands[position])
        kind = self.definition.signature.operands[position].mutable
        return simplest(operand, kind) if kind else operand

    def result_type(self, position: int = 0) -> Type | None:
        return self.op.results[position].type

    def decomposed(self) -> tuple[Any, ...]:
        """The results of the op's composite, for an op or a setting that Paddle 2.6 lacks."""
        if self.definition.composite is None:
            raise Unsupported(f"{self.op.name} has no legacy form")
        return tuple(expand(self.definition, self.operands(), self.attrs))

    def write(
        self,
        type: str,
        inputs: Mapping[str, Term | Sequence[Term] | None],
        outputs: Mapping[str, Type | None],
        **attrs: Any,
    ) -> tuple[Any, ...]:
        """Append one legacy op. Returns a term, or a list for a vector type, for each of `outputs`."""
        return self.writer.write(type, inputs, outputs, attrs)

    def by_table(self, type: str | None = None, /, **overrides: Any) -> tuple[Any, ...]:
        """Write the legacy op that yaml/ pairs with this one, or `type`, and return the results.

        An override that names a PIR operand or attribute replaces it before the map is applied.
        Any other is a legacy attribute or input slot, and is set as given.
        """
        names = find_name_map(type) if type else find_way_back(self.definition.signature.pure_name)
        if names is None:
            raise Unsupported(f"{self.op.name} has no legacy form")
        attrs = {name: overrides.pop(name, value) for name, value in self.attrs.items()}
        given = self._mapped_attrs(names, attrs) if attrs else {}
        for port in names.pir.operands:
            operand = overrides.pop(port.name) if port.name in overrides else self.operand(port.name)
            if operand is not None:
                given |= self._placed(port, operand, names)
        given |= overrides
        inputs = {slot: given.pop(slot) for slot in list(given) if slot in names.legacy.inputs}
        slots = [names.results.get(port.name, "") for port in self.definition.signature.results]
        outputs = {slot: result.type for slot, result in zip(slots, self.op.results, strict=True) if slot}
        written = dict(
            zip(outputs, self.writer.write(names.legacy.type, inputs, outputs, given), strict=True)
        )
        return tuple(map(written.get, slots))

    @staticmethod
    def _mapped_attrs(names: NameMap, attrs: dict[str, Any]) -> dict[str, Any]:
        mapped = {}
        for name, value in attrs.items():
            attribute = names.pir.attrs.get(name)
            if name in names.attrs:
                mapped[names.attrs[name]] = value
            elif attribute and attribute.kind != "place" and value is not None:
                allowed = names.pir.complete(attrs | {name: names.fixed.get(name, attribute.default)})[name]
                if value != allowed:
                    raise Unsupported(f"attribute '{name}' = {value!r} has no legacy form")
        return mapped

    def _placed(self, port: Port, operand: Any, names: NameMap) -> dict[str, Any]:
        """Where an operand goes: a constant folds into the attribute, and a tensor takes a slot."""
        schema, sources = names.legacy, names.operands[port.name]
        if not sources:
            raise Unsupported(f"operand '{port.name}' has no legacy form")
        if not port.mutable:
            return {sources[0]: operand}
        attr = next((source for source in sources if source not in schema.inputs), None)
        slots = {schema.inputs[source].is_list: source for source in sources if source in schema.inputs}
        can_be_tensor = bool(slots) or attr in schema.tensor_attrs
        if (
            attr
            and not any(leaves(operand))
            and not (can_be_tensor and self._would_round(operand, schema, attr))
        ):
            return {attr: _clamped(operand) if schema.attrs[attr].kind == "ints" else operand}
        if not can_be_tensor:
            raise Unsupported(f"operand '{port.name}' must be a constant in the legacy op {schema.type}")
        if port.mutable != "ints":
            return {slots.get(False) or str(attr): self._scalar_tensor(operand, port)}
        return _placed_ints(operand, slots, attr, "int64" if schema.type == "set_value" else "int32")

    def _would_round(self, number: Any, schema: Schema, attr: str) -> bool:
        """Whether a float32 attribute would lose digits that the op's result keeps."""
        is_wide = getattr(self.result_type(), "dtype", None) in ("float64", "int64", "int32")
        return is_wide and schema.attrs[attr].kind == "float" and not fits_float32(number)

    def _scalar_tensor(self, operand: Any, port: Port) -> Term:
        if isinstance(operand, Term):
            return operand
        dtype = "int32" if port.mutable == "i32" else "int64" if isinstance(operand, int) else "float64"
        return pd.full(shape=[1], value=operand, dtype=dtype)


def _clamped(numbers: Any) -> Any:
    # "To the end" is the largest int64 in PIR and the largest int32 in a legacy attribute.
    return [max(-_INT32_MAX - 1, min(number, _INT32_MAX)) for number in numbers]


def _placed_ints(operand: Any, slots: dict[bool, str], attr: str | None, dtype: str) -> dict[str, Any]:
    """An integer list with tensors in it. As in Paddle's exports, the tensors have that dtype, and the
    attribute holds -1 where a tensor has the value."""
    is_whole = isinstance(operand, Term)
    placed: Any
    if is_whole and (False in slots or not slots):
        placed = cast(operand if operand.rank else pd.reshape(operand, [1]), dtype)
        return {slots.get(False) or str(attr): placed} | (
            {attr: [-1] * operand.sizes[0]} if attr and slots and operand.rank else {}
        )
    members = entries(operand) if is_whole else operand
    placed = [_one_element(member, dtype) for member in members]
    if not slots:
        return {str(attr): placed}
    outline = {attr: _clamped([-1 if isinstance(m, Term) else m for m in members])} if attr else {}
    return outline | ({slots[True]: placed} if True in slots else {slots[False]: pd.concat(placed, 0)})


def _one_element(member: Any, dtype: str) -> Term:
    if not isinstance(member, Term):
        return pd.full(shape=[1], value=_clamped([member])[0], dtype=dtype)
    return cast(member, dtype) if member.rank == 1 else pd.reshape(as_tensor(member, dtype), [1])
