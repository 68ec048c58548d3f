from math import inf, nan

import numpy as np

from pirtool.ops.core.algebra import dim
from pirtool.ops.core.terms import pd
from tests.sampling import bools, case, fixed, floats, given, ints, pir_case, pir_program_case, setting

DTYPES = ["float32", "float64", "int32", "int64"]
WITH_AXIS = ["add", "sub", "mul", "div", "floordiv", "mod", "pow", "max", "min"]
DIVIDENDS, DIVISORS = given([7, -7, 7, -7, 6], "int64"), given([2, 2, -2, -2, -3], "int64")


def binary(name, x, y, **attrs):
    return case(f"elementwise_{name}", {"X": x, "Y": y}, **attrs)


def positive(*shape, dtype="float32"):
    return floats(*shape, low=0.5, dtype=dtype) if "float" in dtype else ints(*shape, low=1, dtype=dtype)


def halved_width(builder, x):
    width = pd.minimum(pd.shape64(x) // 2, 100)
    return pd.reshape(x, [dim(x, 0), 2, -1]), width


SAMPLES = [
    *(binary(name, positive(2, 3, 2), positive(3), axis=1) for name in WITH_AXIS),
    *(binary(name, DIVIDENDS, DIVISORS) for name in ["div", "floordiv", "mod", "pow", "max"]),
    *(binary(name, floats(4), given([0.7, -0.7, 1.3, -1.3])) for name in ["floordiv", "mod"]),
    binary("add", floats(2, 1, 3), floats(4, 1)),
    binary("add", floats(2, 0), floats(2, 0)),
    binary("add", floats(2, 3, 2), floats(2, 1), axis=2),
    binary("add", floats(2, 3), floats(2, 3), axis=1),
    binary("sub", floats(2), floats(2, 3), axis=0),
    binary("mul", floats(2, 3, dtype="float64"), floats(dtype="float64"), axis=1),
    binary("div", floats(), positive(2, 1), axis=0),
    binary("mul", bools(4), bools(4)),
    binary("pow", given([1, -1, -1, 2, 3], "int32"), given([-1, -1, -2, -1, 19], "int32")),
    binary("pow", given([0.0, 0.0, -1.5]), setting([3.0, 0.0, 2.0], "float32")),
    binary("fmax", floats(2, 3), floats(3)),
    binary("fmin", floats(3), floats(2, 1)),
    binary("fmax", setting([nan, 1, nan, -inf], "float32"), setting([2, nan, nan, 0], "float32")),
    binary("heaviside", setting([[0, -1, 2]], "float32"), floats(3)),
    binary("heaviside", given([0, 5], "int64"), given([[2, 0], [-4, 7]], "int64")),
    case("grad_add", {"X": floats(2, 3), "Y": floats(2, 3)}),
    binary("add", floats(2, 3), floats(2)).fails("do not broadcast"),
    binary("add", floats(2, 3), floats(3, 1), axis=1).fails("needs operands of different rank"),
    binary("add", floats(2, 3), floats(3), axis=2).fails("axis must be -1 or from 0 to 1"),
    binary("add", floats(2, 3, 2), floats(2, 2), axis=2).fails("does not fit"),
    binary("add", floats(2), ints(2)).fails("float32 and int64"),
    binary("mul", floats(2), floats(2, dtype="float64")).fails("float32 and float64"),
    binary("floordiv", ints(2), given([1, 0], "int64")).fails("division by zero"),
    binary("fmax", floats(2, 3), floats(2), axis=0).fails("supported only as -1"),
    case("atan2", {"X1": floats(2, 3), "X2": floats(2, 3)}),
    case("atan2", {"X1": DIVIDENDS, "X2": DIVISORS}),
    case("lerp", {"X": floats(2), "Y": floats(2, 1), "Weight": floats(3, 1, 1)}),
    case("sum", {"X": [floats(2, 3), floats(2, 3), floats(2, 3)]}),
    case("sum", {"X": [ints(2)]}),
    case("sum", {"X": [floats(), floats(1)]}),
    case("sum", {"X": [floats(2), fixed(floats(0))]}),
    case("sum", {"X": [floats(2), floats(3)]}).fails("shapes differ"),
    case("where", {"Condition": bools(2, 3), "X": floats(2, 3), "Y": floats(2, 3)}),
    case("where", {"Condition": bools(2, 1), "X": floats(2, 3), "Y": floats(2, 3)}).fails("shapes differ"),
    case("clip", {"X": floats(2, 4)}, min=-0.5, max=1.0),
    case("clip", {"X": floats(8), "Min": fixed(given([-0.5])), "Max": given(0.7)}, min=5.0, max=6.0),
    case("clip", {"X": DIVIDENDS}, min=-3.4e38, max=2.5),
    case("clip", {"X": floats(2)}, min=1.0, max=0.0).fails("must not exceed"),
    pir_case("clip", floats(6, dtype="float64"), -0.1, 1e300),
    pir_case("add", bools(6), bools(6)),
    pir_case("add", given([200, 1], "uint8"), given([100], "uint8")),
    pir_case("where", bools(6), bools(6), bools(6)),
    pir_case("heaviside", given([0, 5], "int64"), given([[2, 0], [-4, 7]], "int64")).skip(
        "paddle-3.0.0", why="it swaps the operands when x has the lower rank"
    ),
    pir_program_case("sizes", halved_width, x=floats(3, 4)),
]


def random_tensor(rng, shape, dtype):
    return floats(*shape, dtype=dtype) if np.dtype(dtype).kind == "f" else ints(*shape, dtype=dtype)


def random_shapes(rng, with_axis=True, sizes=(1, 2, 3), ones=0.2):
    """Two shapes that broadcast, in either order, and the legacy axis that lines them up."""
    large = [rng.choice(sizes) for _ in range(rng.randint(0, 4))]
    start = rng.randint(0, len(large))
    at_axis = with_axis and start < len(large) and rng.random() < 0.6
    run = large[start : rng.randint(start, len(large))] if at_axis else large[start:]
    shapes = [[1 if rng.random() < ones else size for size in shape] for shape in (large, run)]
    rng.shuffle(shapes)
    return *shapes, start if at_axis else -1


def random_sample(rng):
    name = rng.choice(
        [*WITH_AXIS, *WITH_AXIS, "fmax", "fmin", "heaviside", "atan2", "lerp", "sum", "where", "clip"]
    )
    dtype = rng.choice(DTYPES[:2] if name == "lerp" else DTYPES)
    first, second, axis = random_shapes(rng, name in WITH_AXIS)
    x, y, twin = (random_tensor(rng, shape, dtype) for shape in (first, second, first))
    if name in ("div", "floordiv", "mod"):
        y = positive(*second, dtype=dtype)
    others = {
        "atan2": case("atan2", {"X1": x, "X2": twin}),
        "lerp": case("lerp", {"X": x, "Y": y, "Weight": rng.choice([x, y, floats(dtype=dtype)])}),
        "sum": case("sum", {"X": [x] * rng.randint(1, 4)}),
        "where": case("where", {"Condition": bools(*first), "X": x, "Y": twin}),
        "clip": case("clip", {"X": x}, min=rng.uniform(-3, 0), max=rng.uniform(0, 3)),
    }
    return others.get(name) or binary(
        name, positive(*first, dtype=dtype) if name == "pow" else x, y, axis=axis
    )
