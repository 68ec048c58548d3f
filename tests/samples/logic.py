"""Comparisons, tests for special values, and logic on truth values and bits."""

from math import inf, nan

from pirtool.ops.notation.terms import pd
from tests.samples.math import DTYPES, random_shapes, random_tensor
from tests.sampling import bools, case, floats, given, ints, pir_case, pir_program_case, setting

COMPARISONS = ["equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal"]
LOGICAL = ["logical_and", "logical_or", "logical_xor"]
BITWISE = ["bitwise_and", "bitwise_or", "bitwise_xor"]
TESTS = ["isfinite_v2", "isinf_v2", "isnan_v2"]

SPECIAL = given([inf, inf, 1.0, nan, -inf, 0.0, 1.0])
OTHER = given([inf, 1.0, inf, nan, inf, -0.0, 1.05])
TOLERANCES = {"Rtol": setting([0.01], "float64"), "Atol": setting([0.05], "float64")}

NEAR = (
    given([0, 0, 1e-8, 2e-8, inf, nan, 0.2], "float64"),
    given([5e-9, 1e-16, 0, 0, inf, nan, 0.2], "float64"),
)
TINY = given([5e-9, 1e-8, 1.0000001e-8, 1e-15, 9e-16])

SAMPLES = [
    case("equal", {"X": NEAR[0], "Y": NEAR[1]}),
    case("not_equal", {"X": TINY, "Y": given([0])}),
    case("equal_all", {"X": given([0, 1e-9]), "Y": given([5e-9, 0])}),
    pir_case("equal", *NEAR),
    pir_case("not_equal", TINY, 0.0),
    # Paddle 2.6 compares along `axis` but infers the shape without it, so these sizes fit either way.
    *(
        case(name, {"X": ints(3, 3, low=0, high=3), "Y": given([0, 1, 2], "int64")}, axis=0)
        for name in COMPARISONS
    ),
    *(case(name, {"X": SPECIAL, "Y": OTHER}) for name in ["equal", "not_equal", "less_equal"]),
    case("less_than", {"X": floats(2), "Y": floats(3, 2, 2)}, axis=1),
    case("equal", {"X": bools(), "Y": bools(4)}),
    case("equal", {"X": floats(2), "Y": floats(3)}).fails("do not broadcast"),
    case("less_than", {"X": ints(2), "Y": ints(2, dtype="int32")}).fails("int64 and int32"),
    pir_case("equal", given([1e-20, 1e-3]), given([0.0, 0.0])),
    case("equal_all", {"X": given([1, 2], "int32"), "Y": given([1, 2], "int32")}),
    case("equal_all", {"X": given([1, 1]), "Y": given([1])}),
    case("equal_all", {"X": floats(3), "Y": floats(3)}),
    case("isclose", {"Input": SPECIAL, "Other": OTHER}),
    case("isclose", {"Input": SPECIAL, "Other": OTHER}, rtol="0.1", atol="0", equal_nan=True),
    case("isclose", {"Input": SPECIAL, "Other": OTHER} | TOLERANCES),
    case(
        "allclose",
        {"Input": given([1, nan]), "Other": given([1.05, nan])},
        rtol="0.03",
        atol="0.03",
        equal_nan=True,
    ),
    case("allclose", {"Input": given([1.0]), "Other": given([1.05])} | TOLERANCES),
    case("allclose", {"Input": floats(2), "Other": floats(2)}, rtol="tight").fails("must be a number"),
    pir_case("allclose", given([100, 3], "int64"), given([101, 3], "int64"), 0.1, 0.0),
    *(case(name, {"X": SPECIAL}) for name in TESTS),
    case("isfinite_v2", {"X": ints(2)}),
    *(case(type, {"X": given([[1, odd]])}) for type in ("isinf", "isnan") for odd in (-inf, nan)),
    *(case(name, {"X": given([[0], [1]], "bool"), "Y": given([0, 1], "bool")}) for name in LOGICAL),
    case("logical_and", {"X": given([0.0, 0.5, nan]), "Y": given([2.0])}),
    case("logical_not", {"X": ints(5, low=-1, high=2)}),
    *(case(name, {"X": ints(2, 3, dtype="int32"), "Y": ints(3, dtype="int32")}) for name in BITWISE),
    case("bitwise_not", {"X": ints(4, low=0, dtype="uint8")}),
    case("bitwise_not", {"X": bools(4)}),
    case("bitwise_not", {"X": floats(2)}).fails("integers or bool"),
]


def random_sample(rng):
    name = rng.choice(
        [
            *COMPARISONS,
            *LOGICAL,
            *BITWISE,
            *TESTS,
            "logical_not",
            "bitwise_not",
            "equal_all",
            "isclose",
            "allclose",
        ]
    )
    dtypes = DTYPES if name in TESTS else [*DTYPES, "bool"]
    dtype = rng.choice(["bool", "int8", "uint8", "int16", "int64"] if "bitwise" in name else dtypes)
    first, second, axis = rng.choice(
        [random_shapes(rng, False), random_shapes(rng, name in COMPARISONS, [2], ones=0)]
    )
    x, y = (random_tensor(rng, shape, dtype) for shape in (first, second))
    if "close" in name:
        pair = {"Input": floats(*first), "Other": floats(*first)}
        return case(name, pair, rtol=str(rng.random()), atol=str(rng.random() * 2))
    if name in TESTS or name.endswith("_not"):
        return case(name, {"X": x})
    return case(name, {"X": x, "Y": y}, **({"axis": axis} if name in COMPARISONS else {}))


def masked_attention(_, q, v, mask):
    scores = pd.matmul(q, v, transpose_y=True)
    kept = pd.where(pd.greater_than(mask, 0.0), scores, pd.full_like(scores, -1e4, dtype="float32"))
    return pd.matmul(pd.softmax(kept, axis=-1), v)


def python_float(_, x):
    return pd.less_than(x, pd.cast(pd.full(shape=[1], value=0.1, dtype="float64"), dtype="float32"))


SAMPLES += [
    pir_program_case(
        "masked attention", masked_attention, q=floats(2, 3, 4), v=floats(2, 5, 4), mask=floats(2, 3, 5)
    ),
    pir_program_case("a float64 constant", python_float, x=floats(6)),
    case("less_than", {"X": floats(3, 1), "Y": floats(1, 4)}),
]
