from tests.samples.random import drawn
from tests.sampling import case, floats, given, ints, setting

CERTAIN = setting([[0, 0, 3], [0.5, 0, 0]], "float32")
CLASSES = "RemappedLabel SampledLocalClassCenter"

SAMPLES = [
    case("multinomial", {"X": CERTAIN}, num_samples=4, replacement=True),
    case("multinomial", {"X": setting([0, 1, 0, 1e6], "float64")}, num_samples=setting([2])),
    drawn(case("multinomial", {"X": floats(2, 5, low=0.1)}, num_samples=3)),
    case("multinomial", {"X": CERTAIN}, num_samples=2).fails("at least 2 positive weights"),
    case("multinomial", {"X": given([-1, 2])}).fails("not negative"),
    case(
        "sampling_id", {"X": given([[0.1, 0.7, 0.2], [0.7, 0, 0], [0.1, 0.1, 0.1]])}, min=0.4, max=0.6, seed=3
    ),
    case("gumbel_softmax", {"X": given([[0, 90], [50, -40], [-50, 0]])}, hard=True, axis=0),
    case("gumbel_softmax", {"X": floats(2, 3)}, temperature=1e7),
    drawn(case("gumbel_softmax", {"X": floats(2, 3, 2)}, temperature=2.0, axis=1)),
    case("randperm", {}, n=1, dtype="float32"),
    drawn(case("randperm", {}, n=6)),
    case(
        "shuffle_batch", {"X": floats(1, 3), "Seed": setting([4], "int64")}, "Out ShuffleIdx", startup_seed=2
    ),
    drawn(
        case("shuffle_batch", {"X": floats(2, 2, 3), "Seed": setting([4], "int64")}, "Out ShuffleIdx SeedOut")
    ),
    case(
        "class_center_sample", {"Label": given([7, 2, 7, 4], "int64")}, CLASSES, num_classes=9, num_samples=2
    ),
    case(
        "class_center_sample",
        {"Label": given([3, 0, 3, 1], "int32")},
        CLASSES,
        num_classes=4,
        num_samples=4,
        ring_id=1,
        fix_seed=True,
        seed=5,
    ),
    drawn(case("class_center_sample", {"Label": ints(3, low=0)}, CLASSES, num_classes=20, num_samples=6)),
    case("rrelu", {"X": floats(2, 3)}, "Out Noise", is_test=True, lower=0.1, upper=0.5),
    case("rrelu", {"X": floats(4, dtype="float64")}, "Out Noise", lower=0.25, upper=0.25),
    drawn(case("rrelu", {"X": floats(2, 3)})),
    case("dropout_nd", {"X": floats(2, 3)}, is_test=True, dropout_prob=0.3, axis=[1]),
    case("dropout_nd", {"X": floats(2, 3)}, dropout_prob=1.0, axis=[0], seed=3, fix_seed=True),
    drawn(
        case(
            "dropout_nd",
            {"X": floats(4, 2, 3), "Seed": setting([5])},
            axis=[0, 2],
            dropout_implementation="upscale_in_train",
        )
    ),
]


def random_sample(rng):
    """Settings that leave nothing to chance, so that Paddle's answer can be compared."""
    x, slope = floats(*(rng.randint(1, 3) for _ in range(rng.randint(1, 3)))), rng.uniform(0, 0.5)
    labels = {"Label": ints(rng.randint(1, 6), low=0)}
    return rng.choice(
        [
            case("rrelu", {"X": x}, "Out Noise", is_test=True, lower=slope, upper=2 * slope),
            case("class_center_sample", labels, CLASSES, num_classes=6, num_samples=1),
        ]
    )
