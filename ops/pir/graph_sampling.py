"""Drawing the neighbours of nodes, and numbering the nodes of a subgraph."""

from typing import Any

from pirtool.ops.core.errors import require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.registry import infer, kernel, no_gradient
from pirtool.ops.core.runtime import current_runtime
from pirtool.ops.core.shapes import expect_integer, merge_dims, same_dtype
from pirtool.ops.core.types import Array, TensorType
from pirtool.ops.numerics.indices import check_bounds


def _list_like(nodes: TensorType, *others: TensorType | None) -> TensorType:
    expect_integer(nodes, "the nodes")
    return TensorType(same_dtype(nodes, *others), (None,))


def _numbered(nodes: Array) -> tuple[Array, Array]:
    """The distinct nodes in the order of their first appearance, and each node's place among them."""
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
    """With several kinds of edge, `count` goes through the nodes once for each."""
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


def _edge_ids(eids: Array | None, edges: Array, dtype: Any) -> Array:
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
def infer_graph_sample_neighbors(*operands: Any, return_eids: bool, **_: Any) -> tuple[TensorType, ...]:
    row, colptr, x, eids, _buffer = operands
    return _sampled_types(row, colptr, x, eids, return_eids)


@infer("weighted_sample_neighbors")
def infer_weighted_sample_neighbors(*operands: Any, return_eids: bool, **_: Any) -> tuple[TensorType, ...]:
    row, colptr, _weights, x, eids = operands
    return _sampled_types(row, colptr, x, eids, return_eids)


@kernel("weighted_sample_neighbors")
def sample_neighbors(
    row: Array, colptr: Array, weights: Array | None, x: Array, eids: Array | None, **attrs: Any
) -> tuple[Array, ...]:
    require(weights is None or weights.size >= row.size, "each edge must have a weight")
    edges, counts = _drawn_edges(row, colptr, x, attrs["sample_size"], weights)
    return row.ravel()[edges], counts, _edge_ids(eids if attrs["return_eids"] else None, edges, x.dtype)


@kernel("graph_sample_neighbors")
def graph_sample_neighbors(
    row: Array, colptr: Array, x: Array, eids: Array | None, buffer: Array | None, **attrs: Any
) -> tuple[Array, ...]:
    return sample_neighbors(row, colptr, None, x, eids, **attrs)


@infer("graph_khop_sampler")
def infer_graph_khop_sampler(
    row: TensorType, colptr: TensorType, x: TensorType, eids: TensorType | None, **attrs: Any
) -> tuple[TensorType, ...]:
    require(attrs["sample_sizes"], "sample_sizes must not be empty")
    nodes = _sampled_types(row, colptr, x, eids, attrs["return_eids"])[0]
    ends = nodes.with_shape((None, 1))
    return ends, ends, nodes, nodes.with_shape([x.size]), nodes


@kernel("graph_khop_sampler")
def graph_khop_sampler(
    row: Array, colptr: Array, x: Array, eids: Array | None, *, sample_sizes: list[int], return_eids: bool
) -> tuple[Array, ...]:
    """Each hop starts from the nodes that the one before reached, and did not itself start from."""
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
