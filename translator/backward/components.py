"""Repeats the part of a program that reads its seeds, once for each choice of unit vectors for them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pirtool.ops.core.types import ArrayType, TensorType
from pirtool.ops.definitions.signatures import find_signature
from pirtool.ops.notation.algebra import broadcast_like, cast, dims, size_product, zeros_like
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.ops.running import loops
from pirtool.translator.backward.draws import Draws, is_random
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter
from pirtool.translator.passes.purify import with_updates_last

MOST_UNROLLED = 16
"""Above this many repeats, or where their number is not known, they are a loop."""


class Repeater:
    """Builds a program in which the output `piece` is computed for many seeds, which are no longer inputs."""

    def __init__(self, program: PirProgram, seeds: Sequence[str], piece: str) -> None:
        program = with_updates_last(program)
        inputs = program.inputs()
        self._seeds = {name: inputs[name] for name in seeds}
        self._piece = program.outputs()[piece]
        repeated = _repeated(program, set(self._seeds.values()))
        self._stacks = _block_of([op for op in repeated if op.name == "cf.stack_create"])
        self._rest = _block_of([op for op in repeated if op.name != "cf.stack_create"])
        self._draws = Draws(filter(is_random, self._rest.walk()))
        self._rewriter = Rewriter(program, [self._left_open, self._draws])
        self._draws.record(self._rewriter)
        self.program = self._rewriter.run()

    def _left_open(self, rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
        """In the first copy a seed is a value that nothing defines. All that reads it there is dead."""
        if op.name == "pd_op.data" and op.attrs["name"] in self._seeds:
            return [Value(op.results[0].type, Block())]
        return None

    @contextmanager
    def emitting(self) -> Iterator[None]:
        with self._rewriter.builder.at(self.program.block):
            self._rewriter.builder.origin = None
            yield

    def fetch(self, term: Term, name: str) -> None:
        self._rewriter.builder.fetch(as_value(term), name, len(self.program.outputs()))

    def once(self, seeds: Mapping[str, Term]) -> Term:
        self._copy(self._stacks)
        return self._with(seeds)

    def stacked(self, count: Size, seeds: Callable[[Size], Mapping[str, Term]]) -> Term:
        """The piece for each position below `count`, along a new first axis."""
        if isinstance(count, int) and count <= MOST_UNROLLED:
            return pd.stack([self.once(seeds(position)) for position in range(count)], axis=0)
        self._copy(self._stacks)  # Paddle wants them in the top block
        pieces = pd.create_array(dtype=self._piece.dtype)
        loops.repeat(count, lambda position, _: loops.write(pieces, position, self._with(seeds(position))))
        return pd.array_to_tensor(pieces, axis=0, use_stack=True)

    def summed(self, count: Size, seeds: Callable[[Size], Mapping[str, Term]], like: Term) -> Term:
        if isinstance(count, int) and count <= MOST_UNROLLED:
            first, *others = (self.once(seeds(position)) for position in range(count))
            return sum(others, first)
        self._copy(self._stacks)
        return loops.repeat(count, lambda at, sums: [sums[0] + self._with(seeds(at))], [zeros_like(like)])[0]

    def _with(self, seeds: Mapping[str, Term]) -> Term:
        self._rewriter.values.update((self._seeds[name], as_value(seed)) for name, seed in seeds.items())
        self._draws.rewind()
        self._copy(self._rest)
        return self._rewriter.values[self._piece]

    def _copy(self, block: Block) -> None:
        self._rewriter.rewrite_into(block, self._rewriter.builder.block)
        self._rewriter.builder.origin = None


def _block_of(ops: list[Operation]) -> Block:
    block = Block()
    block.ops = ops
    return block


def _repeated(program: PirProgram, seeds: set[Value]) -> list[Operation]:
    """What reads a seed. A stack or an array that it touches is used up, so must be filled again as well."""
    ops = [op for op in program.block.ops if op.name not in ("pd_op.fetch", "pd_op.assign_out_")]
    ops = [op for op in ops if not is_random(op)]  # no seed reaches one, so its first draw serves
    reads = {op: op.reads() for op in ops}
    makers = {op for op in ops if (found := find_signature(op.name)) and found.state}
    chosen: set[Operation] = set()
    changing, count = set(seeds), -1
    while count != len(chosen):
        count = len(chosen)
        for op in ops:
            if op in chosen or not changing.isdisjoint(reads[op]):
                state = {value.op for value in reads[op] if value.op and _is_state(value, makers)}
                chosen |= {op, *state}
                changing.update(result for each in (op, *state) for result in each.results)
    return [op for op in ops if op in chosen]


def _is_state(value: Value, makers: set[Operation]) -> bool:
    return not isinstance(value.type, TensorType) and (
        value.op in makers or isinstance(value.type, ArrayType)
    )


def unit(like: Term, position: Size, batch_axes: int) -> Term:
    """Shaped like `like`: 1 at a row-major position among the axes after the batch, and 0 elsewhere."""
    shape = dims(like)[batch_axes:]
    positions = pd.arange(0, size_product(shape), 1, dtype="int64")
    return broadcast_like(pd.reshape(cast(pd.equal(positions, position), like.dtype), shape), like)
