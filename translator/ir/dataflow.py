"""How values pass through branches, loops and stacks, for analyses that must follow them there."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from pirtool.translator.ir.core import Operation, Value

Node: TypeAlias = Hashable
"""A value, an operation, or a slot: `(stack_create, position)` for one member of a stack's tuples."""

PASSING = frozenset({"pd_op.if", "pd_op.while", "cf.tuple_push", "cf.tuple_pop"})


def stack_of(op: Operation) -> Operation | None:
    """The `cf.stack_create` behind a push, a pop or `has_elements`, unless the stack came as a value."""
    handle = op.operands[0]
    return handle.made_by("cf.stack_create") if handle else None


def passed_values(op: Operation) -> Iterator[tuple[Node, Node]]:
    """For an op in `PASSING`, each pair of a source and where it goes unchanged."""
    if op.name == "pd_op.if":
        for arm in op.blocks:
            yield from zip(arm.yielded, op.results, strict=True)
    elif op.name == "pd_op.while":
        (body,) = op.blocks
        yield from zip(op.operands[1:], body.args, strict=True)
        yield from zip(body.yielded[1:], body.args, strict=True)
        yield from zip(body.args, op.results, strict=True)
    elif op.name == "cf.tuple_push":
        yield from ((value, (stack_of(op), slot)) for slot, value in enumerate(op.operands[1:]))
    else:
        yield from (((stack_of(op), slot), value) for slot, value in enumerate(op.results))


def reachable(starts: Iterable[Node], edges: Mapping[Node, Sequence[Node]]) -> set[Node]:
    found = set(starts)
    pending = list(found)
    while pending:
        for node in edges.get(pending.pop(), ()):
            if node not in found:
                found.add(node)
                pending.append(node)
    return found


def set_operands(op: Operation, values: Iterable[Value | None]) -> None:
    """Give a variadic op another list of operands."""
    values = list(values)
    for position in range(len(op.operands)):
        op.set_operand(position, None)
    op.operands = [None] * len(values)
    for position, value in enumerate(values):
        op.set_operand(position, value)
