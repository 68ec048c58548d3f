"""Legacy ops take their bounds as tensors of one fixed dtype, where PIR takes any number."""

from typing import Any

from pirtool.ops.core.algebra import cast, zeros_like
from pirtool.ops.core.terms import Scalar, Term, pd
from pirtool.translator.op_translator.handlers.basics import fill_attrs, fill_value
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


def _tensor(number: Scalar, dtype: str) -> Term:
    return cast(number, dtype) if isinstance(number, Term) else pd.full(shape=[1], value=number, dtype=dtype)


@forward("range")
def range_op(op: LegacyOp) -> None:
    op.by_table(dtype=op.input("Start").dtype)


@reverse("arange")
def arange(op: PirOp) -> Any:
    start, end, step = op.operands()
    if getattr(op.result_type(), "size", None) == 0:
        end = start  # Paddle 2.6 refuses a step that leads away from the end
    bounds = {"Start": start, "End": end, "Step": step}
    tensors = {slot: _tensor(bound, op.attrs["dtype"]) for slot, bound in bounds.items()}
    return op.write("range", tensors, {"Out": op.result_type()})


@reverse("linspace")
def linspace(op: PirOp) -> Any:
    if op.operand("number") == 0:
        return pd.full(shape=[0], value=0, dtype=op.attrs["dtype"])
    return op.by_table(number=_tensor(op.operand("number"), "int32"))


@forward("fill_constant_batch_size_like")
def fill_constant_batch_size_like(op: LegacyOp) -> None:
    op.by_table(value=fill_value(op))


@reverse("full_batch_size_like")
def full_batch_size_like(op: PirOp) -> Any:
    return op.by_table(**fill_attrs(op.attrs["value"], op.attrs["dtype"]))


@forward("fill_zeros_like")
def fill_zeros_like(op: LegacyOp) -> None:
    op.bind("Out", zeros_like(op.input("X")))


@reverse("sequence_mask")
def sequence_mask(op: PirOp) -> Any:
    length = op.operand("max_len")
    return op.by_table(max_len=cast(length, "int32") if isinstance(length, Term) else length)
