"""Stacks: how forward values reach a backward body, and how gradients return along the same way.

Each stack has one push and one pop, as Paddle's executor wants, and is made once at the top of the
program. That holds for nested bodies too, since the backward pass visits them in reverse order.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from pirtool.ops.autodiff.gradients import Cotangents
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.types import TensorType, without_values
from pirtool.ops.definitions.registry import op_def
from pirtool.ops.notation.algebra import constant, is_static, zeros_like
from pirtool.ops.notation.terms import Term, pd
from pirtool.translator.ir.builder import Builder
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.ir.core import Block, Operation, Value
from pirtool.translator.ir.dataflow import Node, stack_of


@contextmanager
def inserting(builder: Builder, block: Block, position: int) -> Iterator[None]:
    """Send new ops to a place inside a block."""
    made = Block()
    with builder.at(made):
        yield
    block.ops[position:position] = made.ops


def zeros_for(value: Term) -> Term:
    """Without the value itself where its shape is known, so that it need not be kept."""
    return constant(0.0, value.dtype, value.sizes) if is_static(value) else zeros_like(value)


class Stacks:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._top = builder.block
        self._adjoints: dict[Operation, Operation] = {}

    def hand_over(self, forward: Block, backward: Block) -> None:
        """Make the backward body get the forward body's values that it uses from a stack."""
        own = {*forward.args, *(result for op in forward.ops for result in op.results)}
        used = [value for value in backward.captures() if value in own]
        with inserting(self._builder, backward, 0):
            copies = {value: copy for value in used if (copy := self._made_again(value))}
            if pushed := [value for value in used if value not in copies]:
                _, inlet, outlet = self._create().results
                copies.update(zip(pushed, self._pop(outlet, pushed), strict=True))
                with inserting(self._builder, forward, -1):
                    self._builder.create("cf.tuple_push", [inlet, *pushed], types=[])
        for op in backward.walk():
            for position, operand in enumerate(op.operands):
                if operand in copies:
                    op.set_operand(position, copies[operand])

    def pull_back(self, op: Operation, cotangents: Cotangents, active: set[Node]) -> None:
        """The gradient of a pop is a push onto a second stack, and that of a push is a pop from it."""
        is_pop = op.name == "cf.tuple_pop"
        if (stack := stack_of(op)) is None:
            raise Unsupported("there is no gradient through a stack that is passed around as a value")
        elements = op.results if is_pop else list(map(as_value, op.operands[1:]))
        values = [value for slot, value in enumerate(elements) if (stack, slot) in active]
        if not all(isinstance(value.type, TensorType) for value in values):
            raise Unsupported("there is no gradient through a stack that holds arrays or vectors")
        if stack not in self._adjoints:
            self._adjoints[stack] = self._create()
        _, inlet, outlet = self._adjoints[stack].results
        if is_pop:
            gradients = [as_value(cotangents.get(value) or zeros_for(value)) for value in values]
            self._builder.create("cf.tuple_push", [inlet, *gradients], types=[])
            return
        for value, gradient in zip(values, self._pop(outlet, values), strict=True):
            if value in active:
                cotangents.add(value, gradient)

    def _create(self) -> Operation:
        with inserting(self._builder, self._top, 0):
            return self._builder.create("cf.stack_create", [])

    def _pop(self, outlet: Value, like: list[Value]) -> list[Value]:
        types = [without_values(value.type) for value in like]
        return self._builder.create("cf.tuple_pop", [outlet], types=types).results

    def _made_again(self, value: Value) -> Value | None:
        """A constant is cheaper to make than to keep, and its elements stay known."""
        if (op := value.op) is not None and not op.operands:
            signature = op_def(op.name).signature
            if not signature.traits.random and not signature.traits.effect:
                return self._builder.create(op.name, [], dict(op.attrs)).results[op.results.index(value)]
        if isinstance(value.type, TensorType) and value.type.is_constant:
            numbers = [number for number in value.type.known or () if number is not None]
            return as_value(pd.assign_value(shape=value.sizes, dtype=value.dtype, values=numbers))
        return None
