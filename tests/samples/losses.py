from tests.sampling import case, floats, given, pir_case, setting

SIGMOID = "sigmoid_cross_entropy_with_logits"
REDUCTIONS = ["none", "batchmean", "mean", "sum"]
SOME_IGNORED = setting([[0, 1, -1], [0.3, -1, 1]], "float32")


def chances(*shape, dtype="float32"):
    return floats(*shape, low=0.05, high=0.95, dtype=dtype)


SAMPLES = [
    case("bce_loss", {"X": chances(2, 3), "Label": chances(2, 3)}),
    case("bce_loss", {"X": chances(dtype="float64"), "Label": chances(dtype="float64")}),
    case("bce_loss", {"X": setting([0, 0, 1, 1], "float32"), "Label": given([0, 1, 0, 1])}),
    case("bce_loss", {"X": given([1.5]), "Label": given([1])}).fails("between 0 and 1"),
    case("huber_loss", {"X": floats(4, 2), "Y": floats(4, 2)}, "Out Residual", delta=1.2),
    case("huber_loss", {"X": floats(4, 2), "Y": floats(4, 1)}, delta=1.0).fails("differ"),
    *(case("kldiv_loss", {"X": floats(2, 3), "Target": floats(2, 3)}, reduction=r) for r in REDUCTIONS),
    case("kldiv_loss", {"X": floats(2), "Target": floats(2)}, reduction="max").fails("must be one of"),
    pir_case("kldiv_loss", floats(2, 3), floats(2, 3), reduction="batchmean", log_target=True),
    case("label_smooth", {"X": chances(2, 3, dtype="float64")}, epsilon=0.1),
    case("label_smooth", {"X": chances(2, 2, 3), "PriorDist": chances(1, 3)}, epsilon=0.2),
    case(SIGMOID, {"X": given([-200, -1, 0, 2, 200]), "Label": chances(5)}),
    case(SIGMOID, {"X": floats(2, 3), "Label": SOME_IGNORED}, ignore_index=-1, normalize=True),
    case(SIGMOID, {"X": floats(2, 3), "Label": chances(2, 3), "pos_weight": floats(2, 3)}),
    case(
        SIGMOID,
        {"X": floats(2, 3), "Label": SOME_IGNORED, "pos_weight": floats(2, 3)},
        ignore_index=0,
        normalize=True,
    ),
    pir_case(SIGMOID, floats(2, 3), SOME_IGNORED, floats(2, 3), ignore_index=-1, normalize=True),
]


def random_sample(rng):
    dtype = rng.choice(["float32", "float64"])
    shape = [rng.randint(1, 3) for _ in range(rng.randint(1, 3))]
    x, p = floats(*shape, dtype=dtype), chances(*shape, dtype=dtype)
    prior = {"PriorDist": chances(1, shape[-1], dtype=dtype)} if rng.random() < 0.5 else {}
    weight = {"pos_weight": x} if rng.random() < 0.5 else {}
    masking = {"ignore_index": rng.choice([-100, -1, 0]), "normalize": rng.random() < 0.5}
    return rng.choice(
        [
            case("bce_loss", {"X": p, "Label": p}),
            case("huber_loss", {"X": x, "Y": x}, "Out Residual", delta=rng.uniform(0, 2)),
            case("kldiv_loss", {"X": x, "Target": x}, reduction=rng.choice(REDUCTIONS)),
            pir_case("kldiv_loss", x, x, reduction=rng.choice(REDUCTIONS), log_target=True),
            case("label_smooth", {"X": p} | prior, epsilon=rng.random()),
            case(SIGMOID, {"X": x, "Label": x} | weight, **masking),
            pir_case(SIGMOID, x, x, x, **masking),
        ]
    )
