"""The tensor arrays that hold gradients in a legacy backward program.

Paddle leaves an element unset where no gradient arrived, and no PIR op can test for that. Here such
an element is a zero of size 1 along every axis, which broadcasts to whatever it meets.
"""

from collections.abc import Callable, Sequence

from pirtool.ops.core.types import ArrayType
from pirtool.ops.notation.algebra import as_tensor, broadcast_like, cast, constant, dim, entries
from pirtool.ops.notation.terms import Ints, Term, pd
from pirtool.ops.running import loops


def element_sizes(array: Term, axis: int) -> Term:
    """Return the second result of `array_to_tensor`, gathered by a loop."""
    sizes = pd.create_array(dtype="int32")

    def note_size(position: Term, _: list[Term]) -> None:
        size = as_tensor(dim(pd.array_read(array, position), axis), "int32")
        loops.write(sizes, position, pd.reshape(size, [1]))

    loops.repeat(pd.array_length(array), note_size)
    return pd.array_to_tensor(sizes)


def start_position(array: Term, starts: Ints) -> Term:
    """Return where a slice begins. A negative start counts from the end."""
    start = entries(starts)[0]
    if not isinstance(start, Term):
        return loops.index(start) if start >= 0 else pd.maximum(pd.array_length(array) + start, 0)
    from_end = pd.cast(pd.less_than(start, 0), dtype="int64")
    return pd.maximum(pd.array_length(array) * from_end + start, 0)


def write_gradient(array: Term, position: Term, g: Term) -> Term:
    _extend(array, position, g)
    loops.write(array, position, g)
    return array


def read_gradient(array: Term, position: Term, like: Term) -> Term:
    _extend(array, position, like)
    return broadcast_like(pd.array_read(array, position), like)


def summed(parts: Sequence[Term]) -> Term:
    total = _new_array(parts[0])
    for part in parts:
        _add_from(total, loops.index(0), part)
    return total


def joined_gradient(array: Term, g: Term, axis: int, use_stack: bool) -> Term:
    """Return the gradient of `tensor_array_to_tensor`."""
    pieces = _new_array(g)
    sizes = None if use_stack else element_sizes(array, axis)
    for_each_piece(g, axis, sizes, lambda position, piece: loops.write(pieces, position, piece))
    return pieces


def sliced_gradient(array: Term, g: Term, starts: Ints) -> Term:
    """Return the gradient of a `slice` of an array, which gave an element or a shorter array."""
    total, first = _new_array(g), start_position(array, starts)
    if not isinstance(g.type, ArrayType):
        return write_gradient(total, first, g)
    _add_from(total, first, g)
    return total


def picked_gradient(g: Term, chosen: Term) -> Term:
    """Return the gradient of an array whose elements at these distinct positions were picked."""
    total = _new_array(g)

    def put_back(position: Term, _: list[Term]) -> None:
        write_gradient(total, pd.gather(chosen, position, 0), pd.array_read(g, position))

    loops.repeat(pd.array_length(g), put_back)
    return total


def for_each_piece(g: Term, axis: int, sizes: Term | None, visit: Callable[[Term, Term], None]) -> None:
    """Take apart what was concatenated from pieces of these sizes, or stacked if there are none."""
    axis %= g.rank
    if sizes is None:
        loops.repeat(dim(g, axis), lambda position, _: visit(position, loops.item(g, position, axis)))
        return
    lengths = cast(pd.reshape(sizes, [-1]), "int64")

    def step(position: Term, state: list[Term]) -> list[Term]:
        end = state[0] + loops.item(lengths, position)
        visit(position, pd.slice(g, state, [end], axes=[axis], infer_flags=[-1], decrease_axis=[]))
        return [end]

    loops.repeat(dim(lengths, 0), step, [loops.index(0)])


def _new_array(like: Term) -> Term:
    return pd.create_array(dtype=like.type.dtype if isinstance(like.type, ArrayType) else like.dtype)


def _extend(array: Term, position: Term, like: Term) -> None:
    """Fill up with zeros until there is an element at `position`."""
    length = pd.array_length(array)
    missing = pd.reshape(cast(position, "int64"), [1]) + 1 - length
    loops.repeat(
        missing, lambda i, _: loops.write(array, length + i, constant(0.0, like.dtype, [1] * like.rank))
    )


def _add_from(total: Term, first: Term, part: Term) -> None:
    def add(position: Term, _: list[Term]) -> None:
        g, place = pd.array_read(part, position), first + position
        _extend(total, place, g)
        loops.write(total, place, pd.array_read(total, place) + g)

    loops.repeat(pd.array_length(part), add)
