"""Constants, copies, casts and shapes."""

from pirtool.ops.autodiff.gradient_slots import GRAD
from pirtool.ops.core.errors import Invalid
from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, pd
from pirtool.ops.core.types import ArrayType

_VALUE_LISTS = {
    "bool": "bool_values",
    "float32": "fp32_values",
    "float64": "fp64_values",
    "int32": "int32_values",
    "int64": "int64_values",
}


@legacy_kernel("fill_constant")
def fill_constant(op: Call) -> Term:
    shape, dtype = op.ints("ShapeTensor", "ShapeTensorList", "shape"), op.attr("dtype")
    if (value := op.optional("ValueTensor")) is not None:
        return pd.full_with_tensor(value, shape, dtype=dtype)
    text = op.attr("str_value")
    number = op.attr("value") if not text else int(text) if text.lstrip("+-").isdigit() else float(text)
    if op.inputs("ShapeTensor") or op.inputs("ShapeTensorList"):
        return pd.full_with_tensor(pd.full(shape=[], value=number, dtype=dtype), shape, dtype=dtype)
    return pd.full(shape=shape, value=number, dtype=dtype)


@legacy_kernel("fill_any_like")
def fill_any_like(op: Call) -> Term | None:
    if not op.values and any(GRAD in name for name in op.outputs("Out")):
        return None  # Paddle also makes a zero gradient for the result of a branch that did not run
    return pd.full_like(op.input("X"), op.attr("value"), dtype=op.attr("dtype"))


@legacy_kernel("assign_value")
def assign_value(op: Call) -> Term:
    dtype = op.attr("dtype")
    if dtype not in _VALUE_LISTS:
        raise Invalid(f"dtype must be one of {', '.join(_VALUE_LISTS)}, found {dtype}")
    return pd.assign_value(shape=op.attr("shape"), dtype=dtype, values=op.attr(_VALUE_LISTS[dtype]))


@legacy_kernel("assign")
def assign(op: Call) -> Term:
    x = op.input("X")
    return pd.assign_array(x) if isinstance(x.type, ArrayType) else pd.assign(x)


@legacy_kernel("cast")
def cast(op: Call) -> Term:
    return pd.cast(op.input("X"), dtype=op.attr("out_dtype"))


@legacy_kernel("scale")
def scale(op: Call) -> Term:
    factor = op.optional("ScaleTensor") or op.attr("scale")
    return pd.scale(op.input("X"), factor, bias=op.attr("bias"), bias_after_scale=op.attr("bias_after_scale"))


@legacy_kernel("shape")
def shape(op: Call) -> Term:
    return pd.shape(op.input("Input"))
