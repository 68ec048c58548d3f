import numpy as np

from tests.sampling import Data, case, floats, given, setting


def boxes(*shape, reach=30, size=25, dtype="float32"):
    def draw(rng):
        start = rng.uniform(-3, reach, (*shape, 2))
        return np.concatenate([start, start + rng.uniform(1, size, (*shape, 2))], -1).astype(dtype)

    return Data(draw)


def tied(*shape, dtype="float32"):
    return Data(lambda rng: (rng.randint(0, 5, shape) / 4).astype(dtype))


def without_gradient(sample):
    return sample.skip("gradient", why="the op has no gradient")


def proposals(images, scores=floats, dtype="float32", **changes):
    is_first = len(images[0]) == 3
    inputs = {
        "Scores": scores(len(images), 2, 3, 4, dtype=dtype),
        "BboxDeltas": floats(len(images), 8, 3, 4, dtype=dtype),
        "ImInfo" if is_first else "ImShape": given(images, dtype),
        "Anchors": boxes(3, 4, 2, dtype=dtype),
        "Variances": floats(3, 4, 2, 4, low=0.1, high=0.6, dtype=dtype),
    }
    attrs = {"pre_nms_topN": 18, "post_nms_topN": 9, "nms_thresh": 0.4, "min_size": 4.0, "eta": 1.0} | changes
    type = "generate_proposals" if is_first else "generate_proposals_v2"
    return without_gradient(case(type, inputs, "RpnRois RpnRoiProbs RpnRoisNum", **attrs))


def distribute(counts, levels=3, **attrs):
    inputs = {"FpnRois": boxes(sum(counts), size=60), "RoisNum": setting(counts)}
    outputs = f"MultiFpnRois:{levels} RestoreIndex MultiLevelRoIsNum:{levels}"
    attrs |= {"min_level": 2, "max_level": levels + 1, "refer_level": 3, "refer_scale": 20}
    return without_gradient(case("distribute_fpn_proposals", inputs, outputs, **attrs))


def collect(levels, keep, scores=floats):
    inputs = {
        "MultiLevelRois": [boxes(sum(counts)) for counts in levels],
        "MultiLevelScores": [scores(sum(counts), 1) for counts in levels],
        "MultiLevelRoIsNum": list(map(setting, levels)),
    }
    return without_gradient(case("collect_fpn_proposals", inputs, "FpnRois RoisNum", post_nms_topN=keep))


SAMPLES = [
    proposals([[40, 36], [25, 30]]),
    proposals([[40, 36]], dtype="float64", pixel_offset=False, nms_thresh=0.8, eta=0.7, post_nms_topN=-1),
    proposals([[40, 36], [2, 2]], tied),
    proposals([[40, 36]], tied, pre_nms_topN=0, post_nms_topN=0),
    proposals([[40, 36]], nms_thresh=0.0),
    proposals([[40, 36, 2.5], [25, 30, 0.6]], min_size=6.0, nms_thresh=0.9, eta=0.9),
    proposals([[40, 36, 2.5]], min_size=0.1),
    proposals([[40]]).fails("a height and a width"),
    distribute([5, 4]),
    distribute([6], levels=5, pixel_offset=False),
    case(
        "distribute_fpn_proposals",
        {"FpnRois": boxes(3), "RoisNum": setting([2])},
        "MultiFpnRois RestoreIndex",
        **dict.fromkeys(("min_level", "max_level", "refer_level", "refer_scale"), 2),
    ).fails("must add up to 3"),
    collect([[3, 2], [1, 4]], 7),
    collect([[9, 8], [4, 4], [2, 1]], 40, tied),
]


def random_sample(rng):
    counts = [rng.randint(1, 6) for _ in range(rng.randint(1, 3))]
    kind = rng.choice(["first", "second", "second", "distribute", "collect"])
    if kind == "distribute":
        return distribute(counts, rng.randint(1, 4), pixel_offset=rng.random() < 0.5)
    if kind == "collect":
        return collect([counts, counts[::-1]], 2 * sum(counts) - 1, rng.choice([floats, tied]))
    scale = [rng.choice([0.5, 1, 3])] if kind == "first" else []
    return proposals(
        [[rng.randint(5, 50), rng.randint(5, 50), *scale] for _ in counts],
        rng.choice([floats, tied]),
        pre_nms_topN=rng.choice([-1, 5, 20, 100]),
        post_nms_topN=rng.choice([0, 3, 100]),
        nms_thresh=rng.choice([0.0, 0.2, 0.7]),
        min_size=rng.choice([0.0, 3.0, 8.0]),
        eta=rng.choice([1.0, 0.8]),
        **({} if scale else {"pixel_offset": rng.random() < 0.5}),
    )
