from tests.release_sampling import written_by
from tests.sampling import case, floats, weight
from tests.sequence_samples import random_lengths, rows

SLOW = {"why": "a smaller sample covers the gradient, in less time"}


def small(*shape, dtype="float32"):
    return weight(floats(*shape, low=-1, high=1, dtype=dtype))


def lstm(lengths, *, starts=False, projection=0, dtype="float32", **attrs):
    size, width = 2, projection or 2
    inputs = {"Input": rows(lengths, 4 * size, dtype=dtype), "Weight": small(width, 4 * size, dtype=dtype)}
    inputs["Bias"] = small(1, (7 if attrs.get("use_peepholes", True) else 4) * size, dtype=dtype)
    if starts:
        inputs |= {
            "H0": floats(len(lengths), width, dtype=dtype),
            "C0": floats(len(lengths), size, dtype=dtype),
        }
    if projection:
        inputs["ProjWeight"] = small(size, width)
        return written_by("1.8", case("lstmp", inputs, "Projection Cell", **attrs))
    return case("lstm", inputs, "Hidden Cell", **attrs)


def gru(lengths, *, starts=False, **attrs):
    inputs = {"Input": rows(lengths, 9), "Weight": small(3, 9)}
    return case(
        "gru", inputs | ({"H0": floats(len(lengths), 3), "Bias": small(1, 9)} if starts else {}), **attrs
    )


OTHERS = {"gate_activation": "tanh", "cell_activation": "relu", "candidate_activation": "sigmoid"}

SAMPLES = [
    lstm([1, 2], starts=True),
    lstm([2, 0, 3], use_peepholes=False, is_reverse=True, dtype="float64").skip("gradient", **SLOW),
    lstm([2, 3, 1], starts=True, is_reverse=True, **OTHERS).skip("gradient", **SLOW),
    lstm([2, 3], projection=3, starts=True, cell_clip=0.3, proj_clip=0.1).skip("gradient", **SLOW),
    lstm([1, 2], projection=1, use_peepholes=False, is_reverse=True, proj_activation="identity").skip(
        "gradient", why="it is that of lstm, with one product more"
    ),
    lstm([3], projection=3, proj_activation="sigmoid", **OTHERS).skip("gradient", **SLOW),
    case("lstm", {"Input": rows([2], 8), "Weight": small(2, 8), "Bias": small(1, 8)}).fails("the bias"),
    gru([1, 2]),
    gru(
        [2, 0, 3], starts=True, is_reverse=True, origin_mode=True, activation="relu", gate_activation="tanh"
    ).skip("gradient", **SLOW),
]


def random_sample(rng):
    lengths, shared = (
        random_lengths(rng, least=0),
        {"starts": rng.random() < 0.5, "is_reverse": rng.random() < 0.5},
    )
    flag = rng.random() < 0.5
    return rng.choice([lstm(lengths, use_peepholes=flag, **shared), gru(lengths, origin_mode=flag, **shared)])
