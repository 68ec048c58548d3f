"""Resizing, sampling and shuffling images, as in `paddle.nn.functional.vision`."""

import numpy as np

from tests.sampling import Data, case, floats, given, ints, pir_case, setting

RANKS = {"nearest": [4, 4, 5], "linear": [3], "bilinear": [4], "bicubic": [4], "trilinear": [5]}
LONE = "it takes the first element for a lone sample"
CENTRED = {"align_corners": False, "align_mode": 0}


def resize(type, x, inputs=None, **attrs):
    return case(type, {"X": x} | (inputs or {}), interp_method=type.partition("_")[0], **attrs)


def pir_resize(method, x, *settings, **attrs):
    return pir_case(f"{method}_interp", x, *settings, interp_method=method, **attrs)


def scales(*values):
    return setting(values, "float32")


def every_setting(type, shape):
    """Each source of the size, with those that it overrules."""
    count = len(shape) - 2
    attrs = {"out_d": 3, "out_h": 2, "out_w": 6, "scale": [2.0] * count if type.endswith("_v2") else 2.0}
    slots = {"Scale": scales(1.5), "OutSize": setting([3, 4, 2][:count])}
    slots["SizeTensor"] = [setting([size]) for size in [4, 2, 5][:count]]
    return resize(type, floats(*shape), slots, data_layout="NHWC", align_corners=False, align_mode=0, **attrs)


