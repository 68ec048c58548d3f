"""Ops that only Paddle 1.x has. `python -m tools.release_sweep record paddle1` records their answers."""

import numpy as np

from tests.release_sampling import written_by
from tests.sampling import case, floats, given, ints, setting

PAIR = {"X": floats(3, 2, 2), "Y": floats(3, 2, 2)}
COLUMN = floats(4, 1)
CLASSES = {slot: ints(2, 5, low=0, high=3, dtype="int32") for slot in ("Predictions", "Labels")}
COUNTS = ints(4, low=0, high=2, dtype="int32")

CASES = [
    case("cos_sim", PAIR, "Out XNorm YNorm"),
    case("cos_sim", {"X": floats(3, 4), "Y": floats(1, 4)}),
    case("squared_l2_distance", {"X": floats(3, 4), "Y": floats(1, 4)}, "Out sub_result"),
    case("smooth_l1_loss", PAIR, "Out Diff"),
    case(
        "smooth_l1_loss",
        PAIR | {"InsideWeight": floats(3, 2, 2), "OutsideWeight": floats(3, 2, 2)},
        sigma=1.5,
    ),
    case(
        "margin_rank_loss",
        {"X1": COLUMN, "X2": COLUMN, "Label": given([[1], [-1], [1], [-1]])},
        "Out Activated",
        margin=0.25,
    ),
    case(
        "sigmoid_focal_loss",
        {"X": floats(4, 3), "Label": given([[0], [3], [-1], [1]], "int32"), "FgNum": setting([2])},
        gamma=1.5,
        alpha=0.375,
    ),
    case(
        "sigmoid_focal_loss", {"X": floats(2, 2), "Label": given([[0], [0]], "int32"), "FgNum": setting([0])}
    ),
    case("mean_iou", CLASSES, "OutMeanIou OutWrong OutCorrect", num_classes=4),
    case(
        "mean_iou",
        CLASSES | {"InWrongs": [COUNTS, COUNTS], "InCorrects": [COUNTS], "InMeanIou": [floats(1)]},
        "OutMeanIou OutWrong OutCorrect",
        num_classes=4,
    ),
    case("one_hot", {"X": ints(2, 3, 1, low=0, high=4)}, depth=4),
    case("one_hot", {"X": given([[1], [7], [-1]], "int32")}, depth=3, allow_out_of_range=True, dtype="int64"),
    case("one_hot", {"X": given([[1], [2]], "int64"), "depth_tensor": setting([3])}),
    case("one_hot", {"X": ints(2, 3, low=0)}, depth=6).fails("the last dimension of X must be 1"),
    case("diag", {"Diagonal": floats(3)}),
    case("expand_as", {"X": floats(2, 1, 3), "target_tensor": floats(4, 2, 3)}),
    case("expand_as", {"X": floats(2), "target_tensor": floats(3)}).fails("does not tile"),
    case("pad_constant_like", {"X": floats(3, 4), "Y": floats(2, 4)}, pad_value=1.5),
    case("pad_constant_like", {"X": floats(3, 2), "Y": floats(2, 4)}).fails("must fit"),
    case("space_to_depth", {"X": floats(2, 8, 4, 2)}),
    case("space_to_depth", {"X": floats(1, 9, 3, 6)}, blocksize=3),
    case("space_to_depth", {"X": floats(1, 2, 4, 4)}).fails("its square the channels"),
    case("isfinite", {"X": floats(2, 2)}),
    case("isfinite", {"X": given([1, np.inf])}),
    case("equal_reduce", {"X": given([1, 2]), "Y": given([1, 2])}),
    case("equal_reduce", {"X": given([1, 2], "int64"), "Y": given([1, 3], "int64")}),
    case(
        "gaussian_random_batch_size_like",
        {"Input": floats(2, 3)},
        shape=[2, -1],
        input_dim_idx=1,
        output_dim_idx=1,
        mean=1.5,
        std=0.0,
        seed=2,
        dtype="float64",
    ),
]

SAMPLES = [written_by("1.8", sample) for sample in CASES]


def random_sample(rng):
    def cosines(x, y):
        return (x * y).sum(1, keepdims=True) / np.prod(
            [np.linalg.norm(z, axis=1, keepdims=True) for z in (x, y)], 0
        )

    shape = rng.randint(1, 4), rng.randint(2, 5)
    sample = case("cos_sim", {"X": floats(*shape), "Y": floats(*shape)})
    return written_by("1.8", sample.expect(cosines, why="2.6.2 lacks the op"))
