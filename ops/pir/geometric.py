"""Message passing and sampling on graphs, as in `paddle.geometric`."""

from typing import Any

from pirtool.ops.autodiff.gradients import Gradients
from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.definitions.registry import composite, gradient, infer, kernel, no_gradient
from pirtool.ops.formulas.indices import as_list, check_bounds
from pirtool.ops.notation.algebra import as_tensor, broadcast_like, cast, dim, dims, entries, select
from pirtool.ops.notation.pieces import along, filled
from pirtool.ops.notation.terms import Ints, Size, Term, pd
from pirtool.ops.running.runtime import current_runtime
from pirtool.ops.symbols.shapes import expect_choice, expect_integer, merge_dims, same_dtype

# Pooling over segments, and passing messages along the edges of a graph.


def _counts(targets: Term, rows: Size) -> Term:
    return pd.index_add(filled([rows], 0, "int32"), targets, pd.full_like(targets, 1, dtype="int32"), axis=0)


def _pooled(values: Term, targets: Term, rows: Size, how: str) -> tuple[Term, Term]:
    """Reduce the rows of `values` by their targets.

    Each row of `values` joins the row that `targets` names. A row that gets none is zeros.
    Also returns how many each row got.
    """
    expect_choice(how, ("SUM", "MEAN", "MAX", "MIN"), "the reduction")
    require(values.rank, f"x must have rank 1 or more, found {values.type}")
    targets = as_list(targets)
    merge_dims(values.shape[0], targets.shape[0], "the numbers of rows and of indices")
    counts = _counts(targets, rows)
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


@gradient("segment_pool")
def segment_pool_grad(g: Term, out: list[Term], x: Term, segment_ids: Term, *, pooltype: str) -> Gradients:
    """Give the whole gradient to each of several equal extremes, as Paddle does."""
    if pooltype == "MEAN":
        g = g / along(cast(pd.maximum(_counts(as_list(segment_ids), dim(g, 0)), 1), x.dtype), 0, x.rank)
    found = _sent(g, segment_ids)
    if pooltype in ("MAX", "MIN"):
        found = found * cast(pd.equal(x, _sent(out[0], segment_ids)), x.dtype)
    return found, None


def _receivers(x: Term, out_size: Ints) -> Size:
    """Return the number of rows of the result. A size that is not positive stands for the number of nodes."""
    sizes = entries(out_size)
    require(sizes, "out_size must hold a number")
    if isinstance(size := sizes[0], int):
        return size if size > 0 else dim(x, 0)
    return select(pd.greater_than(size, 0), size, as_tensor(dim(x, 0), "int64"))


def _sent(x: Term, index: Term) -> Term:
    return pd.gather(x, as_list(index), 0)


def _message(a: Term, b: Term, how: str) -> Term:
    """Combine two operands into a message for each edge. Each row is an edge. The other axes broadcast."""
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


# Drawing the neighbours of nodes, and numbering the nodes of a subgraph.


def _list_like(nodes: TensorType, *others: TensorType | None) -> TensorType:
    expect_integer(nodes, "the nodes")
    return TensorType(same_dtype(nodes, *others), (None,))


def _numbered(nodes: Array) -> tuple[Array, Array]:
    """Return the distinct nodes in the order of their first appearance, and each node's place among them."""
    _, first, group = np.unique(nodes, return_index=True, return_inverse=True)
    places = np.sort(first)
    return nodes[places], np.searchsorted(places, first[group]).astype(nodes.dtype)


@infer("reindex_graph")
def infer_reindex_graph(
    x: TensorType, neighbors: TensorType, count: TensorType, *_: TensorType | None
) -> tuple[TensorType, ...]:
    expect_integer(count, "count")
    return (_list_like(x, neighbors),) * 3


@kernel("reindex_graph")
def reindex_graph(x: Array, neighbors: Array, count: Array, *_: Array | None) -> tuple[Array, ...]:
    """Renumber the nodes of a subgraph.

    With several kinds of edge, `count` goes through the nodes once for each.
    """
    fits = x.size and count.size % x.size == 0 and (count >= 0).all() and count.sum() == neighbors.size
    require(fits, f"count must divide the {neighbors.size} neighbours among the {x.size} nodes")
    nodes, places = _numbered(np.concatenate([x.ravel(), neighbors.ravel()]))
    return places[x.size :], np.repeat(np.resize(places[: x.size], count.size), count.ravel()), nodes