SAMPLES = [
    every_setting("nearest_interp_v2", (1, 2, 3, 2, 2)),
    every_setting("linear_interp_v2", (2, 3, 2)),
    every_setting("bilinear_interp_v2", (1, 3, 4, 2)),
    every_setting("bicubic_interp_v2", (1, 3, 4, 2)),
    every_setting("trilinear_interp_v2", (1, 2, 3, 2, 2)),
    every_setting("nearest_interp", (1, 3, 4, 2)),
    every_setting("bilinear_interp", (1, 3, 4, 2)),
    every_setting("bicubic_interp", (1, 3, 4, 2)),
    every_setting("linear_interp", (2, 3, 2)),
    every_setting("trilinear_interp", (1, 2, 3, 2, 2)),
    resize("bicubic_interp", floats(1, 1, 3, 5), scale=1.5, align_corners=False),
    resize("linear_interp", floats(1, 2, 5), scale=1.5, align_corners=False, align_mode=0),
    resize("linear_interp", floats(1, 2, 4), out_w=1, align_corners=False, align_mode=0),
    resize("trilinear_interp", floats(1, 1, 2, 3, 3), scale=0.7, align_corners=False, align_mode=0),
    resize("nearest_interp_v2", floats(2, 2, 2, 3), scale=[2.0, 3.0], align_corners=False),
    resize("nearest_interp_v2", ints(1, 1, 3, 4), out_h=5, out_w=7),
    resize("nearest_interp_v2", floats(1, 1, 14, 26), out_h=46, out_w=22, align_corners=False),
    resize("nearest_interp_v2", floats(1, 1, 10, 20), scale=[0.7, 1.7], align_corners=False),
    resize("nearest_interp_v2", floats(1, 1, 10, 2), {"Scale": scales(0.7, 2.5)}, align_corners=False),
    resize("bilinear_interp_v2", floats(2, 1, 3, 4, dtype="float64"), out_h=5, out_w=3),
    resize("bilinear_interp_v2", floats(1, 1, 3, 2, dtype="float16"), out_h=1, out_w=3, scale=[4.0]),
    resize("bilinear_interp_v2", ints(1, 2, 3, 3, low=250, high=256, dtype="uint8"), out_h=7, out_w=6),
    resize("bilinear_interp_v2", floats(1, 1, 3, 4), scale=[1.25, 1.5], align_corners=False),
    resize("bilinear_interp_v2", floats(1, 1, 3, 2), scale=[1.25, 1.25], align_corners=False),
    resize(
        "bilinear_interp_v2",
        floats(1, 1, 3, 4),
        {"OutSize": setting([5, 6])},
        scale=[2.0, 2.0],
        align_corners=False,
    ),
    resize("bicubic_interp_v2", floats(1, 2, 4, 3), out_h=3, out_w=7),
    resize("linear_interp_v2", floats(1, 2, 4), out_w=1, align_corners=False, align_mode=0),
    resize(
        "trilinear_interp_v2",
        floats(1, 1, 3, 3, 3),
        scale=[0.5, 1.25, 1.25],
        align_corners=False,
        align_mode=0,
    ),
    resize("linear_interp_v2", floats(1, 2, 4), {"OutSize": setting([1])}, **CENTRED),
    resize("linear_interp_v2", floats(1, 2, 3), {"Scale": scales(0.4)}, **CENTRED),
    resize("trilinear_interp_v2", floats(1, 1, 3, 4, 1), {"OutSize": setting([1, 3, 1])}, **CENTRED),
    resize("trilinear_interp_v2", floats(1, 1, 1, 3, 2), {"Scale": scales(1.5, 1.25, 1.25)}, **CENTRED),
    resize("nearest_interp", floats(1, 2, 2, 3), scale=2.0),
    resize("nearest_interp", floats(1, 1, 3, 5), {"Scale": scales(1.5)}, align_corners=False),
    resize("bilinear_interp", floats(1, 1, 3, 5), scale=1.5, align_corners=False, align_mode=0),
    resize(
        "bilinear_interp", floats(1, 1, 3, 4), {"OutSize": setting([5, 6])}, scale=2.0, align_corners=False
    ),
    case("nearest_interp_v2", {"X": floats(1, 1, 2, 2)}, out_h=3, out_w=3),
    case("bilinear_interp_v2", {"X": floats(1, 1, 2, 2)}, out_h=3, out_w=3, interp_method="bicubic"),
    case("bilinear_interp", {"X": floats(1, 1, 2, 2)}, out_h=3, out_w=3, interp_method="nearest"),
    pir_resize("bilinear", floats(1, 2, 3, 2), None, [setting(4, "int64"), setting(5, "int64")]),
    pir_resize("bilinear", floats(0, 2, 3, 2), scale=[2.0, 2.0]).skip(
        "paddle-2.6.2", "paddle-3.0.0", why="only Paddle 3.3 resizes an empty batch"
    ),
    pir_resize("nearest", floats(1, 1, 10, 20), scale=[0.7, 1.7]),
    pir_resize("linear", floats(1, 2, 4), out_w=1).skip("paddle-3.0.0", why=LONE),
    pir_resize("trilinear", floats(1, 1, 3, 2, 2), scale=[0.5, 1.5, 2.0]).skip("paddle-3.0.0", why=LONE),
    pir_resize("linear", floats(1, 2, 4), setting([1])).skip("paddle-3.0.0", why=LONE),
    pir_resize("trilinear", floats(1, 1, 3, 3, 2), None, None, scales(0.4, 1.25, 1.25)).skip(
        "paddle-3.0.0", why=LONE
    ),
    pir_resize("trilinear", floats(1, 1, 1, 3, 2), None, None, scales(1.5, 1.25, 1.25)),
    resize("nearest_interp", floats(1, 1, 2, 2), {"Scale": scales(2, 3)}).fails("Scale must hold one number"),
    resize("bilinear_interp_v2", floats(1, 2, 3), out_w=2).fails("must have rank 4"),
    resize("bilinear_interp_v2", ints(1, 1, 2, 2), out_h=3, out_w=3).fails("needs floating-point data"),
    resize("nearest_interp_v2", floats(1, 1, 2, 2)).fails("output size must be positive"),
    resize("nearest_interp_v2", floats(1, 1, 2, 2), scale=[2.0, -1.0]).fails("scales must be positive"),
    resize("nearest_interp_v2", floats(1, 1, 2, 2), {"OutSize": setting([3])}).fails("must hold 2 numbers"),
    resize("nearest_interp", floats(1, 1, 2, 2), scale=2.0, data_layout="HWCN").fails("one of NCHW, NHWC"),
]


def random_interpolation_sample(rng):
    method = rng.choice(list(RANKS))
    is_first_version = rng.random() < 0.35
    count = 2 if is_first_version else rng.choice(RANKS[method]) - 2
    old = [rng.choice([1, 2, 3, 4, 5, 7, 10]) for _ in range(count)]
    factors = [rng.choice([f for f in (0.5, 0.7, 1.0, 1.1, 1.25, 1.7, 2.0, 2.3) if n * f >= 1]) for n in old]
    factors = [max(factors)] * count if is_first_version else factors
    new = [rng.randint(1, 9) for _ in old]
    layout = rng.choice(["NCHW", "NHWC"])
    shape = [rng.randint(1, 2), *([2, *old] if layout == "NCHW" else [*old, 2])]
    attrs = {"data_layout": layout, "align_corners": rng.random() < 0.3, "align_mode": rng.randint(0, 1)}
    inputs = {}
    source = rng.choice(["attrs", "scale", "scale", "Scale", "OutSize", "SizeTensor"])
    if source == "attrs":
        attrs |= zip(("out_d", "out_h", "out_w")[-count:], new, strict=True)
    elif source == "scale":
        attrs["scale"] = factors[0] if is_first_version else factors
    elif source == "Scale":
        inputs[source] = scales(*factors[: 1 if is_first_version else count])
    else:
        inputs[source] = setting(new) if source == "OutSize" else [setting([size]) for size in new]
    dtype = "float32" if method == "linear" else rng.choice(["float32", "float64"])
    if not is_first_version and rng.random() < 0.4:
        settings = [inputs.get(slot) for slot in ("OutSize", "SizeTensor", "Scale")]
        attrs["data_format"] = attrs.pop("data_layout")
        # In float32, since a file for older releases rounds the scales to that.
        sample = pir_resize(method, floats(*shape), *settings, **attrs)
        return sample.skip("paddle-3.0.0", why="it computes sizes and lone samples as Paddle 2.6 does")
    type = f"{method}_interp{'' if is_first_version else '_v2'}"
    return resize(type, floats(*shape, dtype=dtype), inputs, **attrs)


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


