from tests.samples.sampling import regions
from tests.sampling import case, floats, setting


def pooled(type, shape, counts, dtype="float32", **attrs):
    inputs = {
        "X": floats(*shape, dtype=dtype),
        "ROIs": regions(sum(counts), dtype),
        "RoisNum": setting(counts),
    }
    return case(type, inputs, "Out Argmax" if type == "roi_pool" else "Out", **attrs)


SAMPLES = [
    pooled("roi_pool", (3, 2, 5, 4), [2, 0, 1], pooled_height=2, pooled_width=3),
    pooled("roi_pool", (1, 2, 4, 4), [3], "float64", pooled_height=3, spatial_scale=0.6),
    case(
        "roi_pool",
        {
            "X": floats(1, 1, 5, 5),
            "ROIs": setting([[0.5, -0.5, 2.5, 3.5], [3, 3, 1, 1], [7, 7, 9, 9]], "float32"),
            "RoisNum": setting([3]),
        },
        pooled_width=2,
    ),
    pooled("psroi_pool", (2, 12, 5, 4), [2, 1], pooled_height=2, pooled_width=3, output_channels=2),
    pooled("psroi_pool", (1, 4, 4, 4), [3], "float64", pooled_height=2, output_channels=2, spatial_scale=0.6),
    pooled("psroi_pool", (1, 3, 4, 4), [1], pooled_height=2).fails("one for each bin"),
]


def random_sample(rng):
    rows, columns, channels = rng.randint(1, 3), rng.randint(1, 3), rng.randint(2, 3)
    counts = [rng.randint(image == 0, 2) for image in range(rng.randint(1, 3))]
    attrs = {"pooled_height": rows, "pooled_width": columns, "spatial_scale": rng.choice([0.25, 0.7, 1.0])}
    sizes = rng.randint(1, 6), rng.randint(1, 6)
    if rng.random() < 0.5:
        return pooled("roi_pool", (len(counts), channels, *sizes), counts, **attrs)
    shape = (len(counts), channels * rows * columns, *sizes)
    return pooled("psroi_pool", shape, counts, output_channels=channels, **attrs)
