from tests.movement_samples import DTYPES, integer_list, random_shape, tensor
from tests.sampling import bools, case, floats, ints, pir_case, setting

SAMPLES = [
    case("expand_v2", {"X": floats(3, 1)}, shape=[2, -1, 2]),
    case("expand_v2", {"X": bools()}, shape=[2]),
    case("expand_v2", {"X": floats(1, 2), "Shape": setting([3, -1])}),
    case("expand_v2", {"X": floats(2), "expand_shapes_tensor": [setting(3), setting([2])]}, shape=[-2, 2]),
    case("expand_v2", {"X": floats(2)}, shape=[3]).fails("cannot be expanded"),
    case("expand_v2", {"X": floats(2)}, shape=[-1, 2]).fails("cannot be expanded"),
    pir_case("expand", floats(1, 2), [0, 2]).skip("paddle-2.6.2", why="Paddle 2.6 cannot expand to size 0"),
    case("expand_as_v2", {"X": floats(3, 1)}, target_shape=[2, 3, 2]),
    case("expand_as_v2", {"X": floats(1, 2), "Y": floats(3, 2)}, target_shape=[-1, 2]),
    case("expand_as_v2", {"X": floats(1), "Y": floats(3)}, target_shape=[4]),
    pir_case("expand_as", floats(1), floats(3), target_shape=[4]).skip(
        "paddle-3.0.0", why="Paddle 3.0 prefers the stale target_shape"
    ),
    case("tile", {"X": floats(2, 3)}, repeat_times=[2, 1, 2]),
    case("tile", {"X": ints(2, 3)}, repeat_times=[2]),
    case("tile", {"X": floats()}, repeat_times=setting([3])),
    case("tile", {"X": floats(2, 1), "RepeatTimes": setting([2, 3])}, repeat_times=[-1, -1]),
    case("tile", {"X": floats(2), "repeat_times_tensor": [setting(2), setting([2])]}, repeat_times=[-1, 2]),
    case("tile", {"X": floats(2)}, repeat_times=[-2]).fails("must not be negative"),
    pir_case("tile", floats(2, dtype="float16"), [2]),
    case("expand", {"X": floats(2, 3)}, expand_times=[2, 1]),
    case("expand", {"X": floats(2), "ExpandTimes": setting([2]), "expand_times_tensor": [setting([3])]}),
    case("broadcast_tensors", {"X": [floats(2, 1), floats(3), floats(1, 1, 1)]}, "Out:3"),
    case("broadcast_tensors", {"X": [floats(2), floats(3)]}, "Out:2").fails("do not broadcast"),
    case("meshgrid", {"X": [floats(2), floats(), floats(3)]}, "Out:3"),
    case("meshgrid", {"X": [ints(2), ints(3)]}, "Out:2"),
]


def random_sample(rng):
    dtype, whole = rng.choice(DTYPES), random_shape(rng)

    def narrower():
        return [rng.choice([size, 1]) for size in whole[rng.randint(0, len(whole)) :]]

    shape = narrower()
    x, added = tensor(shape, dtype), len(whole) - len(shape)
    wanted = whole[:added] + [rng.choice([size, -1]) for size in whole[added:]]
    expand = integer_list(rng, wanted, "shape", "Shape", "expand_shapes_tensor")
    tile = integer_list(rng, random_shape(rng, 1, 3, 2), "repeat_times", "RepeatTimes", "repeat_times_tensor")
    return rng.choice(
        [
            case("expand_v2", {"X": x} | expand[0], **expand[1]),
            case("tile", {"X": x} | tile[0], **tile[1]),
            case("expand_as_v2", {"X": x, "Y": tensor(whole, dtype)}, target_shape=wanted),
            case("broadcast_tensors", {"X": [x, tensor(narrower(), dtype), tensor(whole, dtype)]}, "Out:3"),
            case("meshgrid", {"X": [tensor(random_shape(rng, 0, 1), dtype) for _ in range(2)]}, "Out:2"),
        ]
    )
