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


def random_sample(rng):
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
