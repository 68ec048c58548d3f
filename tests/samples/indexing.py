"""Reading and writing elements by index."""

import numpy as np

from pirtool.ops.notation.terms import pd
from tests.sampling import Data, bools, case, fixed, floats, given, ints, pir_case, pir_program_case, setting


def index(*shape, below, dtype="int64"):
    return ints(*shape, low=0, high=below, dtype=dtype)


def coordinates(*shape, within, dtype="int64"):
    """An index whose last axis addresses the leading dimensions `within`."""
    return fixed(Data(lambda rng: (rng.rand(*shape, len(within)) * within).astype(dtype)))


def numbers(rng, *shape):
    dtype = rng.choice(["float32", "float64", "int32", "int64"])
    return floats(*shape, dtype=dtype) if "float" in dtype else ints(*shape, dtype=dtype)


def constant_index(values):
    return pd.assign_value(shape=list(np.shape(values)), dtype="int64", values=np.ravel(values).tolist())


def from_the_end(builder, x):
    return [
        pd.gather(x, constant_index([-1, 0]), -1),
        pd.index_select(x, constant_index([1, -2]), axis=0),
        pd.gather_nd(x, constant_index([[-1, -3], [0, 1]])),
        pd.take_along_axis(x, constant_index([[-1], [1]]), axis=1),
    ]


X = floats(3, 4)

SAMPLES = [
    case("gather", {"X": X, "Index": index(5, below=3)}),
    case("gather", {"X": floats(2, 3, 2), "Index": index(4, 1, below=3, dtype="int32")}, axis=1),
    case("gather", {"X": X, "Index": index(below=4)}, axis=1),
    case("gather", {"X": ints(4), "Index": index(below=4)}, overwrite=False),
    case("gather", {"X": X, "Index": index(2, below=3), "Axis": setting([1])}).skip(
        "gradient", why="the gradient needs to know the axis"
    ),
    case("gather", {"X": X, "Index": given([3], "int64")}).fails(
        "index 3 is out of range: expected at least -3 and less than 3"
    ),
    case("gather", {"X": X, "Index": index(2, 2, below=3)}).fails("a number, a list or one column"),
    pir_case("gather", bools(3, 2), index(4, below=2), -1),
    pir_case("gather", X, given([-1, 0], "int64"), 0),
    pir_case("gather_nd", X, fixed(given([[-1, 0], [1, -2]], "int64"))),
    pir_case("take_along_axis", X, given([[-1, 0]], "int64"), axis=1),
    pir_program_case("from_the_end", from_the_end, x=floats(2, 3)),
    case("gather_nd", {"X": floats(3, 4, 2), "Index": coordinates(2, 3, within=[3, 4])}),
    case("gather_nd", {"X": X, "Index": coordinates(within=[3, 4], dtype="int32")}),
    case("gather_nd", {"X": X, "Index": coordinates(2, within=[])}),
    case("gather_nd", {"X": X, "Index": given([[0, 4]], "int64")}).fails("index 4 is out of range"),
    case("index_select", {"X": X, "Index": index(6, below=4)}, dim=-1),
    case("index_select", {"X": ints(3, 2), "Index": index(2, 1, below=3, dtype="int32")}),
    pir_case("index_select", bools(3, 2), index(2, below=3)),
    case("index_sample", {"X": X, "Index": index(3, 5, below=4)}),
    case("index_sample", {"X": floats(1, 2), "Index": given([[-1]], "int64")}).fails(
        "index -1 is out of range"
    ),
    case("take_along_axis", {"Input": X, "Index": index(5, 4, below=3)}, Axis=0),
    case("take_along_axis", {"Input": X, "Index": index(2, 2, below=4, dtype="int32")}, Axis=1),
    case(
        "take_along_axis", {"Input": fixed(floats(2, 2, 3)), "Index": fixed(index(2, 1, 2, below=3))}, Axis=2
    ),
    pir_case("take_along_axis", fixed(floats(2, 2, 3)), fixed(index(2, 1, 2, below=3)), axis=2).skip(
        "paddle-3.0.0", why="it pairs the elements of a smaller index as Paddle 2.6 does"
    ),
    case("take_along_axis", {"Input": X, "Index": index(4, 1, below=4)}, Axis=1).fails("are larger than"),
    case("masked_select", {"X": X, "Mask": bools(3, 4)}),
    case("masked_select", {"X": floats(3, 1), "Mask": given([True, False, True], "bool")}),
    case("masked_select", {"X": floats(), "Mask": given(True, "bool")}),
    case("masked_select", {"X": ints(2), "Mask": given([False, False], "bool")}),
    case("where_index", {"Condition": bools(2, 3, 2)}),
    case("where_index", {"Condition": given([0.0, 0.0])}),
    case("repeat_interleave", {"X": X}, Repeats=2, dim=1),
    pir_case("repeat_interleave", X, repeats=3, axis=-1),
    case("repeat_interleave", {"X": X, "RepeatsTensor": given([2, 0, 1], "int32")}),
    case("repeat_interleave", {"X": X, "RepeatsTensor": given([2], "int32")}).fails("number of repeats"),
    pir_case("repeat_interleave_with_tensor_index", X, given([1, 0, 3, 1], "int64"), axis=-1, output_size=5),
    pir_case("repeat_interleave", X, repeats=2, axis=0, output_size=6),
    case("lookup_table_v2", {"W": X, "Ids": index(2, 3, below=3)}),
    case("lookup_table_v2", {"W": X, "Ids": given([1, 0, 1], "int32")}, padding_idx=1, is_sparse=True),
    case("lookup_table_v2", {"W": X, "Ids": given([7, 2], "int64")}, padding_idx=7),
    case("lookup_table_v2", {"W": X, "Ids": index(below=3)}),
    case("lookup_table_v2", {"W": X, "Ids": given([-1], "int64")}).fails("index -1 is out of range"),
    case("lookup_table", {"W": X, "Ids": fixed(index(2, 3, 1, below=3))}, padding_idx=0, is_sparse=True),
    case("lookup_table", {"W": X, "Ids": index(2, 1, below=3)}),
    case("lookup_table", {"W": X, "Ids": index(2, 2, below=3)}).fails("last dimension of Ids must be 1"),
    case("one_hot_v2", {"X": index(2, 3, below=4)}, depth=4),
    case("one_hot_v2", {"X": index(below=3, dtype="int32"), "depth_tensor": setting([3])}),
    case("one_hot_v2", {"X": index(3, below=4)}, depth=4, dtype="int64"),
    case("one_hot_v2", {"X": given([4], "int64")}, depth=4, allow_out_of_range=True).fails(
        "index 4 is out of range"
    ),
]


