"""Arithmetic, element by element, as in `paddle.tensor.math`."""

from math import inf, nan

import numpy as np

from pirtool.ops.notation.algebra import dim
from pirtool.ops.notation.terms import emit, pd
from tests.complex_samples import NO_COMPLEX_KERNEL, complexes, dominant
from tests.sampling import bools, case, fixed, floats, given, ints, pir_case, pir_program_case, setting
from tests.sequence_samples import rows

DOMAINS = {
    **dict.fromkeys(["abs", "asinh", "atan", "ceil", "cos", "cosh", "erf", "exp", "expm1", "floor"], (-3, 3)),
    **dict.fromkeys(["round", "sign", "sin", "sinh", "square", "tanh", "trunc"], (-3, 3)),
    **dict.fromkeys(["acos", "asin", "atanh", "erfinv", "log1p", "tan"], (-0.9, 0.9)),
    **dict.fromkeys(["digamma", "lgamma", "log", "log10", "log2", "reciprocal", "rsqrt", "sqrt"], (0.2, 4)),
    "acosh": (1.1, 4),
    "logit": (0.05, 0.95),
}
ON_INTEGERS = ["abs", "exp", "expm1", "log", "log10", "log1p", "log2", "sign", "square", "trunc"]
HALVES = [-2.5, -1.5, -0.5, -0.49999997, 0.0, 0.49999997, 0.5, 1.5, 2.5, 2.6, 8388609.0, inf]
AT_A_JUMP = "finite differences have no meaning at a jump"

NO_SLOPE = "there is no slope at these values"

DTYPES = ["float32", "float64", "int32", "int64"]
WITH_AXIS = ["add", "sub", "mul", "div", "floordiv", "mod", "pow", "max", "min"]
DIVIDENDS, DIVISORS = given([7, -7, 7, -7, 6], "int64"), given([2, 2, -2, -2, -3], "int64")

REAL_ONLY = "its gradient rule is refused for complex numbers"
IN_BOTH = (
    "exp expm1 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh abs sigmoid silu logsigmoid stanh"
)
IN_PADDLE_3 = "log log2 log10 log1p sqrt square reciprocal sign"


def in_domain(name, *shape, dtype="float32"):
    low, high = DOMAINS[name]
    return case(name, {"X": floats(*shape, low=low, high=high, dtype=dtype)})


def shift(direction, dtype, is_arithmetic):
    bits = int(dtype.removeprefix("u").removeprefix("int"))
    values = [0, 1, 77, 255] if dtype == "uint8" else [2 ** (bits - 1) - 1, -(2 ** (bits - 1)), -77, 5]
    counts = [0, 1, 3, bits - 2, bits - 1, bits, bits + 9, 100 if dtype == "uint8" else -1]
    x, y = given([[value] for value in values], dtype), given(counts, dtype)
    return pir_case(f"bitwise_{direction}_shift", x, y, is_arithmetic=is_arithmetic)


def doubles(values):
    return given(values, "float64")


def binary(name, x, y, **attrs):
    return case(f"elementwise_{name}", {"X": x, "Y": y}, **attrs)


def positive(*shape, dtype="float32"):
    return floats(*shape, low=0.5, dtype=dtype) if "float" in dtype else ints(*shape, low=1, dtype=dtype)


