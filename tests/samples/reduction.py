"""Reductions and scans along axes."""

import numpy as np

from tests.sampling import bools, case, fixed, floats, given, ints, pir_case, setting

X = {"X": floats(2, 3, 4)}
WITH_TENSOR_AXES = ["reduce_sum", "reduce_mean", "reduce_max", "reduce_min", "reduce_prod"]
NUMERIC = [*WITH_TENSOR_AXES, "reduce_amax", "reduce_amin"]
LOGICAL = ["reduce_all", "reduce_any"]

MATRIX = {"X": floats(2, 3)}
WITH_ZEROS = given([[2, 0, 3, 0, 1.5], [1, 2, -1, 0.5, 0]])
WITH_TIES = given([[1, 3, 3, 2, 1], [2, np.nan, 5, np.nan, 0]])


SAMPLES = [
    # Reductions
    *(case(type, X, dim=[-1, 1]) for type in NUMERIC),
    *(case(type, X, keep_dim=True) for type in ("reduce_amax", "reduce_amin")),
    *(case(type, {"X": floats(2, 2)}, dim=[1], reduce_all=True, keep_dim=True) for type in WITH_TENSOR_AXES),
    *(
        case(type, X, reduce_all=True).expect(
            formula, why="Paddle reduces all, into the shape that dim gives"
        )
        for type, formula in (("reduce_amax", np.max), ("reduce_amin", np.min))
    ),
    *(case(type, {"X": bools(3, 2, 2)}, dim=[-1], keep_dim=True) for type in LOGICAL),
    *(case(type, {"X": given([[1, 1], [0, 0]], "bool")}, dim=[1], reduce_all=True) for type in LOGICAL),
    *(case(type, X, dim=setting([2, -3], "int64")) for type in WITH_TENSOR_AXES[:3]),
    case("reduce_sum", X, dim=[setting([1], "int64")], keep_dim=True),
    case("reduce_prod", X, dim=setting([1], "int64")).skip("gradient", why="it needs known axes"),
    case("reduce_sum", X, dim=[]),
    case("reduce_sum", {"X": floats()}, dim=[-1]),
    case("reduce_sum", {"X": ints(2, 3, dtype="int32")}),
    case("reduce_sum", {"X": bools(2, 3)}, dim=[1]),
    case("reduce_sum", {"X": bools(2, 3)}, in_dtype="bool", out_dtype="int32"),
    case("reduce_sum", {"X": floats(2, 3)}, in_dtype="float32", out_dtype="float64"),
    case("reduce_sum", {"X": floats(2, 3, high=9)}, in_dtype="float32", out_dtype="int64"),
    case("reduce_sum", X, dim=[3]).fails("out of range"),
    case("reduce_sum", X, dim=[1, -2]).fails("named once"),
    case("reduce_max", {"X": ints(2, 3, dtype="int32")}, dim=[1]),
    case("reduce_max", {"X": floats(2, 0)}, dim=[1]).fails("needs an element"),
    case("reduce_prod", {"X": ints(2, 3, dtype="int32")}),
    case("reduce_prod", {"X": given([[0, 2, 3], [0, 0, 1.5], [1, 2, 3]])}, dim=[1]),
    case("mean", X),
    case("mean", {"X": floats(dtype="float64")}),
    case("logsumexp", X, axis=[0, -1], keepdim=True),
    case("logsumexp", {"X": given([[500, 501], [-500, 499]])}, reduce_all=True),
    pir_case("sum", floats(2, 0, 3), [1]).skip("paddle-2.6.2", why="it reduces no empty tensor"),
    pir_case("sum", ints(2, 3, dtype="uint8", low=0, high=200), [1]),
    pir_case("mean", given([[-7, 2], [7, -2]], "int64"), [1]),
    pir_case("mean", given([[-7, 2], [7, -2]], "int32"), []),
    pir_case("mean", given([[1, 0], [0, 0]], "bool"), [1]),
    pir_case("mean", floats(3000, low=1, dtype="float16"), []).expect(
        lambda x: x.astype("float32").mean().astype("float16"), why="no float16 kernel on the CPU"
    ),
    pir_case("any", given([[0, 0.5], [0, 0]]), axis=[1]),
    pir_case("logsumexp", given([[-np.inf, 1], [2, 3]]), axis=[]),
    pir_case("reduce_as", floats(2, 3, 4, dtype="float64"), floats(3, 1, dtype="float64")),
    pir_case("reduce_as", floats(2, 3), floats(2, 3)),
    pir_case("reduce_as", floats(2, 3), fixed(floats(1, 3))),
    pir_case("reduce_as", floats(2, 3), floats()),
    pir_case("reduce_as", floats(), floats()),
    pir_case("reduce_as", floats(1, 1), floats(1)),
    pir_case("reduce_as", ints(2, 3, dtype="int32"), ints(3, dtype="int32")),
    pir_case("reduce_as", ints(2, 3, dtype="int32"), ints(2, 3, dtype="int32"))
    .expect(lambda x, _: x.astype("int64"), why="with nothing to sum, Paddle gives int32 but declares int64")
    .skip("paddle-3.0.0", "paddle-3.3.1", why="they give int32"),
    pir_case("reduce_as", floats(2, 3), floats(2)).fails("must broadcast"),
    # Scans
    case("cumsum", MATRIX, axis=0),
    case("cumsum", MATRIX, flatten=True, exclusive=True),
    case("cumsum", {"X": ints(2, 3, dtype="int32")}, reverse=True),
    case("cumsum", MATRIX, axis=setting([1]), reverse=True, exclusive=True),
    case("cumsum", {"X": floats()}),
    *(case(type, {"X": floats(1, 1)}, exclusive=True) for type in ("cumsum", "logcumsumexp")),
    case("cumsum", MATRIX, axis=2).fails("out of range"),
    case("cumprod", {"X": WITH_ZEROS}, dim=-1),
    case("cumprod", {"X": floats(3, 2, dtype="float64")}, dim=0),
    case("cumprod", {"X": ints(2, 3, dtype="int32")}, dim=1),
    pir_case("cumprod", WITH_ZEROS, dim=1, exclusive=True, reverse=True),
    pir_case("cumprod", floats(), dim=0, exclusive=True),
    pir_case("cumprod", ints(3, 2), dim=0, exclusive=True),
    case("logcumsumexp", {"X": given([[-200, 200], [200, 199], [1, -3]])}, axis=0),
    case("logcumsumexp", MATRIX, flatten=True, reverse=True),
    case("logcumsumexp", MATRIX, exclusive=True),
    *(case(type, {"x": floats(3, 2)}, "out indices", axis=0, dtype="int32") for type in ("cummax", "cummin")),
    case("cummax", {"x": WITH_TIES}, "out indices").skip("gradient", why="ties and NaNs have no slope"),
    case("cummin", {"x": ints(2, 6, low=0, high=3)}, "out indices"),
    case("cummax", {"x": floats(2)}, dtype="float32").fails("dtype must be one of"),
]


