"""The ops of this family, and the ops of other families on complex numbers."""

import numpy as np

from pirtool.ops.core.terms import emit, pd
from tests.complex_samples import NO_COMPLEX_KERNEL, complexes, dominant
from tests.sampling import bools, case, floats, given, pir_case, pir_program_case

NAN, INF = float("nan"), float("inf")
NO_SLOPE = "there is no slope at these values"
REAL_ONLY = "its gradient rule is refused for complex numbers"
IN_BOTH = (
    "exp expm1 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh abs sigmoid silu logsigmoid stanh"
)
IN_PADDLE_3 = "log log2 log10 log1p sqrt square reciprocal sign"


def wide(*shape):
    return complexes(*shape, dtype="complex128")


def constants(_, x):
    table = pd.assign_value(shape=[3], dtype=x.dtype, values=[1 + 2j, -3, 0.5j])
    return pd.set_value(x * table, [1], [2], [1], axes=[0], shape=[1], values=[4 - 1j])


def moved(_, x):
    left, right = emit("split", pd.concat([x, pd.flip(x, axis=[0])], 1), [2, 2], 1)[0]
    return pd.mean(pd.tril(pd.transpose(left * right, perm=[1, 0])), [0])


SAMPLES = [
    case("complex", {"X": floats(2, 1), "Y": floats(3)}),
    case("complex", {"X": given([1, INF], "float64"), "Y": given([INF, 2], "float64")}).skip(
        "gradient", why=NO_SLOPE
    ),
    *(case(type, {"X": complexes(2, 3)}) for type in ("real", "imag", "conj", "angle", "as_real")),
    case("real", {"X": floats(2)}).fails("must be complex"),
    case("conj", {"X": floats(2)}),
    case("angle", {"X": given([-2, 3, -0.0, NAN])}).skip("gradient", why=NO_SLOPE),
    pir_case("angle", given([-2, 3, -0.0, NAN])).skip("gradient", "paddle-3.0.0", why="3.0 gives 0 for NaN"),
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
    pir_case("isnan", given([1j, complex(0, NAN)], "complex64")),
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


def random_sample(rng):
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
