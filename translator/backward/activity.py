"""Finds what a sweep must differentiate: all that both varies with a source and affects a target."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pirtool.ops.core.types import DTYPES, ArrayType, TensorType
from pirtool.ops.definitions.registry import op_def, stop
from pirtool.translator.ir.core import Operation, Value
from pirtool.translator.ir.dataflow import PASSING, Node, passed_values, reachable


def active_nodes(ops: Sequence[Operation], sources: Iterable[Node], targets: Iterable[Node]) -> set[Node]:
    """The active values and stack slots, and the ops that a sweep must visit for their sake."""
    if not any(op.regions or op_def(op.name).signature.state or op.name in PASSING for op in ops):
        return _active_in_straight_line(ops, sources, targets)
    forward: dict[Node, list[Node]] = defaultdict(list)
    backward: dict[Node, list[Node]] = defaultdict(list)
    for op in walk(ops):
        for source, target in gradient_flows(op):
            forward[source].append(target)
            backward[target].append(source)
    active = reachable(sources, forward) & reachable(targets, backward)
    _add_ops(ops, active)
    return active


def _active_in_straight_line(
    ops: Sequence[Operation], sources: Iterable[Node], targets: Iterable[Node]
) -> set[Node]:
    """Without bodies, arrays and stacks, one pass in each direction finds all."""
    varying, reached = set(sources), []
    for op in ops:
        if flowing := [x for x in _flowing_operands(op) if x in varying and _can_vary(x)]:
            varying.update(filter(_can_vary, op.results))
            reached.append((op, flowing))
    active = varying.intersection(targets)
    for op, flowing in reversed(reached):
        if any(result in active and _can_vary(result) for result in op.results):
            active.update([op, *flowing])
    return active


def _flowing_operands(op: Operation) -> Sequence[Value | None]:
    """Those that a gradient can reach through the op."""
    if (definition := op_def(op.name)).gradient is stop:
        return ()
    skipped = definition.signature.read_for_shape
    return [x for at, x in enumerate(op.operands) if at not in skipped] if skipped else op.operands


def walk(ops: Sequence[Operation]) -> Iterator[Operation]:
    for op in ops:
        yield op
        for block in op.blocks:
            yield from block.walk()


def gradient_flows(op: Operation) -> Iterator[tuple[Node, Node]]:
    """Each pair of nodes of which the op makes the second vary with the first."""
    return ((source, target) for source, target in _flows(op) if _can_vary(source) and _can_vary(target))


def _flows(op: Operation) -> Iterator[tuple[Node, Node]]:
    if op.name in PASSING:
        yield from passed_values(op)
    elif op.name == "pd_op.array_write_":
        yield op.operands[1], op.operands[0]
    elif op_def(op.name).gradient is not stop:
        yield from ((x, op) for x in _flowing_operands(op))
        yield from ((op, result) for result in op.results)


def _can_vary(node: Node) -> bool:
    if not isinstance(node, Value):
        return node is not None
    return (
        DTYPES[node.type.dtype].is_differentiable
        if isinstance(node.type, TensorType | ArrayType)
        else node.type is not None
    )


def _add_ops(ops: Sequence[Operation], active: set[Node]) -> bool:
    """Add the ops that are no node of the flow graph. Says whether any of `ops` is active."""
    for op in ops:
        inside = [_add_ops(block.ops, active) for block in op.blocks]
        if op.name == "cf.tuple_pop":
            ends: list[Node] = [slot for slot, _ in passed_values(op)]
        elif op.name in PASSING:
            ends = [target for _, target in passed_values(op)]
        else:
            ends = list(op.operands[:1]) if op.name == "pd_op.array_write_" else []
        if op.name == "pd_op.while":  # the backward loop starts from these, even where nothing uses them
            active.update(
                result for arg, result in zip(op.blocks[0].args, op.results, strict=True) if arg in active
            )
        if any(inside) or not active.isdisjoint(ends):
            active.add(op)
    return not active.isdisjoint(ops)
