from tests.sampling import case, floats, given

CUT_OFF = "as in Paddle, the gradient takes no notice of the cut-off"

SAMPLES = [
    *(
        sample
        for name in ("softmax", "log_softmax")
        for sample in (
            case(name, {"X": floats(2, 5)}),
            case(name, {"X": floats(2, 3, 2, dtype="float64")}, axis=1),
            case(name, {"X": floats(3, 2, low=500, high=503)}, axis=-2),
            case(name, {"X": floats()}),
            case(name, {"X": floats(2, 3)}, axis=2).fails("out of range"),
        )
    ),
    case("softmax", {"X": floats(0, 3)}),
    case("softmax", {"X": floats(1, 2, 2, 3)}, data_format="NCHW"),
    case("softmax", {"X": given([[0.5, -1e4, 1.0, float("-inf")]])}),
    case("log_softmax", {"X": given([[0.5, -200, 1.0]])}).skip("gradient", why=CUT_OFF),
]


def random_sample(rng):
    shape = [rng.randint(1, 5) for _ in range(rng.randint(0, 4))]
    x = floats(*shape, low=-9, high=9, dtype=rng.choice(["float32", "float64"]))
    span = max(len(shape), 1)
    return case(rng.choice(["softmax", "log_softmax"]), {"X": x}, axis=rng.randrange(-span, span))