def halved_width(builder, x):
    width = pd.minimum(pd.shape64(x) // 2, 100)
    return pd.reshape(x, [dim(x, 0), 2, -1]), width


def wide(*shape):
    return complexes(*shape, dtype="complex128")


def constants(_, x):
    table = pd.assign_value(shape=[3], dtype=x.dtype, values=[1 + 2j, -3, 0.5j])
    return pd.set_value(x * table, [1], [2], [1], axes=[0], shape=[1], values=[4 - 1j])


def moved(_, x):
    left, right = emit("split", pd.concat([x, pd.flip(x, axis=[0])], 1), [2, 2], 1)[0]
    return pd.mean(pd.tril(pd.transpose(left * right, perm=[1, 0])), [0])


SAMPLES = [
    # Functions of one tensor
    case("digamma", {"X": given([0.0, -0.0, -1.0, 2.5])}).skip("gradient", why="there are poles"),
    pir_case("digamma", given([0.0, -0.0, -1.0, 2.5])).skip("gradient", why="there are poles"),
    *(in_domain(name, 2, 3) for name in DOMAINS),
    in_domain("rsqrt"),
    in_domain("logit"),
    in_domain("erf", 0, 2),
    in_domain("erf", 4, dtype="float64"),
    in_domain("erf", 4, dtype="float16"),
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
    case("round", {"X": given(HALVES)}),
    case("round", {"X": doubles(HALVES)}).skip("gradient", why=AT_A_JUMP),
    pir_case("round", given(HALVES)).skip("gradient", why=AT_A_JUMP),
    pir_case("round", floats(4), decimals=2),
    pir_case("round", floats(4, low=-99, high=99, dtype="float64"), decimals=-1),
    pir_case("round", ints(3), decimals=-1),
    pir_case("floor", ints(3)).skip("paddle-3.0.0", why="it has no integer kernel"),
    # Special functions, and shifts of bits
    *(case(type, {"x": floats(2, 3, low=-9, high=9)}) for type in ("i0", "i0e", "i1", "i1e")),
    case("i1", {"x": doubles([0, 1e-4, -0.09, 0.11])}),
    case("i1e", {"x": doubles([1e-3, -0.09, 0.11, 300])}),
    case("i0", {"x": ints(2)}).fails("floating-point"),
    pir_case("gammaln", floats(2, 3, low=0.1, high=5)),
    pir_case("gammaincc", floats(2, 3, low=0.2, high=5), floats(2, 3, low=0.2, high=5)),
    pir_case(
        "gammaincc",
        doubles([0.5, 1e-3, 1e-3, 2, 40, 40, 900, 900, 3]),
        doubles([0, 1e-9, 0.9, 60, 1, 41, 880, 1000, 1e-5]),
    ).skip("gradient", why=NO_SLOPE),
    pir_case("gammaincc", given([0, -0.5, -1, 1, 2]), given([1, 2, 0, -1, inf])).skip(
        "gradient", why=NO_SLOPE
    ),
    case("nextafter", {"x": floats(2, 3), "y": floats(2, 3)}),
    pir_case("nextafter", floats(2, 1, dtype="float64"), floats(3, dtype="float64")).skip(
        "paddle-3.0.0", why="it does not broadcast"
    ),
    pir_case("copysign", floats(2, 3), floats(3)),
    pir_case("copysign", doubles([1, -2, 3, -inf]), doubles([-0.0, 0.0, -inf, 2])).skip(
        "gradient", why=NO_SLOPE
    ),
    pir_case("copysign", ints(2, 3, dtype="int32"), ints(2, 3, dtype="int32")),
    *(shift("left", dtype, flag) for dtype, flag in (("int8", True), ("int64", False), ("uint8", True))),
    *(shift("right", dtype, flag) for dtype in ("int16", "int64", "uint8") for flag in (True, False)),
    pir_case("bitwise_left_shift", floats(2), floats(2)).fails("must hold integers"),
    # Small functions from Paddle 1.x
    case("minus", {"X": floats(2, 3), "Y": floats(2, 3)}),
    case("l1_norm", {"X": floats(2, 3)}),
    case("fsp", {"X": floats(2, 3, 2, 2), "Y": floats(2, 2, 2, 2)}),
    case("fsp", {"X": floats(2, 3, 2, 2), "Y": floats(2, 2, 1, 4)}).fails("sizes of X and Y differ"),
    case("add_position_encoding", {"X": floats(2, 3, 6)}, alpha=0.5, beta=2.0),
    case("add_position_encoding", {"X": floats(1, 4, 2, dtype="float64")}),
    case("add_position_encoding", {"X": floats(1, 4, 3)}).fails("must be even"),
    case("dequantize_log", {"X": given([[0, 127, -1], [-128, 5, -77]], "int8"), "Dict": floats(128)}),
    case(
        "lookup_table_dequant", {"W": floats(4, 4), "Ids": given([[3], [1], [0]], "int64")}, padding_idx=1
    ).skip("gradient", why="the table holds bytes"),
    # Arithmetic on several tensors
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
    # Complex numbers, also in the ops of other families
    case("complex", {"X": floats(2, 1), "Y": floats(3)}),
    case(
        "complex",
        {"X": given([1, inf], "float64"), "Y": given([inf, 2], "float64")},
    ).skip("gradient", why=NO_SLOPE),
    *(case(type, {"X": complexes(2, 3)}) for type in ("real", "imag", "conj", "angle", "as_real")),
    case("real", {"X": floats(2)}).fails("must be complex"),
    case("conj", {"X": floats(2)}),
    case("angle", {"X": given([-2, 3, -0.0, nan])}).skip("gradient", why=NO_SLOPE),
    pir_case("angle", given([-2, 3, -0.0, nan])).skip("gradient", why=NO_SLOPE),
    case("as_complex", {"X": floats(3, 2, dtype="float64")}),
    case("as_complex", {"X": floats(2, 3)}).fails("last dimension must be 2"),
    *(case(type, {"X": wide(5)}) for type in IN_BOTH.split()),
    *(case(type, {"X": wide(5)}).skip("gradient", why=REAL_ONLY) for type in ("softsign", "softplus")),
    *(pir_case(name, wide(5)) for name in IN_PADDLE_3.split()),
    pir_case("round", complexes(4)),
    pir_case("pow", wide(4), y=2.5),
    pir_case("elementwise_pow", wide(2, 3), wide(3)),
    *(
        case(f"elementwise_{name}", {"X": complexes(2, 3), "Y": complexes(3)})
        for name in ("sub", "mul", "div")
    ),
    case("elementwise_mul", {"X": floats(2, 3), "Y": complexes(2, 3)}),
    case("elementwise_add", {"X": complexes(3), "Y": floats(3, dtype="float64")}).fails("one dtype"),
    case("matmul_v2", {"X": complexes(2, 3), "Y": complexes(4, 3)}, trans_y=True),
    case("matmul_v2", {"X": floats(2, 3), "Y": complexes(3, 2)}),
    case("dot", {"X": complexes(3), "Y": complexes(3)}),
    case("kron", {"X": complexes(2, 2), "Y": complexes(1, 2)}),
    case("cumprod", {"X": wide(2, 3)}, dim=1),
    case("scale", {"X": complexes(3)}, scale=1.5, bias=-2.0),
    case("cast", {"X": complexes(3)}, out_dtype="float64"),
    case("cast", {"X": floats(3)}, out_dtype="complex128"),
    case("fill_constant", {}, shape=[2], value=0.75, dtype="complex64"),
    case("isclose", {"Input": given([1j, 2], "complex64"), "Other": given([1j, 2j], "complex64")}),
    pir_case("full", shape=[2], value=1 - 2j, dtype="complex64"),
    case("einsum", {"Operands": [complexes(2, 3), complexes(3, 2)]}, equation="ij,jk->ki"),
    pir_case("cumsum", complexes(2, 3), 1),
    pir_case("prod", wide(2, 3), [1]),
    pir_case("where", bools(3), complexes(3), complexes(3)),
    pir_case("gather", complexes(3, 2), given([2, 0, 2], "int64"), 0),
    pir_case("equal", given([1j, 2, 1 + 1j], "complex64"), given([1j, 2j, 1], "complex64")),
    pir_case("isnan", given([1j, complex(0, nan)], "complex64")),
    pir_case("diagonal", complexes(3, 3)),
    pir_case("cross", complexes(2, 3), complexes(2, 3), axis=1),
    pir_case("inverse", dominant(2, 3, 3, dtype="complex128")),
    pir_case("det", wide(3, 3)).skip("way_back", why=NO_COMPLEX_KERNEL),
    pir_case("solve", dominant(2, 3, 3, dtype="complex128"), wide(2, 3, 2)).expect(
        np.linalg.solve, why=NO_COMPLEX_KERNEL
    ),
    pir_case("take_along_axis", complexes(2, 3), given([[2], [0]], "int64"), axis=1).expect(
        lambda x, index: np.take_along_axis(x, index, 1), why=NO_COMPLEX_KERNEL
    ),
    pir_program_case("complex constants", constants, x=complexes(3)),
    pir_program_case("complex moves", moved, x=complexes(2, 2)),
]


def random_unary_sample(rng):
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


def random_special_sample(rng):
    shape = [rng.randint(1, 4) for _ in range(rng.randint(0, 3))]
    dtype = rng.choice(["float32", "float64"])
    x, positive = floats(*shape, low=-9, high=9, dtype=dtype), floats(*shape, low=0.1, high=30, dtype=dtype)
    return rng.choice(
        [
            case(rng.choice(["i0", "i0e", "i1", "i1e"]), {"x": x}),
            pir_case("gammaincc", positive, positive),
            pir_case("copysign", x, x),
            shift(rng.choice(["left", "right"]), f"int{rng.choice([8, 16, 32, 64])}", rng.random() < 0.5),
        ]
    )


def random_paddle1_sample(rng):
    batch, rows, columns = (rng.randint(1, 4) for _ in range(3))
    return rng.choice(
        [
            case("fsp", {"X": floats(batch, rows, 2, columns), "Y": floats(batch, 2, 2, columns)}),
            case("add_position_encoding", {"X": floats(batch, rows, 2 * columns)}, beta=0.5),
        ]
    )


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


def random_binary_sample(rng):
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


def random_complex_sample(rng):
    shape = [rng.randint(1, 4) for _ in range(rng.randint(0, 3))]
    x = complexes(*shape, dtype=rng.choice(["complex64", "complex128"]))
    unary = ["real", "imag", "conj", "angle", "as_real", *IN_BOTH.split()]
    return rng.choice(
        [
            case(rng.choice(unary), {"X": x}),
            case("complex", {"X": floats(*shape), "Y": floats(*shape[1:])}),
            case("as_complex", {"X": floats(*shape, 2)}),
            case(f"elementwise_{rng.choice(['add', 'mul', 'div'])}", {"X": x, "Y": x}),
        ]
    )


SAMPLES += [
    case("add_position_encoding", {"X": rows([2, 3], 4)}, alpha=0.5),
]


def random_sample(rng):
    return rng.choice(
        [
            random_unary_sample,
            random_special_sample,
            random_paddle1_sample,
            random_binary_sample,
            random_complex_sample,
        ]
    )(rng)