def random_indexing_sample(rng):
    shape = [rng.randint(1, 4) for _ in range(rng.randint(1, 4))]
    axis, count = rng.randrange(len(shape)), rng.randint(1, 5)
    either_end = axis - rng.choice([0, len(shape)])
    x, size, kind = numbers(rng, *shape), shape[axis], rng.choice(["int32", "int64"])
    along = [
        count if other == axis else rng.choice([n, n, rng.randint(1, n)]) for other, n in enumerate(shape)
    ]
    table = floats(5, 2, dtype=rng.choice(["float32", "float64"]))
    rows = index(*rng.choice([[], [count], [count, 1]]), below=size, dtype=kind)
    places = coordinates(*shape[:axis], within=shape[: rng.randint(1, len(shape))], dtype=kind)
    return rng.choice(
        [
            case("gather", {"X": x, "Index": rows}, axis=axis),
            case("gather_nd", {"X": x, "Index": places}),
            case("index_select", {"X": x, "Index": index(count, below=size, dtype=kind)}, dim=either_end),
            case(
                "index_sample", {"X": numbers(rng, 2, size), "Index": index(2, count, below=size, dtype=kind)}
            ),
            case(
                "take_along_axis",
                {"Input": fixed(x), "Index": fixed(index(*along, below=size, dtype=kind))},
                Axis=axis,
            ),
            case("masked_select", {"X": x, "Mask": bools(*shape[axis:])}),
            case("where_index", {"Condition": rng.choice([x, bools(*shape)])}),
            case("repeat_interleave", {"X": x}, Repeats=count, dim=axis),
            case(
                "repeat_interleave",
                {"X": x, "RepeatsTensor": ints(size, low=1, high=4, dtype=kind)},
                dim=axis,
            ),
            case(
                "lookup_table_v2",
                {"W": table, "Ids": index(*shape, below=5, dtype=kind)},
                padding_idx=axis - 1,
            ),
            case("lookup_table", {"W": table, "Ids": index(*shape, 1, below=5)}, padding_idx=axis - 1),
            case("one_hot_v2", {"X": index(*shape, below=count, dtype=kind)}, depth=count),
        ]
    )


REDUCTIONS = ["assign", "add", "mul", "multiply", "mean", "amax", "amin"]
TARGET = floats(3, 2)
REPEATED = given([[2, 0], [2, 1], [0, 1], [2, 1]], "int64")


def put(x, indices, values, **attrs):
    return case("put_along_axis", {"Input": x, "Index": indices, "Value": values}, **attrs)


def written_from_the_end(builder, x, row):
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

