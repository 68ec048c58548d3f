"""Which values may hold a NaN, be empty or hold a zero: the inputs on which Paddle's releases differ.

Bridging those differences everywhere would add ops to nearly every network, for values that few ever meet.
"""

from abc import ABC, abstractmethod
from enum import IntEnum

from pirtool.ops.core.types import TensorType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.definitions.signatures import traits_of
from pirtool.ops.notation.terms import Term, simplest
from pirtool.translator.ir.core import Operation, Value

_DIVIDING = ("pd_op.divide", "pd_op.remainder")


class Hazard(IntEnum):
    NONE = 0
    FED = 1
    """Only an input can bring it."""
    MADE = 2
    """The program itself can make it."""


class _Analysis(ABC):
    """Judges each op once, and only those that a question reaches, so the work is linear."""

    def __init__(self) -> None:
        self._found: dict[Operation, Hazard] = {}

    def reaches(self, term: Term) -> bool:
        if not isinstance(term, Value):
            return False
        pending = [term.op] if term.op else []
        while pending:
            if (op := pending.pop()) in self._found:
                continue
            sources = self._sources(op)
            if unjudged := [x.op for x in sources if x.op and x.op not in self._found]:
                pending += [op, *unjudged]
            else:
                self._found[op] = self._of_op(op, list(map(self._of_value, sources)))
        return bool(self._of_value(term))

    def _sources(self, op: Operation) -> list[Value]:
        yielded = [value for block in op.blocks if block.ops for value in block.yielded]
        return [value for value in [*op.operands, *yielded] if value is not None]

    def _of_value(self, value: Value) -> Hazard:
        return self._found[value.op] if value.op else Hazard.NONE

    @abstractmethod
    def _of_op(self, op: Operation, sources: list[Hazard]) -> Hazard:
        """The hazard of an op's results, given those of its sources."""


class Emptiness(_Analysis):
    """Finds what follows from an op that can select nothing."""

    def _of_op(self, op: Operation, sources: list[Hazard]) -> Hazard:
        return Hazard.MADE if traits_of(op.name).may_select_nothing else max(sources, default=Hazard.NONE)


class Nans(_Analysis):
    """Follows a NaN that the program makes through every op, and one that is fed through plain ops."""

    def _of_value(self, value: Value) -> Hazard:
        if isinstance(value.type, TensorType) and not value.is_differentiable:
            return Hazard.NONE
        return self._found[value.op] if value.op else Hazard.MADE  # a loop's later trips are not seen

    def _of_op(self, op: Operation, sources: list[Hazard]) -> Hazard:
        if op.name == "pd_op.data":
            return Hazard.FED
        if op.name in ("pd_op.fmax", "pd_op.fmin"):
            return min(sources)
        if _can_make_nan(op):
            return Hazard.MADE
        worst = max(sources, default=Hazard.NONE)
        return Hazard.NONE if worst is Hazard.FED and not _is_plain(op) else worst


def _is_plain(op: Operation) -> bool:
    """Whether the op moves elements or does arithmetic on them, as against a layer of a network."""
    traits = traits_of(op.name)
    is_arithmetic = traits.pointwise or traits.reduces or op.name in ("pd_op.add_n", "pd_op.prelu")
    return is_arithmetic or traits.moves_elements or bool(op.regions)


def _can_make_nan(op: Operation) -> bool:
    if op.name in _DIVIDING or op.name == "pd_op.elementwise_pow":
        second = op.operands[1]
        known = second.tensor_type.known if second and second.tensor_type.is_constant else None
        return known is None or (0 in known if op.name in _DIVIDING else any((n or 0) % 1 for n in known))
    if op.name == "pd_op.pow":
        return bool(op.attrs["y"] % 1)
    if op.name in ("pd_op.full", "pd_op.assign_value"):
        return any(number != number for number in op.attrs.get("values") or [op.attrs.get("value")])
    return traits_of(op.name).makes_nan or bool(op_def(op.name).signature.state)  # an array may hold anything


def has_no_zeros(x: Term) -> bool:
    """Whether `without_zeros` made it, so that a round trip adds no second guard."""
    choice = x.made_by("pd_op.where") if isinstance(x, Value) else None
    if choice is None:
        return False
    condition, filler, source = choice.operands
    test = condition.made_by("pd_op.logical_not") if condition else None
    fill = filler.made_by("pd_op.full_like") if filler else None
    return bool(test and fill and test.operands[0] is source and simplest(fill.operands[1], "f32") == -1)
