"""Loops and branches for composites and gradient rules.

    def step(state, items):
        h = pd.tanh(items[0] + pd.matmul(state[0], weight))
        return [h], [h]

    (last,), (history,) = scan(step, [first], [x])

On data these are Python's own loops and branches. In a program they become `pd_op.while` and
`pd_op.if`. A body may use any term from outside. It may be called more than once while its types
settle, so it must do nothing but emit ops.
"""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias, runtime_checkable

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import Type, without_values
from pirtool.ops.inference.infermeta import TYPES_ONLY, Typed
from pirtool.ops.inference.joins import join
from pirtool.ops.notation.algebra import constant, dim
from pirtool.ops.notation.terms import Size, Term, current_emitter, emitting, pd
from pirtool.ops.running.eager import Concrete, one_number, unwrap
from pirtool.ops.running.runtime import current_runtime

MAX_UNROLLED = 4

Arm: TypeAlias = Callable[[], Sequence[Term]]
Body: TypeAlias = Callable[[list[Term]], tuple[Term, Sequence[Term]]]
"""From the state, whether to go on and the next state."""
ScanBody: TypeAlias = Callable[[list[Term], list[Term]], tuple[Sequence[Term], Sequence[Term]]]
"""From the state and one item of each sequence, the next state and one item of each output."""


@runtime_checkable
class BlockEmitter(Protocol):
    """An emitter that builds programs, and so can give an op a body."""

    def loop(self, condition: Term, state: Sequence[Term], body: Body) -> list[Term]: ...

    def branch(self, condition: Term, then: Arm, otherwise: Arm) -> list[Term]: ...


@runtime_checkable
class ScanRecorder(Protocol):
    """An emitter that takes a scan as a whole, to differentiate it."""

    def scan(
        self, step: ScanBody, state: Sequence[Term], sequences: Sequence[Term]
    ) -> tuple[list[Term], list[Term]]: ...


def branch(condition: Term, then: Arm, otherwise: Arm) -> list[Term]:
    if (known := condition.tensor_type.known) and known[0] is not None:
        return list(then() if known[0] else otherwise())
    if current_emitter() is TYPES_ONLY:
        return [Typed(join(a.type, b.type)) for a, b in zip(then(), otherwise(), strict=True)]
    return _block_emitter().branch(condition, then, otherwise)


def while_loop(condition: Term, state: Sequence[Term], body: Body) -> list[Term]:
    if isinstance(condition, Concrete):
        return _run_loop(condition, state, body)
    if current_emitter() is TYPES_ONLY:
        return _loop_types(state, body)
    return _block_emitter().loop(condition, state, body)


def repeat(
    count: Size, body: Callable[[Term, list[Term]], Sequence[Term] | None], state: Sequence[Term] = ()
) -> list[Term]:
    """`state = body(index, state)`, `count` times. The index is an int64 of shape [1]."""
    limit = count if isinstance(count, Term) else index(count)

    def counted(carried: list[Term]) -> tuple[Term, list[Term]]:
        following = body(carried[0], carried[1:]) or ()
        done = pd.increment(carried[0])
        return pd.less_than(done, limit), [done, *following]

    start = index(0)
    return while_loop(pd.less_than(start, limit), [start, *state], counted)[1:]


def scan(
    step: ScanBody, state: Sequence[Term], sequences: Sequence[Term], reverse: bool = False
) -> tuple[list[Term], list[Term]]:
    """Run `step` along axis 0 of the sequences, which must not be empty.

    Returns the last state, and each output stacked along axis 0 in the order of the sequences.
    """
    if reverse:
        state, outputs = scan(step, state, [pd.flip(x, axis=[0]) for x in sequences])
        return state, [pd.flip(output, axis=[0]) for output in outputs]
    count = dim(sequences[0], 0)
    if isinstance(count, int) and (count <= MAX_UNROLLED or isinstance(sequences[0], Concrete)):
        rows = []
        for position in range(count):
            state, row = step(list(state), [item(x, position) for x in sequences])
            rows.append(row)
        return list(state), [pd.stack(list(column), axis=0) for column in zip(*rows, strict=True)]
    if isinstance(emitter := current_emitter(), ScanRecorder):
        return emitter.scan(step, state, sequences)
    return _scan_in_loop(step, state, sequences, count)


def index(number: int) -> Term:
    return constant(number, "int64", [1])


def item(x: Term, position: Size, axis: int = 0) -> Term:
    """`x[position]` along an axis, for a position that is not negative."""
    flag = -1 if isinstance(position, Term) else 1
    return pd.slice(x, [position], [position + 1], axes=[axis], infer_flags=[flag], decrease_axis=[axis])


def write(array: Term, position: Term, x: Term) -> None:
    """Write to a tensor array, whose type from here on covers `x` too."""
    retype(array, pd.array_write_(array, x, position).type)


def retype(array: Term, type: Type | None) -> None:
    """An array's type is learnt from its writes, which come after it is made."""
    array.type = type  # type: ignore[misc]  # every kind of term has the slot


def _scan_in_loop(
    step: ScanBody, state: Sequence[Term], sequences: Sequence[Term], count: Size
) -> tuple[list[Term], list[Term]]:
    arrays = [pd.create_array(dtype=dtype) for dtype in _output_dtypes(step, state, sequences)]

    def body(position: Term, carried: list[Term]) -> Sequence[Term]:
        following, row = step(carried, [item(x, position) for x in sequences])
        for array, output in zip(arrays, row, strict=True):
            write(array, position, output)
        return following

    last = repeat(count, body, state)
    return last, [pd.array_to_tensor(array, axis=0, use_stack=True) for array in arrays]


def _output_dtypes(step: ScanBody, state: Sequence[Term], sequences: Sequence[Term]) -> list[str]:
    with emitting(TYPES_ONLY):
        _, row = step(list(state), [item(x, 0) for x in sequences])
    return [output.dtype for output in row]


def _run_loop(condition: Term, state: Sequence[Term], body: Body) -> list[Term]:
    trips = 0
    while one_number(unwrap(condition), "the condition"):
        trips += 1
        current_runtime().check_trips(trips)
        condition, state = body(list(state))
    return list(state)


def _loop_types(state: Sequence[Term], body: Body) -> list[Term]:
    types = [without_values(term.type) for term in state]
    while True:
        _, following = body(list(map(Typed, types)))
        wider = [join(type, term.type) for type, term in zip(types, following, strict=True)]
        if wider == types:
            return list(map(Typed, types))
        types = wider


def _block_emitter() -> BlockEmitter:
    emitter = current_emitter()
    if not isinstance(emitter, BlockEmitter):
        raise Unsupported("a loop or a branch cannot be built inside this expression")
    return emitter
