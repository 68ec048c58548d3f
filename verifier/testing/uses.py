"""What the ops that use an integer input accept of it, by the domains that they declare."""

from collections.abc import Iterator

from pirtool.ops.core.types import Dim, TensorType
from pirtool.ops.definitions.domains import Domain
from pirtool.ops.definitions.registry import op_def
from pirtool.translator.ir.core import Operation, Value

_SIGNED = (-9, 9)
_RANGES = {"positive": (1, 4), "row_counts": (1, 4), "step": (-2, 3), "axis": (0, 1)}
_SMALLEST_UNKNOWN = 2


def integer_range(value: Value) -> tuple[int, int]:
    """The range, ends included, that every use of an integer input accepts."""
    ranges = [found for user, domain in final_uses(value) if (found := _accepted(user, domain))]
    if not ranges:
        return (0, 255) if value.dtype == "uint8" else _SIGNED
    low, high = max(low for low, _ in ranges), min(high for _, high in ranges)
    return min(low, high), high


def ignored_index(value: Value) -> int | None:
    """The label or id that a user of an integer input passes over, which is often outside the valid range."""
    for user, domain in final_uses(value):
        # A `padding_idx` of -1 says that there is none.
        if domain.ignored and (domain.ignored, user.attrs[domain.ignored]) != ("padding_idx", -1):
            return int(user.attrs[domain.ignored])
    return None


def counted_rows(value: Value) -> Value | None:
    """For an input that says how many boxes each image has, the boxes: it must add up to their number."""
    for user, domain in final_uses(value):
        rows = _named(user, domain.into) if domain.kind == "row_counts" else None
        if rows is not None and (members := rows.made_by("builtin.combine")):
            # In a list of counts, each is for the member at its own position.
            places = (at for each, at in value.uses if each.name == "builtin.combine")
            rows = next((members.operands[at] for at in places if at < len(members.operands)), None)
        if rows is not None and isinstance(rows.type, TensorType):
            return rows
    return None


def is_unrestricted(value: Value) -> bool:
    return not any(_accepted(user, domain) for user, domain in final_uses(value))


def indexed_parameters(value: Value) -> Iterator[tuple[str, int]]:
    """Each parameter that an integer input picks from, with the axis that it picks along."""
    for user, domain in final_uses(value):
        indexed = _named(user, domain.into) if domain.kind == "index" else None
        if indexed is not None and (name := parameter_behind(indexed)):
            yield name, _indexed_axis(user, domain) or 0


def parameter_behind(value: Value) -> str | None:
    """The parameter whose elements a value holds, though it may have been reshaped or cast."""
    while (
        (op := value.op)
        and op_def(op.name).signature.traits.moves_elements
        and op.operands
        and op.operands[0]
    ):
        value = op.operands[0]
    return str(op.attrs["name"]) if op and op.name == "builtin.parameter" else None


def final_uses(value: Value) -> Iterator[tuple[Operation, Domain]]:
    """The ops that do more with a value's elements than move them."""
    pending, seen = [value], {value}
    while pending:
        for user, position in pending.pop().uses:
            signature = op_def(user.name).signature
            if user.name == "pd_op.while" and position:
                onward = [user.blocks[0].args[position - 1]]
            elif signature.traits.moves_elements and (position == 0 or user.name == "builtin.combine"):
                onward = user.results
            else:
                yield user, signature.domain(position)
                continue
            pending += [result for result in onward if result not in seen]
            seen.update(onward)


def _accepted(user: Operation, domain: Domain) -> tuple[int, int] | None:
    if domain.kind != "index":
        return _RANGES.get(domain.kind)
    smallest = min((size or _SMALLEST_UNKNOWN for size in _indexed_sizes(user, domain)), default=1)
    return 0, smallest - 1


def _indexed_sizes(user: Operation, domain: Domain) -> list[Dim]:
    indexed = _named(user, domain.into)
    if indexed is None or not isinstance(indexed.type, TensorType) or not indexed.rank:
        return []
    axis = _indexed_axis(user, domain)
    return list(indexed.shape) if axis is None else [indexed.shape[axis]]


def _indexed_axis(user: Operation, domain: Domain) -> int | None:
    axis = user.attrs.get(domain.axis) if isinstance(domain.axis, str) else domain.axis
    if isinstance(domain.axis, str) and (holder := _named(user, domain.axis)):
        axis = (holder.tensor_type.known or (None,))[0]
    return None if axis is None else int(axis)


def _named(op: Operation, name: str | None) -> Value | None:
    """An operand or a result."""
    signature = op_def(op.name).signature
    ports, values = [*signature.operands, *signature.results], [*op.operands, *op.results]
    return next((value for port, value in zip(ports, values, strict=False) if port.name == name), None)
