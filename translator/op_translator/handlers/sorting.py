"""Paddle 2.6 has no stable sort, so the way back builds one."""

from typing import Any

from pirtool.ops.core.algebra import as_tensor, cast, dim
from pirtool.ops.core.errors import warn
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.tie_order import SHORT_SORT
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.readers import readers


@forward("arg_max", "arg_min")
def arg_extreme(op: LegacyOp) -> None:
    op.by_table(dtype=op.attr("dtype") or "int64")


@forward("top_k")
def top_k(op: LegacyOp) -> None:
    op.by_table()
    if readers(op, "Indices"):
        warn("top_k: among equal elements, Paddle 3 may pick other indices than Paddle 2.6")


@reverse("argsort")
def argsort_back(op: PirOp) -> Any:
    x, axis = op.operand("x"), op.attrs["axis"]
    out, indices = op.by_table(stable=False)
    length = x.shape[axis] if x.rank else 1
    if not op.attrs["stable"] or (length is not None and length <= SHORT_SORT):
        return out, indices
    # Number the runs of equal elements, and sort again by run and then by index.
    count = as_tensor(dim(x, axis), "int64")
    runs = pd.cumsum(cast(_differs(out, pd.roll(out, [1], axis=[axis])), "int64"), axis)
    keys, _ = emit("argsort", runs * count + indices, axis=axis)
    return out, pd.remainder(keys, count)


def _differs(a: Term, b: Term) -> Term:
    """As the sort sees it: with no tolerance, which `not_equal` has, and with all NaNs alike."""
    is_ordered = pd.logical_or(pd.less_than(a, b), pd.less_than(b, a))
    return pd.logical_or(is_ordered, pd.logical_xor(pd.isnan(a), pd.isnan(b))) if a.is_float else is_ordered
