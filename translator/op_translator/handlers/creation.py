"""Constants, ranges, copies and casts, as in `paddle.tensor.creation`."""

from typing import Any

from pirtool.ops.core.errors import Invalid
from pirtool.ops.core.types import COMPLEX, FLOATS, ArrayType, Number, real_dtype
from pirtool.ops.notation.algebra import cast, constant, zeros_like
from pirtool.ops.notation.terms import Scalar, Term, leaves, pd
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

# Constants keep their digits in both directions, which Paddle's float32 attributes would round.


_VALUE_LISTS = {
    "bool": "bool_values",
    "float32": "fp32_values",
    "float64": "fp64_values",
    "int32": "int32_values",
    "int64": "int64_values",
}


@forward("fill_constant")
def fill_constant(op: LegacyOp) -> None:
    shape, value, dtype = op.operand("shape"), op.operand("value"), op.attr("dtype")
    if value is None and not any(leaves(shape)):
        op.bind("Out", pd.full(shape=shape, value=fill_value(op), dtype=dtype))
    else:
        op.by_table(value=value or pd.full(shape=[1], value=fill_value(op), dtype=dtype))


def fill_value(op: LegacyOp) -> Number:
    """Return the number to fill with. `str_value` wins when it is set, since `value` is only a float32."""
    value: float = op.attr("value")
    for parse in (int, float) if op.attr("str_value") else ():
        try:
            number: Number = parse(op.attr("str_value"))
        except ValueError:
            continue
        return number
    if op.attr("str_value"):
        raise Invalid(f"str_value must be a number, found {op.attr('str_value')!r}")
    return value


def fill_attrs(value: Number, dtype: str) -> dict[str, Any]:
    """Return the legacy attributes that hold a number with all its digits."""
    text = (
        repr(float(value))
        if dtype in FLOATS | COMPLEX
        else str(int(bool(value) if dtype == "bool" else value))
    )
    return {"value": value, "str_value": text, "dtype": dtype}


@reverse("full")
def full(op: PirOp) -> Term | tuple[Term, ...]:
    if isinstance(value := op.attrs["value"], complex):
        shape, dtype = op.attrs["shape"], real_dtype(op.attrs["dtype"])
        return pd.complex(*(constant(part, dtype, shape) for part in (value.real, value.imag)))
    attrs = fill_attrs(op.attrs["value"], op.attrs["dtype"])
    return op.write("fill_constant", {}, {"Out": op.result_type()}, shape=op.attrs["shape"], **attrs)


@reverse("full_with_tensor")
def full_with_tensor(op: PirOp) -> tuple[Term, ...]:
    value = op.operand("value").tensor_type
    if not value.is_constant or value.dtype in COMPLEX:
        return op.by_table()
    attrs = fill_attrs(value.known[0], op.attrs["dtype"])
    results = op.by_table(value=None, str_value=attrs["str_value"])
    op.writer.block.ops[-1].attrs["value"] = float(attrs["value"])
    return results


@reverse("full_int_array")
def full_int_array(op: PirOp) -> Term:
    values = op.attrs["value"]
    return pd.assign_value(shape=[len(values)], dtype=op.attrs["dtype"] or "int64", values=values)


@forward("assign_value")
def assign_value(op: LegacyOp) -> None:
    if (dtype := op.attr("dtype")) not in _VALUE_LISTS:
        raise Invalid(f"dtype must be one of {', '.join(_VALUE_LISTS)}, found {dtype}")
    op.by_table(values=op.attr(_VALUE_LISTS[dtype]))


@reverse("assign_value")
def assign_value_back(op: PirOp) -> Term | tuple[Term, ...]:
    dtype, values = op.attrs["dtype"], op.attrs["values"]
    if dtype in COMPLEX:
        parts = [part for value in values for part in (value.real, value.imag)]
        shape = [*op.attrs["shape"], 2]
        return pd.as_complex(pd.assign_value(shape=shape, dtype=real_dtype(dtype), values=parts))
    if dtype not in _VALUE_LISTS:
        wide = "float32" if dtype in FLOATS else "int32"
        return pd.cast(pd.assign_value(shape=op.attrs["shape"], dtype=wide, values=values), dtype=dtype)
    listed = {_VALUE_LISTS[dtype]: values if dtype in FLOATS else list(map(int, values))}
    return op.write(
        "assign_value", {}, {"Out": op.result_type()}, shape=op.attrs["shape"], dtype=dtype, **listed
    )


@forward("assign")
def assign(op: LegacyOp) -> None:
    x, target = op.input("X"), op.translator.legacy.find_var(op.block, "".join(op.outputs("Out")))
    if isinstance(x.type, ArrayType):
        op.by_table("pd_op.assign_array")
    elif target is not None and target.persistable and op.block.index == 0:
        op.bind("Out", x)  # the update of the parameter is the copy
    else:
        op.by_table()


@reverse("assign_out_")
def assign_out(op: PirOp) -> Term:
    """Copy x, unless a legacy op such as `batch_norm` wrote to the variable itself."""
    x = op.operand("x")
    return x if op.writer.name(x) == op.writer.name(op.operand("output")) else pd.assign(x)


@reverse("cast")
def cast_back(op: PirOp) -> tuple[Term, ...]:
    return op.by_table(in_dtype=op.operand("x").dtype)


# Legacy ops take their bounds as tensors of one fixed dtype, where PIR takes any number.


def _tensor(number: Scalar, dtype: str) -> Term:
    return cast(number, dtype) if isinstance(number, Term) else pd.full(shape=[1], value=number, dtype=dtype)


@forward("range")
def range_op(op: LegacyOp) -> None:
    op.by_table(dtype=op.input("Start").dtype)


@reverse("arange")
def arange(op: PirOp) -> tuple[Term, ...]:
    start, end, step = op.operands()
    if getattr(op.result_type(), "size", None) == 0:
        end = start  # Paddle 2.6 refuses a step that leads away from the end
    bounds = {"Start": start, "End": end, "Step": step}
    tensors = {slot: _tensor(bound, op.attrs["dtype"]) for slot, bound in bounds.items()}
    return op.write("range", tensors, {"Out": op.result_type()})


@reverse("linspace")
def linspace(op: PirOp) -> Term | tuple[Term, ...]:
    if op.operand("number") == 0:
        return pd.full(shape=[0], value=0, dtype=op.attrs["dtype"])
    return op.by_table(number=_tensor(op.operand("number"), "int32"))


@forward("fill_constant_batch_size_like")
def fill_constant_batch_size_like(op: LegacyOp) -> None:
    op.by_table(value=fill_value(op))


@reverse("full_batch_size_like")
def full_batch_size_like(op: PirOp) -> tuple[Term, ...]:
    return op.by_table(**fill_attrs(op.attrs["value"], op.attrs["dtype"]))


@forward("fill_zeros_like")
def fill_zeros_like(op: LegacyOp) -> None:
    op.bind("Out", zeros_like(op.input("X")))


@reverse("sequence_mask")
def sequence_mask(op: PirOp) -> tuple[Term, ...]:
    length = op.operand("max_len")
    return op.by_table(max_len=cast(length, "int32") if isinstance(length, Term) else length)


@forward("fill_zeros_like2")
def fill_zeros_like2(op: LegacyOp) -> None:
    op.by_table(value=0.0)