SAMPLES += [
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


def random_sampling_sample(rng):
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


def shuffle(type, *shape, dtype="float32", **attrs):
    return case(type, {"X": floats(*shape, dtype=dtype)}, **attrs)


SAMPLES += [
    shuffle("channel_shuffle", 2, 6, 1, 2, groups=2),
    shuffle("channel_shuffle", 1, 2, 2, 6, dtype="float64", groups=3, data_format="NHWC"),
    shuffle("channel_shuffle", 1, 6, 2, 2, groups=4).fails("must be a multiple of groups = 4, found 6"),
    shuffle("channel_shuffle", 1, 6, 2, 2, groups=0).fails("groups must be positive"),
    shuffle("channel_shuffle", 1, 6, 2, groups=2).fails("must have rank 4"),
    shuffle("channel_shuffle", 1, 6, 2, 2, groups=2, data_format="NCDHW").fails("one of NCHW, NHWC"),
    shuffle("shuffle_channel", 2, 6, 2, 1, group=3),
    shuffle("pixel_shuffle", 1, 8, 2, 3, upscale_factor=2),
    shuffle("pixel_shuffle", 2, 1, 2, 18, upscale_factor=3, data_format="NHWC"),
    shuffle("pixel_shuffle", 1, 6, 2, 2, upscale_factor=2).fails("upscale_factor squared = 4"),
    shuffle("pixel_unshuffle", 1, 2, 4, 6, downscale_factor=2),
    shuffle("pixel_unshuffle", 2, 3, 6, 2, downscale_factor=3, data_format="NHWC"),
    shuffle("pixel_unshuffle", 1, 1, 4, 3, downscale_factor=2).fails("the width must be a multiple"),
    shuffle("temporal_shift", 6, 4, 1, 2, seg_num=3),
    shuffle("temporal_shift", 4, 1, 2, 10, seg_num=2, shift_ratio=0.35, data_format="NHWC"),
    shuffle("temporal_shift", 5, 4, 1, 1, seg_num=2).fails("multiple of seg_num"),
    shuffle("temporal_shift", 4, 4, 1, 1, seg_num=2, shift_ratio=0.75).fails("at most 0.5"),
]


def random_shuffling_sample(rng):
    n, c, h, w, factor = (rng.randint(1, 3) for _ in range(5))
    ratio = rng.choice([0.1, 0.125, 0.2, 0.25, 0.3, 0.35, 0.45])
    type, (n, c, h, w), attrs = rng.choice(
        [
            ("channel_shuffle", (n, c * factor, h, w), {"groups": factor}),
            ("shuffle_channel", (n, c * factor, h, w), {"group": factor}),
            ("pixel_shuffle", (n, c * factor**2, h, w), {"upscale_factor": factor}),
            ("pixel_unshuffle", (n, c, h * factor, w * factor), {"downscale_factor": factor}),
            (
                "temporal_shift",
                (n * factor, rng.randint(1, 20), h, w),
                {"seg_num": factor, "shift_ratio": ratio},
            ),
        ]
    )
    # In float64, Paddle's shuffle_channel copies half of each channel.
    dtype = "float32" if type == "shuffle_channel" else rng.choice(["float32", "float64"])
    if type != "shuffle_channel" and rng.random() < 0.5:
        return shuffle(type, n, h, w, c, dtype=dtype, data_format="NHWC", **attrs)
    return shuffle(type, n, c, h, w, dtype=dtype, **attrs)


SAMPLES += [
    pir_case("shuffle_channel", floats(2, 6, 1, 2), group=2),
]


def random_sample(rng):
    return rng.choice([random_interpolation_sample, random_sampling_sample, random_shuffling_sample])(rng)
