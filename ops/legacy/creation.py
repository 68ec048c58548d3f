"""Tensors made from sizes and bounds."""

from pirtool.ops.core.errors import require
from pirtool.ops.core.legacy_call import Call, legacy_kernel
from pirtool.ops.core.terms import Term, pd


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
    text = op.attr("str_value")
    value = op.attr("value") if not text else int(text) if text.lstrip("+-").isdigit() else float(text)
    settings = {name: op.attr(name) for name in ("shape", "dtype", "input_dim_idx", "output_dim_idx")}
    return pd.full_batch_size_like(op.input("Input"), value=value, **settings)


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
