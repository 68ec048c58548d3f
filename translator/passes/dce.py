"""Dead code elimination. It also drops unused results of `if` and `while`, stack slots, and arrays."""

from collections import defaultdict
from collections.abc import Iterator

from pirtool.ops.definitions.signatures import find_signature
from pirtool.translator.ir.core import Block, Operation, PirProgram
from pirtool.translator.ir.dataflow import PASSING, Node, passed_values, reachable, set_operands, stack_of

_STACK_USERS = ("cf.tuple_push", "cf.tuple_pop", "cf.has_elements")
_ALWAYS = "what the program is for"


def remove_dead_code(program: PirProgram) -> PirProgram:
    """Changes the program itself. Inputs and parameters stay, so that feeds and weights still fit."""
    if not program.has_bodies() and not program.ops_where(
        lambda name: getattr(find_signature(name), "state", 0)
    ):
        _prune(program.block, _live_in_straight_line(program.block))
        return program
    needs: dict[Node, list[Node]] = defaultdict(list)
    for node, needed in _needs(program.block, None):
        if needed is not None:
            needs[node].append(needed)
    _prune(program.block, reachable([_ALWAYS], needs))
    return program


def remove_unused(program: PirProgram, *names: str) -> None:
    """Remove the inputs or the parameters, by the names of their ops, that nothing reads."""
    for block in program.blocks():
        block.ops = [op for op in block.ops if op.name not in names or op.results[0].uses]


def _live_in_straight_line(block: Block) -> set[Node]:
    """Without bodies, arrays and stacks, one pass from the end finds all."""
    names = {op.name for op in block.ops}
    kept = {name for name in names if not (s := find_signature(name)) or s.traits.effect or s.in_place}
    live = set[Node]()
    for op in reversed(block.ops):
        if op in live or op.name in kept:
            live.add(op)
            live.update([operand.owner for operand in op.operands if operand is not None])
    return live


def _needs(block: Block, parent: Operation | None) -> Iterator[tuple[Node, Node]]:
    """Pairs of which the second must stay if the first does."""
    for op in block.ops:
        if parent is not None:
            yield op, parent
        yield from ((result, op) for result in op.results)
        if op.name == "cf.yield":
            yield parent, op
            if parent is not None and parent.name == "pd_op.while":
                yield op, op.operands[0]
        elif op.name in PASSING:
            yield op, op.operands[0]
            yield from ((target, source) for source, target in passed_values(op))
            for body in op.blocks:
                yield from ((arg, op) for arg in body.args)
                yield from _needs(body, op)
        else:
            yield from ((op, operand) for operand in op.operands)
        yield from _needs_for_state(op)


def _needs_for_state(op: Operation) -> Iterator[tuple[Node, Node]]:
    """An op that changes an array or a stack matters only if something reads that."""
    signature = find_signature(op.name)
    if signature is None:
        yield _ALWAYS, op
    elif signature.state == "array":
        for result, operand in signature.in_place.items():
            yield op.operands[operand], op.results[result]
    elif op.name in _STACK_USERS:
        stack = stack_of(op)
        if stack is None or any(
            user.name not in _STACK_USERS or at for r in stack.results for user, at in r.uses
        ):
            # The stack travels as a value, so there is no telling who reads it.
            yield from ((_ALWAYS, node) for node in [op, *op.operands, *op.results, *_slots(op)])
        elif op.name != "cf.has_elements":
            yield stack, op
    elif (signature.traits.effect or signature.in_place) and op.name not in ("cf.yield", "cf.stack_create"):
        yield _ALWAYS, op


def _slots(op: Operation) -> list[Node]:
    return [(stack_of(op), slot) for slot in range(max(len(op.operands) - 1, len(op.results)))]


def _prune(block: Block, live: set[Node]) -> None:
    for op in block.ops:
        if op not in live:
            op.drop_uses()
        elif op.name in PASSING:
            _narrow(op, live)
            for body in op.blocks:
                _prune(body, live)
    block.ops = [op for op in block.ops if op in live]


def _narrow(op: Operation, live: set[Node]) -> None:
    """Take out of an op the values that it passes on for nothing."""
    if op.name == "pd_op.while":
        deciding: list[Node] = list(op.blocks[0].args)
    else:
        deciding = list(op.results) if op.name == "pd_op.if" else _slots(op)
    kept = [position for position, node in enumerate(deciding) if node in live]
    senders = [op] if op.name in ("pd_op.while", "cf.tuple_push") else []
    for sender in [*senders, *(body.ops[-1] for body in op.blocks)]:
        first = len(sender.operands) - len(deciding)
        set_operands(sender, [*sender.operands[:first], *(sender.operands[first + at] for at in kept)])
    if op.name != "cf.tuple_push":
        op.results = [op.results[position] for position in kept]
    if op.name == "pd_op.while":
        op.blocks[0].args = [op.blocks[0].args[position] for position in kept]
