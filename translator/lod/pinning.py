"""Makes each LoD plain dataflow, so that no later rewrite can lose it or mistake it for another.

In Paddle a LoD travels with its tensor, by rules that differ from op to op. In a pinned program it does not
have to: an op that reads one takes its operand straight from a `lod.attach`, and so does a ragged fetch.
`lod.offsets` is left only on inputs, and on the results of ops that make a LoD of their own.
"""

from collections.abc import Callable, Sequence
from typing import Any

from pirtool.ops.core.errors import Unsupported, located
from pirtool.ops.core.types import ArrayType, TensorType, Type
from pirtool.ops.definitions.lod_sharing import is_ragged, reads_lod, shared_results
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.lod.offsets import ATTACH, OFFSETS, lod_of, with_lod
from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.ir.control_flow import as_value, create_if, create_while, settled_loop, types_of
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.lod.usage import uses_lod
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.legalize import expand_composites

_ARRAY_READS = ("pd_op.array_read", "pd_op.slice_array_dense", "pd_op.slice_array", "pd_op.assign_array")


def pinned(program: PirProgram) -> PirProgram:
    return pinned_keeping(program, lambda op: True) if uses_lod(program) else program


def pinned_keeping(program: PirProgram, keeps: Callable[[Operation], bool]) -> PirProgram:
    """Pinned, with each sequence op that is not to be kept written in ordinary ops."""

    def is_expanded(op: Operation) -> bool:
        if op.name in (ATTACH, OFFSETS) or not reads_lod(op.name):
            return False
        takes_array = any(isinstance(type, ArrayType) for type in types_of(op.operands))
        return op.name == "pd_op.lod_reset" or takes_array or not keeps(op)

    # The sweep also infers the levels that a file does not declare.
    program = expand_composites(program, is_expanded)
    if any(map(is_expanded, program.walk())):
        rewrite(program, lambda rewriter, op: rewriter.expanded(op) if is_expanded(op) else None)  # says why
    pinning = _Pinning(program)
    result = remove_dead_code(pinning.run())
    for value, reader in pinning.lost.items():
        if value.uses:
            reason = "the LoD that it reads differs in its number of levels from one path to another"
            raise located(Unsupported(reason), f"{program.source}: {program.place(reader)}")
    return result


