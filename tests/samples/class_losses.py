from tests.samples.losses import chances
from tests.sampling import case, floats, given, ints, setting

WITH_SOFTMAX = "softmax_with_cross_entropy"
BOTH = "Softmax Loss"
WITH_ZEROS = setting([[0, 1], [0, 1]], "float32")


def labels(*shape, classes=3, dtype="int64"):
    return ints(*shape, low=0, high=classes, dtype=dtype)


def exactly(values):
    return given(values, "int64")


# When it reduces, Paddle's nll_loss writes past its result for an ignored label other than the first.
SAMPLES = [
    case(WITH_SOFTMAX, {"Logits": floats(4, 3), "Label": labels(4, 1)}, "Loss", numeric_stable_mode=False),
    case(WITH_SOFTMAX, {"Logits": floats(3, 3), "Label": exactly([[2], [-100], [0]])}, BOTH),
    case(
        WITH_SOFTMAX,
        {"Logits": floats(2, 3, 2), "Label": labels(2, 1, 2, dtype="int32")},
        BOTH,
        axis=1,
        ignore_index=1,
    ),
    case(WITH_SOFTMAX, {"Logits": floats(3, 2), "Label": chances(3, 2)}, BOTH, soft_label=True, axis=0),
    case(WITH_SOFTMAX, {"Logits": chances(4, 3), "Label": labels(4, 1)}, BOTH, use_softmax=False),
    case(WITH_SOFTMAX, {"Logits": given([[0, -200]]), "Label": exactly([[1]])}, "Loss").skip(
        "gradient", why="as in Paddle, the gradient takes no notice of the softmax's cut-off"
    ),
    case(WITH_SOFTMAX, {"Logits": floats(1, 3), "Label": exactly([[3]])}, "Loss").fails("must be in [0, 3)"),
    case(WITH_SOFTMAX, {"Logits": floats(2, 3), "Label": labels(2, 3)}, "Loss").fails("shapes differ"),
    case("cross_entropy", {"X": chances(4, 3), "Label": labels(4, 1)}, ignore_index=1),
    case("cross_entropy", {"X": chances(2, 2, 3), "Label": labels(2, 2)}),
    case("cross_entropy", {"X": chances(2, 3), "Label": chances(2, 3)}, soft_label=True),
    case("cross_entropy", {"X": WITH_ZEROS, "Label": exactly([[0], [1]])}),
    case(
        "cross_entropy2", {"X": chances(3, 3), "Label": exactly([[2], [1], [0]])}, "Y MatchX", ignore_index=1
    ),
    case("cross_entropy2", {"X": chances(4, 3), "Label": labels(4)}, "Y MatchX"),
    case("nll_loss", {"X": floats(4, 3), "Label": labels(4)}, "Out Total_weight"),
    case("nll_loss", {"X": floats(4, 3), "Label": labels(4, 1)}, "Out Total_weight", reduction="none"),
    case("nll_loss", {"X": floats(3, 3), "Label": exactly([-100, 2, 0]), "Weight": chances(3)}),
    case("nll_loss", {"X": floats(1, 3), "Label": exactly([1])}, ignore_index=1),
    case(
        "nll_loss",
        {"X": floats(2, 3, 2, 2), "Label": labels(2, 2, 2), "Weight": chances(3)},
        "Out Total_weight",
        reduction="none",
        ignore_index=0,
    ),
    case(
        "nll_loss", {"X": floats(2, 3, 1, 2), "Label": labels(2, 1, 2)}, "Out Total_weight", reduction="sum"
    ),
    case("nll_loss", {"X": floats(1, 3), "Label": exactly([-1])}).fails("must be in [0, 3)"),
]


def random_sample(rng):
    dtype = rng.choice(["float32", "float64"])
    name = rng.choice([WITH_SOFTMAX, WITH_SOFTMAX, "cross_entropy", "cross_entropy2", "nll_loss"])
    shape = [
        rng.randint(1, 3) for _ in range(rng.choice([2, 4]) if name == "nll_loss" else rng.randint(2, 4))
    ]
    p, attrs = chances(*shape, dtype=dtype), {"ignore_index": rng.choice([-100, 0, 1])}
    if name == "nll_loss":
        inputs = {"X": p, "Label": labels(shape[0], *shape[2:], classes=shape[1])}
        inputs |= {"Weight": chances(shape[1], dtype=dtype)} if rng.random() < 0.5 else {}
        attrs = rng.choice([attrs | {"reduction": "none"}, {"reduction": "mean"}, {"reduction": "sum"}])
        return case(name, inputs, "Out Total_weight", **attrs)
    axis = rng.randrange(-len(shape), len(shape)) if name == WITH_SOFTMAX else -1
    rows = list(shape)
    rows[axis] = 1
    if name != WITH_SOFTMAX and rng.random() < 0.5:
        rows.pop()
    label = labels(*rows, classes=shape[axis])
    if name == "cross_entropy2":
        return case(name, {"X": p, "Label": label}, "Y MatchX", **attrs)
    if rng.random() < 0.4:
        label, attrs["soft_label"] = p, True
    if name == "cross_entropy":
        return case(name, {"X": p, "Label": label}, **attrs)
    return case(name, {"Logits": p, "Label": label}, BOTH, axis=axis, use_softmax=rng.random() < 0.7, **attrs)
