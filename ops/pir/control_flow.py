"""Branches, loops, tensor arrays and stacks, as in `paddle.static.nn.control_flow`."""

from pirtool.ops.autodiff.array_gradients import start_position
from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, ArrayType, Dim, StackType, TensorType, Type
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel, no_gradient, op_def
from pirtool.ops.inference.joins import join_arrays
from pirtool.ops.notation.algebra import cast
from pirtool.ops.notation.terms import Ints, Term, pd
from pirtool.ops.running import loops
from pirtool.ops.running.eager import Stack, TensorArray, evaluate, one_number
from pirtool.ops.running.runtime import current_runtime
from pirtool.ops.symbols.shapes import axis_index, expect_integer

# The plain ops that go with branches and loops. `if` and `while` have bodies, so they have no rules.


@infer("increment")
def infer_increment(x: TensorType, **_: object) -> TensorType:
    require(x.size in (1, None), f"x must hold one number, found {x}")
    return x


@kernel("increment")
def increment(x: Array, *, value: float) -> Array:
    return np.asarray(x + np.asarray(value).astype(x.dtype))


@gradient("increment")
def increment_grad(g: Term, out: Term, x: Term, **_: object) -> Gradients:
    return (g,)


@composite("select_input")
def select_input(mask: Term, x0: Term, x1: Term) -> Term:
    require(mask.tensor_type.size in (1, None), f"the mask must hold one number, found {mask.type}")
    return loops.branch(cast(mask, "bool"), lambda: [x1], lambda: [x0])[0]


# Tensor arrays. Their gradients are arrays that change in place too: see translator/backward/arrays.py.
#
# At run time an array's type has no shape, so the kernels check the elements themselves.


_BYTES_PER_SLOT = 8


def _array(type: Type | None) -> ArrayType:
    if not isinstance(type, ArrayType):
        raise Invalid(f"expected a tensor array, found {type}")
    return type


def _element(type: Type) -> TensorType | None:
    array = _array(type)
    return None if array.shape is None else TensorType(array.dtype, array.shape, lod_level=array.lod_level)


def _check_index(i: Type) -> None:
    if not isinstance(i, TensorType) or i.size not in (1, None):
        raise Invalid(f"the index must be one number, found {i}")
    expect_integer(i, "the index")


def _item(array: TensorArray, position: int) -> Array:
    length = len(array.items)
    require(0 <= position < length, f"index {position} is out of range for an array of length {length}")
    if (item := array.items[position]) is None:
        raise Invalid(f"element {position} of the array was never written")
    return item


@infer("create_array")
def infer_create_array(*, dtype: str | None) -> ArrayType:
    return ArrayType(dtype or "float32", None)


@kernel("create_array")
def create_array(*, dtype: str | None) -> TensorArray:
    return TensorArray(dtype or "float32")


@infer("array_write_")
def infer_array_write(array: Type, x: Type, i: Type) -> ArrayType:
    _check_index(i)
    if not isinstance(x, TensorType):
        raise Invalid(f"an array holds tensors, found {x}")
    return join_arrays(_array(array), ArrayType(x.dtype, x.shape, x.lod_level))


@kernel("array_write_")
def array_write(array: TensorArray, x: Array, i: Array) -> TensorArray:
    position = one_number(i, "the index")
    require(position >= 0, f"the index must not be negative, found {position}")
    current_runtime().reserve(position * _BYTES_PER_SLOT, f"an array of length {position + 1}")
    array.items += [None] * (position + 1 - len(array.items))
    array.items[position], array.dtype = x, x.dtype.name
    return array


@infer("array_read")
def infer_array_read(array: Type, i: Type) -> TensorType | None:
    _check_index(i)
    return _element(array)


@kernel("array_read")
def array_read(array: TensorArray, i: Array) -> Array:
    return _item(array, one_number(i, "the index"))


@infer("array_length")
def infer_array_length(x: Type) -> TensorType:
    _array(x)
    return TensorType("int64", (1,))


@kernel("array_length")
def array_length(x: TensorArray) -> Array:
    return np.array([len(x.items)], np.int64)


