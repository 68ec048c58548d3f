"""Computes one of Paddle 3's named gradient ops from its layout and the rules of its parent."""

from collections.abc import Mapping, Sequence
from typing import Any

from pirtool.ops.autodiff.derivation import Slots, derive
from pirtool.ops.autodiff.gradients import Tape
from pirtool.ops.autodiff.scans import ScanningTape
from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.core.types import TensorType, shapes_compatible, without_values
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import Port, pir_layout
from pirtool.ops.inference.infermeta import TYPES_ONLY, typed
from pirtool.ops.notation.terms import Term, current_emitter, emit, emitting, expand, pd
from pirtool.ops.symbols.shapes import expect_inexact

_ARITHMETIC = ("pd_op.add", "pd_op.subtract", "pd_op.multiply", "pd_op.divide")


class NamedOp:
    """One application of a named gradient op."""

    def __init__(self, name: str, operands: Sequence[Any], attrs: Mapping[str, Any]) -> None:
        self.own, self.layout = op_def(name).signature, pir_layout(name)
        self.parent = op_def(self.layout.parent)
        self.operands = dict(zip((port.name for port in self.own.operands), operands, strict=True))
        self.attrs = dict(attrs)
        self.recovered: dict[str, Any] = {}
        """The parent's operands that the op is not given, and that no stand-in will do for."""
        self._applied_to: dict[str, Any] = {}

    def __getitem__(self, operand: str) -> Any:
        return self.operands[operand]

    def results(self, tape: type[Tape] = Tape) -> tuple[Any, ...]:
        """Apply the parent again for the tape's sake, and sweep the tape.

        On a `ScanningTape` the parent's composite is applied in its place, since that holds the scans.
        """
        wanted = self.layout.gradients
        if current_emitter() is TYPES_ONLY:
            # Each result has the type of what it is the gradient of, so infermeta needs no sweep.
            operands = self.parent_operands()
            return tuple(_like(operands[wanted[port.name]]) for port in self.own.results)
        found = self._derive(tuple(wanted), tape)
        return tuple(_member(port, found) for port in self.own.results)

    def parent_operands(self) -> dict[str, Any]:
        """Return the parent's operands. Of those that the op is not given, only the types are known."""
        with emitting(TYPES_ONLY):
            self._derive((), Tape)
        return self._applied_to

    def parent_attrs(self) -> dict[str, Any]:
        parent = self.parent.signature
        return parent.complete({name: value for name, value in self.attrs.items() if name in parent.attrs})

    def _derive(self, wanted: tuple[str, ...], tape: type[Tape]) -> Slots:
        ports = {port.name: port for port in self.parent.signature.operands if not port.mutable}
        slots = _slots(self.own.operands, self.operands)
        recovered = _slots(self.parent.signature.operands, self.recovered)
        return derive(self.layout, ports, slots, wanted, self._apply_parent, recovered, tape_type=tape)

    def _apply_parent(self, inputs: Slots, _: dict[str, int]) -> Slots:
        parent, settings = self.parent.signature, self.operands | self.recovered
        for port in parent.operands:
            self._applied_to[port.name] = settings[port.name] if port.mutable else _member(port, inputs)
        operands = list(self._applied_to.values())
        if parent.name in _ARITHMETIC:
            operands = _aligned(operands, self.attrs["axis"])
        attrs = self.parent_attrs()
        if isinstance(current_emitter(), ScanningTape):
            results = expand(self.parent, operands, attrs)
        else:
            results = emit(parent.name, *operands, **attrs)
        outputs = _slots(parent.results, {p.name: r for p, r in zip(parent.results, results, strict=True)})
        slots = _slots(self.own.operands, self.operands)
        for slot, role in self.layout.cotangents.items():
            for cotangent, result in zip(slots.get(slot, ()), outputs.get(role, ()), strict=False):
                if cotangent and result:
                    _check_cotangent(slot, cotangent.tensor_type, result.tensor_type)
        return outputs


def _slots(ports: Sequence[Port], values: Mapping[str, Any]) -> Slots:
    given = (port for port in ports if not port.mutable and values.get(port.name) is not None)
    return {port.name: list(values[port.name]) if port.is_list else [values[port.name]] for port in given}


def _member(port: Port, slots: Slots) -> Any:
    members = slots.get(port.name)
    return members if members is None or port.is_list else members[0]


def _like(source: Any) -> Any:
    if isinstance(source, list):
        return list(map(_like, source))
    return source and typed(without_values(source.type))


def _aligned(pair: list[Term], axis: int) -> list[Term]:
    """Give trailing 1s to the operand of lower rank, which starts at `axis` of the other."""
    low, high = sorted(term.rank for term in pair)
    if axis == -1 or low in (0, high) or axis == high - low:
        return pair
    if not 0 <= axis <= high - low:
        raise Invalid(f"axis must be from -1 to {high - low}, found {axis}")
    return [pd.unsqueeze(term, list(range(low, high - axis))) if term.rank == low else term for term in pair]


def _check_cotangent(name: str, cotangent: TensorType, result: TensorType) -> None:
    if "int" in cotangent.dtype:
        raise Unsupported(f"'{name}' must not hold integers, found {cotangent}")
    expect_inexact(cotangent, name)
    is_one_number = cotangent.size == result.size == 1  # before 0-D tensors, a loss had shape [1]
    if not is_one_number and not shapes_compatible(cotangent.shape, result.shape):
        raise Invalid(f"'{name}' must have the shape of {result}, found {cotangent}")
