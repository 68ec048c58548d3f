"""Lowerings to the same op on operands that lie in the usual way."""

from typing import Any

from pirtool.ops.formulas.windows import from_channels_first, to_channels_first
from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.numerics.window_arrays import CHANNELS_LAST
from pirtool.translator.ir.core import Value
from pirtool.translator.passes.lowering import Site, decline_unless


def channels_first(site: Site) -> tuple[Any, ...]:
    """Write an op on channels-last images between two transposes."""
    (x, *others), layout = site.operands(), site.attrs["data_format"]
    decline_unless(layout in CHANNELS_LAST and x.rank > 2)
    attrs = site.attrs | {"data_format": "NCDHW" if layout == "NDHWC" else "NCHW"}
    first = _before_transpose(x) or to_channels_first(x, layout)
    out, *rest = emit(site.definition.signature.pure_name, first, *others, **attrs)
    return from_channels_first(out, layout), *rest


def _before_transpose(x: Value) -> Term | None:
    """Return the channels-first image that x was made from, so that two such ops can still be fused."""
    op = x.made_by("pd_op.transpose")
    return op.operands[0] if op and op.attrs["perm"] == [0, *range(2, x.rank), 1] else None


def vectors_as_they_are(x: Term, y: Term, *, transpose_x: bool, transpose_y: bool) -> Term:
    """Write a product without the flag of a vector, on which it has no effect."""
    return pd.matmul(x, y, transpose_x=transpose_x and x.rank > 1, transpose_y=transpose_y and y.rank > 1)
