import numpy as np

from tests.sampling import Data, bools, case, floats, given, ints, pir_case

AMBIGUOUS = "only the sizes tell one matrix from a batch of vectors"


def dominant(*shape, dtype="float32"):
    """Well-conditioned matrices. Either triangle, mirrored, is positive definite."""
    return Data(lambda rng: (rng.uniform(-1, 1, shape) + shape[-1] * 2 * np.eye(shape[-1])).astype(dtype))


SAMPLES = [
    case("tril_triu", {"X": floats(2, 3, 4)}, lower=True, diagonal=-1),
    case("tril_triu", {"X": floats(3, 2)}, diagonal=1),
    case("tril_triu", {"X": bools(3, 3)}),
    case("tril_triu", {"X": floats(3)}).fails("rank 2 or more"),
    case("diagonal", {"Input": floats(3, 3)}, offset=-1),
    case("diagonal", {"Input": floats(4, 2, 3)}, offset=1, axis1=-1, axis2=0),
    case("diagonal", {"Input": floats(3, 3)}, axis1=1).fails("must differ"),
    case("trace", {"Input": floats(2, 3, 4)}, offset=-1, axis1=-2, axis2=-1),
    case("trace", {"Input": ints(3, 2, dtype="int32")}),
    case("trace", {"Input": floats(3, 4)}, offset=1, axis1=1, axis2=0),
    pir_case("trace", floats(3, 4), offset=1, axis1=1, axis2=0).skip(
        "paddle-3.0.0", why="it ignores the order of the axes"
    ),
    case("diag_embed", {"Input": floats(2, 3)}, offset=1, dim1=2, dim2=0),
    case("diag_v2", {"X": floats(3)}, offset=-1, padding_value=2.5),
    case("diag_v2", {"X": floats()}),
    case("diag_v2", {"X": ints(2, 4)}, offset=1),
    case("inverse", {"Input": dominant(2, 3, 3)}),
    case("inverse", {"Input": given([[1, 2], [2, 4]])}).fails("must be invertible"),
    case("inverse", {"Input": floats(2, 3)}).fails("rows and columns differ"),
    case("solve", {"X": dominant(2, 1, 3, 3), "Y": floats(1, 2, 3, 2)}),
    case("solve", {"X": dominant(3, 3, dtype="float64"), "Y": floats(3, dtype="float64")}),
    case("solve", {"X": dominant(2, 3, 3), "Y": floats(2, 3)}),
    case("solve", {"X": dominant(2, 3, 3), "Y": floats(3, 2)}).skip("unknown", why=AMBIGUOUS),
    case("determinant", {"Input": floats(2, 3, 3)}),
    case("determinant", {"Input": dominant(7, 7, dtype="float64")}),
    pir_case("det", given([[1, 2], [2, 4]])).skip("unknown", why="its gradient needs a known size"),
    case("cholesky", {"X": dominant(2, 3, 3)}),
    case("cholesky", {"X": dominant(3, 3, dtype="float64")}, upper=True),
    case("cholesky", {"X": given([[1, 2], [2, 1]])}).fails("positive definite"),
]


def random_sample(rng):
    def sizes(low, high):
        return [rng.randint(1, 4) for _ in range(rng.randint(low, high))]

    dtype, shape, batch = rng.choice(["float32", "float64"]), sizes(2, 4), sizes(0, 2)
    draw = rng.choice([lambda *s: floats(*s, dtype=dtype)] * 3 + [ints])
    first, second = (axis - rng.choice([0, len(shape)]) for axis in rng.sample(range(len(shape)), 2))
    offset, size = rng.randint(1 - shape[first], shape[second] - 1), rng.randint(1, 4)
    square = dominant(*batch, size, size, dtype=dtype)
    sides = floats(
        *rng.choice([[size], [*batch, size], [*batch, size, 2], [2, *batch, size, 5]]), dtype=dtype
    )
    return rng.choice(
        [
            case("tril_triu", {"X": draw(*shape)}, diagonal=rng.randint(-4, 4), lower=rng.random() < 0.5),
            case("diagonal", {"Input": draw(*shape)}, offset=offset, axis1=first, axis2=second),
            case("trace", {"Input": draw(*shape)}, offset=offset, axis1=first, axis2=second),
            case("diag_embed", {"Input": draw(*shape[1:])}, offset=offset, dim1=first, dim2=second),
            case("diag_v2", {"X": draw(size)}, offset=offset, padding_value=rng.choice([0.0, 2.5])),
            case("diag_v2", {"X": draw(shape[first], shape[second])}, offset=offset),
            case("inverse", {"Input": square}),
            case("solve", {"X": square, "Y": sides}),
            case("determinant", {"Input": square}),
            case("cholesky", {"X": square}, upper=rng.random() < 0.5),
        ]
    )
