import numpy as np
from scipy.special import softmax

from tests.samples.random import drawn
from tests.sampling import case, floats, given, ints, pir_case, setting, weight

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


SAMPLES = [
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
    transducer([2, 3], [2, 1], "float64", "loss warprnntgrad", blank=3, fastemit_lambda=0.25).skip(
        "gradient", why="the second result has none"
    ),
]


def random_sample(rng):
    times = [rng.randint(1, 5) for _ in range(rng.randint(1, 3))]
    return rng.choice(
        [
            hsigmoid(rng.randint(1, 4), rng.randint(2, 17)),
            transducer(times, [rng.randint(1, 3) for _ in times]),
        ]
    )
