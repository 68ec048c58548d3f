"""Tensor arrays. In PIR an array is one value that writes change in place, as its variable was."""

from typing import Any

from pirtool.ops.autodiff.array_gradients import read_gradient, write_gradient
from pirtool.ops.autodiff.gradient_slots import GRAD
from pirtool.ops.core import loops
from pirtool.ops.core.algebra import cast
from pirtool.ops.core.errors import Unsupported
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import ArrayType
from pirtool.ops.pir.arrays import element_sizes
from pirtool.translator.ir.control_flow import as_value
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

_INT32_MAX = 2**31 - 1


@forward("write_to_array")
def write_to_array(op: LegacyOp) -> None:
    x, position = as_value(op.input("X")), op.input("I")
    for name in op.outputs("Out"):
        array = op.translator.read(name)
        is_gradient = GRAD in name and op.translator.has_array_gradients
        (write_gradient if is_gradient else loops.write)(array, position, x)
        array.stop_gradient &= x.stop_gradient
        if creation := array.made_by("pd_op.create_array"):
            creation.set_attrs(dtype=x.dtype)  # an empty list is declared float32, whatever it gets
        op.bind("Out", array)


def _readable(op: LegacyOp, slot: str) -> Term:
    """The array in a slot. A loop may read it above its first write, and then the declaration must tell."""
    array = op.input(slot)
    if isinstance(array.type, ArrayType) and array.type.shape is None:
        declared = op.translator.legacy.find_var(op.block, op.desc.inputs[slot][0])
        if declared is None or declared.shape is None:
            raise Unsupported("the array is read before anything gives the shape of its elements")
        loops.retype(array, ArrayType(array.type.dtype, declared.shape))
    return array


@forward("read_from_array")
def read_from_array(op: LegacyOp) -> None:
    if written := op.optional("X_W"):  # then this is the gradient of a write
        op.bind("Out", read_gradient(op.input("X"), op.input("I"), written))
    else:
        op.bind("Out", pd.array_read(_readable(op, "X"), op.input("I")))


@forward("tensor_array_to_tensor")
def tensor_array_to_tensor(op: LegacyOp) -> None:
    op.by_table(x=_readable(op, "X"))


def slice_array(op: LegacyOp) -> None:
    """`slice` of an array. The kind of the output variable says whether it gives an array or an element."""
    starts = op.first_given("StartsTensor", "StartsTensorList", "starts")
    declared = [op.translator.legacy.find_var(op.block, name) for name in op.outputs("Out")]
    if declared[0].kind != "array" if declared and declared[0] else op.attr("decrease_axis"):
        op.bind("Out", pd.slice_array_dense(_readable(op, "Input"), starts))
    else:
        ends = op.first_given("EndsTensor", "EndsTensorList", "ends")
        op.bind("Out", pd.slice_array(op.input("Input"), starts, ends))


@reverse("create_array")
def create_array(op: PirOp) -> Any:
    return op.writer.new_term(op.result_type(), "array.tmp")


@reverse("array_write_")
def array_write(op: PirOp) -> Any:
    array, x, position = op.operand("array"), op.operand("x"), cast(op.operand("i"), "int64")
    name, variable = op.writer.name, op.writer.variables[array]
    op.writer.append("write_to_array", {"X": [name(x)], "I": [name(position)]}, {"Out": [name(array)]}, {})
    if variable.shape is None:
        variable.dtype, variable.shape = x.dtype, x.shape
    return array


@reverse("array_read")
def array_read(op: PirOp) -> Any:
    inputs = {"X": op.operand("array"), "I": cast(op.operand("i"), "int64")}
    return op.write("read_from_array", inputs, {"Out": op.result_type()})


@reverse("array_to_tensor")
def array_to_tensor(op: PirOp) -> tuple[Any, ...]:
    out, unset = op.by_table()
    # Paddle 2.6.2 leaves OutIndex empty.
    return out, element_sizes(op.operand("x"), op.attrs["axis"]) if op.op.results[1].uses else unset


@reverse("assign_array")
def assign_array(op: PirOp) -> Any:
    return op.write("assign", {"X": op.operand("x")}, {"Out": op.result_type()})


@reverse("slice_array")
def slice_array_back(op: PirOp) -> Any:
    bounds = _bound("starts", op.operand("starts")) | _bound("ends", op.operand("ends"))
    inputs = {slot: bounds.pop(slot) for slot in list(bounds) if slot.endswith("TensorList")}
    flag = -1 if inputs else 1
    inputs["Input"] = op.operand("input")
    return op.write("slice", inputs, {"Out": op.result_type()}, axes=[0], infer_flags=[flag], **bounds)


def _bound(attr: str, ints: Any) -> dict[str, Any]:
    first = ints if isinstance(ints, Term) else ints[0]
    if isinstance(first, Term):
        return {attr: [-1], f"{attr.capitalize()}TensorList": [cast(first, "int32")]}
    return {attr: [max(-_INT32_MAX, min(first, _INT32_MAX))]}