def random_reduction_sample(rng):
    shape = [rng.randint(1, 3) for _ in range(rng.randint(0, 4))]
    rank = len(shape)
    axes = [axis - rng.choice([0, rank]) for axis in rng.sample(range(rank), rng.randint(0, rank))]
    type = rng.choice([*NUMERIC, *LOGICAL, "logsumexp", "reduce_as"])
    keep, everything = rng.random() < 0.5, rng.random() < 0.2
    dtype = rng.choice(["float32", "float64"])
    x = floats(*shape, dtype=dtype)
    if type == "reduce_as":
        target = [rng.choice([size, 1]) for size in shape[rng.randint(0, rank) :]]
        return pir_case(type, x, floats(*target, dtype=dtype))
    if type == "logsumexp":
        return case(type, {"X": x}, axis=axes, keepdim=keep, reduce_all=everything)
    if type in ("reduce_amax", "reduce_amin"):
        everything = len(axes) in (0, rank)
    if type in LOGICAL:
        x = bools(*shape)
    elif type != "reduce_mean" and rng.random() < 0.3:
        x = ints(*shape, dtype=rng.choice(["int32", "int64"]))
    if axes and type in WITH_TENSOR_AXES[:4] and rng.random() < 0.25:
        axes = rng.choice([setting(axes, "int64"), [setting([axis], "int64") for axis in axes]])
    return case(type, {"X": x}, dim=axes, keep_dim=keep, reduce_all=everything)


def random_scan_sample(rng):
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


def random_sample(rng):
    return rng.choice([random_reduction_sample, random_scan_sample])(rng)
