"""Refuses a gradient through a `pylayer`, whose own backward function is not in the program."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from pirtool.ops.core.errors import Unsupported, located
from pirtool.translator.backward.activity import gradient_flows
from pirtool.translator.ir.core import Operation, PirProgram, Value
from pirtool.translator.ir.dataflow import Node, reachable

_REASON = (
    "the gradient passes through a pylayer, whose own backward function pirtool does not have; "
    "--pylayer-forward differentiates its forward ops instead"
)


def refuse_pylayers(
    program: PirProgram, sources: Collection[Value], targets: Collection[Value], stops: Collection[Value]
) -> None:
    """Raise if some path from a source to a target, with no stop on it, leads through a pylayer."""
    if not (inside := [op for op in program.walk() if op.is_in_pylayer]):
        return
    forward: dict[Node, list[Node]] = defaultdict(list)
    backward: dict[Node, list[Node]] = defaultdict(list)
    for op in program.walk():
        for source, target in _any_flows(op) if op.is_in_pylayer else gradient_flows(op):
            if target not in stops:
                forward[source].append(target)
                backward[target].append(source)
    active = reachable(sources, forward) & reachable(targets, backward)
    for op in inside:
        if op in active:
            raise located(Unsupported(_REASON), f"{program.source}: {program.place(op)}")


def _any_flows(op: Operation) -> Iterator[tuple[Node, Node]]:
    """A backward function often gives a gradient where the forward ops have none, as for a step."""
    yield from ((x, op) for x in op.reads())
    yield from ((op, result) for result in op.results)
