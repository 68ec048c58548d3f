"""Paddle draws other numbers, so no sample here draws. See tests/ops/test_graph_sampling.py."""

from tests.sampling import case, floats, given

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

SAMPLES = [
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


def random_sample(rng):
    nodes = rng.sample(range(7), rng.randint(1, 4))
    return rng.choice(
        [
            reindex(nodes, [rng.randrange(10) for _ in nodes * 2], [2] * len(nodes)),
            case("graph_sample_neighbors", graph("Row Col_Ptr X", nodes), "Out Out_Count", sample_size=2),
            case("graph_khop_sampler", graph("Row Col_Ptr X", nodes), HOPPED, sample_sizes=[2, 2]),
        ]
    )
