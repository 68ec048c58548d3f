import numpy as np

from tests.sampling import case, floats, given, ints, pir_case, setting

X = {"X": floats(2, 3)}
WITH_ZEROS = given([[2, 0, 3, 0, 1.5], [1, 2, -1, 0.5, 0]])
WITH_TIES = given([[1, 3, 3, 2, 1], [2, np.nan, 5, np.nan, 0]])

SAMPLES = [
    case("cumsum", X, axis=0),
    case("cumsum", X, flatten=True, exclusive=True),
    case("cumsum", {"X": ints(2, 3, dtype="int32")}, reverse=True),
    case("cumsum", X, axis=setting([1]), reverse=True, exclusive=True),
    case("cumsum", {"X": floats()}),
    *(case(type, {"X": floats(1, 1)}, exclusive=True) for type in ("cumsum", "logcumsumexp")),
    case("cumsum", X, axis=2).fails("out of range"),
    case("cumprod", {"X": WITH_ZEROS}, dim=-1),
    case("cumprod", {"X": floats(3, 2, dtype="float64")}, dim=0),
    case("cumprod", {"X": ints(2, 3, dtype="int32")}, dim=1),
    pir_case("cumprod", WITH_ZEROS, dim=1, exclusive=True, reverse=True),
    pir_case("cumprod", floats(), dim=0, exclusive=True),
    pir_case("cumprod", ints(3, 2), dim=0, exclusive=True),
    case("logcumsumexp", {"X": given([[-200, 200], [200, 199], [1, -3]])}, axis=0),
    case("logcumsumexp", X, flatten=True, reverse=True),
    case("logcumsumexp", X, exclusive=True),
    *(case(type, {"x": floats(3, 2)}, "out indices", axis=0, dtype="int32") for type in ("cummax", "cummin")),
    case("cummax", {"x": WITH_TIES}, "out indices").skip("gradient", why="ties and NaNs have no slope"),
    case("cummin", {"x": ints(2, 6, low=0, high=3)}, "out indices"),
    case("cummax", {"x": floats(2)}, dtype="float32").fails("dtype must be one of"),
]


def random_sample(rng):
    shape = [rng.randint(1, 4) for _ in range(rng.randint(0, 3))]
    span = max(len(shape), 1)
    axis = rng.randrange(-span, span)
    real = floats(*shape, dtype=rng.choice(["float32", "float64"]))
    x = rng.choice([real, real, ints(*shape, dtype=rng.choice(["int32", "int64"]))])
    flags = {name: rng.random() < 0.4 for name in ("exclusive", "reverse")}
    flat = rng.choice([{"axis": axis}, {"axis": axis}, {"axis": -1, "flatten": True}])
    extreme, dtype = rng.choice(["cummax", "cummin"]), rng.choice(["int32", "int64"])
    return rng.choice(
        [
            case("cumsum", {"X": x}, **flat, **flags),
            case("logcumsumexp", {"X": real}, **flat, **flags),
            case("cumprod", {"X": x}, dim=axis),
            pir_case("cumprod", x, dim=axis, **flags),
            case(extreme, {"x": x}, "out indices", axis=axis, dtype=dtype),
        ]
    )
