from tests.complex_samples import NO_COMPLEX_KERNEL, complexes, dominant
from tests.sampling import case, floats, given, pir_case

GRADED = given([[[3, 0, 0], [0, -0.5, 0], [0, 0, 1e-3]], [[1, 2, 3], [2, 4, 6], [3, 6, 9]]])


def spectral_norm(shape, dim, dtype="float32", **attrs):
    rest = 1
    for axis, size in enumerate(shape):
        rest *= size if axis != dim else 1
    sizes = {"Weight": shape, "U": [shape[dim]], "V": [rest]}
    return case(
        "spectral_norm", {slot: floats(*s, dtype=dtype) for slot, s in sizes.items()}, dim=dim, **attrs
    )


SAMPLES = [
    case("matrix_power", {"X": floats(2, 3, 3, low=-1, high=1)}, n=5),
    case("matrix_power", {"X": dominant(3, 3, dtype="float64")}, n=-2),
    case("matrix_power", {"X": floats(2, 2, 2)}, n=0),
    case("matrix_power", {"X": floats(2, 2)}, n=1),
    case("matrix_power", {"X": floats(2, 3)}, n=2).fails("rows and columns differ"),
    case("matrix_rank", {"X": GRADED}),
    case("matrix_rank", {"X": GRADED}, tol=0.1, use_default_tol=False, hermitian=True),
    case("matrix_rank", {"X": GRADED, "TolTensor": given([1.0, 20.0])}, use_default_tol=False),
    case("matrix_rank", {"X": floats(2, 1, 2, 4, dtype="float64")}),
    pir_case("matrix_rank_atol_rtol", GRADED, given(0.01), given([0.2, 0.5])),
    pir_case("matrix_rank_atol_rtol", GRADED, given([0.01, 0.0]), None, hermitian=True),
    case("slogdeterminant", {"Input": floats(2, 3, 3)}),
    case("slogdeterminant", {"Input": floats(3, 3, dtype="float64")}),
    pir_case("slogdet", complexes(2, 2, dtype="complex128")).skip("way_back", why=NO_COMPLEX_KERNEL),
    pir_case("slogdet_v2", floats(2, 3, 3)),
    case("multi_dot", {"X": [floats(2, 3), floats(3, 4), floats(4, 2), floats(2)]}),
    case("multi_dot", {"X": [floats(3), floats(3, 2)]}),
    case("multi_dot", {"X": [floats(3), floats(3)]}),
    case("multi_dot", {"X": [floats(2, 3), floats(3), floats(3, 2)]}).fails("operand 1 must have rank 2"),
    pir_case("baddbmm", floats(2, 1, 2), floats(2, 3, 4), floats(2, 4, 2), beta=0.5, alpha=-2.0),
    pir_case("baddbmm", floats(1, 2), floats(2, 3, 4), floats(2, 4, 2)),
    case("renorm", {"X": floats(2, 4, 3)}, p=2.0, axis=1, max_norm=2.75),
    case("renorm", {"X": floats(3, 4, dtype="float64")}, p=3.0, axis=1, max_norm=1.5),
    case("renorm", {"X": floats(4)}, p=1.0, axis=0, max_norm=1.0),
    spectral_norm([2, 3, 2], 1, power_iters=2, eps=1e-3),
    spectral_norm([3, 2], 0, "float64", power_iters=0),
]


def random_sample(rng):
    shape = [rng.randint(1, 4) for _ in range(rng.randint(2, 4))]
    dtype, size = rng.choice(["float32", "float64"]), rng.randint(1, 4)
    x, square = floats(*shape, dtype=dtype), dominant(*shape[2:], size, size, dtype=dtype)
    chain = [floats(*shape[start : start + 2], dtype=dtype) for start in range(len(shape))]
    return rng.choice(
        [
            case("matrix_power", {"X": square}, n=rng.randint(-3, 4)),
            case("matrix_rank", {"X": x}, tol=1.0, use_default_tol=rng.random() < 0.5),
            case("slogdeterminant", {"Input": square}),
            case("multi_dot", {"X": chain}),
            case("renorm", {"X": x}, p=rng.choice([1.0, 2.0, 2.5]), axis=rng.randrange(2), max_norm=2.0),
            spectral_norm(shape, rng.randint(0, 1), dtype, power_iters=rng.randint(1, 3)),
        ]
    )
