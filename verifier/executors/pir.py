"""Runs a PIR program with NumPy."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pirtool.ops.core.errors import RULE_ERRORS, Invalid, located
from pirtool.ops.core.types import Array
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.running.eager import Stack, TensorArray, one_number
from pirtool.ops.running.ragged import fed
from pirtool.ops.running.runtime import Runtime, running
from pirtool.translator.ir.core import Block, Operation, PirProgram
from pirtool.translator.weights import Weights, weight_array
from pirtool.verifier.executors.faults import KERNEL_FAULTS, as_rule_error
from pirtool.verifier.executors.observer import Observer
from pirtool.verifier.executors.plans import PirPlan, PirStep

_FAULTS = (*RULE_ERRORS, *KERNEL_FAULTS)


class PirExecutor:
    def __init__(
        self,
        program: PirProgram,
        weights: Weights,
        observer: Observer | None = None,
        plan: PirPlan | None = None,
    ) -> None:
        self.program = program
        self.weights = dict(weights)
        """The parameters. A run that updates one puts the new value here."""
        self.observer = observer
        self._plan = plan or PirPlan(program)
        self._data: list[Any] = []
        self._feeds: Mapping[str, Array] = {}
        self._fetched: dict[str, Any] = {}
        self._runtime = Runtime()

    def run(self, feeds: Mapping[str, Array], runtime: Runtime) -> dict[str, Any]:
        self._feeds, self._runtime, self._fetched = fed(feeds), runtime, {}
        self._data = [None] * self._plan.slot_count
        try:
            with running(runtime):
                self._run_block(self.program.block, [])
        finally:
            self._data = []
        return {name: self._fetched[name] for name in self._plan.outputs}

    def _run_block(self, block: Block, args: Sequence[Any]) -> Sequence[Any]:
        data, observer = self._data, self.observer
        first, steps = self._plan.blocks[block]
        data[first : first + len(args)] = args
        results: Sequence[Any] = ()
        for step in steps:
            operands = step.operands(data)
            if step.parameters:
                operands = self._with_parameters(step, operands)
            if observer:
                observer.before(step.op, dict(zip(step.op.operands, operands, strict=True)))
            try:
                results = step.repeated(operands) or self._compute(step, operands)
            except _FAULTS as error:
                place = f"{self.program.source}: {self.program.place(step.op)}"
                raise located(as_rule_error(error), place) from None
            if step.only_result and not observer:
                data[step.only_result] = results[0]
            else:
                self._write(step, results)
            for slot in step.frees:
                data[slot] = None
        return results

    def _with_parameters(self, step: PirStep, operands: Sequence[Any]) -> list[Any]:
        """Read at each use, so that a weight is in memory only while an op works on it."""
        filled = list(operands)
        for position, name in step.parameters:
            filled[position] = None if (weight := self.weights.get(name)) is None else weight_array(weight)
        return filled

    def _compute(self, step: PirStep, operands: Sequence[Any]) -> Sequence[Any]:
        op = step.op
        if structural := _STRUCTURAL.get(op.name):
            return structural(self, op, list(operands))
        return step.evaluate(op_def(op.name), operands, op.attrs)

    def _write(self, step: PirStep, results: Sequence[Any]) -> None:
        produced = dict(zip(step.op.results, results, strict=False))
        if self.observer:
            self.observer.after(step.op, produced)
        for value, data in produced.items():
            cell = self._plan.cell(value)
            if cell is not value and data is None:
                continue
            if parameter := cell.made_by("builtin.parameter"):
                self.weights[parameter.attrs["name"]] = data
            else:
                self._data[self._plan.slots[cell]] = data

    def _fetch(self, op: Operation, operands: list[Any]) -> list[Any]:
        self._fetched[op.attrs["name"]] = operands[0]
        return operands

    def _enter(self, op: Operation, body: int, args: list[Any]) -> list[Any]:
        if self.observer:
            self.observer.entered(op, body)
        return list(self._run_block(op.regions[body].blocks[0], args))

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
