"""Tensor arrays."""

from pirtool.ops.autodiff.array_gradients import read_gradient, write_gradient
from pirtool.ops.autodiff.gradient_slots import GRAD
from pirtool.ops.core.eager import wrap
from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd


@legacy_kernel("write_to_array")
def write_to_array(op: Call) -> Term | None:
    arrays = [wrap(op.executor.read(name)) for name in op.outputs("Out")]
    if arrays and GRAD in op.outputs("Out")[0]:
        return write_gradient(arrays[0], op.input("I"), op.input("X"))
    return pd.array_write_(arrays[0], op.input("X"), op.input("I")) if arrays else None


@legacy_kernel("read_from_array")
def read_from_array(op: Call) -> Term:
    if written := op.optional("X_W"):  # then this is the gradient of a write
        return read_gradient(op.input("X"), op.input("I"), written)
    return pd.array_read(op.input("X"), op.input("I"))


@legacy_kernel("lod_array_length")
def lod_array_length(op: Call) -> Term:
    return pd.array_length(op.input("X"))


@legacy_kernel("tensor_array_to_tensor")
def tensor_array_to_tensor(op: Call) -> Outputs:
    out, sizes = emit("array_to_tensor", op.input("X"), axis=op.attr("axis"), use_stack=op.attr("use_stack"))
    return {"Out": out, "OutIndex": sizes}


def slice_array(op: Call) -> Term:
    """`slice` of an array. The kind of the output variable says whether it gives an array or an element."""
    array, starts = op.input("Input"), op.ints("StartsTensor", "StartsTensorList", "starts")
    declared = [op.executor.declaration(name) for name in op.outputs("Out")]
    if declared[0].kind != "array" if declared and declared[0] else op.attr("decrease_axis"):
        return pd.slice_array_dense(array, starts)
    return pd.slice_array(array, starts, op.ints("EndsTensor", "EndsTensorList", "ends"))
