"""Activations, as in `paddle.nn.functional.activation`."""

from tests.sampling import case, floats, given, ints, pir_case

# For each op, the range that each float attribute is drawn from.
SETTINGS = {
    "brelu": {"t_min": (-3, 0), "t_max": (-1, 4)},
    "celu": {"alpha": (0.3, 3)},
    "elu": {"alpha": (-2, 2)},
    "gelu": {},
    "hard_shrink": {"threshold": (-0.5, 3)},
    "hard_sigmoid": {"slope": (-0.5, 0.5), "offset": (0, 1)},
    "hard_swish": {},
    "leaky_relu": {"alpha": (-1, 2)},
    "logsigmoid": {},
    "mish": {"threshold": (0.5, 5)},
    "relu": {},
    "relu6": {},
    "selu": {"scale": (1.1, 2), "alpha": (-1, 2)},
    "sigmoid": {},
    "silu": {},
    "softplus": {"beta": (-2, 3), "threshold": (0.5, 9)},
    "softshrink": {"lambda": (0, 3)},
    "softsign": {},
    "stanh": {"scale_a": (-1, 1), "scale_b": (-2, 2)},
    "swish": {},
    "tanh_shrink": {},
    "thresholded_relu": {"threshold": (-2, 3)},
}
SPREAD = given([[-7.0, -3.5, -1.2, -0.3], [0.2, 0.9, 2.5, 6.5]])
HUGE = given([-200.0, -30.0, 30.0, 200.0])
AT_THRESHOLD = [-0.6, -0.5, 0.4, 0.5, 0.6]
AT_A_JUMP = "finite differences have no meaning at a jump"

CUT_OFF = "as in Paddle, the gradient takes no notice of the cut-off"


def typical(name):
    return {attr: low + 0.65 * (high - low) for attr, (low, high) in SETTINGS[name].items()}


SAMPLES = [
    # Pointwise activations, and those by channel
    *(case(name, {"X": SPREAD}, **typical(name)) for name in SETTINGS),
    *(case(name, {"X": HUGE}) for name in ("elu", "gelu", "logsigmoid", "mish", "sigmoid", "softplus")),
    case("gelu", {"X": SPREAD}, approximate=True),
    case("gelu", {"X": floats(4, dtype="float64")}),
    case("selu", {"X": floats()}),
    case("selu", {"X": SPREAD}, alpha=-0.5),
    case("hard_swish", {"X": floats(0, 2)}),
    case("leaky_relu", {"X": floats(4, dtype="float64")}, alpha=1.7),
    case("relu", {"X": ints(2)}).fails("must be floating-point"),
    # Paddle 2.6 takes no notice of these attributes.
    case("hard_swish", {"X": SPREAD}, threshold=4.0, scale=5.0, offset=2.0),
    case("relu6", {"X": SPREAD}, threshold=2.0),
    case("swish", {"X": SPREAD}, beta=2.0),
    case("hard_shrink", {"X": given(AT_THRESHOLD)}),
    pir_case("hardshrink", given(AT_THRESHOLD)).skip("gradient", why=AT_A_JUMP),
    case("hard_shrink", {"X": given(AT_THRESHOLD, "float64")}).skip("gradient", why=AT_A_JUMP),
    pir_case("hardshrink", given(AT_THRESHOLD, "float64")).skip("gradient", why=AT_A_JUMP),
    pir_case("thresholded_relu", SPREAD, threshold=0.5, value=-2.0),
    pir_case("leaky_relu", floats(4, dtype="float64"), negative_slope=0.1),
    pir_case("softplus", floats(4, dtype="float64"), beta=1.1, threshold=1.0),
    case("soft_relu", {"X": floats(2, 4)}, threshold=1.25),
    case("prelu", {"X": floats(2, 3), "Alpha": floats(1)}),
    case("prelu", {"X": floats(), "Alpha": floats()}),
    case("prelu", {"X": floats(2, 3, 2, 2), "Alpha": floats(1, 3, 1, 1)}, mode="channel"),
    case("prelu", {"X": floats(2, 2, 3), "Alpha": floats(3)}, mode="channel", data_format="NHWC"),
    case("prelu", {"X": floats(2, 3, 2), "Alpha": floats(1, 3, 2)}, mode="element"),
    case("prelu", {"X": floats(2, 3), "Alpha": floats(2)}, mode="channel").fails("must have 3 elements"),
    case("maxout", {"X": floats(2, 6, 1, 2)}, groups=3),
    case("maxout", {"X": floats(1, 2, 2, 4)}, groups=2, axis=-1),
    case("maxout", {"X": floats(1, 5, 2, 2)}, groups=2).fails("do not divide"),
    # Softmax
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


def random_activation_sample(rng):
    dtype = rng.choice(["float32", "float64"])
    shape = [rng.choice([0, 1, 2, 2, 3, 3, 4]) for _ in range(rng.randint(0, 3))]
    name = rng.choice([*SETTINGS, "prelu", "prelu", "maxout", "gelu", "soft_relu"])
    if name == "prelu":
        return random_prelu(rng, dtype)
    if name == "soft_relu":
        return case(name, {"X": floats(*shape)}, threshold=rng.choice([0.5, 40.0]))
    if name == "maxout":
        shape, axis, groups = [rng.randint(1, 3) for _ in range(4)], rng.choice([1, 3, -1]), rng.randint(2, 3)
        shape[axis] *= groups
        return case(name, {"X": floats(*shape, dtype=dtype)}, groups=groups, axis=axis)
    attrs = {attr: rng.uniform(*limits) for attr, limits in SETTINGS[name].items() if rng.random() < 0.8}
    if name == "hard_shrink":  # its float64 way back broadcasts, which Paddle 2.6 cannot do when empty
        shape = [size or 1 for size in shape]
    if name == "gelu":
        attrs["approximate"] = rng.random() < 0.5
    return case(name, {"X": floats(*shape, low=-7, high=7, dtype=dtype)}, **attrs)


def random_prelu(rng, dtype):
    shape = [rng.randint(1, 3) for _ in range(rng.randint(2, 5))]
    mode, layout = rng.choice(["all", "channel", "element"]), rng.choice(["NCHW", "NHWC"])
    slopes = {"all": [1], "channel": [shape[1 if layout == "NCHW" else -1]], "element": [1, *shape[1:]]}[mode]
    inputs = {"X": floats(*shape, dtype=dtype), "Alpha": floats(*slopes, dtype=dtype)}
    return case("prelu", inputs, mode=mode, data_format=layout)


def random_softmax_sample(rng):
    shape = [rng.randint(1, 5) for _ in range(rng.randint(0, 4))]
    x = floats(*shape, low=-9, high=9, dtype=rng.choice(["float32", "float64"]))
    span = max(len(shape), 1)
    return case(rng.choice(["softmax", "log_softmax"]), {"X": x}, axis=rng.randrange(-span, span))


def random_sample(rng):
    return rng.choice([random_activation_sample, random_softmax_sample])(rng)
