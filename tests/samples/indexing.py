import numpy as np

from pirtool.ops.core.terms import pd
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
    pir_case("index_select", bools(3, 2), index(2, below=3)).skip(
        "paddle-3.0.0", why="it has no bool kernel"
    ),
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


def random_sample(rng):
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
