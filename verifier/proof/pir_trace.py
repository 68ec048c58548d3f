"""Traces a PIR program."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pirtool.ops.core.types import ArrayType, VectorType
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.symbols.symbolic import Untraceable
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.verifier.proof.graph import Node, Unprovable
from pirtool.verifier.proof.scope import Scope


class PirTrace:
    """As in the executor, an in-place op's result shares its operand's variable."""

    def __init__(
        self,
        program: PirProgram,
        scope: Scope,
        given: Mapping[str, Node],
        note: Callable[[Any, list[tuple[str | None, Any]]], None],
    ) -> None:
        """`given` holds the inputs and parameters. `note` is told what each op gives, with the names."""
        self._program = program
        self._scope = scope
        self._given = given
        self._note = note
        self._shared: dict[Value, Any] = {}
        self._members: dict[Value, Any] = {}
        self._fetched: dict[str, Node] = {}
        for op in program.walk():
            if op.name == "builtin.parameter":
                self._shared[op.results[0]] = op.attrs["name"]
            for result, operand in op_def(op.name).signature.in_place.items():
                if (overwritten := op.operands[operand]) is not None:
                    self._shared[op.results[result]] = self._variable(overwritten)

    def run(self) -> dict[str, Node]:
        """The outputs. The scope is left with each parameter's last value, under its name."""
        for name in self._program.parameters():
            self._scope.write(name, self._given[name])
        self._trace(self._program.block.ops)
        return {name: self._fetched[name] for name in self._program.outputs()}

    def _variable(self, value: Value) -> Any:
        return self._shared.get(value, value)

    def _read(self, value: Value | None) -> Any:
        if value is None or value.type is None:
            return None
        if isinstance(value.type, VectorType):
            return self._members[value]
        node = self._scope.read(self._variable(value))
        return None if node is self._scope.unset else node

    def _write(self, value: Value, result: Any) -> None:
        if isinstance(value.type, VectorType):
            if isinstance(result, Node):  # a list whose members have no certain type
                add, count = self._scope.tracer.graph.one, len(value.type.members)
                result = [add("member", [result, position], {}, None) for position in range(count)]
            self._members[value] = result
        elif result is not None:
            self._scope.write(self._variable(value), result)
        elif value.uses and value.type is not None and value not in self._shared:
            raise Unprovable("a result that is in use has no formula")

    def _trace(self, ops: Sequence[Operation]) -> None:
        for op in ops:
            if op_def(op.name).signature.state == "stack":
                self._stack(op)
            elif op.regions:
                self._if(op) if op.name == "pd_op.if" else self._while(op)
            elif op.name != "pd_op.select_input" or not self._select(op):
                for value, result in zip(op.results, self._results(op), strict=False):
                    self._write(value, result)
            self._note(op, [(value.name, self._read(value)) for value in op.results if value.uses])

    def _stack(self, op: Operation) -> None:
        """Follow what the gradient of a branch keeps. A stack is the variable of the op that makes it."""
        if op.name == "cf.stack_create":
            return
        stack = op.operands[0] and op.operands[0].made_by("cf.stack_create")
        top = self._scope.read(stack)
        if stack and op.name == "cf.tuple_push" and not self._scope.tracer.loop_depth:
            pushed = [top, *map(self._read, op.operands[1:])]
            self._scope.write(stack, self._scope.tracer.graph.one("pushed", pushed, {}, None))
        elif op.name == "cf.tuple_pop" and top.op == "pushed" and not self._scope.tracer.loop_depth:
            rest, *members = top.formula.operands
            self._scope.write(stack, rest)
            for value, member in zip(op.results, members, strict=False):
                self._write(value, member)
        else:
            raise Unprovable("it keeps values on a stack, as the gradient of a loop does")

    def _results(self, op: Operation) -> list[Any]:
        operands = list(map(self._read, op.operands))
        match op.name:
            case "builtin.parameter":
                return []
            case "builtin.combine":
                return [operands]
            case "builtin.split":
                return list(operands[0])
            case "builtin.slice":
                return [operands[0][op.attrs["index"]]]
            case "pd_op.data":
                return [self._given[op.attrs["name"]]]
            case "pd_op.fetch":
                self._fetched[op.attrs["name"]] = operands[0] or self._scope.unset
                return operands
        definition = op_def(op.name)
        if not definition.signature.state and any(isinstance(r.type, ArrayType) for r in op.results):
            raise Unprovable(f"{op.name} may give a tensor array a second name")
        try:
            return self._scope.tracer.emit(definition, operands, op.attrs)
        except Untraceable:
            raise Unprovable(f"{op.name} cannot be traced") from None

    def _body(self, block: Block, targets: Sequence[Any]) -> None:
        own = [result for op in block.ops for result in op.results if result not in self._shared]
        if any(isinstance(value.type, VectorType) for value in block.yielded if value):
            raise Unprovable("a branch or a loop hands on a list")
        with self._scope.own(own):
            self._trace(block.ops[:-1])
            self._assign(targets, block.yielded)

    def _assign(self, targets: Sequence[Any], values: Sequence[Value | None]) -> None:
        for target, node in zip(targets, list(map(self._read, values)), strict=True):
            self._scope.write(target, node or self._scope.unset)

    def _if(self, op: Operation) -> None:
        then, otherwise = op.blocks
        self._scope.branch(
            self._scope.condition(self._read(op.operands[0])),
            lambda: self._body(then, op.results),
            lambda: self._body(otherwise, op.results),
        )

    def _select(self, op: Operation) -> bool:
        mask, *choices = op.operands
        return self._scope.select(self._read(mask), lambda at: self._assign(op.results, [choices[at]]))

    def _while(self, op: Operation) -> None:
        (body,) = op.blocks
        variables = [op, *body.args]  # the op stands for its condition
        with self._scope.own(variables):
            self._assign(variables, op.operands)
            self._scope.loop(op, lambda: self._body(body, variables))
            self._assign(op.results, body.args)
