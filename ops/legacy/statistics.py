"""Histograms, medians, modes, and runs of equal elements."""

from pirtool.ops.core.algebra import cast
from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.shapes import expect_rank
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.first_appearance import distinct_by_appearance
from pirtool.ops.numerics.legacy_attrs import settings


@legacy_kernel("histogram", "mode", "unique_consecutive")
def same_names(op: Call) -> Outputs:
    return dict(zip(op.schema.outputs, emit(op.type, op.input("X"), **settings(op)), strict=True))


@legacy_kernel("nanmedian")
def nanmedian(op: Call) -> Term:
    return pd.nanmedian(op.input("X"), **settings(op))


@legacy_kernel("unique_with_counts")
def unique_with_counts(op: Call) -> Outputs:
    expect_rank(op.input("X").tensor_type, 1, "X")
    values, index, counts = distinct_by_appearance(op.input("X"))
    return {"Out": values, "Index": cast(index, op.attr("dtype")), "Count": cast(counts, op.attr("dtype"))}