SAMPLES += [
    index_put(TARGET, [MASK], floats()),
    index_put(TARGET, [given([[0, 0]] * 3, "bool")], floats()),
    index_put(TARGET, [given([0, 0, 0], "bool")], floats(2)),
    index_put(TARGET, [MASK], floats(3), accumulate=True),
    index_put(floats(3, 2, 2), [given([0, 1, 1], "bool")], floats(2)),
    index_put(TARGET, [ROWS], floats(3, 2)),
    index_put(TARGET, [given([[2], [0]], "int32"), given([1, 0], "int32")], floats(2, 2)),
    index_put(ints(3, 2), [given([1, 1], "int64")], ints(1), accumulate=True),
    index_put(TARGET, [ROWS] * 3, floats()).fails("address 3 axes"),
    pir_case("masked_fill", TARGET, MASK, floats()),
    pir_case("masked_fill", floats(2, 3, 2, dtype="float64"), MASK, floats(1, dtype="float64")),
    pir_case("masked_fill", ints(2), MASK, ints()),
    pir_case("masked_fill", TARGET, TARGET, floats()).fails("mask must be bool"),
    pir_case("scatter", TARGET, ROWS, TARGET),
    pir_case("index_add", TARGET, ROWS, TARGET),
    case("scatter", {"X": TARGET, "Ids": given([2, 0, 2], "int64"), "Updates": TARGET}),
    case(
        "scatter",
        {"X": TARGET, "Ids": given([[2], [0], [2]], "int32"), "Updates": TARGET},
        overwrite=False,
    ),
    case("scatter", {"X": TARGET, "Ids": index(below=3), "Updates": floats(2)}),
    case("scatter", {"X": ints(4), "Ids": index(2, below=4), "Updates": ints(2)}),
    case("scatter", {"X": TARGET, "Ids": given([0, 1, 3], "int64"), "Updates": TARGET}).fails(
        "index 3 is out of range"
    ),
    case("scatter", {"X": TARGET, "Ids": index(2, below=3), "Updates": TARGET}).fails(
        "shapes of the updates"
    ),
    case(
        "scatter_nd_add",
        {"X": TARGET, "Index": coordinates(2, 4, within=[3]), "Updates": floats(2, 4, 2)},
    ),
    case(
        "scatter_nd_add",
        {"X": TARGET, "Index": coordinates(within=[3, 2], dtype="int32"), "Updates": floats()},
    ),
    case("scatter_nd_add", {"X": floats(2), "Index": coordinates(3, within=[]), "Updates": TARGET}),
    case("index_add", {"X": TARGET, "Index": index(4, below=2), "AddValue": floats(3, 4)}, axis=-1),
    case("index_add", {"X": ints(3), "Index": index(5, below=3, dtype="int32"), "AddValue": ints(5)}),
    *(
        put(TARGET, REPEATED, floats(4, 2), Axis=0, Reduce=reduce, Include_self=include_self)
        for reduce in ("assign", "add", "mul", "mean", "amax")
        for include_self in (True, False)
    ),
    put(TARGET, index(2, 3, below=2, dtype="int32"), floats(3, 4), Axis=1, Reduce="amin"),
    put(given([0.0, 2.0]), given([0, 1, 1, 1], "int64"), given([3, 0, 0.5, 2]), Axis=0, Reduce="multiply"),
    put(given([-4, 1], "int64"), given([0, 0], "int64"), given([-2, -1], "int64"), Axis=0, Reduce="mean"),
    put(fixed(floats(2, 2, 3)), fixed(index(2, 1, 2, below=3)), fixed(floats(2, 1, 2)), Axis=2),
    put(floats(1), index(1, below=1), floats(1), Axis=0, Reduce="mean"),
    put(floats(3, 3, 1, 1), index(3, 4, 1, 1, below=3), floats(3, 4, 1, 1), Axis=1, Reduce="multiply"),
    put(TARGET, REPEATED, floats(4, 2), Axis=0, Reduce="max").fails("reduce must be one of"),
    put(TARGET, REPEATED, floats(1), Axis=0).fails("values must be at least as large"),
    pir_case(
        "put_along_axis",
        given([-4, 1], "int64"),
        given([0], "int64"),
        given([-1], "int64"),
        axis=0,
        reduce="mean",
    ).skip("paddle-3.0.0", why="it rounds an integer mean towards zero, as Paddle 2.6 does"),
    pir_program_case("from_the_end", written_from_the_end, x=TARGET, row=floats(1, 2)),
]


def random_scattering_sample(rng):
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


SAMPLES += [
    pir_case("scatter_nd_add", floats(2, 3), fixed(ints(4, 0)), floats(4, 2, 3)),
]


def random_sample(rng):
    return rng.choice([random_indexing_sample, random_scattering_sample])(rng)
