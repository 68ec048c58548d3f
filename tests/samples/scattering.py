from pirtool.ops.core.terms import pd
from tests.samples.indexing import constant_index, coordinates, index
from tests.sampling import case, fixed, floats, given, ints, pir_case, pir_program_case

REDUCTIONS = ["assign", "add", "mul", "multiply", "mean", "amax", "amin"]
X = floats(3, 2)
REPEATED = given([[2, 0], [2, 1], [0, 1], [2, 1]], "int64")


def put(x, indices, values, **attrs):
    return case("put_along_axis", {"Input": x, "Index": indices, "Value": values}, **attrs)


def from_the_end(builder, x, row):
    return [
        pd.scatter(x, constant_index([-1]), row),
        pd.index_add(x, constant_index([-3]), row, axis=-2),
        pd.scatter_nd_add(x, constant_index([[-2]]), row),
        pd.put_along_axis(x, constant_index([[-1, 0]]), row, axis=0),
    ]


def index_put(x, indices, value, **attrs):
    return case("index_put", {"x": x, "indices": indices, "value": value}, **attrs)


MASK = given([[1, 0], [0, 0], [1, 1]], "bool")
ROWS = given([2, -3, 1], "int64")

SAMPLES = [
    index_put(X, [MASK], floats()),
    index_put(X, [given([[0, 0]] * 3, "bool")], floats()),
    index_put(X, [given([0, 0, 0], "bool")], floats(2)),
    index_put(X, [MASK], floats(3), accumulate=True),
    index_put(floats(3, 2, 2), [given([0, 1, 1], "bool")], floats(2)),
    index_put(X, [ROWS], floats(3, 2)),
    index_put(X, [given([[2], [0]], "int32"), given([1, 0], "int32")], floats(2, 2)),
    index_put(ints(3, 2), [given([1, 1], "int64")], ints(1), accumulate=True),
    index_put(X, [ROWS] * 3, floats()).fails("address 3 axes"),
    pir_case("masked_fill", X, MASK, floats()),
    pir_case("masked_fill", floats(2, 3, 2, dtype="float64"), MASK, floats(1, dtype="float64")),
    pir_case("masked_fill", ints(2), MASK, ints()),
    pir_case("masked_fill", X, X, floats()).fails("mask must be bool"),
    pir_case("scatter", X, ROWS, X),
    pir_case("index_add", X, ROWS, X),
    case("scatter", {"X": X, "Ids": given([2, 0, 2], "int64"), "Updates": X}),
    case("scatter", {"X": X, "Ids": given([[2], [0], [2]], "int32"), "Updates": X}, overwrite=False),
    case("scatter", {"X": X, "Ids": index(below=3), "Updates": floats(2)}),
    case("scatter", {"X": ints(4), "Ids": index(2, below=4), "Updates": ints(2)}),
    case("scatter", {"X": X, "Ids": given([0, 1, 3], "int64"), "Updates": X}).fails(
        "index 3 is out of range"
    ),
    case("scatter", {"X": X, "Ids": index(2, below=3), "Updates": X}).fails("shapes of the updates"),
    case("scatter_nd_add", {"X": X, "Index": coordinates(2, 4, within=[3]), "Updates": floats(2, 4, 2)}),
    case("scatter_nd_add", {"X": X, "Index": coordinates(within=[3, 2], dtype="int32"), "Updates": floats()}),
    case("scatter_nd_add", {"X": floats(2), "Index": coordinates(3, within=[]), "Updates": X}),
    case("index_add", {"X": X, "Index": index(4, below=2), "AddValue": floats(3, 4)}, axis=-1),
    case("index_add", {"X": ints(3), "Index": index(5, below=3, dtype="int32"), "AddValue": ints(5)}),
    *(
        put(X, REPEATED, floats(4, 2), Axis=0, Reduce=reduce, Include_self=include_self)
        for reduce in ("assign", "add", "mul", "mean", "amax")
        for include_self in (True, False)
    ),
    put(X, index(2, 3, below=2, dtype="int32"), floats(3, 4), Axis=1, Reduce="amin"),
    put(given([0.0, 2.0]), given([0, 1, 1, 1], "int64"), given([3, 0, 0.5, 2]), Axis=0, Reduce="multiply"),
    put(given([-4, 1], "int64"), given([0, 0], "int64"), given([-2, -1], "int64"), Axis=0, Reduce="mean"),
    put(fixed(floats(2, 2, 3)), fixed(index(2, 1, 2, below=3)), fixed(floats(2, 1, 2)), Axis=2),
    put(floats(1), index(1, below=1), floats(1), Axis=0, Reduce="mean"),
    put(floats(3, 3, 1, 1), index(3, 4, 1, 1, below=3), floats(3, 4, 1, 1), Axis=1, Reduce="multiply"),
    put(X, REPEATED, floats(4, 2), Axis=0, Reduce="max").fails("reduce must be one of"),
    put(X, REPEATED, floats(1), Axis=0).fails("values must be at least as large"),
    pir_case(
        "put_along_axis",
        given([-4, 1], "int64"),
        given([0], "int64"),
        given([-1], "int64"),
        axis=0,
        reduce="mean",
    ).skip("paddle-3.0.0", why="it rounds an integer mean towards zero, as Paddle 2.6 does"),
    pir_program_case("from_the_end", from_the_end, x=X, row=floats(1, 2)),
]


def random_sample(rng):
    dtype, kind = rng.choice(["float32", "float64", "int32", "int64"]), rng.choice(["int32", "int64"])

    def data(*sizes):
        return floats(*sizes, dtype=dtype) if "float" in dtype else ints(*sizes, dtype=dtype)

    shape = [rng.randint(1, 3) for _ in range(rng.randint(1, 4))]
    axis, count, x = rng.randrange(len(shape)), rng.randint(1, 4), data(*shape)
    along = [*shape[:axis], count, *shape[axis + 1 :]]
    smaller = [rng.choice([size, size, rng.randint(1, size)]) for size in along]
    rows = index(*rng.choice([[count], [count, 1]]), below=shape[0], dtype=kind)
    places = coordinates(count, within=shape[: axis + 1], dtype=kind)
    how = {"Axis": axis, "Reduce": rng.choice(REDUCTIONS), "Include_self": rng.random() < 0.5}
    return rng.choice(
        [
            case(
                "scatter",
                {"X": x, "Ids": rows, "Updates": data(count, *shape[1:])},
                overwrite=rng.random() < 0.5,
            ),
            case("scatter_nd_add", {"X": x, "Index": places, "Updates": data(count, *shape[axis + 1 :])}),
            case(
                "index_add",
                {"X": x, "Index": index(count, below=shape[axis], dtype=kind), "AddValue": data(*along)},
                axis=axis - rng.choice([0, len(shape)]),
            ),
            put(x, index(*along, below=shape[axis], dtype=kind), data(*along), **how),
            put(fixed(x), fixed(index(*smaller, below=shape[axis], dtype=kind)), fixed(data(*along)), **how),
        ]
    )
