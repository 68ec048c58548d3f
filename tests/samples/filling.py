from tests.sampling import case, fixed, floats, given, ints, pir_case, setting


def logspace(start, stop, count, base, dtype):
    bounds = {"Start": fixed(given([start])), "Stop": fixed(given([stop])), "Base": fixed(given([base]))}
    return case("logspace", bounds | {"Num": setting([count])}, dtype=dtype)


def multiplex(shape, ids):
    return case("multiplex", {"X": [floats(*shape)] * 3, "Ids": given([[one] for one in ids], "int32")})


SAMPLES = [
    case("tril_indices", {}, rows=4, cols=3, offset=-1, dtype="int32"),
    case("tril_indices", {}, rows=2, cols=5, offset=2),
    case("triu_indices", {}, row=3, col=4, offset=1, dtype="int32"),
    case("triu_indices", {}, row=5, col=2, offset=-2),
    case("triu_indices", {}, row=-1, col=2).fails("must not be negative"),
    logspace(-1, 2.5, 5, 10, "float32"),
    logspace(1, 3, 1, 0.5, "float64"),
    logspace(0, 10, 4, 2, "int32"),
    pir_case("range_v2", 1.0, 4.0, 0.5, dtype="float32"),
    pir_case("range_v2", 0.0, 1.0, 0.1, dtype="float64"),
    pir_case("range_v2", setting([7], "int64"), setting([-3], "int64"), -3, dtype="int64"),
    case("fill_any", {"X": floats(2, 3)}, value=1.5),
    case("fill_any", {"X": ints(2)}, value=-3.0),
    case("fill_zeros_like2", {"X": floats(2, 3, dtype="float64")}, dtype="float64"),
    case("full_int_array", {}, value=[3, -1, 2**40], dtype="int64").expect(
        lambda: [3, -1, 2**40], why="Paddle 2.6 crashes on it"
    ),
    case("fill_diagonal", {"X": floats(3, 4)}, value=7.0, offset=2),
    case("fill_diagonal", {"X": floats(7, 3)}, value=7.0, offset=-1, wrap=True),
    case("fill_diagonal", {"X": ints(7, 3)}, value=7.0),
    case("fill_diagonal", {"X": floats(2, 2, 2)}, value=7.0, wrap=True),
    case("fill_diagonal_tensor", {"X": floats(3, 4), "Y": floats(1, 2)}, offset=2),
    case("fill_diagonal_tensor", {"X": floats(3, 2, 4), "Y": floats(2, 3)}, offset=-1, dim1=2, dim2=0),
    case("fill_diagonal_tensor", {"X": floats(3, 3), "Y": floats(2)}).fails("y and of the diagonal differ"),
    case(
        "shard_index", {"X": ints(6, 1, low=0, high=20)}, index_num=20, nshards=3, shard_id=1, ignore_value=-7
    ),
    case("shard_index", {"X": ints(2, 1)}, index_num=20, nshards=2, shard_id=2).fails("shard_id must be"),
    multiplex([4, 2], [2, 0, 1, 2]),
    multiplex([2, 2], [0, 3]).fails("out of range"),
]


def random_sample(rng):
    rows, columns, offset = rng.randint(1, 6), rng.randint(1, 5), rng.randint(-3, 3)
    near = rng.randint(1 - rows, columns - 1)
    length = min(rows + min(near, 0), columns - max(near, 0))
    return rng.choice(
        [
            case("tril_indices", {}, rows=rows, cols=columns, offset=offset),
            case("triu_indices", {}, row=rows, col=columns, offset=offset),
            logspace(offset, rows, columns, rng.choice([2, 0.5]), rng.choice(["float32", "float64"])),
            case("fill_diagonal", {"X": floats(rows, columns)}, offset=offset, wrap=rng.random() < 0.5),
            case(
                "fill_diagonal_tensor", {"X": floats(rows, columns, 2), "Y": floats(2, length)}, offset=near
            ),
            multiplex([rows, columns], [rng.randrange(3) for _ in range(rows)]),
        ]
    )
