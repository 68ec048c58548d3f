"""Holding a detector's boxes against the true ones, to train it or to score it."""

import random

import numpy as np

from tests.sampling import Data, case, floats, given, setting
from tests.sequence_samples import divided

STEPS = "its results move in steps"
RESULTS = "MAP AccumPosCount AccumTruePos AccumFalsePos"


def mining(images=2, priors=7, **attrs):
    inputs = {slot: floats(images, priors, low=0, high=1) for slot in ("ClsLoss", "LocLoss", "MatchDist")}
    matches = Data(lambda rng: np.maximum(rng.randint(-4, 2, (images, priors)), -1).astype("int32"))
    return case(
        "mine_hard_examples", inputs | {"MatchIndices": matches}, "NegIndices UpdatedMatchIndices", **attrs
    )


def scene(rng, images=2, has_flags=True):
    """True boxes of the classes 1 and 2, and detections that lie near them, some of another class."""
    truth, found = [], []
    for _ in range(images):
        corners = [(rng.uniform(0, 0.5), rng.uniform(0, 0.5)) for _ in range(rng.randint(1, 3))]
        boxes = [(rng.randint(1, 2), rng.random() < 0.3, x, y, x + 0.3, y + 0.3) for x, y in corners]
        truth.append([box if has_flags else (box[0], *box[2:]) for box in boxes])
        near = [rng.choice(boxes) for _ in range(rng.randint(2, 5))]
        found.append(
            [
                (
                    rng.choice([box[0], box[0], 3]),
                    rng.random(),
                    *(x + rng.uniform(-0.08, 0.08) for x in box[2:]),
                )
                for box in near
            ]
        )
    return {
        slot: divided(given([row for image in rows for row in image]), list(map(len, rows)))
        for slot, rows in (("DetectRes", found), ("Label", truth))
    }


def scoring(inputs, **attrs):
    sample = case("detection_map", inputs, RESULTS, class_num=4, **attrs).skip("gradient", why=STEPS)
    return sample.skip("normal_form", why="the prover does not follow a LoD that the data decides")


def state(has_state):
    return {
        "HasState": setting([has_state]),
        "PosCount": given([[0], [2], [1], [0]], "int32"),
        "TruePos": divided(given([[0.9, 1], [0.3, 0], [0.5, 1], [0.2, 0]]), [0, 2, 2, 0]),
        "FalsePos": divided(given([[0.9, 0], [0.3, 1], [0.5, 0], [0.2, 1]]), [0, 2, 2, 0]),
    }


SAMPLES = [
    mining(neg_pos_ratio=1.5, neg_dist_threshold=0.75),
    mining(mining_type="hard_example", sample_size=3),
    scoring(scene(random.Random(1))),
    scoring(scene(random.Random(2), 3), ap_type="11point", evaluate_difficult=False, overlap_threshold=0.4),
    scoring(scene(random.Random(3), has_flags=False) | state(1)),
    scoring(scene(random.Random(4)) | state(0), background_label=1),
]


def random_sample(rng):
    if rng.random() < 0.3:
        kind = rng.choice(["max_negative", "hard_example"])
        return mining(rng.randint(1, 3), rng.randint(5, 9), mining_type=kind, sample_size=rng.randint(1, 4))
    inputs = scene(rng, rng.randint(1, 3), rng.random() < 0.7) | (state(1) if rng.random() < 0.3 else {})
    return scoring(inputs, ap_type=rng.choice(["integral", "11point"]), evaluate_difficult=rng.random() < 0.5)
