"""The order of equal elements. Paddle 2.6 has no stable sort, so the way back builds one."""

import math
from typing import Any

from pirtool.ops.core.algebra import as_tensor, cast, dim, dims
from pirtool.ops.core.errors import require
from pirtool.ops.core.terms import Term, emit, pd, simplest
from pirtool.ops.numerics.tie_order import HEAP_RATIO, SHORT_SORT
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp


@forward("arg_max", "arg_min")
def arg_extreme(op: LegacyOp) -> None:
    op.by_table(dtype=op.attr("dtype") or "int64")


@forward("top_k")
def top_k(op: LegacyOp) -> None:
    """This op always selects with a heap, which decides the indices of equal elements."""
    x, k = op.input("X"), simplest(op.operand("k"), "i32")
    op.by_table(x=_long_enough_for_a_heap(x, k) if x.rank and x.is_float and op.is_used("Indices") else x)


def _long_enough_for_a_heap(x: Term, k: Term | int) -> Term:
    """Rows get more elements at their end, which never enter the heap as they exceed none that is in it."""
    if isinstance(k, Term):
        shape = [*dims(x)[:-1], as_tensor(k, "int64") * HEAP_RATIO]
        return pd.concat([x, pd.expand(as_tensor(-math.inf, x.dtype), shape)], x.rank - 1)
    length = x.shape[-1]
    require(length is None or k <= length, f"k must be at most {length}, found {k}")
    missing = k * HEAP_RATIO + 1 - (k if length is None else length)
    return pd.pad(x, -math.inf, paddings=[0] * (2 * x.rank - 1) + [missing]) if missing > 0 and k > 0 else x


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