class _Pinning(Rewriter):
    def __init__(self, source: PirProgram) -> None:
        super().__init__(source)
        self._levels: dict[Value | None, list[Value]] = {}
        """For an old value, the new ones that hold its offsets. Those of an array are arrays."""
        self.lost: dict[Value, Operation] = {}
        """Stand-ins for offsets that are not to be had, which is no fault unless something needs them."""

    def replacement(self, op: Operation) -> Sequence[Any]:
        if op.name == OFFSETS:
            return [self._offsets(op)]
        if op.name == ATTACH:
            x, offsets = self.rule_operands(op)
            self._levels[op.results[0]] = [] if self.lost.keys() & set(offsets or ()) else offsets or []
            return [x]
        if op.name == "pd_op.if":
            return self._branch(op)
        if op.name == "pd_op.while":
            return self._loop(op)
        if op.name == "pd_op.fetch" and self._of(op.operands[0]):
            return self.builder.create(op.name, [self._attached(op.operands[0])], dict(op.attrs)).results
        if op.name == "pd_op.data" or reads_lod(op.name):
            return self._source(op)
        results = self.copy(op)
        if op_def(op.name).signature.state == "array":
            self._beside_array(op)
        elif any(map(is_ragged, types_of(op.results))):
            self._hand_on(op)
        return results

    def _of(self, old: Value | None) -> list[Value]:
        return self._levels.get(old, [])

    def _offsets(self, op: Operation) -> Value:
        level: int = op.attrs["level"]
        if -level <= len(levels := self._of(op.operands[0])):
            return levels[level]
        (stand_in,) = self.copy(op)
        self.lost[stand_in] = op
        return stand_in

    def _attached(self, old: Value | None) -> Value | None:
        if old is not None and (combine := old.made_by("builtin.combine")):
            return self.builder.combine(list(map(self._attached, combine.operands)))
        new = None if old is None else self.values[old]
        return as_value(with_lod(new, self._of(old))) if new and isinstance(new.type, TensorType) else new

    def _source(self, op: Operation) -> list[Value]:
        if op.operands:
            results = self.builder.create(
                op.name, list(map(self._attached, op.operands)), dict(op.attrs)
            ).results
        else:
            results = self.copy(op)
        for old, new in zip(op.results, results, strict=True):
            new.stop_gradient = old.stop_gradient
            if is_ragged(new.type):
                self._levels[old] = list(map(as_value, lod_of(new)))
        return results

    def _hand_on(self, op: Operation) -> None:
        if op.name == "builtin.combine":  # an op that takes a list hands on its first member's
            self._levels[op.results[0]] = self._of(op.operands[0])
        elif op.name.startswith("pd_op."):
            signature = op_def(op.name).signature
            source, shared = shared_results(signature, types_of(op.operands), op.attrs, types_of(op.results))
            self._levels.update((op.results[position], self._of(op.operands[source])) for position in shared)

    def _beside_array(self, op: Operation) -> None:
        """Whatever happens to an array of ragged elements happens to an array of each level's offsets."""
        if op.name == "pd_op.create_array":
            self._levels[op.results[0]] = _empty_arrays(getattr(op.results[0].type, "lod_level", 0))
            return
        arrays, others = self._of(op.operands[0]), self.operands(op)[1:]
        if op.name == "pd_op.array_write_":
            written = self._of(op.operands[1])
            if len(written) < len(arrays):
                arrays.clear()  # in place, for every other name of the array
            for array, offsets in zip(arrays, written, strict=False):
                pd.array_write_(array, offsets, as_value(others[1]))
            self._levels[op.results[0]] = arrays
        elif op.name in _ARRAY_READS:
            self._levels[op.results[0]] = [
                self.builder.create(op.name, [array, *others], dict(op.attrs)).results[0] for array in arrays
            ]

    def _branch(self, op: Operation) -> list[Value]:
        arms = [self._open_body(block, []) for block in op.blocks]
        yielded = [[self._of(value) for value in block.yielded] for block in op.blocks]
        counts = [len(a) if len(a) == len(b) else 0 for a, b in zip(*yielded, strict=True)]
        for arm, old in zip(arms, op.blocks, strict=True):
            self._finish(arm, old.yielded, counts)
        self.builder.origin = op.origin
        made = create_if(self.builder, as_value(self.operands(op)[0]), arms)
        return self._share_out(op.results, made.results, counts)

    def _loop(self, op: Operation) -> list[Value]:
        (body,), (condition, *first) = op.blocks, map(as_value, self.operands(op))
        counts = [
            len(self._of(start)) if len(self._of(start)) == getattr(last and last.type, "lod_level", 0) else 0
            for start, last in zip(op.operands[1:], body.yielded[1:], strict=True)
        ]

        def make(types: Sequence[Type | None]) -> Block:
            block = self._open_body(body, types, counts)
            self._finish(block, body.yielded, [0, *counts])
            return block

        first, block = settled_loop([*first, *self._extra(op.operands[1:], counts)], make)
        self.builder.origin = op.origin
        return self._share_out(
            op.results, create_while(self.builder, condition, first, block).results, counts
        )

    def _open_body(self, old: Block, types: Sequence[Type | None], counts: Sequence[int] = ()) -> Block:
        """The new body, short of its `cf.yield`."""
        new = Block(types)
        for old_arg, new_arg in zip(old.args, self._share_out(old.args, new.args, counts), strict=True):
            new_arg.name = old_arg.name
        self.rewrite_into(old, new)
        new.ops.pop().drop_uses()
        return new

    def _finish(self, block: Block, yielded: Sequence[Value | None], counts: Sequence[int]) -> None:
        values = [None if old is None else self.values[old] for old in yielded]
        with self.builder.at(block):
            self.builder.finish_block([*values, *self._extra(yielded, counts)])

    def _extra(self, values: Sequence[Value | None], counts: Sequence[int]) -> list[Value]:
        """The offsets that are passed along after these values."""
        if any(len(self._of(value)) < count for value, count in zip(values, counts, strict=True)):
            raise Unsupported("a variable loses its LoD in the loop")
        return [
            level for value, count in zip(values, counts, strict=True) for level in self._of(value)[:count]
        ]

    def _share_out(self, old: Sequence[Value], new: Sequence[Value], counts: Sequence[int]) -> list[Value]:
        extra = iter(new[len(old) :])
        for value, count in zip(old, counts, strict=True):
            self._levels[value] = [next(extra) for _ in range(count)]
        return list(new[: len(old)])


def _empty_arrays(count: int) -> list[Value]:
    arrays: list[Term] = [pd.create_array(dtype="int64") for _ in range(count)]
    for array in arrays:
        array.type = ArrayType("int64", (None,))  # type: ignore[misc]  # a loop may read before it writes
    return list(map(as_value, arrays))
