"""Builds and types `pd_op.if` and `pd_op.while`, whose values may change shape from path to path."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, TypeAlias

from pirtool.ops.core.errors import Invalid, Unsupported
from pirtool.ops.core.types import ArrayType, TensorType, Type, without_values
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.inference.infermeta import infer_results
from pirtool.ops.inference.joins import join
from pirtool.ops.notation.terms import Term, pd
from pirtool.ops.running.loops import Arm, Body
from pirtool.translator.ir.core import Block, Operation, Value
from pirtool.translator.ir.stand_ins import can_stand_in, cast_stand_in

BodyMaker: TypeAlias = Callable[[list[Type | None]], Block]

ELEMENT_READS = frozenset({"pd_op.array_read", "pd_op.array_to_tensor", "pd_op.slice_array_dense"})
"""Ops that give a tensor whose type is known only from what was written to their first operand."""


class BlockBuilder(Protocol):
    """What building a branch or a loop needs of a `Builder`."""

    block: Block

    def at(self, block: Block) -> AbstractContextManager[None]: ...

    def create(
        self, name: str, operands: Sequence[Value | None], *, blocks: Sequence[Block]
    ) -> Operation: ...

    def finish_block(self, values: Sequence[Value | None]) -> None: ...


def yielded_types(block: Block) -> list[Type | None]:
    return types_of(block.yielded)


def types_of(values: Sequence[Value | None]) -> list[Type | None]:
    return [None if value is None else value.type for value in values]


def control_flow_result_types(
    name: str, operands: Sequence[Type | None], blocks: Sequence[Block]
) -> list[Type | None]:
    check_condition(operands[0], any_size=name == "pd_op.if")
    if name == "pd_op.if":
        return list(map(join, *map(yielded_types, blocks)))
    condition, *carried = yielded_types(blocks[0])
    check_condition(condition)
    return list(map(join, operands[1:], carried))


def check_condition(type: Type | None, any_size: bool = False) -> None:
    """Paddle looks at the size of a branch's condition only if a run gets there, so a body may have any."""
    if not isinstance(type, TensorType) or type.dtype != "bool" or not (any_size or type.size in (1, None)):
        raise Invalid(f"the condition must be one bool, found {type}")


def in_an_arm(error: Invalid | Unsupported) -> Unsupported:
    """Return the error for an op in a branch. Paddle runs the program as long as that is not taken."""
    if isinstance(error, Unsupported):
        return error
    return Unsupported(f"{error}; the program fails if it takes this branch, which cannot be translated")


def as_value(term: Term | None) -> Value:
    """A term that a builder made, as the value that it is."""
    assert isinstance(term, Value)
    return term


def build_branch(builder: BlockBuilder, condition: Term, then: Arm, otherwise: Arm) -> list[Term]:
    arms = [Block(), Block()]
    for block, arm in zip(arms, (then, otherwise), strict=True):
        with builder.at(block):
            builder.finish_block(list(map(as_value, arm())))
    return list(create_if(builder, condition, arms).results)


def build_loop(builder: BlockBuilder, condition: Term, state: Sequence[Term], body: Body) -> list[Term]:
    def make(types: list[Type | None]) -> Block:
        block = Block(types)
        with builder.at(block):
            again, following = body(list(block.args))
            builder.finish_block(list(map(as_value, [again, *following])))
        return block

    with builder.at(builder.block):
        initial, settled = settled_loop(list(map(as_value, state)), make)
    return list(create_while(builder, condition, initial, settled).results)


def create_if(builder: BlockBuilder, condition: Term, arms: Sequence[Block]) -> Operation:
    op = builder.create("pd_op.if", [as_value(condition)], blocks=arms)
    for result, *yielded in zip(op.results, *(arm.yielded for arm in arms), strict=True):
        result.stop_gradient = all(value is None or value.stop_gradient for value in yielded)
    return op


def create_while(builder: BlockBuilder, condition: Term, initial: Sequence[Term], body: Block) -> Operation:
    op = builder.create("pd_op.while", list(map(as_value, [condition, *initial])), blocks=[body])
    flowing = _reached_by_gradients(op)
    for value in [*body.args, *(result for inner in body.ops for result in inner.results)]:
        value.stop_gradient = value not in flowing
    for result, arg in zip(op.results, body.args, strict=True):
        result.stop_gradient = arg.stop_gradient
    return op


