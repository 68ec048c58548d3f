"""Pooling over segments, and passing messages along the edges of a graph."""

from pirtool.ops.core.legacy_call import Call, Outputs, legacy_kernel
from pirtool.ops.core.terms import Term, emit, pd
from pirtool.ops.numerics.legacy_attrs import settings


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
