import math

import numpy as np

from tests.sampling import case, floats, given, pir_case, setting

X = {"X": floats(2, 3, 2)}
ORDERS = [0.0, 1.0, 2.0, 3.0, 4.0, 0.5, -1.5, math.inf, -math.inf]
PADDLES = ("paddle-2.6.2", "paddle-3.0.0", "paddle-3.3.1")

SAMPLES = [
    *(case("p_norm", X, porder=order, axis=1) for order in ORDERS),
    case("p_norm", X, asvector=True, keepdim=True, epsilon=0.5),
    case("p_norm", {"X": floats(3, dtype="float64")}, porder=3.0),
    case("p_norm", {"X": given([[0, 0], [3, 4]])}).skip("gradient", why="a norm has a kink at zero"),
    case("p_norm", X, axis=3).fails("out of range"),
    pir_case("p_norm", floats(2, 3), porder=1.0, axis=0, asvector=True),
    pir_case("p_norm", floats(), porder=1.0)
    .expect(np.abs, why="Paddle 3.3 gives 0 for a 0-D tensor")
    .skip(*PADDLES, why="they refuse a 0-D tensor or give 0"),
    case("frobenius_norm", X, dim=[-2, -1], keep_dim=True),
    case("frobenius_norm", X, reduce_all=True),
    case("frobenius_norm", X, dim=setting([0, 2], "int64")),
    case("dist", {"X": floats(2, 3), "Y": floats(3)}),
    case("dist", {"X": floats(2, 1), "Y": floats(2, 3)}, p=math.inf),
    case("squared_l2_norm", X),
    case("norm", X, "Out Norm", axis=1),
    case("norm", {"X": given([[0, 0], [3, 4]])}, axis=-1, epsilon=0.25, is_test=True),
    case("clip_by_norm", X, max_norm=1.5),
    case("clip_by_norm", X, max_norm=50.0),
    case("clip_by_norm", {"X": given([0, 0, 0])}, max_norm=1.0),
    case("clip_by_norm", {"X": floats(5, low=1, dtype="float64")}, max_norm=0.5)
    .expect(lambda x: x * 0.5 / np.linalg.norm(x), why="Paddle has no float64 kernel")
    .skip(*PADDLES, why="Paddle has no float64 kernel"),
    case("clip_by_norm", X, max_norm=0.0).fails("must be above 0"),
]


def random_sample(rng):
    shape = [rng.randint(1, 3) for _ in range(rng.randint(1, 4))]
    rank, dtype = len(shape), rng.choice(["float32", "float64"])
    x, axis = floats(*shape, dtype=dtype), rng.randrange(-rank, rank)
    order, keep, everything = rng.choice(ORDERS), rng.random() < 0.5, rng.random() < 0.3
    other = floats(*(rng.choice([size, 1]) for size in shape[rng.randint(0, rank) :]), dtype=dtype)
    axes = rng.sample(range(rank), rng.randint(0, rank))
    return rng.choice(
        [
            case("p_norm", {"X": x}, porder=order, axis=axis, keepdim=keep, asvector=everything),
            pir_case("p_norm", x, porder=order, axis=axis, keepdim=keep, asvector=everything),
            case("frobenius_norm", {"X": x}, dim=axes, keep_dim=keep, reduce_all=everything),
            case("dist", {"X": x, "Y": other}, p=order),
            case("squared_l2_norm", {"X": x}),
            case("norm", {"X": floats(2, *shape, dtype=dtype)}, "Out Norm", axis=axis, epsilon=0.01),
            case("clip_by_norm", {"X": floats(*shape)}, max_norm=rng.uniform(0.5, 4)),
        ]
    )
