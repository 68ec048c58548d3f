"""Replaces tensor arrays with ordinary tensors, which loops and branches then hand on like any others."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import ArrayType
from pirtool.ops.notation.algebra import as_tensor, cast, constant, dim, dims, size_product
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.rewriter import Rewriter, rewrite
from pirtool.translator.passes.dce import remove_dead_code
from pirtool.translator.passes.manager import PURIFY, Pass
from pirtool.translator.targets.rewrites.movement import counting, flat, moved, part

_WIDTH = 10  # a count, and the sizes of a tensor of Paddle's highest rank
_END = 2**31 - 1


class _Dense(NamedTuple):
    """Each starts with a spare entry, since runtimes stumble on tensors with no elements."""

    numbers: Term
    """All the elements, flattened and in order."""
    shapes: Term
    """A row for each element: how many numbers it has, and then its shape."""

    def length(self) -> Size:
        return dim(self.shapes, 0) - 1

    def row(self, position: Size) -> Term:
        return flat(part(self.shapes, 0, position + 1, position + 2))

    def start(self, position: Size) -> Term:
        return pd.sum(flat(part(part(self.shapes, 1, 0, 1), 0, 0, position + 1)), [0])

    def appended(self, x: Term) -> "_Dense":
        sizes = [size_product(dims(x)), *dims(x)]
        row = pd.concat(
            [pd.reshape(as_tensor(size, "int64"), [1]) for size in sizes]
            + [constant(0, "int64", [_WIDTH - len(sizes)])],
            0,
        )
        numbers = pd.concat([cast(self.numbers, x.dtype), flat(x)], 0)
        return _Dense(numbers, pd.concat([self.shapes, pd.unsqueeze(row, [0])], 0))

    def written(self, position: Term, x: Term) -> "_Dense":
        """Append, and then gather all into place. A gap is filled with elements that have no numbers."""
        rows = dim(self.shapes, 0)
        longer = self.appended(x)
        table = pd.concat(
            [self.shapes, constant(0, "int64", [1, _WIDTH]), part(longer.shapes, 0, -1, _END)], 0
        )
        places = counting(pd.maximum(position + 2, rows))
        is_new = pd.equal(places, position + 1)
        shapes = pd.gather(table, pd.where(is_new, places * 0 + (rows + 1), pd.minimum(places, rows)), 0)
        start, count = self.start(position), size_product(dims(x))
        old_count = _entry(flat(pd.gather(table, pd.reshape(pd.minimum(position + 1, rows), [1]), 0)), 0)
        places = counting(dim(longer.numbers, 0) - old_count)
        later = pd.where(
            pd.less_than(places, start + count),
            places - start + dim(self.numbers, 0),
            places - count + old_count,
        )
        return _Dense(
            pd.gather(longer.numbers, pd.where(pd.less_than(places, start), places, later), 0), shapes
        )


def _entry(row: Term, position: int) -> Term:
    return as_tensor(part(row, 0, position, position + 1), "int64")


def _array_type(value: Value | None) -> ArrayType | None:
    return value.type if value is not None and isinstance(value.type, ArrayType) else None


def _kind(array: Value | None) -> tuple[str, int]:
    type = _array_type(array)
    assert type is not None
    return type.dtype, len(type.shape or ())


class _Densifier(Rewriter):
    def __init__(self, program: PirProgram) -> None:
        super().__init__(program)
        self._dense: dict[Value | None, _Dense] = {}
        self._measured: dict[Value | None, _Dense] = {}
        """For each result of `array_length`, the state that it is the length of."""
        # Elements are stored with this axis first, so that joining them along it is a reshape.
        joins = (
            op for op in program.walk() if op.name == "pd_op.array_to_tensor" and not op.attrs["use_stack"]
        )
        self._leading = {_kind(op.operands[0]): op.attrs["axis"] for op in joins}

    def replacement(self, op: Operation) -> Sequence[Any]:
        if not any(map(_array_type, [*op.reads(), *op.results])):
            return self.copy(op)
        rule = getattr(self, "_" + op.name.removeprefix("pd_op.").rstrip("_"), None)
        if rule is None:
            raise Unsupported("this use of a tensor array cannot be written with plain tensors")
        results: Sequence[Any] = rule(op, *op.operands)
        return results

    def _create_array(self, op: Operation) -> list[Any]:
        first_row = pd.assign_value(shape=[1, _WIDTH], dtype="int64", values=[1] + [0] * (_WIDTH - 1))
        self._dense[op.results[0]] = _Dense(constant(0, _kind(op.results[0])[0], [1]), first_row)
        return []

    def _assign_array(self, op: Operation, array: Value) -> list[Any]:
        self._dense[op.results[0]] = self._dense[array]
        return []

    def _array_length(self, op: Operation, array: Value) -> list[Term]:
        self._measured[op.results[0]] = dense = self._dense[array]
        return [pd.reshape(as_tensor(dense.length(), "int64"), list(op.results[0].sizes))]

    def _array_write(self, op: Operation, array: Value, element: Value, index: Value) -> list[Any]:
        dense, x = self._dense[array], self.values[element]
        stored = moved(x, self._leading.get((x.dtype, x.rank), 0), 0) if x.rank else x
        rows, known = dense.shapes.shape[0], self.values[index].tensor_type.known
        if self._measured.get(index) is dense or (rows and known == (rows - 1,)):
            self._dense[array] = dense.appended(stored)
        else:
            self._dense[array] = dense.written(as_tensor(self.values[index], "int64"), stored)
        self._dense[op.results[0]] = self._dense[array]
        return []

    def _array_read(self, op: Operation, array: Value, index: Value) -> list[Term]:
        dense, position = self._dense[array], as_tensor(self.values[index], "int64")
        row, start = dense.row(position), dense.start(position)
        sizes, axis = self._stored_sizes(op.results[0].shape, row, array)
        element = pd.reshape(part(dense.numbers, 0, start, start + _entry(row, 0)), sizes)
        return [moved(element, 0, axis) if sizes else element]

    def _array_to_tensor(self, op: Operation, array: Value) -> list[Term]:
        dense, axis = self._dense[array], op.attrs["axis"]
        shape = getattr(array.type, "shape", None) or ()
        sizes, leading = self._stored_sizes(shape, dense.row(0), array)
        numbers, rank = part(dense.numbers, 0, 1, _END), len(shape)
        rows = part(dense.shapes, 0, 1, _END)
        if not op.attrs["use_stack"] and rank and axis % rank == leading:
            return [
                moved(pd.reshape(numbers, [-1, *sizes[1:]]), 0, axis),
                cast(flat(part(rows, 1, 1, 2)), "int32"),
            ]
        if op.results[1].uses or not (op.attrs["use_stack"] or (rank and shape[axis] is not None)):
            raise Unsupported("this joining of a tensor array cannot be written with plain tensors")
        stacked = pd.reshape(numbers, [dense.length(), *sizes])
        stacked = moved(stacked, 1, leading + 1) if rank else stacked
        if op.attrs["use_stack"]:
            return [moved(stacked, 0, axis)]
        return [pd.flatten(moved(stacked, 0, axis % rank), start_axis=axis % rank, stop_axis=axis % rank + 1)]

    def _stored_sizes(self, shape: Sequence[int | None], row: Term, array: Value) -> tuple[list[Size], int]:
        """An element's sizes as it is stored, and the axis that was moved to the front."""
        axis = self._leading.get(_kind(array), 0) % max(len(shape), 1)
        stored = [*shape[axis : axis + 1], *shape[:axis], *shape[axis + 1 :]]
        return [_entry(row, at) if size is None else size for at, size in enumerate(stored, 1)], axis

    def _while(self, op: Operation, condition: Value, *first: Value) -> list[Any]:
        (body,), outer = op.blocks, _written_inside(op)

        def step(state: list[Term]) -> tuple[Term, list[Term]]:
            self._take([*body.args, *outer], state)
            again, *following = self._run(body, outer)
            return again, following

        last = self.builder.loop(self.values[condition], list(self._terms([*first, *outer])), step)
        return self._results(op, outer, last)

    def _if(self, op: Operation, condition: Value) -> list[Any]:
        outer = _written_inside(op)
        before: dict[Value | None, _Dense] = {array: self._dense[array] for array in outer}

        def arm(block: Block) -> Callable[[], list[Term]]:
            return lambda: self._dense.update(before) or self._run(block, outer)

        return self._results(op, outer, self.builder.branch(self.values[condition], *map(arm, op.blocks)))

    def _run(self, block: Block, outer: list[Value]) -> list[Term]:
        for op in block.ops[:-1]:
            self.builder.origin = op.origin
            self._bind(op, self.replacement(op))
        return list(self._terms([*block.yielded, *outer]))

    def _terms(self, values: Sequence[Value | None]) -> Iterator[Term]:
        for value in values:
            if value is None or value.type is None:
                raise Unsupported("a value that is set on only one path cannot travel beside an array")
            yield from self._dense[value] if _array_type(value) else [self.values[value]]

    def _take(self, values: Sequence[Value], terms: Sequence[Term]) -> None:
        given = iter(terms)
        for value in values:
            if _array_type(value):
                self._dense[value] = _Dense(next(given), next(given))
            else:
                self.values[value] = as_value(next(given))

    def _results(self, op: Operation, outer: list[Value], terms: Sequence[Term]) -> list[Any]:
        self._take([*op.results, *outer], terms)
        return [None if _array_type(result) else self.values[result] for result in op.results]


def _written_inside(op: Operation) -> list[Value]:
    written = {
        inner.operands[0]
        for block in op.blocks
        for inner in block.walk()
        if inner.name == "pd_op.array_write_"
    }
    return list(dict.fromkeys(value for block in op.blocks for value in block.captures() if value in written))


def _by_single_elements(rewriter: Rewriter, op: Operation) -> Sequence[Any] | None:
    return rewriter.expanded(op) if op.name.startswith("pd_op.slice_array") else None


def _densified(program: PirProgram) -> PirProgram:
    program = remove_dead_code(rewrite(program, _by_single_elements))
    return remove_dead_code(_Densifier(program).run())


DENSE_ARRAYS = Pass(
    "replace tensor arrays",
    _densified,
    needs=(PURIFY,),
    applies=lambda program: any(op.name == "pd_op.create_array" for op in program.walk()),
)
