"""Sorting, searching, counting and statistics, as in `paddle.tensor.search` and `stat`."""

import math
from typing import Any

from pirtool.ops.core.errors import require
from pirtool.ops.formulas.first_appearance import distinct_by_appearance
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims
from pirtool.ops.notation.terms import Term, emit, pd, simplest
from pirtool.ops.numerics.tie_order import HEAP_RATIO, SHORT_SORT
from pirtool.ops.symbols.shapes import axis_index, expect_rank
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp

# The order of equal elements. Paddle 2.6 has no stable sort, so the way back builds one.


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


# Unless `is_sorted` is set, the legacy `unique` keeps the order of first appearance. PIR's always sorts.


def _from_start(axes: list[int], x: Term) -> list[int]:
    """Both releases of Paddle can crash on a negative axis."""
    return [axis_index(axis, x.rank) for axis in axes]


@forward("unique")
def unique(op: LegacyOp) -> None:
    x = op.input("X")
    if op.attr("is_sorted"):
        op.by_table(axis=_from_start(op.attr("axis"), x))
        return
    expect_rank(x.tensor_type, (0, 1), "X, when is_sorted is false,")
    values, first, inverse, _ = emit("unique", x, return_index=True, return_inverse=True)
    by_appearance = emit("argsort", first)[1]
    op.bind("Out", pd.gather(values, by_appearance, 0))
    op.bind("Index", cast(pd.gather(emit("argsort", by_appearance)[1], inverse, 0), op.attr("dtype")))


@reverse("unique")
def unique_back(op: PirOp) -> Any:
    return op.by_table(is_sorted=True, axis=_from_start(op.attrs["axis"], op.operand("x")))


# The legacy `histogram` and `nanmedian` can say less than PIR's, and `unique_with_counts` has no PIR op.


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
