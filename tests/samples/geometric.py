"""Message passing and sampling on graphs, as in `paddle.geometric`."""

from tests.sampling import case, floats, given, ints, setting

REDUCTIONS = ("SUM", "MEAN", "MAX", "MIN")
SEGMENTS = given([0, 0, 2, 3, 3], "int32")
EDGES = {"Src_index": given([0, 1, 2, 0, 3], "int64"), "Dst_index": given([1, 2, 1, 0, 1], "int64")}


def send_uv(x, y, **attrs):
    return case(
        "graph_send_uv", {"x": x, "y": y} | {slot.lower(): data for slot, data in EDGES.items()}, **attrs
    )


SAMPLES = [
    *(case("segment_pool", {"X": floats(5, 2), "SegmentIds": SEGMENTS}, pooltype=how) for how in REDUCTIONS),
    case("segment_pool", {"X": floats(5, dtype="float64"), "SegmentIds": SEGMENTS}, pooltype="MEAN"),
    case("segment_pool", {"X": ints(5, 2, 2), "SegmentIds": SEGMENTS}, pooltype="MIN"),
    case("segment_pool", {"X": floats(4, 2), "SegmentIds": SEGMENTS}).fails("rows and of indices differ"),
    case("graph_send_recv", {"X": floats(4, 2), **EDGES}),
    case("graph_send_recv", {"X": floats(4, 2, 2), **EDGES}, "Out Dst_count", reduce_op="MEAN", out_size=[6]),
    case("graph_send_recv", {"X": floats(4, 2), **EDGES, "Out_size": setting([3])}, reduce_op="MIN"),
    case("graph_send_recv", {"X": ints(4, 3), **EDGES}, reduce_op="MEAN"),
    case("graph_send_recv", {"X": floats(4, 2), **EDGES}, reduce_op="PROD").fails("must be one of SUM"),
    case("graph_send_ue_recv", {"X": floats(4, 2, 3), "Y": floats(5, 3), **EDGES}, out_size=[3]),
    case(
        "graph_send_ue_recv",
        {"X": floats(4, 1), "Y": floats(5, 2), **EDGES, "Out_size": setting([0])},
        message_op="MUL",
        reduce_op="MAX",
    ),
    send_uv(floats(4, 2, 1), floats(4, 3)),
    send_uv(floats(4, 2), floats(4, 2), message_op="MUL"),
]


def random_graphs_sample(rng):
    tail = [rng.randint(1, 3) for _ in range(rng.randint(1, 2))]
    how, message = rng.choice(REDUCTIONS), rng.choice(["ADD", "MUL"])
    x, size = floats(4, *tail), [rng.choice([0, 3, 5])]
    return rng.choice(
        [
            case("segment_pool", {"X": floats(5, *tail), "SegmentIds": SEGMENTS}, pooltype=how),
            case("graph_send_recv", {"X": x, **EDGES}, reduce_op=how, out_size=size),
            case(
                "graph_send_ue_recv",
                {"X": x, "Y": floats(5, tail[-1]), **EDGES},
                reduce_op=how,
                message_op=message,
            ),
            send_uv(x, floats(4, 1), message_op=message),
        ]
    )


# Paddle draws other numbers, so no sample here draws. See tests/ops/test_graph_sampling.py.


ROW, COLPTR = [3, 7, 0, 9, 1, 4, 2, 9, 3, 9, 1, 9, 7], [0, 2, 4, 5, 6, 7, 9, 11, 11, 13, 13]
EDGE_IDS = list(range(100, 113))
REINDEXED = "Reindex_Src Reindex_Dst Out_Nodes"
HOPPED = "Out_Src Out_Dst Sample_Index Reindex_X"


def graph(slots, nodes, dtype="int64"):
    arrays = ROW, COLPTR, nodes, EDGE_IDS, list(range(13))
    return {slot: given(values, dtype) for slot, values in zip(slots.split(), arrays, strict=False)}


def reindex(nodes, neighbors, counts, dtype="int64", **buffers):
    inputs = {"X": given(nodes, dtype), "Neighbors": given(neighbors, dtype), "Count": given(counts, "int32")}
    return case("graph_reindex", inputs | buffers, REINDEXED)


BUFFER = given([-1] * 10, "int32")

SAMPLES += [
    reindex([0, 1, 2], [8, 9, 0, 4, 7, 6, 7], [2, 3, 2]),
    reindex([5, 1], [8, 9, 1, 4, 8], [2, 0, 1, 2], "int32", HashTable_Value=BUFFER, HashTable_Index=BUFFER),
    reindex([5, 1], [8, 9], [2, 1]).fails("count must divide"),
    case(
        "graph_sample_neighbors",
        graph("Row Col_Ptr X", [0, 8, 1, 2], "int32"),
        "Out Out_Count",
        sample_size=5,
    ),
    case(
        "graph_sample_neighbors",
        graph("Row Col_Ptr X Eids Perm_Buffer", [6, 7, 5]),
        "Out Out_Count Out_Eids",
        sample_size=2,
        return_eids=True,
        flag_perm_buffer=True,
    ),
    case("graph_sample_neighbors", graph("Row Col_Ptr X", [10])).fails("out of range"),
    case(
        "weighted_sample_neighbors",
        graph("row colptr input_nodes eids", [0, 8, 3]) | {"edge_weight": floats(13, low=0.1)},
        "out_neighbors out_count out_eids",
        sample_size=3,
        return_eids=True,
    ),
    case("graph_khop_sampler", graph("Row Col_Ptr X", [0, 8, 8, 1]), HOPPED, sample_sizes=[2, 2, 2]),
    case(
        "graph_khop_sampler",
        graph("Row Col_Ptr X Eids", [5, 2], "int32"),
        HOPPED + " Out_Eids",
        sample_sizes=[4, 3],
        return_eids=True,
    ),
]


def random_graph_sampling_sample(rng):
    nodes = rng.sample(range(7), rng.randint(1, 4))
    return rng.choice(
        [
            reindex(nodes, [rng.randrange(10) for _ in nodes * 2], [2] * len(nodes)),
            case("graph_sample_neighbors", graph("Row Col_Ptr X", nodes), "Out Out_Count", sample_size=2),
            case("graph_khop_sampler", graph("Row Col_Ptr X", nodes), HOPPED, sample_sizes=[2, 2]),
        ]
    )


def random_sample(rng):
    return rng.choice([random_graphs_sample, random_graph_sampling_sample])(rng)
