"""Stacks. Pushing and popping take any number of values, so the executor does those itself."""

from pirtool.ops.core.eager import Stack
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import infer, kernel, no_gradient
from pirtool.ops.core.types import Array, StackType, TensorType, Type


@infer("cf.stack_create")
def infer_stack_create() -> tuple[StackType, ...]:
    return StackType("stack"), StackType("inlet"), StackType("outlet")


@kernel("cf.stack_create")
def stack_create() -> tuple[Stack, ...]:
    return (Stack(),) * 3


@infer("cf.has_elements")
def infer_has_elements(stack: Type) -> TensorType:
    require(isinstance(stack, StackType), f"expected a stack, found {stack}")
    return TensorType("bool", (1,))


@kernel("cf.has_elements")
def has_elements(stack: Stack) -> Array:
    return np.array([bool(stack.tuples)])


no_gradient("cf.stack_create", "cf.has_elements")
