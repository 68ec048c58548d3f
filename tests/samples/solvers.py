from functools import partial

from pirtool.ops.core.terms import emit
from tests.complex_samples import NO_COMPLEX_KERNEL, complexes, dominant
from tests.sampling import case, floats, given, pir_case, pir_program_case

NO_RULE = "Paddle has no gradient for it either"


def lstsq(x, y, outputs, **attrs):
    return case("lstsq", {"X": x, "Y": y}, outputs, **attrs).skip("gradient", why=NO_RULE)


def residuals(driver, _, x, y):
    return emit("lstsq", x, y, 1e-4, driver=driver)[:2]


def pivots(*rows):
    return given(rows[0] if len(rows) == 1 else rows, "int32")


EVERYTHING = "Solution Residuals Rank SingularValues"

SAMPLES = [
    case("triangular_solve", {"X": dominant(2, 1, 3, 3), "Y": floats(2, 3, 2)}),
    case("triangular_solve", {"X": dominant(3, 3), "Y": floats(3, 1)}, upper=False, transpose=True),
    case("triangular_solve", {"X": floats(3, 3), "Y": floats(2, 3, 2)}, upper=False, unitriangular=True),
    case("triangular_solve", {"X": floats(3, 3), "Y": floats(2, 2)}).fails("rows in x and y differ"),
    pir_case("triangular_solve", dominant(2, 2, dtype="complex64"), complexes(2, 3), transpose=True).skip(
        "way_back", why=NO_COMPLEX_KERNEL
    ),
    case("cholesky_solve", {"X": floats(2, 3, 2), "Y": dominant(3, 3)}),
    case("cholesky_solve", {"X": floats(3, 1), "Y": dominant(2, 3, 3)}, upper=True),
    case("lu", {"X": floats(2, 3, 3)}, "Out Pivots Infos"),
    case("lu", {"X": floats(4, 2, dtype="float64")}, "Out Pivots Infos"),
    case("lu", {"X": floats(2, 4, dtype="float64")}, "Out Pivots"),
    case("lu", {"X": given([[1, 2], [2, 4]])}, "Out Infos").skip("gradient", why="the matrix is singular"),
    pir_case("lu", floats(2, 2), pivot=False).fails("'pivot' is supported only as true"),
    pir_case("lu", complexes(3, 3)).skip("way_back", "paddle-3.0.0", why=NO_COMPLEX_KERNEL),
    case("lu_unpack", {"X": floats(2, 3, 2), "Pivots": pivots([3, 3], [2, 3])}, "Pmat L U"),
    case("lu_unpack", {"X": floats(2, 3), "Pivots": pivots([2, 2])}, "L U", unpack_pivots=False),
    case("lu_unpack", {"X": floats(3, 3), "Pivots": pivots([2, 3, 3])}, unpack_ludata=False),
    case("lu_unpack", {"X": floats(2, 2), "Pivots": pivots([0, 2])}).fails("each pivot must be from 1"),
    pir_case("lu_solve", floats(3, 2), dominant(3, 3), pivots([2, 3, 3]), trans="N"),
    pir_case("lu_solve", floats(2, 3, 1), dominant(2, 3, 3), pivots([3, 3, 3], [2, 3, 3]), trans="T"),
    lstsq(floats(2, 4, 2), floats(2, 4, 3), EVERYTHING, driver="gelsd", rcond=1e-6),
    lstsq(floats(2, 4), floats(2, 1), EVERYTHING, driver="gelss", rcond=1e-6),
    lstsq(floats(4, 3, dtype="float64"), floats(4, 2, dtype="float64"), "Solution Residuals"),
    lstsq(floats(2, 3), floats(2, 2), "Solution Residuals"),
    lstsq(
        given([[1, 2], [2, 4], [3, 6]]), floats(3, 1), "Solution Residuals Rank", driver="gelsy", rcond=1e-4
    ),
    lstsq(
        given([[1, 2], [2, 4], [3, 6]]), floats(3, 1), "Solution Residuals Rank", driver="gelsd", rcond=1e-4
    ),
    *(
        pir_program_case(f"residuals of {driver}", partial(residuals, driver), x=x, y=floats(3, 2))
        .skip("gradient", why=NO_RULE)
        .skip("paddle-3.0.0", why="it gives the residuals of every tall matrix")
        for driver, x in (("gelsy", floats(3, 2)), ("gelss", floats(3, 2)), ("gelsd", given([[1, 2]] * 3)))
    ),
]


def random_sample(rng):
    def flag():
        return rng.random() < 0.5

    batch = [rng.randint(1, 2) for _ in range(rng.randint(0, 2))]
    rows, columns, dtype = rng.randint(1, 4), rng.randint(1, 4), rng.choice(["float32", "float64"])
    square, x = dominant(*batch, rows, rows, dtype=dtype), floats(*batch, rows, columns, dtype=dtype)
    swaps = [rng.randint(step + 1, rows) for step in range(min(rows, columns))]
    driver = rng.choice(["gels", "gelsy", "gelsd", "gelss"])
    return rng.choice(
        [
            case(
                "triangular_solve",
                {"X": square, "Y": x},
                upper=flag(),
                transpose=flag(),
                unitriangular=flag(),
            ),
            case("cholesky_solve", {"X": x, "Y": square}, upper=flag()),
            case("lu", {"X": x}, "Out Pivots Infos"),
            case("lu_unpack", {"X": floats(rows, columns), "Pivots": pivots(swaps)}, "Pmat L U"),
            lstsq(
                dominant(2, rows, 3),
                floats(2, rows, columns),
                "Solution Residuals",
                driver=driver,
                rcond=1e-6,
            ),
        ]
    )