@infer("array_to_tensor")
def infer_array_to_tensor(x: Type, *, axis: int, use_stack: bool) -> tuple[TensorType | None, TensorType]:
    sizes = TensorType("int32", (None,))
    if (element := _element(x)) is None:
        return None, sizes
    require(use_stack or element.rank, "0-D elements can be stacked but not concatenated")
    axis = axis_index(axis, element.rank + use_stack)
    return element.with_shape([*element.shape[:axis], None, *element.shape[axis + (not use_stack) :]]), sizes


@kernel("array_to_tensor")
def array_to_tensor(x: TensorArray, *, axis: int, use_stack: bool) -> tuple[Array, Array]:
    require(x.items, "the array is empty")
    items = [_item(x, position) for position in range(len(x.items))]
    if use_stack:
        (out,) = evaluate(op_def("pd_op.stack"), [items], {"axis": axis})
    else:
        (out,) = evaluate(op_def("pd_op.concat"), [items, axis], {})
    sizes = [item.shape[axis] if -item.ndim <= axis < item.ndim else 0 for item in items]
    return out, np.array(sizes, np.int32)


@infer("assign_array")
def infer_assign_array(x: Type) -> ArrayType:
    return _array(x)


@kernel("assign_array")
def assign_array(x: TensorArray) -> TensorArray:
    return TensorArray(x.dtype, x.items)


@infer("slice_array")
def infer_slice_array(input: Type, starts: list[Dim], ends: list[Dim]) -> ArrayType:
    require(starts and ends, "a slice of an array needs a start and an end")
    return _array(input)


@kernel("slice_array")
def slice_array(input: TensorArray, starts: list[int], ends: list[int]) -> TensorArray:
    # Paddle reads [-1:0] as the last element, since that is what indexing with -1 turns into.
    items = input.items[-1:] if (starts[0], ends[0]) == (-1, 0) else input.items[starts[0] : ends[0]]
    require(items, f"[{starts[0]}:{ends[0]}] selects nothing from an array of length {len(input.items)}")
    return TensorArray(input.dtype, items)


@composite("slice_array")
def slice_array_by_elements(input: Term, starts: Ints, ends: Ints) -> Term:
    first = start_position(input, starts)
    count = pd.array_length(pd.slice_array(input, starts, ends))
    out = pd.create_array(dtype=_array(input.type).dtype)
    loops.repeat(count, lambda i, _: loops.write(out, i, pd.array_read(input, first + i)))
    return out


@infer("slice_array_dense")
def infer_slice_array_dense(input: Type, starts: list[Dim]) -> TensorType | None:
    require(starts, "a slice of an array needs a start")
    return _element(input)


@kernel("slice_array_dense")
def slice_array_dense(input: TensorArray, starts: list[int]) -> Array:
    return _item(input, starts[0] if starts[0] >= 0 else max(starts[0] + len(input.items), 0))


@composite("slice_array_dense")
def slice_array_dense_by_reading(input: Term, starts: Ints) -> Term:
    return pd.array_read(input, start_position(input, starts))


@infer("array_pop")
def infer_array_pop(array: ArrayType, **_: object) -> tuple[ArrayType, TensorType | None]:
    return array, infer_array_read(array, TensorType("int64", ()))


@kernel("array_pop")
def array_pop(array: TensorArray, *, index: int) -> tuple[TensorArray, Array]:
    position = index + len(array.items) if -len(array.items) <= index < 0 else index
    item = array_read(array, np.array(position))
    del array.items[position]
    return array, item


no_gradient("create_array", "array_length")


# Stacks. Pushing and popping take any number of values, so the executor does those itself.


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


# Assertions and printing.


@infer("assert")
def infer_assert(cond: TensorType, data: list[TensorType] | None, **_: object) -> tuple[()]:
    require(cond.dtype == "bool" and cond.size in (1, None), f"the condition must be one bool, found {cond}")
    return ()


@kernel("assert")
def assert_(cond: Array, data: list[Array] | None, *, summarize: int) -> tuple[()]:
    if not cond.item():
        shown = [
            np.array2string(x.ravel()[: summarize if summarize >= 0 else None], threshold=20)
            for x in data or ()
        ]
        raise Invalid("; ".join(["the program's own assertion failed", *shown]))
    return ()


@composite("print")
def print_(x: Term, **_: object) -> Term:
    return pd.assign(x)


no_gradient("assert")
