"""Pooling over segments, and passing messages along the edges of a graph."""

from pirtool.ops.core.algebra import as_tensor, broadcast_like, cast, dim, dims, entries, select
from pirtool.ops.core.errors import require
from pirtool.ops.core.registry import composite
from pirtool.ops.core.shapes import expect_choice, merge_dims
from pirtool.ops.core.terms import Ints, Size, Term, pd
from pirtool.ops.numerics.axis_terms import along
from pirtool.ops.numerics.indices import as_list
from pirtool.ops.numerics.pieces import filled


def _pooled(values: Term, targets: Term, rows: Size, how: str) -> tuple[Term, Term]:
    """Each row of `values` joins the row that `targets` names. A row that gets none is zeros.

    Also returns how many each row got.
    """
    expect_choice(how, ("SUM", "MEAN", "MAX", "MIN"), "the reduction")
    require(values.rank, f"x must have rank 1 or more, found {values.type}")
    targets = as_list(targets)
    merge_dims(values.shape[0], targets.shape[0], "the numbers of rows and of indices")
    counts = pd.index_add(
        filled([rows], 0, "int32"), targets, pd.full_like(targets, 1, dtype="int32"), axis=0
    )
    blank = filled([rows, *dims(values)[1:]], 0, values.dtype)
    if how in ("MAX", "MIN"):
        places = broadcast_like(along(targets, 0, values.rank), values)
        reduce = "amax" if how == "MAX" else "amin"
        return pd.put_along_axis(blank, places, values, axis=0, reduce=reduce, include_self=False), counts
    total = pd.index_add(blank, targets, values, axis=0)
    if how == "SUM":
        return total, counts
    return total / along(cast(pd.maximum(counts, 1), values.dtype), 0, values.rank), counts


@composite("segment_pool")
def segment_pool(x: Term, segment_ids: Term, *, pooltype: str) -> tuple[Term, Term]:
    out, counts = _pooled(x, segment_ids, cast(pd.max(segment_ids, []), "int64") + 1, pooltype)
    return out, pd.unsqueeze(cast(counts, x.dtype), [1])


def _receivers(x: Term, out_size: Ints) -> Size:
    """A size that is not positive stands for the number of nodes."""
    sizes = entries(out_size)
    require(sizes, "out_size must hold a number")
    if isinstance(size := sizes[0], int):
        return size if size > 0 else dim(x, 0)
    return select(pd.greater_than(size, 0), size, as_tensor(dim(x, 0), "int64"))


def _sent(x: Term, index: Term) -> Term:
    return pd.gather(x, as_list(index), 0)


def _message(a: Term, b: Term, how: str) -> Term:
    """Each row is an edge. The other axes broadcast."""
    expect_choice(how, ("ADD", "MUL"), "message_op")
    merge_dims(a.shape[0], b.shape[0], "the numbers of edges")
    rank = max(a.rank, b.rank)
    a, b = (pd.unsqueeze(t, list(range(1, rank - t.rank + 1))) if t.rank < rank else t for t in (a, b))
    return a + b if how == "ADD" else a * b


@composite("send_u_recv")
def send_u_recv(
    x: Term, sources: Term, targets: Term, out_size: Ints, *, reduce_op: str
) -> tuple[Term, Term]:
    return _pooled(_sent(x, sources), targets, _receivers(x, out_size), reduce_op)


@composite("send_ue_recv")
def send_ue_recv(
    x: Term, y: Term, sources: Term, targets: Term, out_size: Ints, *, message_op: str, reduce_op: str
) -> tuple[Term, Term]:
    return _pooled(_message(_sent(x, sources), y, message_op), targets, _receivers(x, out_size), reduce_op)


@composite("send_uv")
def send_uv(x: Term, y: Term, sources: Term, targets: Term, *, message_op: str) -> Term:
    return _message(_sent(x, sources), _sent(y, targets), message_op)
