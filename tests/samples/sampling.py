import numpy as np

from tests.sampling import Data, case, floats, given, pir_case, setting

# With aligned corners and five pixels, these are the positions -0.7, -0.5, -0.3, 0.5, 1.5, 2.5 and 4.3.
EDGES = [-1.35, -1.25, -1.15, -0.75, -0.25, 0.25, 1.15]


def along_width(rank):
    return setting(np.reshape([[x, *[0] * (rank - 1)] for x in EDGES], [1] * rank + [-1, rank]), "float32")


def grid_sampler(shape, points, dtype="float32", reach=1.6, **attrs):
    grid = floats(shape[0], *points, len(points), low=-reach, high=reach, dtype=dtype)
    return case("grid_sampler", {"X": floats(*shape, dtype=dtype), "Grid": grid}, **attrs)


def regions(count, dtype):
    """Boxes of many sizes, some of which reach out of a small image."""

    def draw(rng):
        start = rng.uniform(-2, 4, (count, 2))
        return np.hstack([start, start + rng.uniform(0.3, 6, (count, 2))]).astype(dtype)

    return Data(draw)


def roi_align(shape, counts, dtype="float32", **attrs):
    inputs = {
        "X": floats(*shape, dtype=dtype),
        "ROIs": regions(sum(counts), dtype),
        "RoisNum": setting(counts),
    }
    return case("roi_align", inputs, **attrs)


SAMPLES = [
    grid_sampler((2, 2, 3, 4), (2, 3)),
    grid_sampler((1, 2, 3, 4), (3, 2), "float64", padding_mode="border", align_corners=False),
    grid_sampler((1, 1, 1, 4), (2, 3), reach=5, padding_mode="reflection"),
    grid_sampler((2, 1, 2, 3, 2), (1, 2, 2), reach=5, padding_mode="reflection", align_corners=False),
    grid_sampler((2, 2, 3, 4), (2, 3), mode="nearest", align_corners=False),
    case("grid_sampler", {"X": floats(1, 1, 1, 5), "Grid": along_width(2)}, mode="nearest"),
    case("grid_sampler", {"X": floats(1, 1, 1, 1, 5), "Grid": along_width(3)}, mode="nearest"),
    pir_case("grid_sample", floats(1, 1, 1, 5), along_width(2), mode="nearest").skip(
        "paddle-3.0.0", why="Paddle 3.0 rounds halves away from zero"
    ),
    grid_sampler((1, 1, 2, 2), (2, 2), mode="bicubic").fails("mode must be one of"),
    case("grid_sampler", {"X": floats(1, 1, 2, 2), "Grid": floats(1, 2, 2, 3)}).fails("2 coordinates"),
    case("affine_grid", {"Theta": floats(2, 2, 3)}, output_shape=[2, 1, 3, 4]),
    case(
        "affine_grid", {"Theta": floats(1, 2, 3), "OutputShape": setting([1, 2, 1, 3])}, align_corners=False
    ),
    case("affine_grid", {"Theta": floats(2, 3, 4, dtype="float64")}, output_shape=[2, 1, 2, 3, 2]),
    pir_case("affine_grid", floats(1, 2, 3), [1, 1, setting(3, "int64"), 2]),
    case("affine_grid", {"Theta": floats(1, 3, 3)}, output_shape=[1, 1, 2, 2]).fails("shape of theta"),
    roi_align((3, 2, 5, 4), [2, 0, 1], pooled_height=2, pooled_width=3, aligned=True),
    roi_align((1, 2, 4, 4), [3], "float64", pooled_height=2, spatial_scale=0.5, sampling_ratio=2),
    case("roi_align", {"X": floats(1, 1, 2, 2), "ROIs": given([[0, 0, 1, 1]])}).fails("a LoD is not read"),
    case(
        "roi_align", {"X": floats(1, 1, 2, 2), "ROIs": given([[0, 0, 1, 1]]), "RoisNum": setting([2])}
    ).fails("must add up to 1"),
]


def random_sample(rng):
    rank, dtype = rng.choice([2, 2, 3]), rng.choice(["float32", "float64"])
    batch, flag = rng.randint(1, 3), rng.random() < 0.5
    shape = [batch, *(rng.randint(1, 5) for _ in range(rank + 1))]
    kind = rng.choice(["grid", "grid", "affine", "roi"])
    if kind == "grid":
        return grid_sampler(
            shape,
            [rng.randint(1, 3) for _ in range(rank)],
            dtype,
            reach=rng.choice([1, 1.5, 6]),
            mode=rng.choice(["bilinear", "nearest"]),
            padding_mode=rng.choice(["zeros", "border", "reflection"]),
            align_corners=flag,
        )
    if kind == "affine":
        theta = {"Theta": floats(batch, rank, rank + 1, dtype=dtype)}
        shape[2:] = [size + flag for size in shape[2:]]
        if rng.random() < 0.5:
            return case("affine_grid", theta | {"OutputShape": setting(shape)}, align_corners=flag)
        return case("affine_grid", theta, output_shape=shape, align_corners=flag)
    return roi_align(
        shape[:4],
        [rng.randint(image == 0, 2) for image in range(batch)],
        dtype,
        pooled_height=rng.randint(1, 3),
        pooled_width=rng.randint(1, 3),
        spatial_scale=rng.choice([0.25, 0.7, 1.0]),
        sampling_ratio=rng.choice([-1, 0, 1, 2, 3]),
        aligned=flag,
    )
