import math

from pirtool.ops.core.terms import pd
from tests.movement_samples import DTYPES, integer_list, random_shape, signed, tensor
from tests.sampling import bools, case, floats, ints, pir_case, pir_program_case, setting

REMOVED = "Paddle 2.6 no longer has this op of Paddle 1"
RANK = "the rank of the result depends on the sizes"
EMPTY = "Paddle 2.6 cannot fetch the result of reshaping an empty tensor"


def shape_built_at_run_time(builder, x):
    rows = pd.slice(pd.shape64(x), [0], [1], axes=[0], decrease_axis=[0])
    return pd.reshape(x, pd.stack([pd.full(shape=[], value=-1, dtype="int64"), rows]))


def times_detached(builder, x):
    return pd.share_data_(x) * pd.sin(x)


def detach_then_read(builder, x):
    pd.share_data_(x)
    return x * x


SAMPLES = [
    case("reshape2", {"X": floats(2, 3, 4)}, shape=[0, -1, 2]),
    case("reshape2", {"X": ints(1, 1)}, shape=[]),
    case("reshape2", {"X": floats(6), "Shape": setting([2, -1])}, shape=[1, 6]),
    case(
        "reshape2",
        {"X": floats(3, 2), "Shape": setting([2, 3]), "ShapeTensor": [setting(0), setting([1]), setting(2)]},
    ),
    case("reshape2", {"X": floats(2, 0)}, shape=[0, -1])
    .expect(lambda x: x, why=EMPTY)
    .skip("unknown", why="a 0 for an unknown dimension of an empty tensor is a size in PIR"),
    case("reshape2", {"X": floats(2, 3)}, shape=[4, -1]).fails("cannot be reshaped"),
    case("reshape2", {"X": floats(2, 3)}, shape=[-1, -1]).fails("one -1"),
    case("reshape", {"X": ints(2, 3)}, shape=[3, 2]),
    case("reshape", {"X": floats(6), "Shape": setting([6, 1]), "ShapeTensor": [setting([2]), setting([3])]}),
    pir_case("reshape", floats(0, 6), [3, 0]).skip("unknown", why="Paddle 2.6 reads the 0 as a copy"),
    pir_case("reshape", floats(0, 6), [0, -1, 2]).skip(
        "unknown", "paddle-3.0.0", why="only 3.3 infers the -1"
    ),
    pir_program_case("reshape", shape_built_at_run_time, x=floats(2, 3)),
    case("squeeze2", {"X": floats(1, 3, 1)}, axes=[-1]),
    case("squeeze2", {"X": floats(1, 3, 1)}, axes=[1, 0]).skip("unknown", why=RANK),
    case("squeeze2", {"X": floats(1, 1)}).skip("unknown", why=RANK),
    case("squeeze2", {"X": floats(1, 3, 1)}, axes=setting([2])),
    case("squeeze2", {"X": floats(1, 3)}, axes=[2]).fails("out of range"),
    case("squeeze", {"X": floats(1, 3, 1)}, axes=[0]).expect(lambda x: x[0], why=REMOVED),
    case("unsqueeze2", {"X": floats(2, 3)}, axes=[2, 0, -1, 1]),
    case("unsqueeze2", {"X": bools()}, axes=[0]),
    case("unsqueeze2", {"X": floats(2, 3), "AxesTensor": setting([1])}),
    case("unsqueeze2", {"X": floats(2, 3), "AxesTensorList": [setting([0]), setting(-1)]}),
    case("unsqueeze", {"X": floats(2)}, axes=[1]).expect(lambda x: x[:, None], why=REMOVED),
    case("unsqueeze", {"X": floats(2), "AxesTensor": setting([0]), "AxesTensorList": [setting([1])]}).expect(
        lambda x, *_: x[None], why=REMOVED
    ),
    case("flatten_contiguous_range", {"X": floats(2, 3, 2, 2)}, start_axis=-3, stop_axis=2),
    case("flatten_contiguous_range", {"X": floats()}, start_axis=0, stop_axis=-1),
    case("flatten_contiguous_range", {"X": floats(2, 3)}, stop_axis=0).fails("must not come after"),
    case("flatten2", {"X": floats(2, 3, 2)}, axis=2),
    case("flatten2", {"X": floats(2, 3)}, axis=0),
    case("flatten2", {"X": floats()}, axis=0),
    case("flatten2", {"X": floats(2, 3)}, axis=3).fails("axis must be from 0 to 2"),
    case("flatten", {"X": floats(2, 3, 2)}, axis=2).expect(lambda x: x.reshape(6, 2), why=REMOVED),
    case("transpose2", {"X": floats(2, 3, 4)}, axis=[-1, 0, 1]),
    case("transpose2", {"X": floats(2, 3)}, axis=[0, 0]).fails("an order of 2 axes"),
    case("transpose", {"X": ints(2, 3)}, axis=[1, 0]),
    case("share_data", {"X": floats(2, 3)}),
    pir_program_case("share_data_", detach_then_read, x=floats(3)),
    pir_program_case("share_data_ and gradients", times_detached, x=floats(3)),
    pir_case("share_data_", ints(3)),
]


def random_reshape(rng, x, shape):
    new = rng.sample(shape, len(shape)) + [1] * rng.randint(0, 1)
    if len(new) > 1 and rng.random() < 0.5:
        new[:2] = [math.prod(new[:2])]
    new = [0 if [size] == shape[i : i + 1] and rng.random() < 0.5 else size for i, size in enumerate(new)]
    if new and rng.random() < 0.5:
        new[rng.randrange(len(new))] = -1
    slots, attrs = integer_list(rng, new, "shape", "Shape", "ShapeTensor")
    return case("reshape2", {"X": x} | slots, **{} if slots else attrs)


def random_sample(rng):
    shape = random_shape(rng, 0)
    rank, x = len(shape), tensor(shape, rng.choice(DTYPES))
    ones = [signed(rng, axis, rank) for axis, size in enumerate(shape) if size == 1 and rng.random() < 0.7]
    added = [rng.randint(-rank - 1, rank) for _ in range(rng.randint(1, 2))]
    slots, attrs = integer_list(rng, added, "axes", "AxesTensor", "AxesTensorList")
    start, stop = sorted(rng.randrange(rank or 1) for _ in range(2))
    squeeze = case("squeeze2", {"X": x}, axes=rng.choice([ones, ones and setting(ones)]))
    return rng.choice(
        [
            random_reshape(rng, x, shape),
            squeeze if ones else squeeze.skip("unknown", why=RANK),
            case("unsqueeze2", {"X": x} | slots, **{} if slots else attrs),
            case("flatten_contiguous_range", {"X": x}, start_axis=signed(rng, start, rank), stop_axis=stop),
            case("flatten2", {"X": x}, axis=rng.randint(0, rank)),
            case("transpose2", {"X": x}, axis=[signed(rng, a, rank) for a in rng.sample(range(rank), rank)]),
        ]
    )
