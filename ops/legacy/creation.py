"""Constants, ranges, copies and casts, as in `paddle.tensor.creation`."""

from pirtool.ops.autodiff.gradient_slots import GRAD
from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.types import ArrayType
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import attrs_of, settings
from pirtool.ops.running.legacy_call import Call, legacy_kernel

_VALUE_LISTS = {
    "bool": "bool_values",
    "float32": "fp32_values",
    "float64": "fp64_values",
    "int32": "int32_values",
    "int64": "int64_values",
}


def _fill_value(op: Call) -> float:
    """Return the number in `str_value`, or else `value`."""
    if text := op.attr("str_value"):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    value: float = op.attr("value")
    return value


@legacy_kernel("fill_constant")
def fill_constant(op: Call) -> Term:
    shape, dtype = op.ints("ShapeTensor", "ShapeTensorList", "shape"), op.attr("dtype")
    if (value := op.optional("ValueTensor")) is not None:
        return pd.full_with_tensor(value, shape, dtype=dtype)
    number = _fill_value(op)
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


@legacy_kernel("cast", "transfer_dtype")
def cast(op: Call) -> Term:
    return pd.cast(op.input("X"), dtype=op.attr("out_dtype"))


@legacy_kernel("scale")
def scale(op: Call) -> Term:
    factor = op.optional("ScaleTensor") or op.attr("scale")
    return pd.scale(op.input("X"), factor, bias=op.attr("bias"), bias_after_scale=op.attr("bias_after_scale"))


@legacy_kernel("range")
def range_op(op: Call) -> Term:
    start = op.input("Start")
    return pd.arange(start, op.input("End"), op.input("Step"), dtype=start.dtype)


@legacy_kernel("linspace")
def linspace(op: Call) -> Term:
    return pd.linspace(op.input("Start"), op.input("Stop"), op.input("Num"), dtype=op.attr("dtype"))


@legacy_kernel("eye")
def eye(op: Call) -> Term:
    return pd.eye(op.attr("num_rows"), op.attr("num_columns"), dtype=op.attr("dtype"))


@legacy_kernel("fill_constant_batch_size_like")
def fill_constant_batch_size_like(op: Call) -> Term:
    attrs = attrs_of(op, "shape dtype input_dim_idx output_dim_idx")
    return pd.full_batch_size_like(op.input("Input"), value=_fill_value(op), **attrs)


@legacy_kernel("fill_zeros_like")
def fill_zeros_like(op: Call) -> Term:
    return pd.full_like(op.input("X"), 0)


@legacy_kernel("sequence_mask")
def sequence_mask(op: Call) -> Term:
    length = op.scalar("MaxLenTensor", "maxlen")
    require(length > 0 or not op.inputs("MaxLenTensor"), f"MaxLenTensor must be positive, found {length}")
    return pd.sequence_mask(op.input("X"), length, out_dtype=op.attr("out_dtype"))


@legacy_kernel("size")
def size(op: Call) -> Term:
    return pd.numel(op.input("Input"))


@legacy_kernel("tril_indices", "triu_indices", "logspace", "full_int_array", "shard_index")
@legacy_kernel("fill_diagonal", "fill_diagonal_tensor", "shape")
def same_name(op: Call) -> list[Term]:
    return emit(op.type, *map(op.input, op.schema.inputs), **settings(op))


@legacy_kernel("fill_any")
def fill_any(op: Call) -> Term:
    return pd.fill(op.input("X"), op.attr("value"))


@legacy_kernel("fill_zeros_like2")
def fill_zeros_like2(op: Call) -> Term:
    return pd.full_like(op.input("X"), 0.0, dtype=op.attr("dtype"))


@legacy_kernel("multiplex")
def multiplex(op: Call) -> Term:
    return pd.multiplex(op.inputs("X"), op.input("Ids"))


@legacy_kernel("memcpy", "memcpy_d2h", "memcpy_h2d", "npu_identity")
def copy(op: Call) -> Term:
    return pd.assign(*map(op.input, op.schema.inputs))


@legacy_kernel("view_shape")
def view_shape(op: Call) -> Term:
    return pd.reshape(op.input("input"), op.attr("dims"))
