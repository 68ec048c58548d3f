import numpy as np

from tests.sampling import case, floats, given, ints, pir_case, setting

BOTH = "Out Indices"
X = floats(3, 4)
WITH_NAN = given([1, np.nan, 3, -np.inf, np.nan, 0])
# Every partition of this row is as uneven as can be, until the C++ algorithms fall back to a heap.
WORST_CASE = given(
    [*(i if i % 2 else 20 + i % 3 for i in range(20)), *range(0, 20, 2), *(20 + i % 3 for i in range(10))],
    "int64",
)


def tied(*shape, dtype="int64"):
    return ints(*shape, low=0, high=5, dtype=dtype)


def without_gradient(sample):
    return sample.skip("gradient", why="there is no derivative at a tie or a NaN")


SAMPLES = [
    *(
        sample
        for type in ("arg_max", "arg_min")
        for sample in (
            case(type, {"X": tied(3, 6)}, axis=-1),
            case(type, {"X": X}, axis=0, keepdims=True, dtype="int32"),
            case(type, {"X": X}, axis=0, flatten=True, keepdims=True),
            case(type, {"X": X}, axis=setting([1], "int64"), dtype=-1),
            case(type, {"X": WITH_NAN}, axis=0),
        )
    ),
    case("arg_max", {"X": floats()}, axis=0, flatten=True),
    case("arg_max", {"X": floats()}, axis=-1, keepdims=True),
    case("arg_max", {"X": X}, axis=2).fails("axis 2 is out of range"),
    case("arg_max", {"X": floats(2, 0)}, axis=1).fails("must not be empty"),
    case("argsort", {"X": X}, BOTH, axis=0, descending=True),
    case("argsort", {"X": floats()}, BOTH),
    case("argsort", {"X": tied(2, 70)}, BOTH),
    case("argsort", {"X": tied(40, dtype="int32")}, BOTH, descending=True),
    without_gradient(case("argsort", {"X": WITH_NAN}, BOTH, descending=True)),
    pir_case("argsort", tied(2, 40), descending=True, stable=True),
    without_gradient(pir_case("argsort", given([2, np.nan, 1, 1e-9, 0] * 5), stable=True)),
    case("top_k_v2", {"X": X}, BOTH, k=2, axis=0, largest=False),
    case("top_k_v2", {"X": X, "K": setting([3])}, BOTH),
    case("top_k_v2", {"X": floats(2, 9)}, BOTH, k=6, sorted=False),
    case("top_k_v2", {"X": floats()}, BOTH),
    case("top_k_v2", {"X": tied(3, 40)}, BOTH, k=25),
    case("top_k_v2", {"X": tied(2, 400)}, BOTH, k=6),
    without_gradient(case("top_k_v2", {"X": WITH_NAN}, BOTH, k=3)),
    case("top_k_v2", {"X": X}, BOTH, k=5).fails("k must be at most 4, found 5"),
    case("argsort", {"X": WORST_CASE}, BOTH),
    case("top_k_v2", {"X": WORST_CASE}, BOTH, k=30, largest=False, sorted=False),
    case("top_k", {"X": X}, BOTH, k=2),
    case("top_k", {"X": floats(5), "K": setting([3])}, BOTH),
    case("kthvalue", {"X": X}, BOTH, k=2, axis=0),
    case("kthvalue", {"X": X}, BOTH, k=4, keepdim=True),
    case("kthvalue", {"X": floats()}, BOTH),
    case("kthvalue", {"X": tied(4, 30)}, BOTH, k=11),
    case("kthvalue", {"X": X}, BOTH, k=0).fails("k must be at least 1"),
]


def random_sample(rng):
    shape = [rng.randint(1, 3) for _ in range(rng.randint(1, 3))]
    axis, has_ties = rng.randrange(-len(shape), len(shape)), rng.random() < 0.7
    length = shape[axis] = rng.choice([rng.randint(1, 20), rng.randint(17, 500)] if has_ties else range(1, 9))
    x = ints(*shape, low=0, high=rng.choice([2, 9, 200])) if has_ties else floats(*shape, dtype="float64")
    k = rng.choice([rng.randint(1, length), rng.randint(1, min(length, 4))])
    one, other = rng.random() < 0.5, rng.random() < 0.5
    return rng.choice(
        [
            case(rng.choice(["arg_max", "arg_min"]), {"X": x}, axis=axis, keepdims=one, flatten=other),
            case("argsort", {"X": x}, BOTH, axis=axis, descending=one),
            pir_case("argsort", x, axis=axis, descending=one, stable=other),
            case("top_k_v2", {"X": x}, BOTH, k=k, axis=axis, largest=one, sorted=other),
            case("top_k", {"X": floats(2, 6)}, BOTH, k=min(k, 6)),
            case("kthvalue", {"X": x}, BOTH, k=k, axis=axis, keepdim=one),
        ]
    )
