"""Runs a PIR program with NumPy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pirtool.ops.core.eager import Stack, TensorArray, evaluate, one_number
from pirtool.ops.core.errors import RULE_ERRORS, Invalid, located
from pirtool.ops.core.ragged import fed
from pirtool.ops.core.registry import op_def
from pirtool.ops.core.runtime import Runtime, running
from pirtool.ops.core.types import Array
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.weights import Weights, weight_array
from pirtool.verifier.executors.faults import KERNEL_FAULTS, as_rule_error
from pirtool.verifier.executors.observer import Observer


@dataclass
class _Step:
    op: Operation
    run: Callable[["PirExecutor", Operation, list[Any]], list[Any]]
    frees: list[Value]


class PirExecutor:
    """An in-place op's result shares its operand's cell, so later readers of either see the new data."""

    def __init__(self, program: PirProgram, weights: Weights, observer: Observer | None = None) -> None:
        self.program = program
        self.weights = dict(weights)
        """The parameters. A run that updates one puts the new value here."""
        self.observer = observer
        self._cell: dict[Value, Value] = {}
        for op in program.walk():
            for result, operand in op_def(op.name).signature.in_place.items():
                if (overwritten := op.operands[operand]) is not None:
                    self._cell[op.results[result]] = self._cell.get(overwritten, overwritten)
        self._plans: dict[Block, list[_Step]] = {}
        self._data: dict[Value, Any] = {}
        self._feeds: Mapping[str, Array] = {}
        self._fetched: dict[str, Any] = {}
        self._runtime = Runtime()

    def run(self, feeds: Mapping[str, Array], runtime: Runtime) -> dict[str, Any]:
        self._feeds, self._runtime, self._fetched = fed(feeds), runtime, {}
        try:
            with running(runtime):
                self._run_block(self.program.block, [])
        finally:
            self._data.clear()
        return {name: self._fetched[name] for name in self.program.outputs()}

    def _run_block(self, block: Block, args: list[Any]) -> list[Any]:
        self._data.update(zip(block.args, args, strict=True))
        results: list[Any] = []
        for step in self._plan(block):
            results = self._run_step(step)
            for value in step.frees:
                self._data.pop(value, None)
        return results

    def _run_step(self, step: _Step) -> list[Any]:
        op = step.op
        operands = list(map(self._read, op.operands))
        if self.observer:
            self.observer.before(op, dict(zip(op.operands, operands, strict=True)))
        try:
            results = step.run(self, op, operands)
        except (*RULE_ERRORS, *KERNEL_FAULTS) as error:
            raise located(as_rule_error(error), f"{self.program.source}: {self.program.place(op)}") from None
        produced = dict(zip(op.results, results, strict=False))
        if self.observer:
            self.observer.after(op, produced)
        for value, data in produced.items():
            self._write(value, data)
        return results

    def _read(self, value: Value | None) -> Any:
        if value is None or value.type is None:
            return None
        cell = self._cell.get(value, value)
        if parameter := cell.made_by("builtin.parameter"):
            return self._parameter(parameter)
        return self._data.get(cell)

    def _parameter(self, op: Operation) -> Array | None:
        """Read at each use, so that a weight is in memory only while an op works on it."""
        weight = self.weights.get(op.attrs["name"])
        return None if weight is None else weight_array(weight)

    def _write(self, value: Value, data: Any) -> None:
        cell = self._cell.get(value, value)
        if cell is not value and data is None:
            return
        if parameter := cell.made_by("builtin.parameter"):
            self.weights[parameter.attrs["name"]] = data
        else:
            self._data[cell] = data

    def _plan(self, block: Block) -> list[_Step]:
        """The block's ops, each with the block's own values that nothing needs after it."""
        if block not in self._plans:
            own = {*block.args, *(result for op in block.ops for result in op.results)}
            steps = []
            for op in reversed(block.ops):
                touched = {self._cell.get(value, value) for value in [*op.reads(), *op.results]} & own
                own -= touched
                steps.append(_Step(op, _STRUCTURAL.get(op.name, PirExecutor._kernel), list(touched)))
            self._plans[block] = steps[::-1]
        return self._plans[block]

    def _kernel(self, op: Operation, operands: list[Any]) -> list[Any]:
        return evaluate(op_def(op.name), operands, op.attrs)

    def _fetch(self, op: Operation, operands: list[Any]) -> list[Any]:
        self._fetched[op.attrs["name"]] = operands[0]
        return operands

    def _enter(self, op: Operation, body: int, args: list[Any]) -> list[Any]:
        if self.observer:
            self.observer.entered(op, body)
        return self._run_block(op.blocks[body], args)

    def _if(self, op: Operation, operands: list[Any]) -> list[Any]:
        return self._enter(op, 0 if one_number(operands[0], "the condition") else 1, [])

    def _while(self, op: Operation, operands: list[Any]) -> list[Any]:
        condition, *carried = _passed_on(operands)
        trips = 0
        while one_number(condition, "the condition"):
            trips += 1
            self._runtime.check_trips(trips)
            condition, *carried = self._enter(op, 0, carried)
        return carried

    def _push(self, op: Operation, operands: list[Any]) -> list[Any]:
        operands[0].tuples.append(_passed_on(operands[1:]))
        return []

    def _pop(self, op: Operation, operands: list[Any]) -> list[Any]:
        stack: Stack = operands[0]
        if not stack.tuples:
            raise Invalid("the stack is empty")
        if len(stack.tuples[-1]) != len(op.results):
            raise Invalid(f"pops {len(op.results)} values, but {len(stack.tuples[-1])} were pushed")
        return stack.tuples.pop()


def _passed_on(values: list[Any]) -> list[Any]:
    """As in Paddle, an array that enters or leaves a body is a copy."""
    return [TensorArray(v.dtype, v.items) if isinstance(v, TensorArray) else v for v in values]


_STRUCTURAL: dict[str, Callable[[PirExecutor, Operation, list[Any]], list[Any]]] = {
    "builtin.combine": lambda self, op, operands: [operands],
    "builtin.parameter": lambda self, op, operands: [],
    "builtin.slice": lambda self, op, operands: [operands[0][op.attrs["index"]]],
    "builtin.split": lambda self, op, operands: list(operands[0]),
    "cf.tuple_pop": PirExecutor._pop,
    "cf.tuple_push": PirExecutor._push,
    "cf.yield": lambda self, op, operands: _passed_on(operands),
    "pd_op.data": lambda self, op, operands: [self._feeds[op.attrs["name"]]],
    "pd_op.fetch": PirExecutor._fetch,
    "pd_op.if": PirExecutor._if,
    "pd_op.while": PirExecutor._while,
}
