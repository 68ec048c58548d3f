"""Rebuilds a program operation by operation, inferring types afresh. Every pass is written on this."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from pirtool.ops.core.errors import RULE_ERRORS, Invalid, Unsupported, located
from pirtool.ops.core.types import ArrayType, TensorType, Type, VectorType, without_values
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.terms import expand, rule_operands
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import (
    ELEMENT_READS,
    as_value,
    check_condition,
    in_an_arm,
    settled_loop,
    unseen_starts,
)
from pirtool.translator.ir.core import Block, Operation, PirProgram, Value
from pirtool.translator.ir.effects import overwritten_values

Pattern: TypeAlias = Callable[["Rewriter", Operation], Sequence[Any] | None]
"""Given an operation of the old program, emits its replacement and returns one entry for each
result. None declines."""

# Ops whose result types are facts that the program states, not ones that follow from operands.
STATED_TYPES = frozenset(
    {"builtin.parameter", "cf.tuple_pop", "cf.tuple_push", "cf.yield", "pd_op.create_array"}
)


class Rewriter:
    def __init__(
        self, source: PirProgram, patterns: Sequence[Pattern] = (), builder: type[Builder] = Builder
    ) -> None:
        self.source = source
        self.target = PirProgram(source.source)
        self.builder = builder(self.target.block)
        self.values: dict[Value, Value] = {}
        """The new value for each old one."""
        self.overwritten = overwritten_values(source)
        self._patterns = patterns
        self._open_arms = 0

    def run(self) -> PirProgram:
        self.rewrite_into(self.source.block, self.target.block)
        return self.target

    def rewrite_into(self, old: Block, new: Block) -> None:
        self.values.update(zip(old.args, new.args[: len(old.args)], strict=True))
        with self.builder.at(new):
            for op in old.ops:
                self.builder.origin = op.origin
                try:
                    self._bind(op, self.replacement(op))
                except RULE_ERRORS as error:
                    raise located(
                        self.fault(error), f"{self.source.source}: {self.source.place(op)}"
                    ) from None

    def fault(self, error: Invalid | Unsupported) -> Invalid | Unsupported:
        """Return what to report for an error of the op that is being rewritten."""
        return in_an_arm(error) if self._open_arms else error

    def replacement(self, op: Operation) -> Sequence[Any]:
        for pattern in self._patterns:
            if (results := pattern(self, op)) is not None:
                return results
        return self.copy(op)

    def operands(self, op: Operation) -> list[Value | None]:
        return [None if operand is None else self.values[operand] for operand in op.operands]

    def rule_operands(self, op: Operation) -> list[Any]:
        """The new operands as a composite takes them: lists for vectors, numbers for constants."""
        return rule_operands(op_def(op.name), list(map(self.builder.unpack, self.operands(op))))

    def expanded(self, op: Operation) -> list[Any]:
        """Emit an op's composite in its place, and return the results."""
        definition = op_def(op.name)
        results = expand(definition, self.rule_operands(op), op.attrs)
        for port, old, new in zip(definition.signature.results, op.results, results, strict=True):
            if old.uses and new is None:
                raise Unsupported(f"result '{port.name}' is Paddle's scratch space, which is not computed")
        return results

    def copy(self, op: Operation) -> list[Value]:
        operands = self.operands(op)
        if op.name == "pd_op.while":
            operands[1:], body = settled_loop(
                list(map(as_value, operands[1:])),
                partial(self._body, op.blocks[0]),
                unseen_starts(operands[0], op.results),
            )
            blocks = [body]
        else:
            blocks = self._arms(op, operands[0]) if op.regions else []
        if op.name in ELEMENT_READS:
            _assume_declared_elements(op, operands[0])
        self.builder.origin = op.origin
        # An array's type is inferred from its writes: files declare the shape of only one of them.
        is_stated = op.name in STATED_TYPES and op.name != "pd_op.create_array"
        stated = [without_values(result.type) for result in op.results] if is_stated else None
        copy = self.builder.create(op.name, operands, op.attrs, stated, blocks)
        for old, new in zip(op.results, copy.results, strict=False):
            new.stop_gradient = old.stop_gradient
            if old in self.overwritten:
                new.type = without_values(new.type)
            if op.name == "pd_op.data" and isinstance(old.type, TensorType):  # no attribute holds the LoD
                new.type = new.tensor_type.with_lod(old.type.lod_level)
        return copy.results

    def _arms(self, branch: Operation, condition: Value | None) -> list[Block]:
        check_condition(as_value(condition).type, any_size=self.builder.block is not self.target.block)
        self._open_arms += 1
        try:
            return [self._body(block, []) for block in branch.blocks]
        finally:
            self._open_arms -= 1

    def _body(self, old: Block, arg_types: Sequence[Type | None]) -> Block:
        new = Block(arg_types)
        for old_arg, new_arg in zip(old.args, new.args, strict=True):
            new_arg.name, new_arg.stop_gradient = old_arg.name, old_arg.stop_gradient
        self.rewrite_into(old, new)
        return new

    def _bind(self, op: Operation, results: Sequence[Any]) -> None:
        for position, old in enumerate(op.results):
            result = results[position] if position < len(results) else None
            if isinstance(result, list) and isinstance(old.type, VectorType):
                result = self.builder.combine(result)
            if result is None:
                result = Value(None, op)
            elif write := result.made_by("pd_op.array_write_"):
                # The array keeps its one name, and from here on its type covers what was written.
                result, type = write.operands[0], result.type
                result.type = type
            result.name = result.name or old.name
            self.values[old] = result


def _assume_declared_elements(read: Operation, array: Value | None) -> None:
    """A loop may read an array above its first write, and then only the declared type can tell."""
    if array is not None and isinstance(array.type, ArrayType) and array.type.shape is None:
        declared = read.operands[0] and read.operands[0].type
        if not isinstance(declared, ArrayType) or declared.shape is None:
            raise Unsupported("the array is read before anything gives the shape of its elements")
        array.type = ArrayType(array.type.dtype, declared.shape)


def rewrite(program: PirProgram, *patterns: Pattern) -> PirProgram:
    """A new program. With no patterns, a copy whose types are inferred instead of declared."""
    return Rewriter(program, patterns).run()
