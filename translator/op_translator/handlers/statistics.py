"""The legacy `histogram` and `nanmedian` can say less than PIR's, and `unique_with_counts` has no PIR op."""

from typing import Any

from pirtool.ops.core.algebra import cast
from pirtool.ops.core.shapes import expect_rank
from pirtool.ops.numerics.first_appearance import distinct_by_appearance
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@reverse("histogram")
def histogram(op: PirOp) -> Any:
    are_whole = all(op.attrs[name].is_integer() and abs(op.attrs[name]) < 2**31 for name in ("min", "max"))
    is_plain = are_whole and not op.attrs["density"] and op.operand("weight") is None
    return op.by_table() if is_plain else op.decomposed()


@reverse("nanmedian")
def nanmedian(op: PirOp) -> Any:
    return op.decomposed() if op.attrs["mode"] != "avg" or op.op.results[1].uses else op.by_table()


@forward("unique_with_counts")
def unique_with_counts(op: LegacyOp) -> None:
    expect_rank(op.input("X").tensor_type, 1, "X")
    values, index, counts = distinct_by_appearance(op.input("X"))
    op.bind("Out", values)
    op.bind("Index", cast(index, op.attr("dtype")))
    op.bind("Count", cast(counts, op.attr("dtype")))
