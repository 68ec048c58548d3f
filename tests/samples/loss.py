"""Losses, as in `paddle.nn.functional.loss`."""

import numpy as np
from scipy.special import softmax

from tests.samples.random import drawn
from tests.sampling import case, floats, given, ints, pir_case, setting, weight

# Losses that compare two tensors element by element, and label smoothing.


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


def random_pointwise_loss(rng):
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


# Losses over an axis of classes.

WITH_SOFTMAX = "softmax_with_cross_entropy"
BOTH = "Softmax Loss"
WITH_ZEROS = setting([[0, 1], [0, 1]], "float32")


def labels(*shape, classes=3, dtype="int64"):
    return ints(*shape, low=0, high=classes, dtype=dtype)


def exactly(values):
    return given(values, "int64")


# When it reduces, Paddle's nll_loss writes past its result for an ignored label other than the first.
SAMPLES += [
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


def random_class_loss(rng):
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


# Losses of scores against labels, element by element or row by row.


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


SAMPLES += [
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


def random_ranking_loss(rng):
    return rng.choice(
        [log_loss(rng.randint(1, 5), rng.random() / 10), bpr_loss(rng.randint(1, 4), rng.randint(2, 5))]
    )


# Losses over many classes that look at only some of them, and the loss of a transducer.

MARGINS = {"margin1": 1.2, "margin2": 0.3, "margin3": 0.1, "scale": 4.0, "return_softmax": True, "ring_id": 1}
GPU_ONLY = "Paddle has no kernel for the CPU"


def hsigmoid(rows, classes, dtype="float32", more=None, **attrs):
    inputs = {
        "X": floats(rows, 3, dtype=dtype),
        "W": floats(classes - 1, 3, dtype=dtype),
        "Label": ints(rows, 1, low=0, high=classes),
    }
    return case("hierarchical_sigmoid", inputs | (more or {}), "Out PreOut", num_classes=classes, **attrs)


def nce(sampler, labels=1, more=None, outputs="Cost SampleLogits SampleLabels", **attrs):
    inputs = {"Input": floats(2, 3), "Label": ints(2, labels, low=0, high=4), "Weight": floats(4, 3)}
    return case(
        "nce",
        inputs | (more or {}),
        outputs,
        num_total_classes=4,
        num_neg_samples=2,
        sampler=sampler,
        **attrs,
    )


def arc_face(cosines, label):
    is_true = label.reshape(-1, 1) == np.arange(cosines.shape[1])
    chances = softmax(4 * np.where(is_true, np.cos(1.2 * np.arccos(cosines) + 0.3) - 0.1, cosines), 1)
    return chances, -np.log(chances[is_true])[:, None]


def transducer(times, counts, dtype="float32", outputs="loss", **attrs):
    inputs = {
        "input": floats(len(times), max(times), max(counts) + 1, 4, low=-3, high=0, dtype=dtype),
        "label": ints(len(times), max(counts), low=1, high=3, dtype="int32"),
        "input_lengths": setting(times),
        "label_lengths": setting(counts),
    }
    return case("warprnnt", inputs, outputs, **attrs)


TREE = {
    "PathTable": given([[0, 2, -1], [0, 1, 3]], "int64"),
    "PathCode": given([[1, 0, 1], [0, 1, 1]], "int64"),
}
COSINES = floats(3, 4, low=-0.8, high=0.8), ints(3, low=0, high=4)


def table(*chances):
    aliases = {"CustomDistAlias": setting([2] * 4), "CustomDistAliasProbs": setting([0, 0, 1, 0], "float32")}
    return {"CustomDistProbs": setting(chances, "float32")} | aliases


SAMPLES += [
    case(
        "hierarchical_sigmoid",
        {"X": floats(2, 3), "W": weight(floats(2, 3)), "Label": ints(2, 1, low=0, high=3)},
        "Out W_Out=W",
        num_classes=3,
    ),
    hsigmoid(4, 6, more={"Bias": floats(5, 1)}),
    hsigmoid(2, 4, "float64", is_sparse=True),
    hsigmoid(2, 5, more=TREE),
    nce(0, 2, {"Bias": floats(4, 1), "SampleWeight": floats(2, 1)}, custom_neg_classes=[3, 0]),
    nce(1, custom_neg_classes=[1, 2]),
    nce(0, outputs="Cost", custom_neg_classes=[1, 2], is_test=True),
    nce(2, more=table(0.1, 0.2, 0.3, 0.4), custom_neg_classes=[1, 3]),
    nce(2, more=table(1e-12, 1e-12, 1, 1e-12), seed=3),
    drawn(nce(0, outputs="Cost")),
    drawn(nce(1, outputs="Cost")),
    case(
        "margin_cross_entropy",
        dict(zip(("Logits", "Label"), COSINES, strict=True)),
        "Softmax Loss",
        **MARGINS,
    ).expect(arc_face, why=GPU_ONLY),
    pir_case("margin_cross_entropy", *COSINES, **MARGINS)
    .expect(arc_face, why=GPU_ONLY)
    .skip("paddle-3.0.0", "paddle-3.3.1", why=GPU_ONLY),
    transducer([3, 1], [1, 2]),
    transducer([2, 3], [2, 1], "float64", "loss warprnntgrad", blank=3, fastemit_lambda=0.25),
]


def random_structured_loss(rng):
    times = [rng.randint(1, 5) for _ in range(rng.randint(1, 3))]
    return rng.choice(
        [
            hsigmoid(rng.randint(1, 4), rng.randint(2, 17)),
            transducer(times, [rng.randint(1, 3) for _ in times]),
        ]
    )


SAMPLES += [
    case("rank_loss", {"Label": given([[0], [1]]), "Left": floats(2), "Right": floats(2)}),
]


def random_sample(rng):
    kinds = [random_pointwise_loss, random_class_loss, random_ranking_loss, random_structured_loss]
    return rng.choice(kinds)(rng)
