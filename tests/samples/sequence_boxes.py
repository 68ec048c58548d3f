import numpy as np

from tests.sampling import Data, case, floats, setting
from tests.sequence_samples import divided, pooled_case, random_lengths, rows

NMS = {"score_threshold": 0.3, "nms_top_k": 5, "keep_top_k": 4, "background_label": -1}
NO_GRADIENT = {"why": "the op has none"}


def corners(lengths, *shape):
    def draw(rng):
        return (rng.uniform(0, 3, (sum(lengths), *shape, 4)) + np.array([0, 0, 3, 3])).astype("float32")

    return divided(Data(draw), lengths)


def clip(lengths, *shape):
    sizes = setting([[5 + 3 * n, 9 - n, 2] for n in range(len(lengths))], "float32")
    inputs = {"Input": rows(lengths, *shape, 4, low=-2, high=6), "ImInfo": sizes}
    return case("box_clip", inputs)


SAMPLES = [
    clip([2, 1]),
    clip([1, 1, 2], 2),
    # Detection ops whose LoD says how many boxes each image has.
    case("roi_align", {"X": floats(2, 1, 6, 6), "ROIs": corners([1, 2])}, pooled_height=2).skip(
        "gradient", why="the family of the op covers it"
    ),
    pooled_case("multiclass_nms", {"BBoxes": corners([3, 2], 2), "Scores": rows([3, 2], 2)}, **NMS).skip(
        "gradient", **NO_GRADIENT
    ),
    pooled_case(
        "multiclass_nms", {"BBoxes": corners([3, 2], 2), "Scores": rows([3, 2], 2, high=0)}, **NMS
    ).skip("gradient", **NO_GRADIENT),
]


def random_sample(rng):
    return clip(random_lengths(rng), *rng.choice([(), (2,)]))
