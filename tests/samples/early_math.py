from math import inf, nan

from tests.sampling import case, floats, given

SAMPLES = [
    case("minus", {"X": floats(2, 3), "Y": floats(2, 3)}),
    case("l1_norm", {"X": floats(2, 3)}),
    case("soft_relu", {"X": floats(2, 4)}, threshold=1.25),
    *(case(type, {"X": given([[1, odd]])}) for type in ("isinf", "isnan") for odd in (-inf, nan)),
    case("fsp", {"X": floats(2, 3, 2, 2), "Y": floats(2, 2, 2, 2)}),
    case("fsp", {"X": floats(2, 3, 2, 2), "Y": floats(2, 2, 1, 4)}).fails("sizes of X and Y differ"),
    case("add_position_encoding", {"X": floats(2, 3, 6)}, alpha=0.5, beta=2.0),
    case("add_position_encoding", {"X": floats(1, 4, 2, dtype="float64")}),
    case("add_position_encoding", {"X": floats(1, 4, 3)}).fails("must be even"),
    case("dequantize_log", {"X": given([[0, 127, -1], [-128, 5, -77]], "int8"), "Dict": floats(128)}),
    case(
        "lookup_table_dequant", {"W": floats(4, 4), "Ids": given([[3], [1], [0]], "int64")}, padding_idx=1
    ).skip("gradient", why="the table holds bytes"),
]


def random_sample(rng):
    batch, rows, columns = (rng.randint(1, 4) for _ in range(3))
    return rng.choice(
        [
            case("soft_relu", {"X": floats(rows, columns)}, threshold=rng.choice([0.5, 40.0])),
            case("fsp", {"X": floats(batch, rows, 2, columns), "Y": floats(batch, 2, 2, columns)}),
            case("add_position_encoding", {"X": floats(batch, rows, 2 * columns)}, beta=0.5),
        ]
    )
