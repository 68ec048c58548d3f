"""Turns in-place ops into pure ones, so that a value means one thing for as long as it lives."""

from collections.abc import Sequence
from typing import Any

from pirtool.ops.core.types import TensorType, Type
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.terms import expand, pd
from pirtool.translator.ir.control_flow import as_value, settled_loop, unseen_starts
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.effects import overwritten_operands, overwritten_values
from pirtool.translator.ir.guards import barrier_ops, drop_keep_alive_result, keep_alive_loop
from pirtool.translator.ir.rewriter import Rewriter


def purify(program: PirProgram) -> PirProgram:
    """Updates of parameters and of tensor arrays stay in place: they are the program's state."""
    return _Purifier(program).run()


def with_updates_last(program: PirProgram) -> PirProgram:
    """The same, but a parameter keeps its contents until an `assign_out_` among the last ops."""
    if not program.has_bodies() and not overwritten_values(program):
        return program
    purifier = _Purifier(program, parameters_too=True)
    pure = purifier.run()
    first = pure.parameters()
    purifier.builder.origin = None
    with purifier.builder.at(pure.block):
        for name, parameter in program.parameters().items():
            if purifier.values[parameter] is not first[name]:
                pd.assign_out_(purifier.values[parameter], first[name])
    return pure


class _Purifier(Rewriter):
    """A cell is a value with the results of the in-place ops on it. All of them name its latest contents."""

    def __init__(self, program: PirProgram, parameters_too: bool = False) -> None:
        super().__init__(program)
        self._parameters_too = parameters_too
        # What only holds Paddle's executor back is made anew when it is needed.
        ifs = [op for op in program.walk() if op.name == "pd_op.if"]
        self._dropped = {part for op in ifs for part in [*barrier_ops(op), keep_alive_loop(op)]}
        self._cell: dict[Value, Value] = {}
        changes = [op for op in program.walk() if op.name.endswith("_")]
        for op in changes:
            for result, position in op_def(op.name).signature.in_place.items():
                if (operand := op.operands[position]) is not None:
                    self._cell[op.results[result]] = self._cell.get(operand, operand)
        self._in_place = {op for op in changes if not self._can_be_pure(op)}
        self._state = {self._cell.get(v, v) for op in self._in_place for v in overwritten_operands(op)}
        self._in_place.update(op for op in changes if not self._state.isdisjoint(self._cells_of(op)))
        self.overwritten = self._state

    def operands(self, op: Operation) -> list[Value | None]:
        return [value and self._latest(value) for value in op.operands]

    def replacement(self, op: Operation) -> Sequence[Any]:
        if op in self._dropped:
            return ()
        if op.regions and (cells := self._outer_cells_changed(op)):
            return self._threaded(op, cells)
        if keep_alive_loop(op):
            copy = self.copy(op)[-1].op
            assert copy is not None
            drop_keep_alive_result(copy)
            return copy.results
        definition = op_def(op.name)
        signature = definition.signature
        if not signature.in_place or signature.state or op in self._in_place:
            return self.copy(op)
        results: Sequence[Any]
        if signature.pure_name != op.name:
            results = self.builder.create(signature.pure_name, self.operands(op), op.attrs).results
        else:
            results = expand(definition, self.rule_operands(op), op.attrs)
        for position in signature.in_place:
            if op.results[position] in self._cell and results[position] and results[position].type:
                self.values[self._cell[op.results[position]]] = results[position]
        return results

    def _latest(self, value: Value) -> Value:
        cell = self._cell.get(value, value)
        return self.values[value if cell in self._state else cell]

    def _cells_of(self, op: Operation) -> list[Value]:
        return [self._cell.get(value, value) for value in overwritten_operands(op)]

    def _can_be_pure(self, op: Operation) -> bool:
        definition = op_def(op.name)
        has_pure_form = definition.signature.pure_name != op.name or definition.composite is not None
        return has_pure_form and all(
            isinstance(cell.type, TensorType)
            and (self._parameters_too or not cell.made_by("builtin.parameter"))
            for cell in self._cells_of(op)
        )

    def _outer_cells_changed(self, op: Operation) -> list[Value]:
        inner = [each for block in op.blocks for each in block.walk()]
        owners = {*inner, *op.blocks, *(block for each in inner for block in each.blocks)}
        cells = (cell for each in inner if each not in self._in_place for cell in self._cells_of(each))
        return [cell for cell in dict.fromkeys(cells) if cell.owner not in owners]

    def _threaded(self, op: Operation, cells: list[Value]) -> Sequence[Value]:
        """The `if` or `while`, with one more result for each outer cell that its bodies overwrite."""
        operands, before = self.operands(op), [self.values[cell] for cell in cells]

        def body(old: Block, types: Sequence[Type | None]) -> Block:
            new = Block(types)
            self.values.update(zip(cells, new.args[len(old.args) :] or before, strict=True))
            self.rewrite_into(old, new)
            end = new.ops.pop()
            with self.builder.at(new):
                self.builder.finish_block([*end.operands, *(self.values[cell] for cell in cells)])
            end.drop_uses()
            return new

        if op.name == "pd_op.while":
            initial = [*map(as_value, operands[1:]), *before]
            operands[1:], settled = settled_loop(
                initial, lambda types: body(op.blocks[0], types), unseen_starts(operands[0], op.results)
            )
            blocks = [settled]
        else:
            blocks = [body(block, []) for block in op.blocks]
        self.builder.origin = op.origin
        results = self.builder.create(op.name, operands, blocks=blocks).results
        self.values.update(zip(cells, results[len(op.results) :], strict=True))
        return results[: len(op.results)]
