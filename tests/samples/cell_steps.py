from tests.release_sampling import written_by
from tests.sampling import case, floats, weight


def gru_unit(batch, size, has_bias, **attrs):
    inputs = {"Input": floats(batch, 3 * size), "HiddenPrev": floats(batch, size)}
    inputs |= {"Weight": weight(floats(size, 3 * size))} | (
        {"Bias": weight(floats(1, 3 * size))} if has_bias else {}
    )
    return case("gru_unit", inputs, "Hidden Gate ResetHiddenPrev", **attrs)


SAMPLES = [
    gru_unit(2, 3, True),
    gru_unit(3, 2, False, activation=0, gate_activation=2, origin_mode=True),
    gru_unit(1, 2, False, activation=4).fails("must be from 0 to 3"),
    written_by(
        "1.8", case("lstm_unit", {"X": floats(2, 12), "C_prev": floats(2, 3)}, "H C", forget_bias=0.5)
    ),
]


def random_sample(rng):
    attrs = {
        "activation": rng.randint(0, 3),
        "gate_activation": rng.randint(0, 3),
        "origin_mode": rng.random() < 0.5,
    }
    return gru_unit(rng.randint(1, 3), rng.randint(1, 3), rng.random() < 0.5, **attrs)
