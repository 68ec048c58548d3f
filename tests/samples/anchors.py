from tests.sampling import case, floats


def anchors(height, width, **attrs):
    attrs = {"variances": [0.1, 0.1, 0.2, 0.3]} | attrs
    return case("anchor_generator", {"Input": floats(1, 1, height, width)}, "Anchors Variances", **attrs)


SAMPLES = [
    anchors(2, 3, anchor_sizes=[32, 50], aspect_ratios=[0.5, 1, 3]),
    anchors(3, 1, anchor_sizes=[10], aspect_ratios=[0.7, 2], stride=[4, 9], offset=0.25),
    anchors(1, 1, anchor_sizes=[10], aspect_ratios=[1], variances=[1]).fails("expected 4 variances"),
]


def random_sample(rng):
    stride, ratios = [rng.randint(2, 32), rng.randint(2, 32)], [rng.randint(2, 30) / 10, 1]
    return anchors(
        2, rng.randint(1, 3), anchor_sizes=[rng.randint(8, 64)], aspect_ratios=ratios, stride=stride
    )
