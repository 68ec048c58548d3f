from tests.sampling import case, floats, ints, setting


def column(*values):
    return setting([[value] for value in values], "float32")


def bpr_loss(*shape, dtype="float32"):
    return case(
        "bpr_loss", {"X": floats(*shape, dtype=dtype), "Label": ints(*shape[:-1], 1, low=0, high=shape[-1])}
    )


def log_loss(rows, epsilon):
    return case(
        "log_loss",
        {slot: floats(rows, 1, low=0.1, high=0.9) for slot in ("Predicted", "Labels")},
        epsilon=epsilon,
    )


SAMPLES = [
    log_loss(3, 0.05),
    case("log_loss", {"Predicted": floats(3, 1), "Labels": floats(2, 1)}, epsilon=0.1).fails(
        "shapes of the operands"
    ),
    case("hinge_loss", {"Logits": floats(5, 1), "Labels": column(0, 1, 1, 0, 1)}),
    *(case("identity_loss", {"X": floats(2, 3)}, reduction=reduction) for reduction in range(3)),
    bpr_loss(3, 4),
    bpr_loss(2, 2, 3, dtype="float64"),
    case("rank_loss", {"Label": column(0, 0.5, 1), "Left": floats(3, 1), "Right": floats(3, 1)}),
    case(
        "modified_huber_loss",
        {"X": floats(8, 1, low=-3, high=3), "Y": column(*[0, 1] * 4)},
        "Out IntermediateVal",
    ),
    case("teacher_student_sigmoid_loss", {"X": floats(5, 1), "Label": column(-2, -1, 0, 0.4, 1.7)}),
]


def random_sample(rng):
    return rng.choice(
        [log_loss(rng.randint(1, 5), rng.random() / 10), bpr_loss(rng.randint(1, 4), rng.randint(2, 5))]
    )
