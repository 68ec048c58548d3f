from pirtool.ops.core.terms import pd
from tests.sampling import case, floats, given, ints, pir_case, pir_program_case

NAN = float("nan")
HOLES = given([[3, NAN, 1, 2], [NAN, NAN, NAN, NAN], [4, -1, 7, 0.5], [NAN, 6, NAN, 2]])
NO_SLOPE = "the results hold NaN"
COARSE = "the result is always float32, which is too coarse for finite differences"
RUNS = {"dtype": "int64", "return_inverse": True, "return_counts": True}

SAMPLES = [
    case("histogram", {"X": floats(4, 5)}, bins=5, min=-1, max=2),
    case("histogram", {"X": ints(12, dtype="int32")}, bins=4),
    case("histogram", {"X": given([2, 2])}, bins=3),
    case("histogram", {"X": floats(3)}, min=2, max=1).fails("min must not exceed max"),
    pir_case("histogram", floats(3, 4), floats(3, 4), bins=3, min=-1.5, max=1.25).skip(
        "gradient", why=COARSE
    ),
    pir_case("histogram", floats(9, dtype="float64"), None, bins=4, density=True).skip(
        "gradient", why=COARSE
    ),
    pir_case("histogram", ints(9), None, bins=4, min=-2.5, max=3.5),
    case("mode", {"X": ints(3, 7, 2, low=0, high=3)}, "Out Indices", axis=1, keepdim=True),
    case("mode", {"X": ints(2, 40, low=0, high=4, dtype="int32")}, "Out Indices"),
    case("mode", {"X": floats(2, 3)}, "Out Indices", axis=0),
    case("mode", {"X": floats()}, "Out Indices"),
    case("nanmedian", {"X": floats(2, 3, 4)}, axis=[0, -1], keepdim=False),
    case("nanmedian", {"X": floats(3, 3, dtype="float64")}),
    case("nanmedian", {"X": HOLES}, axis=[1]).skip("gradient", why=NO_SLOPE),
    case("nanmedian", {"X": ints(2, 4)}, axis=[1]),
    *(
        pir_case(name, HOLES, axis=[1], mode=mode, keepdim=mode == "min").skip("gradient", why=NO_SLOPE)
        for name, mode in (("median", "min"), ("nanmedian", "avg"), ("nanmedian", "min"))
    ),
    # With a NaN and the mode avg, Paddle leaves some of the places unset.
    pir_program_case("median of NaN", lambda _, x: pd.median(x, axis=[1]), x=HOLES).skip(
        "gradient", why=NO_SLOPE
    ),
    *(pir_case(name, ints(3, 41, low=0, high=3), axis=[1], mode="min") for name in ("median", "nanmedian")),
    pir_case("nanmedian", given([[1, NAN, 1, 1, 1], [2, 2, NAN, NAN, 2]]), axis=[1]).skip(
        "gradient", why=NO_SLOPE
    ),
    pir_case("median", floats(2, 3, 2), axis=[0, 2], keepdim=True),
    pir_case("median", floats(5, dtype="float64"), keepdim=False, mode="min"),
    pir_case("nanmedian", floats(3, 3), axis=[0], keepdim=False),
    pir_case("median", floats(3), mode="max").fails("mode must be one of"),
    case("unique_consecutive", {"X": ints(3, 4, low=0, high=2)}, "Out Index Counts", **RUNS),
    case("unique_consecutive", {"X": ints(2, 9, low=0, high=2)}, "Out Index Counts", **RUNS, axis=[1]),
    case("unique_consecutive", {"X": floats(3, 2)}, axis=[0], dtype="int32"),
    case("unique_with_counts", {"X": ints(9, low=0, high=5)}, "Out Index Count", dtype="int32"),
]


def random_sample(rng):
    shape = [rng.randint(1, 5) for _ in range(rng.randint(1, 3))]
    x, few = floats(*shape, dtype=rng.choice(["float32", "float64"])), ints(*shape, low=0, high=3)
    axes = sorted(rng.sample(range(len(shape)), rng.randint(0, len(shape))))
    keepdim, mode = rng.random() < 0.5, rng.choice(["avg", "min"])
    return rng.choice(
        [
            case(
                "histogram", {"X": x}, bins=rng.randint(1, 6), min=rng.randint(-2, 0), max=rng.randint(0, 2)
            ),
            case("mode", {"X": few}, "Out Indices", axis=rng.randrange(-1, len(shape)), keepdim=keepdim),
            case("nanmedian", {"X": x}, axis=axes, keepdim=keepdim),
            pir_case(rng.choice(["median", "nanmedian"]), x, axis=axes, keepdim=keepdim, mode=mode),
            case("unique_consecutive", {"X": few}, "Out Index Counts", **RUNS, axis=axes[:1]),
        ]
    )
