from pirtool.ops.core.terms import emit, pd
from pirtool.ops.numerics.matrix_stacks import adjoint, as_row
from tests.complex_samples import NO_COMPLEX_KERNEL, complexes
from tests.sampling import case, floats, given, pir_case, pir_program_case

ARBITRARY = "the result holds an arbitrary phase or basis, which has no gradient"
EIGEN = "Eigenvalues Eigenvectors"


def doubles(*shape):
    return floats(*shape, dtype="float64")


def polar_factor(_, x):
    u, s, vh = emit("svd", x)
    return pd.matmul(u, vh), s


def leading_vectors(_, x):
    u, _, vh = emit("svd", x, full_matrices=True)
    return pd.matmul(pd.slice(u, [0], [2], axes=[1], infer_flags=[1], decrease_axis=[]), vh)


def hermitian_sine(_, x):
    values, vectors = emit("eigh", x, UPLO="U")
    return pd.matmul(vectors * as_row(pd.cast(pd.sin(values), dtype=x.dtype)), adjoint(vectors))


def magnitudes(_, x):
    values, vectors = emit("eig", x)
    return values, pd.abs(vectors)


def only_in_paddle3(sample):
    return sample.skip("way_back", "paddle-3.0.0", why=NO_COMPLEX_KERNEL)


SAMPLES = [
    case("svd", {"X": floats(2, 4, 2)}, "U S VH"),
    case("svd", {"X": doubles(2, 3)}, "U S VH"),
    case("svd", {"X": doubles(3, 3)}, "U S VH", full_matrices=True),
    case("svd", {"X": floats(2, 4)}, "U S VH", full_matrices=True).skip("gradient", why=ARBITRARY),
    case("svd", {"X": floats(3)}, "S").fails("rank 2 or more"),
    case("svd", {"X": given([[1, float("nan")], [0, 1]])}, "S").fails("LAPACK failed"),
    pir_program_case("leading singular vectors", leading_vectors, x=doubles(3, 2)),
    only_in_paddle3(pir_program_case("complex svd", polar_factor, x=complexes(2, 3, dtype="complex128"))),
    pir_case("svdvals", floats(2, 3, 2)),
    case("qr", {"X": floats(2, 4, 2)}, "Q R"),
    case("qr", {"X": doubles(2, 4)}, "Q R", mode="complete"),
    case("qr", {"X": floats(3, 2)}, "Q R", mode="complete").skip("gradient", why=ARBITRARY),
    case("qr", {"X": doubles(3, 3)}, "R", mode="r"),
    case("qr", {"X": floats(3, 3)}, "R", mode="raw").fails("mode must be one of"),
    only_in_paddle3(pir_case("qr", complexes(3, 2, dtype="complex128"))),
    case("eigh", {"X": floats(2, 3, 3)}, EIGEN),
    case("eigh", {"X": doubles(3, 3)}, EIGEN, UPLO="U"),
    case("eigh", {"X": complexes(3, 3)}, EIGEN).skip("gradient", why=ARBITRARY),
    case("eigh", {"X": floats(2, 3)}).fails("rows and columns differ"),
    pir_program_case("complex eigh", hermitian_sine, x=complexes(3, 3, dtype="complex128")),
    case("eigvalsh", {"X": floats(2, 3, 3)}, UPLO="U", is_test=True),
    case("eigvalsh", {"X": doubles(3, 3)}, EIGEN),
    case("eig", {"X": given([[1, 2, 0], [0.5, -2, 1], [0.2, 1, 4]], "float64")}, EIGEN),
    case("eig", {"X": floats(2, 3, 3)}, EIGEN).skip("gradient", why=ARBITRARY),
    pir_program_case("complex eig", magnitudes, x=complexes(3, 3, dtype="complex128")),
    case("eigvals", {"X": doubles(2, 4, 4)}),
    case("eigvals", {"X": complexes(3, 3)}),
]


def random_sample(rng):
    batch = [rng.randint(1, 2) for _ in range(rng.randint(0, 2))]
    rows, columns, dtype = rng.randint(1, 5), rng.randint(1, 5), rng.choice(["float32", "float64"])
    x, square = floats(*batch, rows, columns, dtype=dtype), floats(*batch, rows, rows, dtype=dtype)
    return rng.choice(
        [
            case("svd", {"X": x}, "U S VH"),
            case("qr", {"X": x}, "Q R"),
            case("qr", {"X": x}, "R", mode=rng.choice(["r", "complete"])),
            case("eigh", {"X": square}, EIGEN, UPLO=rng.choice("LU")),
            case("eig", {"X": square}, EIGEN).skip("gradient", why=ARBITRARY),
            case("eigvals", {"X": square}),
        ]
    )
