import numpy as np

from tests.sampling import bools, case, floats, given, ints, pir_case, setting

DOMAINS = {
    **dict.fromkeys(["abs", "asinh", "atan", "ceil", "cos", "cosh", "erf", "exp", "expm1", "floor"], (-3, 3)),
    **dict.fromkeys(["round", "sign", "sin", "sinh", "square", "tanh", "trunc"], (-3, 3)),
    **dict.fromkeys(["acos", "asin", "atanh", "erfinv", "log1p", "tan"], (-0.9, 0.9)),
    **dict.fromkeys(["digamma", "lgamma", "log", "log10", "log2", "reciprocal", "rsqrt", "sqrt"], (0.2, 4)),
    "acosh": (1.1, 4),
    "logit": (0.05, 0.95),
}
ON_INTEGERS = ["abs", "exp", "expm1", "log", "log10", "log1p", "log2", "sign", "square", "trunc"]
HALVES = [-2.5, -1.5, -0.5, -0.49999997, 0.0, 0.49999997, 0.5, 1.5, 2.5, 2.6, 8388609.0, np.inf]
AT_A_JUMP = "finite differences have no meaning at a jump"


def in_domain(name, *shape, dtype="float32"):
    low, high = DOMAINS[name]
    return case(name, {"X": floats(*shape, low=low, high=high, dtype=dtype)})


SAMPLES = [
    case("digamma", {"X": given([0.0, -0.0, -1.0, 2.5])}).skip("gradient", why="there are poles"),
    pir_case("digamma", given([0.0, -0.0, -1.0, 2.5])).skip(
        "gradient", "paddle-3.0.0", why="3.0 gives NaN at 0"
    ),
    *(in_domain(name, 2, 3) for name in DOMAINS),
    in_domain("rsqrt"),
    in_domain("logit"),
    in_domain("erf", 0, 2),
    in_domain("erf", 4, dtype="float64"),
    in_domain("erf", 4, dtype="float16").skip(
        "paddle-3.3.1", why="its CPU cannot run the gradient in float16"
    ),
    case("erf", {"X": given([-1e30, -4.1, 1e-20, 3.9, 50])}),
    case("abs", {"X": ints(4)}),
    case("sign", {"X": ints(4, dtype="int8")}),
    case("trunc", {"X": ints(4, dtype="int32")}),
    case("log", {"X": ints(4, low=1)}),
    case("lgamma", {"X": given([-2.3, -0.5, 30])}),
    case("sqrt", {"X": ints(2)}).fails("must be floating-point"),
    case("abs", {"X": bools(2)}).fails("must hold numbers"),
    case("polygamma", {"x": given([-1.3, 0.4, 7])}, n=2),
    case("polygamma", {"x": floats(2)}, n=0).fails("at least 1"),
    case("logit", {"X": given([0.0, 0.1, 0.4, 0.9, 1.0])}, eps=0.2),
    case("logit", {"X": given([0.1, 0.7])}, eps=0.0),
    pir_case("logit", given([0.0, 0.4, 1.0], "float64"), eps=0.1),
    *(case("pow", {"X": given([-1.5, 0, 2])}, factor=factor) for factor in (0, 1, 2, 3)),
    case("pow", {"X": floats(3, low=0.2, dtype="float64")}, factor=0.1),
    case("pow", {"X": floats(low=0.2)}, factor=-1.5),
    case("pow", {"X": ints(4)}, factor=2.5),
    case("pow", {"X": floats(2, 3), "FactorTensor": setting([3], "float32")}, factor=9.0),
    case("pow", {"X": floats(low=0.2, dtype="float64"), "FactorTensor": setting([1.5], "float32")}),
    case("pow", {"X": ints(2)}, factor=-1.0).fails("must not be negative"),
    *(case("round", {"X": given(HALVES, t)}).skip("gradient", why=AT_A_JUMP) for t in ("float32", "float64")),
    pir_case("round", given(HALVES)).skip("gradient", why=AT_A_JUMP),
    pir_case("round", floats(4), decimals=2),
    pir_case("round", floats(4, low=-99, high=99, dtype="float64"), decimals=-1),
    pir_case("round", ints(3), decimals=-1).skip("paddle-3.0.0", why="it has no integer kernel"),
    pir_case("floor", ints(3)).skip("paddle-3.0.0", why="it has no integer kernel"),
]


def random_sample(rng):
    shape = [rng.choice([0, 1, 2, 2, 3, 3, 4]) for _ in range(rng.randint(0, 3))]
    dtype, integer = rng.choice(["float32", "float64"]), rng.choice(["int32", "int64"])
    positive = floats(*shape, low=0.2, high=3, dtype=dtype)
    # Paddle 2.6 cannot broadcast against an empty tensor, which some ways back would need.
    filled = floats(*(size or 1 for size in shape), low=0.2, high=30, dtype=dtype)
    factor = rng.choice([rng.randint(-3, 4), rng.uniform(-3, 3)])
    if rng.random() < 0.6:
        return in_domain(rng.choice(list(DOMAINS)), *shape, dtype=dtype)
    return rng.choice(
        [
            case(rng.choice(ON_INTEGERS), {"X": ints(*shape, low=1, dtype=integer)}),
            case("pow", {"X": positive}, factor=factor),
            case("pow", {"X": ints(*shape, dtype=integer)}, factor=abs(factor)),
            case("pow", {"X": filled, "FactorTensor": setting([factor], "float32")}),
            case("logit", {"X": floats(*shape, low=-0.2, high=1.2, dtype=dtype)}, eps=rng.uniform(0, 0.4)),
            case("polygamma", {"x": positive}, n=rng.randint(1, 4)),
            pir_case("round", filled, decimals=rng.randint(-1, 2)),
        ]
    )
