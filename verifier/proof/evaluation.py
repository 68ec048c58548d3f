"""Computes the nodes of the prover's graph with NumPy, from the values of any nodes below them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pirtool.ops.core.errors import Invalid
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.terms import emitting
from pirtool.ops.running.eager import EAGER, TensorArray, one_number
from pirtool.ops.running.replay import Repeatable
from pirtool.ops.running.runtime import current_runtime
from pirtool.ops.symbols import symbolic
from pirtool.ops.symbols.symbolic import Atom, Sym
from pirtool.translator.weights import weight_array
from pirtool.verifier.executors.legacy import LegacyExecutor
from pirtool.verifier.proof.graph import ElementOf, Formula, Node, cone, nodes_in

Watcher = Callable[[Node, Any], Any]
"""Is shown each value that is computed, and returns the value to go on with."""


class Runners:
    """Evaluators that share these repeat the calls that an op made before, which is quicker."""

    def __init__(self) -> None:
        self.of_formulas: dict[Formula, Repeatable] = defaultdict(Repeatable)
        self.of_programs: dict[int, LegacyExecutor] = {}


class Evaluator:
    """It computes only what is asked for, so an arm that is not taken stays untouched."""

    def __init__(
        self,
        given: Mapping[Node, Any],
        sizes: Mapping[Atom, int] | None = None,
        watch: Watcher = lambda node, data: data,
        outer: "Evaluator | None" = None,
        runners: Runners | None = None,
        most_trips: float = math.inf,
    ) -> None:
        """`sizes` holds symbols whose nodes are not given. With `outer`, this is one iteration of a loop.

        A loop stops after `most_trips` as if its condition had failed.
        """
        self._values = dict(given)
        self._variables = frozenset(given if outer else ())
        self._atoms = dict(sizes or {})
        self._sizes = sizes
        self._watch = watch
        self._readers = Counter[Node]()
        self._outer = outer
        self._most_trips = most_trips
        self._runners: Runners = outer._runners if outer else runners or Runners()

    def sparing(self, roots: list[Node]) -> "Evaluator":
        """From here on, let go of each value that the roots no longer need."""
        formulas = {node.formula for node in cone(roots, self._values.__contains__)[0]}
        self._readers = Counter([*roots, *self._values, *(each for f in formulas for each in f.inputs)])
        return self

    def value(self, node: Node) -> Any:
        pending = [node]  # no recursion, since a chain of ops may be long
        while pending:
            last = pending[-1]
            if last in self._values:
                pending.pop()
            elif self._outer and self._variables.isdisjoint(last.formula.arguments):
                self._values[last] = self._outer.value(last)
            elif waiting := [each for each in self._needs(last.formula) if each not in self._values]:
                pending += reversed(waiting)
            else:
                self._keep(last.formula.results, self._compute(last.formula))
                self._release(last.formula)
        return self._values[node]

    def number(self, number: Any) -> int:
        return symbolic.value_of(number, self._symbol, self._atoms)

    def _release(self, formula: Formula) -> None:
        for each in formula.inputs if self._readers else ():
            self._readers[each] -= 1
            if not self._readers[each]:
                self._values.pop(each, None)

    def _symbol(self, symbol: Atom) -> int:
        label: Any = symbol.label
        data = self.value(label.node)
        return int(data.flat[label.position] if isinstance(label, ElementOf) else data.shape[label.axis])

    def _needs(self, formula: Formula) -> tuple[Node, ...]:
        if formula.op == "loop":
            return tuple(argument.formula.operands[0] for argument, _ in formula.operands[3])
        if formula.op != "select":
            return formula.inputs
        deciding = tuple(nodes_in(formula.operands[0]))
        return (self._chosen(formula),) if all(node in self._values for node in deciding) else deciding

    def _chosen(self, select: Formula) -> Node:
        arm: Node = select.operands[1 if self.number(select.operands[0]) else 2]
        return arm

    def _keep(self, nodes: Any, data: Any) -> None:
        if isinstance(nodes, list):
            for node, each in zip(nodes, [*(data or ()), *[None] * len(nodes)], strict=False):
                self._keep(node, each)
        elif nodes is not None and nodes not in self._values:
            self._values[nodes] = self._watch(nodes, data)

    def _operand(self, operand: Any) -> Any:
        if isinstance(operand, list | tuple):
            return list(map(self._operand, operand))
        if isinstance(operand, Node):
            data = self._values[operand]
            # A node keeps its value, where an op would change an array in place.
            return TensorArray(data.dtype, data.items) if isinstance(data, TensorArray) else data
        return self.number(operand) if isinstance(operand, Sym) else operand

    def _compute(self, formula: Formula) -> list[Any]:
        match formula.op:
            case "constant":
                return [formula.detail]
            case "parameter":
                return [weight_array(formula.detail)]
            case "unset" | "no draws":
                return [None]
            case "input" | "argument":
                raise Invalid("an input has no value")
            case "select":
                return [self._values[self._chosen(formula)]]
            case "loop":
                return [self._loop(*formula.operands)]
        return self._apply(formula, self._operand(formula.operands))

    def _apply(self, formula: Formula, operands: list[Any]) -> list[Any]:
        match formula.op:
            case "integers":
                return [np.array(operands, formula.attrs["dtype"]).reshape(formula.attrs["shape"])]
            case "member":
                return [operands[0][operands[1]]]
            case "view":
                return [operands[0].reshape(operands[1])]
            case "fill":
                current_runtime().reserve(math.prod(operands[1]) * operands[0].itemsize, "a constant")
                return [np.full(operands[1], operands[0])]
            case "legacy":
                return self._legacy(operands, *formula.detail)
        definition = op_def(formula.op)
        runner, given = self._runners.of_formulas[formula], operands[: len(definition.signature.operands)]
        with emitting(EAGER):
            return list(runner.repeated(given) or runner.evaluate(definition, given, formula.attrs))

    def _loop(self, first: Any, again: Node, result: Node, steps: list[list[Node]]) -> Any:
        state = {argument: self._values[argument.formula.operands[0]] for argument, _ in steps}
        holds, trips = self.number(first), 0
        while holds and trips < self._most_trips:
            trips += 1
            current_runtime().check_trips(trips)
            body = Evaluator(state, self._sizes, self._watch, self, most_trips=self._most_trips)
            holds = one_number(body.value(again), "the condition")
            state = {argument: body.value(following) for argument, following in steps}
        return {argument: self._watch(argument, data) for argument, data in state.items()}[result]

    def _legacy(
        self, operands: list[Any], program: Any, block: Any, op: Any, reads: list[str], writes: list[str]
    ) -> list[Any]:
        if id(program) not in self._runners.of_programs:
            self._runners.of_programs[id(program)] = LegacyExecutor(program, {})
        executor = self._runners.of_programs[id(program)]
        executor.scope = {name: data for name, data in zip(reads, operands, strict=False) if data is not None}
        with emitting(EAGER):
            executor.run_op(block, op)
        return list(map(executor.read, writes))