def _drawn_edges(
    row: Array, colptr: Array, nodes: Array, limit: int, weights: Array | None = None
) -> tuple[Array, Array]:
    """The places in `row` of at most `limit` edges of each node, and how many each has. -1 is no limit."""
    check_bounds(nodes, colptr.size - 1, from_end=False)
    check_bounds(colptr, row.size + 1, from_end=False)
    starts = colptr.ravel()
    generator = current_runtime().generator("neighbours", nodes.shape)
    chosen = []
    for node in nodes.ravel():
        edges = np.arange(starts[node], starts[node + 1])
        if 0 <= limit < len(edges):
            # A race of exponential clocks draws without replacement, in proportion to their rates.
            rates = 1.0 if weights is None else weights.ravel()[edges]
            edges = edges[np.argsort(generator.exponential(size=len(edges)) / rates)[:limit]]
        chosen.append(edges)
    return np.concatenate([np.zeros(0, np.int64), *chosen]), np.array(list(map(len, chosen)), np.int32)


def _edge_ids(eids: Array | None, edges: Array, dtype: "np.dtype[np.generic]") -> Array:
    return np.zeros(0, dtype) if eids is None else eids.ravel()[edges]


def _sampled_types(
    row: TensorType, colptr: TensorType, x: TensorType, eids: TensorType | None, return_eids: bool
) -> tuple[TensorType, ...]:
    require(eids is not None or not return_eids, "return_eids needs the operand eids")
    if eids is not None and return_eids:
        merge_dims(row.size, eids.size, "the numbers of edges and of their ids")
    nodes = _list_like(x, row, colptr, eids)
    return nodes, nodes.with_dtype("int32"), nodes


@infer("graph_sample_neighbors")
def infer_graph_sample_neighbors(*operands: Any, return_eids: bool, **_: object) -> tuple[TensorType, ...]:
    row, colptr, x, eids, _buffer = operands
    return _sampled_types(row, colptr, x, eids, return_eids)


@infer("weighted_sample_neighbors")
def infer_weighted_sample_neighbors(*operands: Any, return_eids: bool, **_: object) -> tuple[TensorType, ...]:
    row, colptr, _weights, x, eids = operands
    return _sampled_types(row, colptr, x, eids, return_eids)


@kernel("weighted_sample_neighbors")
def sample_neighbors(
    row: Array,
    colptr: Array,
    weights: Array | None,
    x: Array,
    eids: Array | None,
    *,
    sample_size: int,
    return_eids: bool,
    **_: object,
) -> tuple[Array, ...]:
    require(weights is None or weights.size >= row.size, "each edge must have a weight")
    edges, counts = _drawn_edges(row, colptr, x, sample_size, weights)
    return row.ravel()[edges], counts, _edge_ids(eids if return_eids else None, edges, x.dtype)


@kernel("graph_sample_neighbors")
def graph_sample_neighbors(
    row: Array, colptr: Array, x: Array, eids: Array | None, buffer: Array | None, **attrs: Any
) -> tuple[Array, ...]:
    return sample_neighbors(row, colptr, None, x, eids, **attrs)


@infer("graph_khop_sampler")
def infer_graph_khop_sampler(
    row: TensorType,
    colptr: TensorType,
    x: TensorType,
    eids: TensorType | None,
    *,
    sample_sizes: list[int],
    return_eids: bool,
    **_: object,
) -> tuple[TensorType, ...]:
    require(sample_sizes, "sample_sizes must not be empty")
    nodes = _sampled_types(row, colptr, x, eids, return_eids)[0]
    ends = nodes.with_shape((None, 1))
    return ends, ends, nodes, nodes.with_shape([x.size]), nodes


@kernel("graph_khop_sampler")
def graph_khop_sampler(
    row: Array, colptr: Array, x: Array, eids: Array | None, *, sample_sizes: list[int], return_eids: bool
) -> tuple[Array, ...]:
    """Draw neighbours hop by hop.

    Each hop starts from the nodes that the one before reached, and did not itself start from.
    """
    x = x.ravel()
    frontier = x[np.diff(x, prepend=x[:1] - 1) != 0]  # as in Paddle, a repeat is dropped only next to itself
    hops, targets, visited = [], [], []
    for limit in sample_sizes:
        edges, counts = _drawn_edges(row, colptr, frontier, limit)
        visited.append(frontier)
        hops.append(edges)
        targets.append(np.repeat(frontier, counts))
        frontier = np.setdiff1d(row.ravel()[edges], frontier)
    edges = np.concatenate(hops)
    nodes, places = _numbered(np.concatenate([x, *visited, row.ravel()[edges], *targets]))
    own, (sources, ends) = places[: x.size], places[len(places) - 2 * edges.size :].reshape(2, -1)
    return (
        sources[:, None],
        ends[:, None],
        nodes,
        own,
        _edge_ids(eids if return_eids else None, edges, x.dtype),
    )


no_gradient("reindex_graph", "graph_sample_neighbors", "weighted_sample_neighbors", "graph_khop_sampler")
