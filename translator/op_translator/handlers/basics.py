"""Constants keep their digits in both directions, which Paddle's float32 attributes would round."""

from typing import Any

from pirtool.ops.core.errors import Invalid
from pirtool.ops.core.terms import Term, leaves, pd
from pirtool.ops.core.types import COMPLEX, FLOATS, ArrayType, Number, real_dtype
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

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
    """`str_value` wins when it is set, since `value` is only a float32."""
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
    text = (
        repr(float(value))
        if dtype in FLOATS | COMPLEX
        else str(int(bool(value) if dtype == "bool" else value))
    )
    return {"value": value, "str_value": text, "dtype": dtype}


@reverse("full")
def full(op: PirOp) -> Any:
    if isinstance(value := op.attrs["value"], complex):
        part = {"dtype": real_dtype(op.attrs["dtype"])}
        return pd.complex(*(pd.full(**op.attrs | part | {"value": p}) for p in (value.real, value.imag)))
    attrs = fill_attrs(op.attrs["value"], op.attrs["dtype"])
    return op.write("fill_constant", {}, {"Out": op.result_type()}, shape=op.attrs["shape"], **attrs)


@reverse("full_with_tensor")
def full_with_tensor(op: PirOp) -> Any:
    value = op.operand("value").tensor_type
    if not value.is_constant or value.dtype in COMPLEX:
        return op.by_table()
    attrs = fill_attrs(value.known[0], op.attrs["dtype"])
    (out,) = op.by_table(value=None, str_value=attrs["str_value"])
    op.writer.block.ops[-1].attrs["value"] = float(attrs["value"])
    return out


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
def assign_value_back(op: PirOp) -> Any:
    dtype, values = op.attrs["dtype"], op.attrs["values"]
    if dtype in COMPLEX:
        parts = [part for value in values for part in (value.real, value.imag)]
        shape = [*op.attrs["shape"], 2]
        return pd.as_complex(pd.assign_value(shape=shape, dtype=real_dtype(dtype), values=parts))
    if dtype not in _VALUE_LISTS:
        wide = "float32" if dtype in FLOATS else "int32"
        return pd.cast(pd.assign_value(**op.attrs | {"dtype": wide}), dtype=dtype)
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
def assign_out(op: PirOp) -> Any:
    """Nothing is left to do where the legacy op, such as `batch_norm`, wrote to the variable itself."""
    x = op.operand("x")
    return x if op.writer.name(x) == op.writer.name(op.operand("output")) else pd.assign(x)


@reverse("cast")
def cast(op: PirOp) -> Any:
    return op.by_table(in_dtype=op.operand("x").dtype)
