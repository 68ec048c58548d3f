"""Drawing the neighbours of nodes, and numbering the nodes of a subgraph."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import emit
from pirtool.ops.numerics.legacy_attrs import settings


def _applied(op: Call, name: str, slots: list[str]) -> Outputs:
    return dict(zip(op.schema.outputs, emit(name, *map(op.optional, slots), **settings(op)), strict=True))


@legacy_kernel("graph_sample_neighbors", "weighted_sample_neighbors")
def sample_neighbors(op: Call) -> Outputs:
    return _applied(op, op.type, list(op.schema.inputs))


@legacy_kernel("graph_reindex")
def graph_reindex(op: Call) -> Outputs:
    return _applied(op, "reindex_graph", list(op.schema.inputs))


@legacy_kernel("graph_khop_sampler")
def graph_khop_sampler(op: Call) -> Outputs:
    return _applied(op, op.type, ["Row", "Col_Ptr", "X", "Eids"])
