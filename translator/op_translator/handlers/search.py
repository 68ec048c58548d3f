"""Sorting, searching, counting and statistics, as in `paddle.tensor.search` and `stat`."""

import math

from pirtool.ops.core.errors import require
from pirtool.ops.notation.algebra import as_tensor, cast, dim, dims
from pirtool.ops.notation.terms import Term, emit, pd, simplest
from pirtool.ops.symbols.shapes import expect_rank
from pirtool.translator.op_translator.legacy_op import LegacyOp
from pirtool.translator.op_translator.name_maps import forward, reverse
from pirtool.translator.op_translator.pir_op import PirOp
from pirtool.translator.op_translator.slice_bounds import from_zero

# The order of equal elements. Paddle 2.6 has no stable sort, so the way back builds one.

# These are stated apart from the kernels' own, so that a diff can catch a wrong one.
_STABLE_LENGTH = 16
"""Paddle's sort is stable for rows up to this length."""
_HEAP_RATIO = 64
"""`topk` selects with a heap if a row is more than this many times as long as k."""


@forward("arg_max", "arg_min")
def arg_extreme(op: LegacyOp) -> None:
    op.by_table(dtype=op.attr("dtype") or "int64")


@forward("top_k")
def top_k(op: LegacyOp) -> None:
    """Select the largest k, always with a heap, which orders ties differently from `top_k_v2`."""
    x, k = op.input("X"), simplest(op.operand("k"), "i32")
    op.by_table(x=_long_enough_for_a_heap(x, k) if x.rank and x.is_float and op.is_used("Indices") else x)


def _long_enough_for_a_heap(x: Term, k: Term | int) -> Term:
    """Pad the rows until `topk` selects with a heap.

    Rows get more elements at their end, which never enter the heap as they exceed none that is in it.
    """
    if isinstance(k, Term):
        shape = [*dims(x)[:-1], as_tensor(k, "int64") * _HEAP_RATIO]
        return pd.concat([x, pd.expand(as_tensor(-math.inf, x.dtype), shape)], x.rank - 1)
    length = x.shape[-1]
    require(length is None or k <= length, f"k must be at most {length}, found {k}")
    missing = k * _HEAP_RATIO + 1 - (k if length is None else length)
    return pd.pad(x, -math.inf, paddings=[0] * (2 * x.rank - 1) + [missing]) if missing > 0 and k > 0 else x


@reverse("argsort")
def argsort_back(op: PirOp) -> tuple[Term, ...]:
    x, axis = op.operand("x"), op.attrs["axis"]
    out, indices = op.by_table(stable=False)
    length = x.shape[axis] if x.rank else 1
    if not op.attrs["stable"] or (length is not None and length <= _STABLE_LENGTH):
        return out, indices
    # Number the runs of equal elements, and sort again by run and then by index.
    count = as_tensor(dim(x, axis), "int64")
    runs = pd.cumsum(cast(_differs(out, pd.roll(out, [1], axis=[axis])), "int64"), axis)
    keys, _ = emit("argsort", runs * count + indices, axis=axis)
    return out, pd.remainder(keys, count)


def _differs(a: Term, b: Term) -> Term:
    """Compare as the sort does: with no tolerance, which `not_equal` has, and with all NaNs alike."""
    is_ordered = pd.logical_or(pd.less_than(a, b), pd.less_than(b, a))
    return pd.logical_or(is_ordered, pd.logical_xor(pd.isnan(a), pd.isnan(b))) if a.is_float else is_ordered


# Unless `is_sorted` is set, the legacy `unique` keeps the order of first appearance. PIR's always sorts.


@forward("unique")
def unique(op: LegacyOp) -> None:
    x = op.input("X")
    if op.attr("is_sorted"):
        op.by_table(axis=from_zero(op.attr("axis"), x))
        return
    expect_rank(x.tensor_type, (0, 1), "X, when is_sorted is false,")
    values, first, inverse, _ = emit("unique", x, return_index=True, return_inverse=True)
    by_appearance = emit("argsort", first)[1]
    op.bind("Out", pd.gather(values, by_appearance, 0))
    op.bind("Index", cast(pd.gather(emit("argsort", by_appearance)[1], inverse, 0), op.attr("dtype")))


@reverse("unique")
def unique_back(op: PirOp) -> tuple[Term, ...]:
    return op.by_table(is_sorted=True, axis=from_zero(op.attrs["axis"], op.operand("x")))


# The legacy `histogram` and `nanmedian` can say less than PIR's.


@reverse("histogram")
def histogram(op: PirOp) -> tuple[Term, ...]:
    are_whole = all(op.attrs[name].is_integer() and abs(op.attrs[name]) < 2**31 for name in ("min", "max"))
    is_plain = are_whole and not op.attrs["density"] and op.operand("weight") is None
    return op.by_table() if is_plain else op.decomposed()


@reverse("nanmedian")
def nanmedian(op: PirOp) -> tuple[Term, ...]:
    return op.decomposed() if op.attrs["mode"] != "avg" or op.op.results[1].uses else op.by_table()