def _reached_by_gradients(loop: Operation) -> set[Value]:
    """The values of a body that depend, in some iteration, on one whose gradient is not stopped."""
    (body,) = loop.blocks
    flowing = {value for value in loop.reads() if not value.stop_gradient}
    incoming = loop.operands[1:]
    count = -1
    while count != len(flowing):
        count = len(flowing)
        for arg, first, later in zip(body.args, incoming, body.yielded[1:], strict=True):
            if first in flowing or later in flowing:
                flowing.add(arg)
        for op in body.ops:
            is_array = op.name == "pd_op.create_array"
            if is_array or not flowing.isdisjoint(op.reads()):
                flowing.update(result for result in op.results if not result.stop_gradient)
    return flowing


def settled_loop(
    initial: Sequence[Value], make: BodyMaker, unseen: Container[int] = ()
) -> tuple[list[Value], Block]:
    """Build a loop's body, again with wider argument types until they cover what the body yields.

    Also returns the first values, of which some may have been cast by the current emitter.
    `unseen` has the positions of those that cannot come out of the loop as they went in.
    """
    initial = list(initial)
    types = [without_values(value.type) for value in initial]
    while True:
        body = make(types)
        wider: list[Type | None] = []
        for position, (arg, last) in enumerate(zip(body.args, yielded_types(body)[1:], strict=True)):
            if isinstance(last, TensorType) and _is_only_cast(arg, last.dtype):
                initial[position] = _restarted(initial[position], last.dtype, position in unseen)
                wider.append(arg.tensor_type.with_dtype(last.dtype))
            else:
                wider.append(join(types[position], last))
        if wider == types and not any(_outdated_reads(body)):
            for arg, dtype in body.presumed:
                raise Unsupported(f"one path gives {arg.type} and the other {dtype}; their dtypes must agree")
            for first, type in zip(initial, types, strict=True):
                if isinstance(type, ArrayType):
                    first.type = type  # Paddle's predictor wants them equal, even for an empty array
            return initial, body
        discard(body)
        types = wider


def unseen_starts(condition: Term | None, results: Sequence[Value]) -> set[int]:
    """The positions at which a loop surely makes a trip, or nothing reads what it gives."""
    return {at for at, result in enumerate(results) if makes_a_trip(condition) or not result.uses}


def makes_a_trip(condition: Term | None) -> bool:
    return bool(condition is not None and (known := condition.tensor_type.known) and known[0])


def _restarted(first: Value, dtype: str, is_unseen: bool) -> Value:
    if is_unseen:
        return as_value(pd.cast(first, dtype=dtype))
    if not can_stand_in(first, dtype):
        raise Unsupported(
            f"a loop variable starts as {first.type} and the body makes it {dtype}, so its dtype depends on "
            "whether the loop makes a trip; give both one dtype, and export the model again"
        )
    return as_value(cast_stand_in(first, dtype))


def _is_only_cast(arg: Value, dtype: str) -> bool:
    """Whether the body would see no change if this one number had the dtype from the start."""
    if not isinstance(arg.type, TensorType) or arg.dtype == dtype or arg.type.size != 1:
        return False
    return all(user.name == "pd_op.cast" and user.attrs["dtype"] == dtype for user in _readers(arg))


def _readers(value: Value) -> Iterator[Operation]:
    """Yield the ops that read a value or a copy of it."""
    for user, _ in value.uses:
        yield from _readers(user.results[0]) if user.name == "pd_op.assign" else [user]


def discard(block: Block) -> None:
    for op in block.ops:
        op.drop_uses()


def _outdated_reads(body: Block) -> Iterator[Operation]:
    """Reads of an outer array that were typed before a write further down the body widened it."""
    reads = [op for op in body.walk() if op.name in ELEMENT_READS]
    outer = set(body.captures()) if reads else set()
    for op in reads:
        if op.operands[0] in outer:
            types = infer_results(op_def(op.name), types_of(op.operands), op.attrs)
            pairs = zip(types, op.results, strict=True)
            if any(isinstance(type, TensorType) and type != result.type for type, result in pairs):
                yield op
