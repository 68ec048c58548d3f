"""Which results of an ordinary op get the LoD of an operand. yaml/lod.yaml has the facts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pirtool.ops.core.types import TensorType, Type, VectorType, product
from pirtool.ops.definitions import tables
from pirtool.ops.definitions.signatures import Signature, traits_of


@dataclass(frozen=True, eq=False, repr=False)
class Sharing:
    source: str | None = None
    """None stands for the first operand, and no `targets` for the first result."""
    targets: tuple[str, ...] = ()
    rows: str | None = None
    unless: tuple[str, ...] = ()

    def holds(self, source: TensorType, result: Type | None, axes: Callable[[str], Any]) -> bool:
        """`axes` gives the setting of a name in `unless`, or None where the op has no such setting."""
        if not isinstance(result, TensorType) or not result.rank or not source.rank:
            return False
        if self.rows == "any":
            return True
        if _differ(source.shape[0], result.shape[0]):
            return False
        if self.rows == "reshaped":
            return not _differ(product(source.shape[1:]), product(result.shape[1:]))
        settings = [setting for name in self.unless if (setting := axes(name)) is not None]
        listed = [
            a for setting in settings for a in (setting if isinstance(setting, Sequence) else [setting])
        ]
        return 0 not in listed and -source.rank not in listed


def _differ(a: int | None, b: int | None) -> bool:
    return a is not None and b is not None and a != b


@cache
def sharing_table(ir: str) -> dict[str, Sharing]:
    """By legacy op type, or by PIR name without its dialect."""
    return {
        name: Sharing(
            group.get("from"),
            tuple(group.get("to", "").split()),
            group.get("rows"),
            tuple(group.get("unless", "").split()),
        )
        for group in tables.table("lod")[ir]
        for name in group["ops"].split()
    }


def reads_lod(name: str) -> bool:
    """Whether an op of either IR, or the op that it is the gradient of, has its own rule for LoD."""
    return traits_of(name.removesuffix("_grad")).reads_lod


def is_ragged(type: Type | None) -> bool:
    if isinstance(type, VectorType):
        return any(map(is_ragged, type.members))
    return getattr(type, "lod_level", 0) > 0


def measured_sharing(signature: Signature) -> Sharing | None:
    return sharing_table("pir").get(signature.pure_name.removeprefix("pd_op."))


def shared_results(
    signature: Signature, types: Sequence[Type | None], attrs: dict[str, Any], results: Sequence[Type | None]
) -> tuple[int, list[int]]:
    """The position of the operand whose LoD a PIR op hands on, and those of the results that get it.

    Of a list, the first member counts.
    """
    sharing, position = measured_sharing(signature), 0
    if sharing is None:
        if signature.lod is None:
            return 0, []
        sharing, position = Sharing(), signature.lod
    if not isinstance(source := first_member(types[position]), TensorType):
        return 0, []
    operands = dict(zip((port.name for port in signature.operands), types, strict=True))

    def axes(name: str) -> Any:
        return getattr(operands[name], "known", None) if name in operands else attrs.get(name)

    return position, [
        number
        for number, (port, result) in enumerate(zip(signature.results, results, strict=False))
        if (port.name in sharing.targets if sharing.targets else number == 0)
        and sharing.holds(source, result, axes)
    ]


def first_member(operand: Any) -> Any:
    members = operand.members if isinstance(operand, VectorType) else operand
    return next(iter(members), None) if isinstance(members, list | tuple) else operand


def with_lod_levels(
    signature: Signature, types: Sequence[Type | None], attrs: dict[str, Any], results: list[Type | None]
) -> list[Type | None]:
    """A rule often returns its operand's type, which must not hand on a LoD that the op drops."""
    if not any(map(is_ragged, types)) or signature.state or reads_lod(signature.name):
        return results
    position, shared = shared_results(signature, types, attrs, results)
    level = first_member(types[position]).lod_level if shared else 0
    return [_at_level(result, level if number in shared else 0) for number, result in enumerate(results)]


def _at_level(type: Type | None, level: int) -> Type | None:
    if isinstance(type, VectorType):
        return VectorType(tuple(_at_level(member, 0) for member in type.members))
    return type.with_lod(level) if isinstance(type, TensorType) else type
