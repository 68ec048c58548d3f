"""Message passing and sampling on graphs, as in `paddle.geometric`."""

from pirtool.ops.notation.terms import Term, emit, pd
from pirtool.ops.running.legacy_attrs import settings
from pirtool.ops.running.legacy_call import Call, Outputs, legacy_kernel

# Pooling over segments, and passing messages along the edges of a graph.


@legacy_kernel("segment_pool")
def segment_pool(op: Call) -> Outputs:
    out, counts = emit("segment_pool", op.input("X"), op.input("SegmentIds"), **settings(op))
    return {"Out": out, "SummedIds": counts}


@legacy_kernel("graph_send_recv", "graph_send_ue_recv")
def send_and_receive(op: Call) -> Outputs:
    attrs, name = settings(op), "send_u_recv" if op.type == "graph_send_recv" else "send_ue_recv"
    size = attrs.pop("out_size")
    operands = [op.input(slot) for slot in op.schema.inputs if slot != "Out_size"]
    out, counts = emit(name, *operands, op.optional("Out_size") or size, **attrs)
    return {"Out": out, "Dst_count": counts}


@legacy_kernel("graph_send_uv")
def graph_send_uv(op: Call) -> Term:
    return pd.send_uv(*map(op.input, op.schema.inputs), **settings(op))


# Drawing the neighbours of nodes, and numbering the nodes of a subgraph.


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
